"""``somnicta demo``."""

from contextlib import chdir
from pathlib import Path

from somnicta.cli.main import build_app
from somnicta.cli.staging_job import show_staging
from somnicta.cli.terminal import progress_bar, show
from somnicta.core.work import Work
from somnicta.demo.folder import demo_folder
from somnicta.demo.patient import DAYS, Patient
from somnicta.io.events import read_events, read_schedule
from somnicta.io.hypnograms import write_hypnogram
from somnicta.sleep.stager import SleepStager

FILES = (
    *("night1.edf", "night1.tsv", "night2.edf", "night2.tsv", "patient.model", "staged2.tsv"),
    *("seizures.csv", "recorded.csv", "signal.csv", "stimulation.csv", "detections.csv"),
    *("hypnogram.tsv", "forecast.csv", "alarms.csv", "report.html"),
)
_HISTORY = "--seizures seizures.csv --recorded recorded.csv --hypnogram hypnogram.tsv"
_FORECAST = "--forecast forecast.csv --threshold 0.05"


def demo(folder: Path = Path("somnicta-demo"), /) -> None:
    """Simulate a patient and run the whole story, from signal to report.

    Each line that begins with $ is a command that you can repeat inside the folder.

    Parameters
    ----------
    folder
        Where to leave the example files. Only those of an earlier demo are ever replaced.
    """
    with demo_folder(folder, FILES) as scratch, chdir(scratch):
        show(f"Simulating {DAYS} days of one patient's EEG, sleep and seizures.")
        patient = Patient.simulate()
        patient.write_files(Path())
        _heading("1. Learn the patient's sleep from one labelled night")
        _run("train night1.edf --labels night1.tsv -o patient.model")
        _heading("2. Stage another night, and compare it with its labels")
        _run("stage night2.edf --model patient.model -o staged2.tsv")
        _run("compare night2.tsv staged2.tsv")
        _heading(f"3. Stage all {DAYS} days causally, into hypnogram.tsv (that EEG is not kept)")
        _stage_weeks(patient)
        _heading("4. Forecast seizures from their history, spike counts and sleep")
        _run(f"forecast {_HISTORY} --signal signal.csv --step 30min -o forecast.csv")
        _heading("5. Score the forecast against chance, the clock and the sleep state")
        nulls = "--chance shift --chance daily --chance sleep"
        _run(f"score {_HISTORY} {_FORECAST} {nulls} --alarm-table alarms.csv")
        _heading("6. Gather it all on one page")
        others = "--reference night2.tsv --signal signal.csv --stimulation stimulation.csv"
        _run(f"report night2.edf {_HISTORY} {_FORECAST} {others} -o report.html")
    show(f"\nThe example files are in {folder}. Open {folder / 'report.html'} in a browser.")


def _heading(text: str) -> None:
    show(f"\n{text}\n{'-' * len(text)}")


def _run(command: str) -> None:
    show(f"$ somnicta {command}")
    build_app()(command.split())


def _stage_weeks(patient: Patient) -> None:
    with progress_bar("Staging") as progress:
        hypnogram = SleepStager.load("patient.model").stage(
            patient.recording,
            causal=True,
            stimulation=read_schedule("stimulation.csv"),
            seizures=read_events("seizures.csv"),
            work=Work(progress=progress),
        )
    write_hypnogram(hypnogram, "hypnogram.tsv")
    show_staging(hypnogram, 0, as_json=False)

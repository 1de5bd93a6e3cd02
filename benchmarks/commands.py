"""Time and peak memory of every command as a whole process, on a small and a large patient."""

import contextlib
import tempfile
from dataclasses import replace
from pathlib import Path

import edfio
import pandas as pd
from harness import command, peak_megabytes, process_time

import somnicta
from somnicta.simulate import simulate_hypnogram, simulate_seizures, simulate_sleep

HISTORY = "--seizures seizures.csv --recorded recorded.csv"
COMMANDS = [
    "info eeg.edf",
    "features eeg.edf -o features.csv",
    "train eeg.edf --labels labels.tsv -o own.model",
    "stage eeg.edf --model own.model -o staged.tsv",
    "stage eeg.edf -o staged.tsv",
    "compare sleep.tsv sleep.tsv",
    "summarize sleep.tsv",
    f"cycles {HISTORY} --signal signal.csv --hypnogram sleep.tsv",
    f"forecast {HISTORY} --signal signal.csv --hypnogram sleep.tsv --step 1h -o forecast.csv",
    f"score {HISTORY} --forecast forecast.csv",
    f"score-detection {HISTORY} --detections seizures.csv",
    f"report eeg.edf {HISTORY} --forecast forecast.csv --hypnogram sleep.tsv -o report.html",
]


def write_patient(hours: float, days: float) -> None:
    """So many hours of EEG at 256 Hz, and so many days of sleep, seizures and spike counts."""
    recording, labels = simulate_sleep(hours, 256, seed=11)
    signal = edfio.EdfSignal(recording.read("EEG"), 256, label="EEG", physical_dimension="uV")
    edfio.Edf([signal]).write("eeg.edf")
    somnicta.write_hypnogram(labels, "labels.tsv")
    sleep = simulate_hypnogram(24 * days, seed=11)
    somnicta.write_hypnogram(replace(sleep, causal=True), "sleep.tsv")
    history = simulate_seizures(days, daily=0.5, cycles={9: 1}, missing=0.05, seed=11)
    starts, stops = history.recorded.T
    pd.DataFrame({"onset": history.onsets, "duration": 60}).to_csv("seizures.csv", index=False)
    pd.DataFrame({"onset": starts, "duration": stops - starts}).to_csv("recorded.csv", index=False)
    history.signal.to_csv("signal.csv", index=False)


def measure(line: str) -> None:
    words = command(*line.split())
    print(f"{process_time(words):7.2f} s {peak_megabytes(words):6.0f} MB  {line}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(Path(scratch)):
        measure("--help")
        measure("demo")
        for hours, days in ((8, 14), (168, 365)):
            print(f"\n{hours} h of EEG and {days} days of history")
            write_patient(hours, days)
            for line in COMMANDS:
                measure(line)

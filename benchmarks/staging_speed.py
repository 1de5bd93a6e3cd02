"""Speed of training and staging beside YASA and brainmaze, in memory and as whole processes."""

import io
import sys
import tempfile
import warnings
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import edfio
from harness import best_time, command, process_time, report

import somnicta
from somnicta.simulate import simulate_sleep

YASA_SCRIPT = """
import sys, mne, yasa
raw = mne.io.read_raw_edf(sys.argv[1], preload=True, verbose=False)
yasa.SleepStaging(raw, eeg_name="EEG").predict().hypno.to_csv(sys.argv[2])
"""


def yasa_time(samples, fs: float) -> float:
    import mne
    import yasa

    raw = mne.io.RawArray(samples[None] * 1e-6, mne.create_info(["EEG"], fs, "eeg"), verbose=False)
    return best_time(lambda: yasa.SleepStaging(raw, eeg_name="EEG").predict(), 3)


def brainmaze_time(samples, fs: float, labels: somnicta.Hypnogram) -> float:
    from brainmaze_eeg.classifiers import KDEBayesianModel

    epochs = list(samples.reshape(len(labels), -1))

    def fit() -> None:
        model = KDEBayesianModel(n_jobs=1)
        model.fit(model.extract_features_bulk(epochs, [fs] * len(epochs))[0], labels.stages)

    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        return best_time(fit, 1)


def measure(hours: float, fs: float, folder: Path) -> None:
    simulated, labels = simulate_sleep(hours, fs, seed=7)
    samples = simulated.read("EEG")
    recording = somnicta.Recording.from_array(samples, fs)
    # Trained on other traits, the model has to recentre the recording, which is its slower path.
    own = somnicta.SleepStager().fit(*simulate_sleep(8, fs, seed=6, patient=1))
    ready = somnicta.SleepStager.pretrained()
    size = f"{hours:g} h at {fs:g} Hz"

    peer = yasa_time(samples, fs)
    report(f"stage, own model, {size}", best_time(lambda: own.stage(recording), 15), peer)
    report(f"stage, ready model, {size}", best_time(lambda: ready.stage(recording), 9), peer)
    ours = best_time(lambda: somnicta.SleepStager().fit(recording, labels))
    report(f"fit, {size}", ours, brainmaze_time(samples, fs, labels))

    edf, model, out = folder / "night.edf", folder / "patient.model", folder / "night.tsv"
    edfio.Edf([edfio.EdfSignal(samples, fs, label="EEG", physical_dimension="uV")]).write(edf)
    own.save(model)
    peer = process_time([sys.executable, "-c", YASA_SCRIPT, str(edf), str(out)])
    for name, flags in (("own", ["--model", model]), ("ready", [])):
        ours = process_time(command("stage", edf, "-o", out, *flags), 7)
        report(f"somnicta stage, {name} model, {size}", ours, peer)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        for hours, fs in ((8, 256), (2, 128), (24, 500)):
            measure(hours, fs, Path(scratch))

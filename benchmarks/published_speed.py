"""Speed of the published classifiers beside brainmaze-eeg on 8 h at 256 Hz, and their memory."""

import sys

import brainmaze_eeg.classifiers as peer
import numpy as np
from harness import best_time, peak_megabytes, report
from published_accuracy import silenced

from somnicta import classifiers as ours
from somnicta.simulate import simulate_sleep

FS = 256
THIRTY_NIGHTS = """
import numpy as np
from somnicta.classifiers import KDEBayesianModel
from somnicta.simulate import simulate_sleep

model, rows, stages = KDEBayesianModel(), [], []
for seed in range(30):
    recording, labels = simulate_sleep(8, 256, seed=seed)
    rows.append(model.extract_features_bulk(recording.read("EEG").reshape(960, -1), 256)[0])
    stages.append(labels.stages)
model.fit(np.vstack(rows), np.concatenate(stages))
"""


def compare(name: str, target: int, job, own, other) -> None:
    with silenced():
        slow = best_time(lambda: job(other), 1)
    report(f"{name} (target {target}x)", best_time(lambda: job(own)), slow)


def main() -> None:
    recording, labels = simulate_sleep(8, FS, seed=7)
    samples = recording.read("EEG").astype(np.float64)
    epochs, rates = list(samples.reshape(len(labels), -1)), [FS] * len(labels)
    models = ours.KDEBayesianModel(), peer.KDEBayesianModel(n_jobs=1)
    rows, _ = models[0].extract_features_bulk(epochs, rates)
    compare("extract_features_bulk", 30, lambda m: m.extract_features_bulk(epochs, rates), *models)
    compare("fit", 10, lambda model: model.fit(rows, labels.stages), *models)
    compare("predict_signal", 30, lambda model: model.predict_signal(samples, FS), *models)

    template = models[0].transform(rows)

    def carry(kind) -> None:
        mapper = kind()
        mapper.create_template(template)
        mapper.map(template / 1.1 - 1, "night", seed=0)

    compare("Mapper, template and default map", 20, carry, ours.Mapper, peer.Mapper)
    structure = ours.SleepStructureClassifier()
    seconds = best_time(lambda: structure.fit(rows, labels.stages).scores(rows), 2)
    report("SleepStructureClassifier, fit and scores", seconds)
    megabytes = peak_megabytes([sys.executable, "-c", THIRTY_NIGHTS])
    print(f"{'fit on 30 nights, whole process (target 1000 MB)':<60} {megabytes:9.0f} MB")


if __name__ == "__main__":
    main()

"""Cohen's kappa of every method beside brainmaze-eeg, on three public data sets.

Usage: python benchmarks/published_accuracy.py [classes] [rows] [stager] [features] [peer]

The groups are the classes given each epoch's time, the classes given rows alone,
the methods of SleepStager, how far the features lie from the peer's, and the peer's KDE and
naive Bayes classes, which take ten minutes.
"""

import io
import sys
import warnings
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd
import staging_accuracy
from harness import data

import somnicta
from somnicta import classifiers
from somnicta.io.feature_tables import read_feature_table
from somnicta.sleep.methods import METHODS

CLASSES = (
    "KDEBayesianModel",
    "MultiChannelMVGaussBayesClassifier",
    "KDEBayesianCausalModel",
    "MVGaussBayesianModel",
    "KDEBayesianModelNC",
    "MVGaussBayesianCausalModel",
)


@dataclass
class Night:
    rows: np.ndarray
    stages: np.ndarray
    times: np.ndarray

    @classmethod
    def read(cls, path) -> "Night":
        """The scored rows of a table, with the logs of its linear powers."""
        table = pd.read_csv(path).query("stage != 'UNKNOWN'").dropna()
        values = table.drop(columns=["onset", "stage"])
        powers = values.filter(regex="_energy$|_var$|^rel_").columns
        least = values[powers].where(values[powers] > 0).min()
        values[powers] = np.log(values[powers].clip(lower=least / 2, axis=1))
        return cls(values.to_numpy(), table.stage.to_numpy(str), table.onset.to_numpy(float))

    def __getitem__(self, chosen) -> "Night":
        return Night(self.rows[chosen], self.stages[chosen], self.times[chosen])


@dataclass
class Contender:
    """A class, and whether it is told the epochs' times in training and in staging."""

    make: object
    fit_timed: bool
    timed: bool
    failures: int = 0

    def stage(self, training: Night, test: Night):
        """The labels, or None if the fit fails."""
        model = self.make()
        try:
            model.fit(training.rows, training.stages, *[training.times] * self.fit_timed)
        except (ValueError, np.linalg.LinAlgError):
            self.failures += 1
            return None
        return np.asarray(model.predict(test.rows, test.times if self.timed else None), dtype=str)

    def blocked(self, night: Night) -> float:
        """Kappa over the folds that fit. Epoch i is in fold (i // 40) % 4."""
        folds = night.times // 30 // 40 % 4
        return kappa([(night[folds != fold], night[folds == fold]) for fold in range(4)], self)

    def raw_night(self) -> float:
        stages = somnicta.read_hypnogram(data() / "sleep/ucddb018.tsv").stages
        return self.blocked(Night(self.features(), stages, 30.0 * np.arange(len(stages))))

    def features(self):
        signal = somnicta.read_recording(data() / "sleep/ucddb018.edf")
        samples = signal.read(signal.channels[0], 0, signal.duration // 30 * 30).astype(float)
        model = self.make(fs=128) if self.make.func.__name__.startswith("Multi") else self.make()
        epochs = list(samples.reshape(-1, 30 * 128))
        return np.asarray(model.extract_features_bulk(epochs, [128] * len(epochs))[0])

    def deep_brain(self) -> float:
        paths = sorted((data() / "sleep/dbs_bandpower").glob("*.csv"))
        return np.nanmean([self.blocked(Night.read(path)) for path in paths])

    def next_night(self) -> float:
        return np.nanmean([kappa([pair], self) for pair in night_pairs(Night.read)])


@cache
def night_pairs(read) -> list:
    seconds = sorted((data() / "sleep/sleep_edf").glob("?????2.csv.gz"))
    pairs = [(path.with_name(path.name.replace("2.csv", "1.csv")), path) for path in seconds]
    return [(read(first), read(second)) for first, second in pairs if first.exists()]


def kappa(splits, contender: Contender) -> float:
    staged = [(test.stages, contender.stage(training, test)) for training, test in splits]
    fitted = [pair for pair in staged if pair[1] is not None]
    return staging_accuracy.scored_kappa(*np.hstack(fitted)) if fitted else np.nan


def contender(group: str, name: str) -> Contender:
    single = {} if name.startswith("Multi") else {"n_jobs": 1}
    if group == "peer":
        import brainmaze_eeg.classifiers as peer

        return Contender(partial(getattr(peer, name), **single), False, True)
    kind = getattr(classifiers, name)
    make = partial(kind, **single)
    return Contender(make, group != "rows", group != "rows")


def stager_kappas(method: str) -> list[float]:
    """The three kappas, and that of sleep_edf with drift mapped unless the method is causal."""
    kappas, drifts = [], [False] if method.endswith("causal") else [False, True]
    for first, second in night_pairs(read_feature_table):
        stager = somnicta.SleepStager(method).fit(first)
        staged = (stager.stage(second, drift=drift).stages for drift in drifts)
        kappas.append([staging_accuracy.scored_kappa(second.stages, each) for each in staged])
    blocked = staging_accuracy.raw_night(method), staging_accuracy.deep_brain(method)
    return [*blocked, *np.mean(kappas, axis=0)]


def print_feature_distance() -> None:
    with silenced():
        ours, peers = (contender(group, CLASSES[0]).features() for group in ("classes", "peer"))
    distance = np.abs(ours - peers) / peers.std(axis=0)
    print(
        f"ucddb018's features differ from the peer's by {distance.mean():.4f} SD on average, and "
        f"by {distance.mean(axis=0).max():.4f} in the worst column (target about 0.02)"
    )


@contextmanager
def silenced():
    """Hide the peer's progress bars and notices."""
    sink = io.StringIO()
    with redirect_stdout(sink), redirect_stderr(sink), warnings.catch_warnings(action="ignore"):
        yield


def print_row(name: str, kappas: list[float], failures: int = 0) -> None:
    failed = f"   {failures} fits failed and are left out" if failures else ""
    print(f"{name:<48}", *(f"{value:10.3f}" for value in kappas), failed, flush=True)


def main(groups: list[str]) -> None:
    print(f"{'':<48}", *(f"{name:>10}" for name in ("ucddb018", "dbs", "sleep_edf", "drift")))
    print(f"{'Target for KDEBayesianModel':<48}", *(f"{n:>10}" for n in (0.72, "peer", "peer")))
    for group in groups:
        if group == "features":
            print_feature_distance()
        elif group == "stager":
            for method in METHODS:
                print_row(f"stager: {method}", stager_kappas(method))
        else:
            for name in CLASSES[:2] if group == "peer" else CLASSES:
                each = contender(group, name)
                with silenced():
                    kappas = [each.raw_night(), each.deep_brain(), each.next_night()]
                print_row(f"{group}: {name}", kappas, each.failures)


if __name__ == "__main__":
    main(sys.argv[1:] or ["classes", "rows", "stager", "features", "peer"])

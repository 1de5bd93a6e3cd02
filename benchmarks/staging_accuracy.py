"""Agreement of patient-specific stagers with experts, on three public data sets.

Usage: python benchmarks/staging_accuracy.py [METHOD...]
"""

import sys
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from harness import data

import somnicta
from somnicta import Hypnogram, SleepStager
from somnicta.io.feature_tables import read_feature_table
from somnicta.sleep.calibration import calibration_error
from somnicta.sleep.comparison import cohen_kappa


def blocked_kappa(source, labels: Hypnogram, method: str, causal: bool = False) -> float:
    """Four folds, epoch i in fold (i // 40) % 4, with the labels of the test fold hidden."""
    folds = np.arange(len(labels)) // 40 % 4
    staged = np.empty(len(labels), dtype=object)
    for fold in range(4):
        known = replace(labels, stages=np.where(folds == fold, "UNKNOWN", labels.stages))
        stager = SleepStager(method).fit(source, known)
        staged[folds == fold] = stager.stage(source, causal=causal).stages[folds == fold]
    return scored_kappa(labels.stages, staged.astype(str))


def scored_kappa(reference, staged) -> float:
    scored = reference != "UNKNOWN"
    return cohen_kappa(reference[scored], staged[scored])


def raw_night(method: str, causal: bool = False) -> float:
    recording = somnicta.read_recording(data() / "sleep/ucddb018.edf")
    labels = somnicta.read_hypnogram(data() / "sleep/ucddb018.tsv")
    return blocked_kappa(recording, labels, method, causal)


def deep_brain(method: str, causal: bool = False) -> float:
    tables = map(read_feature_table, sorted((data() / "sleep/dbs_bandpower").glob("*.csv")))
    return np.mean([blocked_kappa(t, Hypnogram(t.stages, t.grid), method, causal) for t in tables])


def next_nights(method: str, causal: bool = False, prepare: Callable = lambda table: table):
    """For each subject, the labels of night 2 and its staging after training on night 1."""
    for first in sorted((data() / "sleep/sleep_edf").glob("?????1.csv.gz")):
        second = first.with_name(first.name.replace("1.csv", "2.csv"))
        if second.exists():
            one, two = (prepare(read_feature_table(path)) for path in (first, second))
            yield two.stages, SleepStager(method).fit(one).stage(two, causal=causal)


def night_to_night(method: str, causal: bool = False) -> str:
    kappas, pairs = [], []
    for labels, staged in next_nights(method, causal):
        kappas.append(scored_kappa(labels, staged.stages))
        both = (labels != "UNKNOWN") & (staged.stages != "UNKNOWN")
        pairs.append(np.array([staged.confidence[both], (staged.stages == labels)[both]]))
    return (
        f"kappa {np.mean(kappas):.3f} over {len(kappas)} subjects; "
        f"calibration error {calibration_error(*np.hstack(pairs)):.3f} pooled, "
        f"{np.mean([calibration_error(*pair) for pair in pairs]):.3f} per night"
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or ["default"]:
        for mode in (False, True):
            print(f"{name}, {'causal' if mode else 'offline'}")
            print(f"  ucddb018, blocked       kappa {raw_night(name, mode):.3f}")
            print(f"  dbs_bandpower, blocked  kappa {deep_brain(name, mode):.3f}")
            print(f"  sleep_edf, next night   {night_to_night(name, mode)}", flush=True)

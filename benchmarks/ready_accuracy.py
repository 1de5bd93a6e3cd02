"""Accuracy of the ready-trained stager on subjects that it never saw, beside YASA.

Usage: python benchmarks/ready_accuracy.py [FOLDER]

Training the five folds needs PyTorch and about 17 minutes. FOLDER keeps them for the next run.
"""

import sys
import tempfile
import warnings
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np
from harness import data

import somnicta
from somnicta import Hypnogram, SleepStager
from somnicta.core.features import FeatureTable
from somnicta.simulate import simulate_sleep
from somnicta.sleep.calibration import calibration_error
from somnicta.sleep.comparison import agreement
from somnicta.sleep.review import epochs_to_review
from somnicta.sleep.storage import save_model

sys.path.append(str(Path(__file__).parents[1] / "training"))
from shipped import central_excerpts, sleep_edf
from subjects import all_nights, folds

Unseen = list[tuple[str, FeatureTable, SleepStager]]


def unseen(folder: Path) -> Unseen:
    """Each subject's tables, with a stager trained as the shipped one was but without them."""
    triples = []
    for fold, (known, tested) in enumerate(folds(sleep_edf(data()) + central_excerpts(data()), 5)):
        path = folder / f"fold{fold}.model"
        if not path.exists():
            from fitting import fit_scalp_model

            save_model(fit_scalp_model(all_nights(known)), path)
        stager = SleepStager.load(path)
        triples += [(record.subject, record.table, stager) for record in tested]
    return triples


def compare(truth, staged):
    return agreement(Hypnogram.from_stages(truth), Hypnogram.from_stages(staged))


def kappa(stager: SleepStager, table: FeatureTable) -> float:
    return compare(table.stages, stager.stage(table).stages).kappa


def part(table: FeatureTable, rows) -> FeatureTable:
    """Some rows of a table, as a recording of their own."""
    values, faults, stages = table.values[:, rows], table.faults[:, rows], table.stages[rows]
    grid = replace(table.grid, count=len(stages))
    return replace(table, values=values, faults=faults, stages=stages, grid=grid)


def pooled(nights: Unseen, causal: bool = False) -> str:
    staged = [stager.stage(table, causal) for _, table, stager in nights]
    truth = np.concatenate([table.stages for _, table, _ in nights])
    stages = np.concatenate([each.stages for each in staged])
    both = (truth != "UNKNOWN") & (stages != "UNKNOWN")
    confidence = np.concatenate([each.confidence for each in staged])[both]
    right, figures = (truth == stages)[both], compare(truth, stages)
    sure = confidence >= 0.8
    return (
        f"kappa {figures.kappa:.3f}, accuracy {figures.accuracy:.3f}, macro F1 "
        f"{figures.macro_f1:.3f}, calibration error {calibration_error(confidence, right):.3f}; "
        f"{sure.mean():.0%} have confidence 0.8, and {right[sure].mean():.0%} of those are right"
    )


def naps(nights: Unseen) -> None:
    """An hour from 15 min before sleep onset, staged alone and as part of its night."""
    pairs = []
    for _, table, stager in nights:
        first = max(np.argmax(table.stages == "N2") - 30, 0)
        hour = slice(first, first + 120)
        alone, within = stager.stage(part(table, hour)).stages, stager.stage(table).stages[hour]
        pairs.append([table.stages[hour], alone, within])
    truth, alone, within = np.hstack(pairs)
    print(
        f"first hour alone: kappa {compare(truth, alone).kappa:.3f}, "
        f"within its night {compare(truth, within).kappa:.3f}"
    )


def review(nights: Unseen) -> None:
    wrong = []
    for _, table, stager in nights:
        staged = stager.stage(table)
        wrong += (staged.stages != table.stages)[epochs_to_review(staged, 20)].tolist()
    print(f"of 20 epochs a night listed for review, {np.mean(wrong):.0%} are wrong")


def adaptation(nights: Unseen) -> None:
    random, kappas = np.random.default_rng(0), []
    for _, own in groupby(nights, key=lambda night: night[0]):
        (_, first, stager), *later = own
        for _, second, _ in later:
            scored = np.flatnonzero(first.stages != "UNKNOWN")
            listed = epochs_to_review(stager.stage(first), 60)
            choices = (scored, random.choice(scored, 60, replace=False), scored[:60], listed)
            known = [np.isin(np.arange(len(first)), chosen) for chosen in choices]
            tables = [replace(first, stages=np.where(k, first.stages, "UNKNOWN")) for k in known]
            kappas.append([kappa(each, second) for each in (stager, *map(stager.adapt, tables))])
    before, *after = np.mean(kappas, axis=0)
    print(f"night 2 of {len(kappas)} subjects: mean kappa {before:.3f}; change with labels of")
    names = ("all night 1 (target +0.02)", "60 at random (target 0)", "the first 60", "60 listed")
    for name, mean in zip(names, after, strict=True):
        print(f"  {name:<28} {mean - before:+.3f}")


def yasa_stages(samples, fs: float):
    import mne
    import yasa

    raw = mne.io.RawArray(samples[None] * 1e-6, mne.create_info(["EEG"], fs, "eeg"), verbose=False)
    return yasa.SleepStaging(raw, eeg_name="EEG").predict().hypno.to_numpy(str)


def central_night() -> None:
    recording = somnicta.read_recording(data() / "sleep/ucddb018.edf")
    labels = somnicta.read_hypnogram(data() / "sleep/ucddb018.tsv")
    offline, causal = (
        agreement(labels, SleepStager.pretrained().stage(recording, mode)).kappa
        for mode in (False, True)
    )
    # The file's units are arbitrary and YASA needs microvolts, so it gets its best of several.
    samples = recording.read(recording.channels[0])
    peer = max(
        compare(labels.stages, yasa_stages(samples / samples.std() * microvolts, 128)).kappa
        for microvolts in (samples.std(), 10, 20, 30, 50)
    )
    print(f"ucddb018: kappa {offline:.3f}, causal {causal:.3f}; YASA {peer:.3f} (target: -0.03)")


def wake_alone(excerpts: Unseen) -> None:
    for causal in (False, True):
        awake = [
            stager.stage(table, causal).stages == "AWAKE"
            for _, table, stager in excerpts
            if (table.stages == "AWAKE").all()
        ]
        print(
            f"wake alone, {'causal' if causal else 'offline'}: {np.hstack(awake).mean():.1%} AWAKE "
            f"(target 85%), {min(map(np.mean, awake)):.0%} in the worst of {len(awake)} subjects"
        )


def spikes() -> None:
    for rate in (0, 1, 5, 15):
        nights = [simulate_sleep(8, patient=patient, spikes=rate) for patient in range(3)]
        kappas = [agreement(truth, SleepStager.pretrained().stage(x)).kappa for x, truth in nights]
        print(f"simulated, {rate} spikes a minute of wake: kappa {np.mean(kappas):.2f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        everyone = unseen(Path(sys.argv[1] if sys.argv[1:] else scratch))
    whole = [triple for triple in everyone if not triple[0].startswith("ucddb")]
    print(f"sleep_edf, offline (target 0.78): {pooled(whole)}")
    print(f"sleep_edf, causal (target 0.73): {pooled(whole, causal=True)}")
    central_night()
    wake_alone([triple for triple in everyone if triple[0].startswith("ucddb")])
    naps(whole)
    review(whole)
    adaptation(whole)
    spikes()

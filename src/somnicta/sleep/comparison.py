"""How well two hypnograms agree, epoch by epoch."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from somnicta.core.arrays import Floats, Integers, Labels
from somnicta.core.errors import SomnictaError, quoted
from somnicta.core.hypnogram import Hypnogram
from somnicta.core.plain import number, plain, text_table
from somnicta.core.stages import AWAKE, UNKNOWN, in_stage_order, stage_name

MERGES: Mapping[int, Mapping[str, tuple[str, ...]]] = {
    4: {AWAKE: (), "LIGHT": ("N1", "N2"), "DEEP": ("N3",), "REM": ()},
    3: {AWAKE: (), "NREM": ("N1", "N2", "N3", "LIGHT", "DEEP"), "REM": ()},
    2: {AWAKE: (), "SLEEP": ("N1", "N2", "N3", "LIGHT", "DEEP", "NREM", "REM")},
}
"""The coarser stage sets by their size, with the finer stages that each stage takes in."""


@dataclass(frozen=True, eq=False)
class Agreement:
    """Agreement of a hypnogram with a reference. An undefined figure is NaN.

    Attributes
    ----------
    n_epochs
        Epochs compared: those that the reference scores, within the other's time span.
    n_unknown
        How many of them the other leaves ``UNKNOWN``. They count as wrong.
    n_outside
        Epochs that the reference scores before the other begins or after it ends.
    accuracy, kappa
        The share of epochs with the same stage, and Cohen's kappa.
    macro_f1
        The mean of `f1`.
    f1, sensitivity, precision
        For each stage that either hypnogram gives to a compared epoch.
    stages
        Those stages, in order.
    confusion
        Epoch counts, with a row for each of `stages` in the reference, a column for each in the
        other, and a last column for the other's ``UNKNOWN``.
    """

    n_epochs: int
    n_unknown: int
    n_outside: int
    accuracy: float
    kappa: float
    macro_f1: float
    f1: Mapping[str, float]
    sensitivity: Mapping[str, float]
    precision: Mapping[str, float]
    stages: tuple[str, ...]
    confusion: Integers

    def to_dict(self) -> dict[str, Any]:
        """The figures as data that is valid JSON."""
        return dict(plain(self))

    def __str__(self) -> str:
        figures = [
            ("Epochs compared", self.n_epochs),
            ("Accuracy", number(self.accuracy)),
            ("Cohen's kappa", number(self.kappa)),
            ("Macro F1", number(self.macro_f1)),
        ]
        if self.n_unknown:
            figures.append(("UNKNOWN, counted as wrong", self.n_unknown))
        if self.n_outside:
            figures.append(("Beyond the other's ends, left out", self.n_outside))
        shown = len(self.stages) + bool(self.n_unknown)
        scores = (self.sensitivity, self.precision, self.f1)
        header = ("Reference \\ other", *(*self.stages, UNKNOWN)[:shown])
        rows = [
            (stage, *counts[:shown], *(number(score[stage]) for score in scores))
            for stage, counts in zip(self.stages, self.confusion, strict=True)
        ]
        matrix = text_table([(*header, "Sensitivity", "Precision", "F1"), *rows])
        return f"{text_table(figures)}\n\n{matrix}"


def agreement(
    reference: Hypnogram,
    other: Hypnogram,
    *,
    merge: int | Mapping[str, str] | None = None,
    names: tuple[str, str] = ("the reference", "the other hypnogram"),
) -> Agreement:
    """Compare two hypnograms on the reference's epochs, joined by time.

    Epochs that the reference leaves ``UNKNOWN`` are skipped. The other's ``UNKNOWN`` is wrong.

    Parameters
    ----------
    reference, other
        The labels taken as true, and those to be judged.
    merge
        Compare on 4 stages (wake, light, deep, REM), 3 (wake, NREM, REM) or 2 (wake, sleep), or
        rename stages by a mapping. If only one hypnogram uses such a set, the other is merged
        to it by default.
    names
        What messages call the two hypnograms.
    """
    index = other.grid.locate(reference.grid, names[::-1])
    scored = reference.stages != UNKNOWN
    compared = scored & (index >= 0)
    if not compared.any():
        raise SomnictaError(
            f"No scored epoch of {names[0]} lies within {names[1]}. "
            "Check that both are of one recording, with the same start."
        )
    pair = reference.stages[compared], other.stages[index[compared]]
    merge = _coarser_set(reference.stage_set, other.stage_set) if merge is None else merge
    first, second = (merge_stages(stages, merge) for stages in pair)
    return _measure(first, second, n_outside=int(scored.sum() - compared.sum()))


def cohen_kappa(first: ArrayLike, second: ArrayLike) -> float:
    """Cohen's kappa, ``(observed - chance) / (1 - chance)``, of two rows of labels or codes.

    Every label is a class, ``UNKNOWN`` too. The result is NaN if there is only one class.
    """
    first, second = np.ravel(first), np.ravel(second)
    if first.size != second.size:
        raise SomnictaError(f"Cannot compare {first.size} labels with {second.size}.")
    return _kappa(_count_pairs(first, second)[1])


def merge_stages(stages: Labels, merge: int | Mapping[str, str]) -> Labels:
    """Stages in the set of 2, 3 or 4 stages, or renamed by a mapping."""
    present, codes = np.unique(stages, return_inverse=True)
    if isinstance(merge, Mapping):
        renamed = {stage_name(old): stage_name(new) for old, new in merge.items()}
        merged = [renamed.get(stage, stage) for stage in present.tolist()]
    else:
        merged = [_merged_name(stage, merge) for stage in present.tolist()]
    return np.array(merged, dtype=np.str_)[codes]


def _merged_name(stage: str, size: int) -> str:
    if size not in MERGES:
        raise SomnictaError(f"Cannot merge to {size} stages. Choose 2, 3 or 4.")
    for name, parts in {UNKNOWN: (), **MERGES[size]}.items():
        if stage.upper() in (name, *parts):
            return name
    raise SomnictaError(
        f'The stage "{stage}" has no place among {quoted(MERGES[size])}. '
        "Rename it, or compare without merging."
    )


def _coarser_set(first: tuple[str, ...], second: tuple[str, ...]) -> int | Mapping[str, str]:
    """The merge that one stage set has had and the other has not, or no renaming."""
    sets = [{stage.upper() for stage in stages} for stages in (first, second)]
    for size, merge in sorted(MERGES.items()):
        coarse = {name for name, parts in merge.items() if parts}
        fine = {part for parts in merge.values() for part in parts}
        if sets[0] | sets[1] <= {*merge, *fine} and any(
            stages & coarse and not stages & fine and rest & fine
            for stages, rest in (sets, sets[::-1])
        ):
            return size
    return {}


def _count_pairs(first: ArrayLike, second: ArrayLike) -> tuple[list[Any], Integers]:
    """The classes, and how often each in `first` (rows) meets each in `second` (columns)."""
    classes, codes = np.unique(np.concatenate([first, second]), return_inverse=True)
    rows, columns = codes.reshape(2, -1)
    counts = np.bincount(rows * classes.size + columns, minlength=classes.size**2)
    return classes.tolist(), counts.reshape(classes.size, classes.size)


def _kappa(counts: Integers) -> float:
    total = int(counts.sum())
    chance = int(counts.sum(axis=0) @ counts.sum(axis=1))
    return (total * int(counts.trace()) - chance) / (total**2 - chance or math.nan)


def _measure(reference: Labels, other: Labels, n_outside: int) -> Agreement:
    scored = reference != UNKNOWN
    classes, found = _count_pairs(reference[scored], other[scored])
    stages = in_stage_order(classes)
    if not stages:
        raise SomnictaError("The merge leaves no scored epoch. Keep at least one stage.")
    order = [(*stages, UNKNOWN).index(name) for name in classes]
    counts = np.zeros((len(stages) + 1,) * 2, dtype=np.int64)
    counts[np.ix_(order, order)] = found
    hits, true, given = counts.diagonal()[:-1], counts.sum(axis=1)[:-1], counts.sum(axis=0)[:-1]

    def by_stage(totals: Integers | Floats) -> dict[str, float]:
        return dict(zip(stages, (hits / np.where(totals, totals, np.nan)).tolist(), strict=True))

    f1 = by_stage((true + given) / 2)
    return Agreement(
        n_epochs=int(true.sum()),
        n_unknown=int(counts[:, -1].sum()),
        n_outside=n_outside,
        accuracy=float(hits.sum() / true.sum()),
        kappa=_kappa(counts),
        macro_f1=sum(f1.values()) / len(f1),
        f1=f1,
        sensitivity=by_stage(true),
        precision=by_stage(given),
        stages=stages,
        confusion=counts[:-1],
    )

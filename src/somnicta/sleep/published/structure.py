"""Staging an epoch by where it lies relative to other epochs."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from somnicta.core.arrays import Floats, Integers
from somnicta.sleep.densities import Kernels, evenly, log_sum_exp

_MOST_PAIRS = 250  # Kernels for each ordered pair of stages.
_ANCHORS = 12  # Training epochs of each stage with which an epoch is compared.
_PEERS = 24  # Epochs of its own batch with which an epoch is compared.
_BATCH = 2048


@dataclass(frozen=True, eq=False)
class Structure:
    """The distribution of the difference between two epochs, for each pair of stages.

    Attributes
    ----------
    differences
        For each stage of the other epoch, the densities for each stage of the one in question.
    anchors
        For each stage, some of its training epochs.
    """

    differences: tuple[Kernels, ...]
    anchors: tuple[Floats, ...]

    @classmethod
    def fit(cls, rows: Floats, codes: Integers, n_stages: int) -> Self:
        """Fit to labelled rows, on a fixed sample of their pairs."""
        members = [rows[codes == stage] for stage in range(n_stages)]
        differences = []
        for others in members:
            samples = [_sample_differences(others, own) for own in members]
            stages = np.repeat(np.arange(n_stages), [len(sample) for sample in samples])
            differences.append(Kernels.fit(_polar(np.vstack(samples)), stages, n_stages))
        return cls(tuple(differences), tuple(own[evenly(len(own), _ANCHORS)] for own in members))

    def against_training(self, rows: Floats) -> Floats:
        """Log scores of shape (rows, stages), from the differences to epochs of known stage."""
        pairs = zip(self.differences, self.anchors, strict=True)
        means = [_log_sum(kernels, others, rows) - np.log(len(others)) for kernels, others in pairs]
        return np.asarray(np.logaddexp.reduce(means))

    def against_batch(self, rows: Floats) -> Floats:
        """Log scores from the differences among the rows themselves, whatever their stages."""
        others = rows[evenly(len(rows), _PEERS)]
        sums = [_log_sum(kernels, others, rows) for kernels in self.differences]
        return np.asarray(np.logaddexp.reduce(sums))


def _sample_differences(others: Floats, own: Floats) -> Floats:
    total = len(others) * len(own)
    first, second = np.divmod(
        np.random.default_rng(0).choice(total, min(total, _MOST_PAIRS), replace=False), len(own)
    )
    distinct = (first != second) | (others is not own)
    return np.asarray(others[first[distinct]] - own[second[distinct]])


def _polar(differences: Floats) -> Floats:
    """Each difference as its length, followed by its direction."""
    lengths = np.linalg.norm(differences, axis=1, keepdims=True)
    return np.hstack([lengths, differences / np.where(lengths > 0, lengths, 1)])


def _log_sum(kernels: Kernels, others: Floats, rows: Floats) -> Floats:
    """For each row and stage, the log of the summed density of its differences to the others."""
    n_stages = len(kernels.centres)
    sums = np.empty((len(rows), n_stages))
    for first in range(0, len(rows), _BATCH):
        polar = _polar((others - rows[first : first + _BATCH, None]).reshape(-1, rows.shape[1]))
        log_density = kernels.log_density(polar)
        log_density[polar[:, 0] == 0] = np.finfo(np.float32).min  # No epoch is its own evidence.
        by_other = log_density.reshape(-1, len(others), n_stages).mT.reshape(-1, len(others))
        sums[first : first + _BATCH] = log_sum_exp(by_other).reshape(-1, n_stages)
    return sums

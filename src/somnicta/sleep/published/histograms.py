"""Marginal histograms, by which the published searches compare a recording with a template."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from somnicta.core.arrays import Floats

_BINS = 200
_BLUR = np.exp(-np.square(np.subtract.outer(np.arange(_BINS), np.arange(_BINS)) / 3) / 2)


@dataclass(frozen=True, eq=False)
class Bins:
    """Two hundred equal bins for each column.

    Attributes
    ----------
    limits
        Shape (columns, 2): the centre of the first bin and of the last.
    """

    limits: Floats

    @classmethod
    def around(cls, rows: Floats) -> Self:
        """Bins over twice the range of each column, strays aside."""
        low, high = np.quantile(rows, [0.005, 0.995], axis=0)
        margin = np.where(high > low, (high - low) / 2, 1)
        return cls(np.column_stack([low - margin, high + margin]))

    def histograms(self, rows: Floats, weights: Floats | None = None) -> Floats:
        """Probabilities of shape (columns, bins), which change smoothly as the rows move.

        A row is shared between the two nearest bins, and one outside falls in the outermost.
        """
        low, high = self.limits.T
        place = np.clip((rows - low) / (high - low), 0, 1 - 1e-9) * (_BINS - 1)
        left = place.astype(np.int64)
        weight = 1.0 if weights is None else weights[:, None]
        cells, size = (left + _BINS * np.arange(len(low))).ravel(), _BINS * len(low)
        counts = np.bincount(cells, (weight * (left + 1 - place)).ravel(), size)
        counts += np.bincount(cells + 1, (weight * (place - left)).ravel(), size)
        blurred = counts.reshape(-1, _BINS) @ _BLUR
        # One more row, spread over all bins, keeps a search from chasing a tail's empty bins.
        shares = blurred / blurred.sum(axis=1, keepdims=True)
        return np.asarray((len(rows) * shares + 1 / _BINS) / (len(rows) + 1))


def divergence(template: Floats, histograms: Floats) -> float:
    """The Kullback-Leibler divergence from a template's histograms, summed over the columns."""
    return float(np.sum(template * np.log(template / histograms)))

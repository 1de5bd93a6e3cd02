"""The smooth spectrum of a series with no cycle, against which its peaks are tested.

Clusters of seizures and slow drifts of a marker raise the power at long periods without being
cycles. The background is therefore a floor plus a part that rises towards long periods. One record
seldom settles that shape, so a test averages over every shape by how well it fits (Whittle's
likelihood), and the doubt about the background ends up in the p-value.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import fdtrc

from somnicta.core.arrays import Floats, Integers, Mask, softmax

_KNEE_DAYS = np.geomspace(1, 200, 12)
_SLOPES = (1, 2, 4)
_GROUP_WIDTH = 0.02
_RISES = np.geomspace(0.03, 10_000, 28)


@dataclass(frozen=True, eq=False)
class Background:
    """Candidate backgrounds for one pattern of gaps.

    Attributes
    ----------
    shapes
        The expected power of each candidate (rows) in each group (columns), up to a factor.
    groups
        The group of each frequency. Those within 2% of each other share one.
    worth
        How many independent values each frequency is worth. Padding and gaps make it less than 1.
    """

    shapes: Floats
    groups: Integers
    worth: float

    @classmethod
    def through(
        cls, weights: Floats, frequencies: Floats, kept: Floats, columns: Integers, worth: float
    ) -> Self:
        """The candidates as they appear through the gaps, which move power between frequencies.

        `weights` is the coverage of each bin, and `frequencies` (per day) are those of its padded
        transform. `kept` is the share of power that detrending leaves at each of them, and
        `columns` picks the frequencies of interest.
        """
        _, firsts, groups, sizes = np.unique_all(np.log(frequencies[columns]) // _GROUP_WIDTH)
        overlap = np.fft.irfft(np.abs(np.fft.rfft(weights, 2 * (len(frequencies) - 1))) ** 2)
        shapes = [np.ones((1, len(sizes)))]
        for slope in _SLOPES:
            ideal = kept / (1 + np.outer(_KNEE_DAYS, frequencies) ** slope)
            seen = np.fft.rfft(np.fft.irfft(ideal) * overlap).real[:, columns] / overlap[0]
            grouped = np.add.reduceat(seen, firsts, axis=1) / sizes
            shapes += [1 + rise * grouped for rise in _RISES]
        return cls(np.concatenate(shapes), groups, worth)

    def level(self, power: Floats, used: Mask) -> Floats:
        """The background that the frequencies in `used` point to, at every frequency."""
        belief, scales = self._fit(power, used)
        return np.asarray(((belief * scales) @ self.shapes)[self.groups])

    def tail(self, power: Floats, used: Mask, band: Mask) -> float:
        """The chance of so much power in `band`, going by the frequencies in `used`."""
        belief, scales = self._fit(power, used)
        count = 1 + self.worth * (band.sum() - 1)
        excess = self._scales(power, band) / scales
        return float(belief @ fdtrc(2 * count, 2 * self.worth * used.sum(), excess))

    @cached_property
    def _logs(self) -> Floats:
        return np.log(self.shapes)

    @cached_property
    def _inverses(self) -> Floats:
        return 1 / self.shapes

    def _scales(self, power: Floats, used: Mask) -> Floats:
        """The factor that brings each candidate to the power at the frequencies in `used`."""
        return np.asarray(self._inverses @ np.bincount(self.groups, power * used) / used.sum())

    def _fit(self, power: Floats, used: Mask) -> tuple[Floats, Floats]:
        """The probability of each candidate, and its scale."""
        scales = self._scales(power, used)
        misfit = self._logs @ np.bincount(self.groups, used) + used.sum() * np.log(scales)
        return softmax(-self.worth * misfit), scales

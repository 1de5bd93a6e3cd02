"""Seizures or a marker, hour by hour, with the gaps kept: what cycles are sought in."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from somnicta.core.arrays import Floats, Integers, Mask
from somnicta.core.intervals import Intervals
from somnicta.core.time import HOUR, Ticks

HOURS_PER_DAY = 24

_LEAST_AROUND = 0.1


@dataclass(frozen=True, eq=False)
class Course:
    """A quantity summed over consecutive hours.

    Attributes
    ----------
    totals
        The seizures in each hour, or the marker's mean times its weight.
    weights
        How much of each hour was observed, from 0 to 1.
    spacing
        The usual days between observations, or 0 if they are continuous.
    """

    totals: Floats
    weights: Floats
    spacing: float = 0.0

    @classmethod
    def of_seizures(
        cls, onsets: Ticks, recorded: Intervals, edges: Ticks, worth: Floats | None = None
    ) -> Self:
        """Seizures per hour between the given edges, each counted as 1 or as its `worth`."""
        hours = np.searchsorted(edges, onsets, side="right") - 1
        counts = np.bincount(hours, worth, len(edges) - 1).astype(np.float64)
        return cls(counts, recorded.overlap(edges[:-1], edges[1:]) / HOUR)

    @classmethod
    def of_marker(cls, times: Ticks, values: Floats, edges: Ticks) -> Self:
        """A marker's hourly mean, with its extremes clipped so that no outlier rules it."""
        known = np.isfinite(values)
        hours, size = (times[known] - edges[0]) // HOUR, len(edges) - 1
        counts = np.bincount(hours, minlength=size)
        seen = np.flatnonzero(counts)
        if len(seen) < 2:
            return cls(np.zeros(size), np.zeros(size))
        means = np.bincount(hours, values[known])[seen] / counts[seen]
        totals = np.zeros(size)
        low, middle, high = np.quantile(means, [0.002, 0.5, 0.998])
        totals[seen] = (np.clip(means, low, high) - middle) / (high - low or 1)
        spacing = float(np.median(np.diff(seen))) / HOURS_PER_DAY
        return cls(totals, (counts > 0).astype(np.float64), spacing)

    @property
    def observed(self) -> slice:
        """The hours from the first observed one to the last."""
        seen = np.flatnonzero(self.weights)
        return slice(int(seen[0]), int(seen[-1]) + 1) if seen.size else slice(0, 0)

    def without_profile(self, hour_of_day: Integers) -> Self:
        """Less the mean for each hour of the day, which gaps would leak into longer periods."""
        weights = np.bincount(hour_of_day, self.weights)
        profile = per_weight(np.bincount(hour_of_day, self.totals), weights)
        return replace(self, totals=self.totals - self.weights * profile[hour_of_day])

    def without_trend(self, days: float) -> Self:
        """Less the mean under a Gaussian window with a standard deviation of `days`."""
        trend = per_weight(*blurred(np.stack([self.totals, self.weights]), days))
        return replace(self, totals=self.totals - self.weights * trend)

    def near(self, period: float) -> Mask:
        """The hours with enough observed around them to give a phase of this period."""
        around = blurred(self.weights, period / 4)
        return np.asarray(around > _LEAST_AROUND * around.max())

    def steady_phases(self, period: float) -> Floats:
        """Radians since the last peak, for the sinusoid of `period` days that fits best."""
        angles = self._angles(period)
        return np.asarray((angles + np.angle(self.totals @ np.exp(-1j * angles))) % (2 * np.pi))

    def phases(self, period: float) -> Floats:
        """Radians since the last peak, for a cycle near `period` days whose pace may wander."""
        angles = self._angles(period)
        # Demodulating and blurring is a Morlet wavelet transform at one scale.
        swing = self.without_trend(period).totals * np.exp(-1j * angles)
        real, imaginary = blurred(np.stack([swing.real, swing.imag]), period)
        return np.asarray((angles + np.arctan2(imaginary, real)) % (2 * np.pi))

    def _angles(self, period: float) -> Floats:
        return np.arange(len(self.totals), dtype=np.float64) * (
            2 * np.pi / (period * HOURS_PER_DAY)
        )


def blurred(hourly: Floats, days: float) -> Floats:
    """Each row under a Gaussian window with a standard deviation of `days`."""
    count = hourly.shape[-1]
    size = fast_size(count + round(6 * days * HOURS_PER_DAY))
    gain = blur_gain(fourier_frequencies(size, HOURS_PER_DAY), days)
    return np.fft.irfft(np.fft.rfft(hourly, size) * gain)[..., :count]


def blur_gain(frequencies: Floats, days: float) -> Floats:
    """The share of the amplitude at each frequency (per day) that `blurred` keeps."""
    return np.asarray(np.exp(-2 * (np.pi * days * frequencies) ** 2))


def fourier_frequencies(size: int, per_day: int) -> Floats:
    """The frequencies (per day) in the transform of `size` values, `per_day` of them a day."""
    return np.asarray(np.fft.rfftfreq(size, 1 / per_day), dtype=np.float64)


def fast_size(count: int) -> int:
    """The first power of two from `count` on."""
    return 1 << (count - 1).bit_length()


def per_weight(totals: NDArray[Any], weights: NDArray[Any]) -> Floats:
    """Totals over weights, and 0 where there is next to no weight."""
    return np.asarray(np.divide(totals, weights, out=np.zeros(totals.shape), where=weights > 1e-9))

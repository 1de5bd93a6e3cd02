"""The search for multi-day periods in a series with gaps."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np

from somnicta.core.arrays import Floats, Integers, Mask
from somnicta.forecasting.estimates import SIGNIFICANCE
from somnicta.risk.background import Background
from somnicta.risk.course import HOURS_PER_DAY, Course, blur_gain, fast_size, fourier_frequencies

SHORTEST_DAYS = 2.0
FEWEST_TURNS = 4

_BINS_PER_DAY = 4
_HIGHEST_FREQUENCY = 0.75  # Per day: as near to the daily cycle as is safe.
_PADDING = 4
_BAND = 0.12  # Peaks whose frequencies differ by a smaller share than this are one.
_WANDER = 0.18  # How far, as a share, the pace of a wandering cycle strays.
_SKIRTS = 0.4  # How far such a cycle's power may spread, and so must not count as background.
_STEADY_SHARE = 0.7  # Of the chance of a false find; the rest goes to wandering cycles.
_MOST_CYCLES = 5
_CONTENDERS = 3
_WAVELET_TURNS = 6


@dataclass(frozen=True, eq=False)
class Periodogram:
    """The power of seizures or a marker at each multi-day period.

    Attributes
    ----------
    source
        ``"seizures"``, or the marker's column.
    periods
        The periods searched, in days, ascending.
    power
        The power at each period, in units of the background at the shortest.
    background
        The power that clustering and drift alone would give, in the same units.
    peaks
        The periods, in days, at which the power has a local maximum. Noise has such peaks too:
        `CycleReport.cycles` holds those that are more than chance.
    """

    source: str
    periods: Floats = field(repr=False)
    power: Floats = field(repr=False)
    background: Floats = field(repr=False)
    peaks: tuple[float, ...]


def search_periods(
    source: str, course: Course, longest: float
) -> tuple[Periodogram, dict[float, float]] | None:
    """A periodogram and the p-value of each of its peaks, or ``None`` if none can be drawn.

    The p-values allow for the search over periods. Each evident cycle is subtracted before the
    next is sought, so that neither its echoes through the gaps nor its own power mislead.
    """
    first = spectrum = _Spectrum.of(course, longest)
    if first is None or spectrum is None:
        return None
    found: dict[float, float] = {}
    for _ in range(_MOST_CYCLES):
        tests = {frequency: spectrum.p_value(frequency) for frequency in spectrum.contenders()}
        best = min(tests, key=tests.__getitem__, default=None)
        if best is None or tests[best] > SIGNIFICANCE:
            break
        if not first.is_overtone(best, found):
            found[best] = tests[best]
        spectrum = spectrum.without(best)
    for frequency in first.humps():
        apart = all(abs(frequency / other - 1) > _BAND for other in found)
        if apart and spectrum.free[spectrum.nearest(frequency)]:
            found[frequency] = spectrum.p_value(frequency)
    p_values = {1 / frequency: found[frequency] for frequency in sorted(found, reverse=True)}
    shown = np.flatnonzero(first.searched)[::-1]
    level = first.background.level(first.power, spectrum.free)[shown]
    periods, power = 1 / first.frequencies[shown], first.power[shown] / level[0]
    return Periodogram(source, periods, power, level / level[0], tuple(p_values)), p_values


@dataclass(frozen=True, eq=False)
class _Spectrum:
    """Binned residuals and their power, at frequencies per day."""

    residuals: Floats
    weights: Floats
    frequencies: Floats
    power: Floats
    columns: Integers
    searched: Mask
    free: Mask
    background: Background

    @classmethod
    def of(cls, course: Course, longest: float) -> Self | None:
        hours = course.observed
        days = (hours.stop - hours.start) / HOURS_PER_DAY
        longest = min(longest, days / FEWEST_TURNS)
        shortest = max(SHORTEST_DAYS, 2.5 * course.spacing)
        if longest < 1.5 * shortest:
            return None
        starts = np.arange(0, hours.stop - hours.start, HOURS_PER_DAY // _BINS_PER_DAY)
        residuals = np.add.reduceat(course.without_trend(longest).totals[hours], starts)
        weights = np.add.reduceat(course.weights[hours], starts)
        if np.abs(residuals).max() < 1e-9:
            return None
        every = fourier_frequencies(fast_size(_PADDING * len(weights)), _BINS_PER_DAY)
        highest = min(_HIGHEST_FREQUENCY, 0.5 / course.spacing if course.spacing else math.inf)
        columns = np.flatnonzero((every >= 0.5 / longest) & (every <= highest))
        frequencies = every[columns]
        cell = round(max(1, course.spacing) * _BINS_PER_DAY)
        covered = np.mean(np.add.reduceat(weights, np.arange(0, len(weights), cell)) > 0)
        kept = (1 - blur_gain(every, longest)) ** 2
        background = Background.through(weights, every, kept, columns, every[1] * days * covered)
        searched = (frequencies >= 1 / longest) & (frequencies <= 1 / shortest)
        power, free = _power(residuals, columns), np.ones_like(searched)
        return cls(residuals, weights, frequencies, power, columns, searched, free, background)

    @property
    def days(self) -> Floats:
        return np.arange(len(self.weights), dtype=np.float64) / _BINS_PER_DAY

    @cached_property
    def resolution(self) -> float:
        """The step between independent frequencies: one over the length of an unbroken record."""
        spread = np.sqrt(np.cov(self.days, aweights=self.weights, bias=True))
        return float(1 / (math.sqrt(12) * spread))

    def nearest(self, frequency: float) -> int:
        return int(np.abs(self.frequencies - frequency).argmin())

    def around(self, frequency: float, width: float, margin: float) -> Mask:
        """The frequencies within a relative `width`, or within `margin` times the resolution."""
        reach = max(width * frequency, margin * self.resolution)
        return np.asarray(np.abs(self.frequencies - frequency) <= reach)

    def contenders(self) -> list[float]:
        """The sharp and the broad peaks that stand highest above the background."""
        if self.free.sum() * self.background.worth < 4:
            return []
        excess = self.power / self.background.level(self.power, self.free)
        peaks = []
        for curve in (excess, self._smoothed(excess)):
            tops = self._tops(curve)
            peaks += self.frequencies[tops[np.argsort(-curve[tops])[:_CONTENDERS]]].tolist()
        return peaks

    def humps(self) -> list[float]:
        """The peaks of the power as a wavelet transform shows it, evenly blurred by octave."""
        return list(self.frequencies[self._tops(self._smoothed(self.power))].tolist())

    def p_value(self, frequency: float) -> float:
        """The chance that any searched period of a series with no cycle stands out as much."""
        near, skirts = (self.around(frequency, width, margin=1.5) for width in (_BAND, _SKIRTS))
        if not (self.free & ~skirts).any():
            return 1.0
        point = np.arange(len(near)) == self.nearest(frequency)
        steady = self.background.tail(self.power, self.free & ~near, point)
        band = self.around(frequency, _WANDER, margin=0.25)
        wandering = self.background.tail(self.power, self.free & ~skirts, band)
        # Every octave gets an equal share of the chance of a false find, as periods of 20 to 40
        # days are no less plausible than the ten times as many that can be told apart in 2 to 4.
        reach = math.log(self.frequencies[self.searched][-1] / self.frequencies[self.searched][0])
        return min(
            _after_search(steady, reach * frequency / self.resolution) / _STEADY_SHARE,
            _after_search(wandering, reach / _WANDER) / (1 - _STEADY_SHARE),
            1.0,
        )

    def is_overtone(self, frequency: float, cycles: Collection[float]) -> bool:
        """Whether a peak only says that stronger cycles have sharp crests, or multiply."""
        blends = [(each,) * order for each in cycles for order in (2, 3, 4)]
        for low, high in combinations(sorted(cycles), 2):
            blends += [(high, low), (high, -low)]
        for parts in blends:
            if abs(frequency - sum(parts)) < self.resolution:
                turns = np.outer([sum(parts), *parts], self.days)
                weak, *strong = np.exp(-2j * np.pi * turns) @ self.residuals
                # An overtone can be strong, but then it crests when its parts do.
                in_step = np.cos(np.angle(weak) - np.angle(strong).sum()) > 0.5
                if (abs(weak) / np.abs(strong).min()) ** 2 < (0.5 if in_step else 0.1):
                    return True
        return False

    def without(self, frequency: float) -> Self:
        """Less the best sinusoid near this frequency, whose band then counts no more."""
        # Three close frequencies also take up a period that lies between two of the grid's.
        near = frequency + self.resolution * np.array([-0.2, 0, 0.2])
        angles = 2 * np.pi * np.outer(self.days, near)
        waves = np.hstack([np.cos(angles), np.sin(angles)]) * self.weights[:, None]
        rest = self.residuals - waves @ np.linalg.lstsq(waves, self.residuals)[0]
        free = self.free & ~self.around(frequency, _BAND, margin=1.5)
        return replace(self, residuals=rest, power=_power(rest, self.columns), free=free)

    def _tops(self, curve: Floats) -> Integers:
        tops = 1 + np.flatnonzero((curve[1:-1] > curve[:-2]) & (curve[1:-1] >= curve[2:]))
        return tops[(self.searched & self.free)[tops]]

    def _smoothed(self, curve: Floats) -> Floats:
        """A curve as a Morlet wavelet resolves it."""
        groups = self.background.groups
        sizes = np.bincount(groups)
        centres = np.bincount(groups, self.frequencies) / sizes
        window = np.exp(-((_WAVELET_TURNS * (centres / centres[:, None] - 1)) ** 2))
        smooth = window @ np.bincount(groups, curve) / (window @ sizes)
        return np.asarray(np.interp(self.frequencies, centres, smooth))


def _power(residuals: Floats, columns: Integers) -> Floats:
    transform = np.fft.rfft(residuals, fast_size(_PADDING * len(residuals)))[columns]
    return np.asarray(np.abs(transform) ** 2 + np.finfo(np.float32).tiny)


def _after_search(tail: float, cells: float) -> float:
    """Rice's bound on the chance that a curve across so many cells reaches a level anywhere."""
    return tail * (1 + cells * math.sqrt(-math.log(tail) * math.pi / 3)) if 0 < tail < 1 else tail

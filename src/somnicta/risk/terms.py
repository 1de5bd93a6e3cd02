"""What a forecast can draw on, and the running averages from which that is made.

Whatever changes slowly is worked out once an hour, from the hours before only. A forecast at any
time reads the last such hour, so that no term can see past the time for which it is asked.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from somnicta.core.arrays import Floats, Integers
from somnicta.core.time import DAY, HOUR, Ticks
from somnicta.risk.course import HOURS_PER_DAY
from somnicta.risk.record import Record

PERIODS = 4 * HOURS_PER_DAY * 1.4 ** np.arange(8)
"""Hours in the multi-day cycles that are tracked: 4 to 42 days, close enough to leave no hole."""


@dataclass(frozen=True, eq=False)
class Term:
    """Predictors of the log of the seizure rate, and what their weights are expected to be.

    Attributes
    ----------
    at
        Gives one row of predictors for each time.
    spreads, means
        The standard deviation and the mean of each weight before any seizure is seen.
    """

    at: Callable[[Ticks], Floats]
    spreads: Floats
    means: Floats

    @classmethod
    def of(cls, at: Callable[[Ticks], Floats], spreads: ArrayLike, means: ArrayLike = 0.0) -> Self:
        """A term with one spread per predictor, and one mean for each or for all."""
        spreads = np.asarray(spreads, dtype=np.float64)
        return cls(at, spreads, np.zeros_like(spreads) + means)


@dataclass(frozen=True, eq=False)
class Outlook:
    """A record, and the windows ``[time + lead, time + lead + window)`` to forecast in it.

    Attributes
    ----------
    record
        What is known.
    lead, window
        In ticks.
    last
        The last time at which a forecast is made.
    """

    record: Record
    lead: int
    window: int
    last: int

    @cached_property
    def hours(self) -> Ticks:
        """The times at which running averages are renewed."""
        return np.arange(self.record.start, max(self.last, self.record.start) + 1, HOUR)

    @cached_property
    def observed(self) -> Floats:
        """The recorded share of the hour before each of `hours`."""
        return self.record.recorded.overlap(self.hours - HOUR, self.hours) / HOUR

    @property
    def middle(self) -> int:
        """Ticks from a forecast to the middle of its window."""
        return self.lead + self.window // 2

    def hour(self, times: Ticks) -> Integers:
        """The index of the last of `hours` that is not after each time."""
        return (times - self.record.start) // HOUR

    def hourly(self, table: Floats, spreads: ArrayLike, means: ArrayLike = 0.0) -> Term:
        """A term that reads a table with one row per predictor and one column per hour."""
        rows = np.ascontiguousarray(table.T, dtype=np.float32)
        return Term.of(lambda times: rows[self.hour(times)].astype(np.float64), spreads, means)

    def relevance(self, memory: ArrayLike) -> Floats:
        """How much of an effect that lasts so many hours is left over the window, from 0 to 1."""
        return np.sqrt(np.minimum(np.divide(memory, (self.lead + self.window) / HOUR), 1))

    def day_waves(self, times: Ticks, harmonics: int) -> NDArray[np.complex128]:
        """The first harmonics of the time of day (columns), averaged over each time's window."""
        orders = np.arange(1, harmonics + 1)
        turn = np.exp(2j * np.pi / DAY * (self.record.wall(times + self.middle) % DAY))
        waves = np.cumprod(np.repeat(turn[:, None], harmonics, axis=1), axis=1)
        return np.asarray(waves * np.sinc(orders * (self.window / DAY)))

    def swings(self, hourly: Floats, turns: float) -> NDArray[np.complex128]:
        """The phasor of each of `PERIODS` (rows) over the last `turns`, carried to the window."""
        memories = turns * PERIODS
        now = fading_sum(hourly, memories, PERIODS)
        ahead = np.exp(self.middle / HOUR * (2j * np.pi / PERIODS - 1 / memories))
        return np.asarray(now * (ahead * np.sinc(self.window / HOUR / PERIODS))[:, None])


def fading_sum(hourly: NDArray[Any], memory: ArrayLike, period: ArrayLike | None = None) -> Any:
    """Running sums in which a value fades by a factor of e every `memory` hours.

    Several memories give one row each. With a `period` in hours, values also turn as they age.
    """
    rates = -1 / np.asarray(memory) + (0 if period is None else 2j * np.pi / np.asarray(period))
    factor = np.exp(rates)[..., None]
    sums = hourly * np.ones_like(factor)
    # Each pass doubles how far back the sums reach. This spares the second that importing
    # scipy.signal costs, and a sum still comes out the same however many hours follow it.
    reach = 1
    while reach < sums.shape[-1]:
        sums[..., reach:] += factor * sums[..., :-reach]
        factor, reach = np.where(np.abs(factor) > 1e-9, factor * factor, 0), 2 * reach
        if not factor.any():
            break
    return sums


def fading_mean(hourly: Floats, memory: ArrayLike) -> Floats:
    """Exponential averages over `memory` hours, which start from 0."""
    return np.asarray(fading_sum(hourly, memory) * -np.expm1(-1 / np.asarray(memory))[..., None])


def sums_by_time_of_day(hourly: Floats, days: float = np.inf) -> Floats:
    """Each hour plus those that lie whole days before it, fading by a factor of e every `days`."""
    table = np.pad(hourly, (0, -len(hourly) % HOURS_PER_DAY)).reshape(-1, HOURS_PER_DAY)
    return np.asarray(fading_sum(table.T, days).T.ravel()[: len(hourly)])


def running_mean(hourly: Floats, weights: Floats) -> Floats:
    """The weighted mean of all values so far, which starts from 0."""
    return np.asarray(np.cumsum(hourly * weights, axis=-1) / (1 + np.cumsum(weights, axis=-1)))

"""Time closed into a circle, on which alarms turn against seizures.

A warning is closed at both ends. Where alarms and seizures share a grid, as hourly forecasts and
hourly seizure counts do, an alarm therefore reaches one grid point more than it would after an
arbitrary shift, and such shifts would flatter it. So alarms move only among the *slots* at which
they could have fired.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from somnicta.core.arrays import Integers, Mask
from somnicta.core.intervals import Intervals
from somnicta.core.time import MINUTE, Ticks
from somnicta.forecasting.policy import AlarmPolicy
from somnicta.forecasting.stream import Stream

_T = TypeVar("_T", bound=np.generic)
_BLOCK_CELLS = 1 << 14  # Small enough to stay in the processor's cache.
_ALARMS_THAT_SHOW_A_HABIT = 10


@dataclass(frozen=True, eq=False)
class Samples:
    """The slots of a stream: the times of its scores."""

    stream: Stream

    @property
    def step(self) -> int:
        """The usual time between slots."""
        return self.stream.step

    @property
    def count(self) -> int:
        """The number of slots."""
        return self.stream.times.size

    @property
    def evident(self) -> Self:
        """The slots on which to state chance sensitivity."""
        return self

    def before(self, times: Ticks) -> Integers:
        """The number of slots before each time."""
        return np.searchsorted(self.stream.times, times)

    def ready(self, policy: AlarmPolicy) -> Mask:
        """Whether each slot fires, unless the last alarm is too recent."""
        return self.stream.smoothed(policy).ready(policy)


@dataclass(frozen=True, eq=False)
class Lattice:
    """The slots of given alarms: evenly spaced points in recorded time, the alarms among them."""

    alarms: Ticks
    recorded: Intervals
    step: int

    @classmethod
    def through(cls, alarms: Ticks, recorded: Intervals, sop: int) -> Self:
        """The coarsest lattice that holds every alarm and both ends of its warning."""
        return cls(alarms, recorded, int(np.gcd.reduce(np.diff(alarms), initial=sop)))

    @property
    def count(self) -> int:
        """The number of slots."""
        return self._points.total

    @property
    def evident(self) -> Self:
        """The slots on which to state chance sensitivity.

        A handful of round numbers is reason for a cautious p-value, but is no proof of a grid.
        """
        if self.alarms.size >= _ALARMS_THAT_SHOW_A_HABIT:
            return self
        return type(self)(self.alarms, self.recorded, 1)

    def before(self, times: Ticks) -> Integers:
        """The number of slots before each time."""
        return self._points.elapsed(self._index(times))

    def at_restarts(self, sop: int) -> Ticks:
        """The alarms in the first minute of a long span that follows a long gap.

        A device fires there because its refractory time ran out in the gap, so these alarms
        belong to their place and cannot be turned away from it.
        """
        if self.alarms.size < _ALARMS_THAT_SHOW_A_HABIT:
            return self.alarms[:0]
        starts, stops = self.recorded.starts, self.recorded.stops
        long = np.append(True, starts[1:] - stops[:-1] > sop // 4) & (stops - starts > sop)
        first_minutes = Intervals(starts[long], starts[long] + min(MINUTE, sop // 4))
        return self.alarms[first_minutes.contains(self.alarms, closed=True)]

    @cached_property
    def _points(self) -> Intervals:
        fired = self._index(self.alarms)
        inside = Intervals(self._index(self.recorded.starts), self._index(self.recorded.stops))
        return inside | Intervals(fired, fired + 1)

    def _index(self, times: Ticks) -> Integers:
        """The number of the first lattice point from each time on."""
        origin = self.alarms[0] if self.alarms.size else self.recorded.starts[0]
        return np.asarray(-((origin - times) // self.step))


Slots = Samples | Lattice


@dataclass(frozen=True, eq=False)
class Circle:
    """Marks and probes on a circle. A probe that meets a mark is a seizure caught.

    Attributes
    ----------
    length
        The number of positions.
    marks
        The positions of alarms or warnings.
    starts, widths
        The first position of each seizure's probe, and how many it covers.
    """

    length: int
    marks: Intervals
    starts: Integers
    widths: Integers

    def expected(self) -> float:
        """The mean number of catches over all turns, exactly."""
        if not self.marks:
            return 0.0
        following = np.append(self.marks.starts[1:], self.marks.starts[0] + self.length)
        gaps = np.sort(following - self.marks.stops)
        # A probe meets a mark if it starts on one, or in a gap and less than its width ahead.
        reach = self.widths[self.widths > 0] - 1
        spanned = np.searchsorted(gaps, reach)
        ahead = np.append(0, np.cumsum(gaps))[spanned] + reach * (gaps.size - spanned)
        return float(np.sum((self.marks.total + ahead) / self.length))

    def catches(self, turns: Integers) -> Integers:
        """The number of catches after each turn."""
        blocks = in_blocks(turns, self.starts.size)
        return np.concatenate([self.catches_from(self.starts[:, None] + part) for part in blocks])

    def catches_from(self, starts: Integers) -> Integers:
        """The number of catches for each column of moved `starts`, which lie within two laps."""
        return np.asarray(np.count_nonzero(self.meets(starts), axis=0))

    def meets(self, starts: Integers) -> Mask:
        """Whether each probe meets a mark, in each column of moved `starts`."""
        mark_starts, mark_stops = self._laps
        bits, passed = self._signposts
        following = passed[starts >> bits]
        late = mark_stops[following] <= starts
        following[late] = np.searchsorted(mark_stops, starts[late], side="right")
        return np.asarray(mark_starts[following] < starts + self._reach)

    @cached_property
    def _laps(self) -> tuple[Integers, Integers]:
        """The starts and stops of the marks over two laps, and of one that follows them."""
        starts, stops = self.marks.starts, self.marks.stops
        never = [np.iinfo(np.int64).max]
        beyond = starts[:1] + 2 * self.length if starts.size else never
        return (
            np.concatenate([starts, starts + self.length, beyond]),
            np.concatenate([stops, stops + self.length, never]),
        )

    @cached_property
    def _signposts(self) -> tuple[int, Integers]:
        """For cells of ``2**bits`` positions, `bits` and the number of marks over before each cell.

        Most cells hold no mark, so a look-up spares most of the searches among years of alarms.
        """
        stops = self._laps[1][:-1]
        bits = (self.length // (4 * stops.size + 1)).bit_length()
        ended = np.bincount(stops >> bits, minlength=(2 * self.length >> bits) + 1)
        return bits, np.cumsum(ended) - ended

    @cached_property
    def _reach(self) -> Integers:
        # An empty probe must not meet even the mark that it starts on.
        return np.where(self.widths > 0, self.widths, -3 * self.length)[:, None]


def in_blocks(draws: NDArray[_T], cells_per_draw: int) -> Iterator[NDArray[_T]]:
    """The draws in parts, so that memory does not grow with their number."""
    size = max(_BLOCK_CELLS // max(cells_per_draw, 1), 16)
    return (draws[first : first + size] for first in range(0, draws.size, size))

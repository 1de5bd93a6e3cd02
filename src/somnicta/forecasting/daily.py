"""Alarms against themselves on other days, on the time that is recorded on both."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from somnicta.core.arrays import Floats, Integers, Mask, index_ranges
from somnicta.core.intervals import Intervals
from somnicta.core.time import DAY, Ticks
from somnicta.forecasting.confusion import any_within
from somnicta.forecasting.record import Outcome
from somnicta.forecasting.rotation import in_blocks


@dataclass(frozen=True, eq=False)
class Calendar:
    """A record on the local wall clock, closed into a circle of whole days.

    Attributes
    ----------
    days
        The length of the circle.
    recorded, alarms
        Recorded time and alarms over two laps, so that a shift needs no wrapping.
    starts, stops, piece_owners
        The recorded pieces of the time in which an alarm catches a seizure, and which seizure.
    resumed, primed
        Whether each piece follows a gap, and the times at which the scores would fire after one.
    hits, hit_owners
        The alarms that catch a seizure, and which seizure.
    """

    days: int
    recorded: Intervals
    alarms: Ticks
    starts: Ticks
    stops: Ticks
    piece_owners: Integers
    resumed: Mask
    primed: Ticks
    hits: Ticks
    hit_owners: Integers

    @classmethod
    def of(cls, outcome: Outcome, primed: Ticks, step: int) -> Self:
        """Put an outcome on the wall clock. A pause of at most `step` does not count as a gap."""
        record, wall = outcome.record, outcome.record.clock.wall
        starts, stops = wall(record.recorded.starts), wall(record.recorded.stops)
        recorded = Intervals(starts, np.maximum(stops, starts + 1))
        days = -(-recorded.span.total // DAY)
        alarms = np.sort(wall(outcome.alarms))
        recorded |= Intervals(alarms, alarms + 1)
        first, last = outcome.policy.timely(wall(record.targets))
        piece_owners, pieces = index_ranges(
            np.searchsorted(recorded.stops, first, side="right"),
            np.searchsorted(recorded.starts, last, side="right"),
        )
        hit_owners, hits = index_ranges(
            np.searchsorted(alarms, first), np.searchsorted(alarms, last, side="right")
        )
        paused = np.append(True, recorded.starts[1:] - recorded.stops[:-1] > step)
        return cls(
            days,
            recorded | recorded.shifted(days * DAY),
            _two_laps(alarms, days),
            np.maximum(recorded.starts[pieces], first[piece_owners]),
            np.minimum(recorded.stops[pieces], last[piece_owners] + 1),
            piece_owners,
            paused[pieces] & (recorded.starts[pieces] > first[piece_owners]),
            _two_laps(wall(primed), days),
            alarms[hits],
            hit_owners,
        )

    def compare(self, turns: Integers) -> tuple[Integers, Floats]:
        """Take the alarms from so many days later in place of the real ones.

        Returns
        -------
        margins
            How many more seizures they catch, where both days are recorded.
        shares
            The share of the time before seizures that can be compared in this way.
        """
        blocks = in_blocks(turns, self.starts.size + self.hits.size)
        margins, shared = zip(*(self._compare(part * DAY) for part in blocks), strict=True)
        whole = max(int((self.stops - self.starts).sum()), 1)
        return np.concatenate(margins), np.concatenate(shared) / whole

    def _compare(self, shifts: Ticks) -> tuple[Integers, Ticks]:
        starts, stops = self.starts[:, None] + shifts, self.stops[:, None] + shifts
        moved = any_within(self.alarms, starts, stops - 1)
        moved[self.resumed] = any_within(self.primed, starts[self.resumed], stops[self.resumed] - 1)
        kept = self.recorded.contains(self.hits[:, None] + shifts)
        margins = _caught(moved, self.piece_owners) - _caught(kept, self.hit_owners)
        return margins, self.recorded.overlap(starts, stops).sum(axis=0)


def _two_laps(times: Ticks, days: int) -> Ticks:
    return np.sort(np.concatenate([times, times + days * DAY]), kind="stable")


def _caught(found: Mask, owners: Integers) -> Integers:
    """Per column, the number of seizures for which any row is true."""
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    return np.asarray(np.logical_or.reduceat(found, firsts, axis=0).sum(axis=0))

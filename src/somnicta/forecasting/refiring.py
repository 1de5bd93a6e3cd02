"""Turned alarms of a stream that meet a gap.

The refractory time runs on through a gap, so a high score fires as soon as recording resumes.
Turned alarms keep their spacing and would not. A seizure soon after a gap would then make even a
score that is always high look skilled. So before such a seizure, turned scores may fire afresh.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from somnicta.core.arrays import Integers, Mask, true_runs
from somnicta.core.intervals import Intervals
from somnicta.core.time import Ticks
from somnicta.forecasting.rotation import Circle, in_blocks

_MEAN_TURNS = 1000


@dataclass(frozen=True, eq=False)
class RefiringCircle(Circle):
    """A circle of a stream's samples, on which some probes lie after a gap.

    Attributes
    ----------
    times, ready
        The time of each sample, and whether it fires unless the last alarm is too recent.
    refractory
        The least time between alarms.
    gapped
        Whether samples are missing in or shortly before each probe.
    """

    times: Ticks
    ready: Mask
    refractory: int
    gapped: Mask

    def expected(self) -> float:
        """The mean number of catches: exact, but from 1,000 turns for the gapped probes."""
        clear = Circle(self.length, self.marks, self.starts, self.widths * ~self.gapped)
        # Random turns cannot fall in step with the alarms, as evenly spaced ones may.
        count = min(self.length, _MEAN_TURNS)
        turns = np.sort(np.random.default_rng(0).choice(self.length, count, replace=False))
        blocks = in_blocks(turns, int(self.gapped.sum()))
        return clear.expected() + sum(int(self._refired(part).sum()) for part in blocks) / count

    def meets(self, starts: Integers) -> Mask:
        """Whether each moved probe holds an alarm, or a score that is free to fire."""
        met = super().meets(starts)
        met[self.gapped] = self._refired((starts - self.starts[:, None])[self.gapped] % self.length)
        return met

    def _refired(self, turns: Integers) -> Mask:
        first = self.starts[self.gapped, None]
        after = first + self.widths[self.gapped, None]
        following = np.searchsorted(self._fired, first + turns)
        previous = self._fired[following - 1] - turns
        rested = np.searchsorted(self.times, self.times[np.maximum(previous, 0)] + self.refractory)
        free = np.maximum(rested * (previous >= 0), first)
        afresh = self._ready_runs.overlap(free + turns, after + turns) > 0
        return np.asarray(afresh | (self._fired[following] < after + turns))

    @cached_property
    def _fired(self) -> Integers:
        """The alarms over two laps, from the last before them to the first after."""
        fired = self.marks.at_elapsed(np.arange(self.marks.total))
        return np.concatenate(
            [fired[-1:] - self.length, fired, fired + self.length, fired[:1] + 2 * self.length]
        )

    @cached_property
    def _ready_runs(self) -> Intervals:
        runs = Intervals(*true_runs(self.ready))
        return runs | runs.shifted(self.length)

"""Warnings turned against seizures within each state's joined time.

States change every few minutes at night, so a cluster of seizures spans several of them. If each
state turned on its own, the cluster would count as several independent catches, and its late
seizures would lose the warnings that linger from the state in which it began. So a cluster turns
in one piece with the state of its first seizure. A later seizure that thereby lands in another
state is credited with the difference between the two states' time in warning.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from somnicta.core.arrays import Floats, Integers
from somnicta.core.intervals import Intervals
from somnicta.core.time import HOUR, Ticks
from somnicta.forecasting.record import Outcome
from somnicta.forecasting.rotation import Slots, in_blocks
from somnicta.forecasting.states import States

_CLUSTER_SPAN = 4 * HOUR


@dataclass(frozen=True, eq=False)
class Clusters:
    """The scored seizures, each tied to the first of its cluster.

    Attributes
    ----------
    states, warnings
        The states and the time under warning.
    onsets
        Each seizure's onset, or the last recorded moment before it.
    firsts
        The index of the first seizure of each one's cluster.
    reaches
        How near a warning must come to each seizure to catch it.
    shares
        The share of each state's time that is under warning.
    """

    states: States
    warnings: Intervals
    onsets: Ticks
    firsts: Integers
    reaches: Ticks
    shares: Floats

    @classmethod
    def of(cls, outcome: Outcome, slots: Slots, states: States) -> Self:
        """Find the clusters of an outcome."""
        targets, warnings = outcome.record.targets, outcome.warnings
        # A seizure on the alarms' grid is caught from either side, as if it lasted for one step.
        ends = outcome.policy.timely(targets)
        on_grid = np.all([slots.before(end + 1) > slots.before(end) for end in ends], axis=0)
        shares = [(time & warnings).total / max(time.total, 1) for time in states.leading.values()]
        onsets = states.recorded.at_elapsed(np.maximum(states.recorded.elapsed(targets + 1) - 1, 0))
        reaches = on_grid * (slots.step // 2)
        return cls(states, warnings, onsets, _firsts(onsets), reaches, np.array(shares))

    def catches(self, parts: Floats) -> Floats:
        """The seizures caught once every state has made each of these parts of a full turn."""
        return np.concatenate([self._catches(some) for some in in_blocks(parts, self.onsets.size)])

    def _catches(self, parts: Floats) -> Floats:
        own, reaches = self.states.codes_before(self.onsets), self.reaches[:, None]
        moved = self._moved(own[self.firsts], parts)
        credits = self.shares[own, None] - self.shares[self.states.codes_before(moved)]
        caught = self.warnings.touches(moved - reaches, moved + reaches)
        return np.asarray(caught.sum(axis=0) + credits.sum(axis=0))

    def _moved(self, codes: Integers, parts: Floats) -> Ticks:
        """The onsets, a column per turn, given the state in which each one's cluster turns."""
        recorded, anchors = self.states.recorded, self.onsets[self.firsts]
        moved = np.empty((anchors.size, parts.size), dtype=np.int64)
        for code, time in enumerate(self.states.leading.values()):
            if (own := codes == code).any():
                turns = (parts * time.total).astype(np.int64)
                moved[own] = _turned(time, anchors[own, None], turns)
        return _turned(recorded, moved, recorded.overlap(anchors, self.onsets)[:, None])


def _turned(time: Intervals, moments: Ticks, by: Ticks) -> Ticks:
    return time.at_elapsed((time.elapsed(moments) + by) % time.total)


def _firsts(onsets: Ticks) -> Integers:
    firsts = np.arange(onsets.size)
    for index in range(1, onsets.size):
        if onsets[index] - onsets[firsts[index - 1]] <= _CLUSTER_SPAN:
            firsts[index] = firsts[index - 1]
    return firsts

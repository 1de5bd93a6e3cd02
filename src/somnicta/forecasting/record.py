"""One patient's recorded time and seizures, and what a set of alarms achieves on them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from somnicta.core.arrays import Floats, Integers, Mask
from somnicta.core.errors import SomnictaError
from somnicta.core.events import Events
from somnicta.core.intervals import Intervals
from somnicta.core.limits import check_span
from somnicta.core.rows import describe_time
from somnicta.core.time import HOUR, Clock, Ticks, duration_ticks
from somnicta.forecasting.confusion import any_within, lead_seconds
from somnicta.forecasting.policy import AlarmPolicy
from somnicta.forecasting.states import States


@dataclass(frozen=True, eq=False)
class Record:
    """The ground truth that alarms are held against.

    Attributes
    ----------
    recorded
        The time in which the forecaster ran.
    clock
        What the ticks count.
    onsets
        Every seizure, sorted. Seizures listed with the same onset are one.
    n_repeated
        How many rows were dropped for that reason.
    assessable
        Whether its onset, or any time at which an alarm would catch it, is recorded.
    scored
        Whether it is assessable and a lead seizure.
    periictal
        The time before and just after any seizure.
    states
        The state of each recorded moment, if known.
    """

    recorded: Intervals
    clock: Clock
    onsets: Ticks
    n_repeated: int
    assessable: Mask
    scored: Mask
    periictal: Intervals
    states: States | None

    @classmethod
    def of(
        cls,
        seizures: Events,
        recorded: Intervals,
        clock: Clock,
        policy: AlarmPolicy,
        states: States | None,
    ) -> Self:
        """Sort the seizures, and decide which of them and which hours count."""
        onsets, which = np.unique(seizures.onsets, return_inverse=True)
        ends = onsets.copy()
        np.maximum.at(ends, which, seizures.ends)
        first, last = policy.timely(onsets)
        assessable = recorded.contains(onsets, closed=True) | recorded.touches(first, last)
        scored = assessable & _leads(onsets, ends, duration_ticks(policy.lead_gap))
        if policy.postictal is None:
            recovered = onsets + duration_ticks(policy.sop)
        else:
            recovered = ends + duration_ticks(policy.postictal)
        periictal, n_repeated = Intervals(first, recovered), len(seizures) - onsets.size
        return cls(recorded, clock, onsets, n_repeated, assessable, scored, periictal, states)

    @cached_property
    def targets(self) -> Ticks:
        """The onsets of the scored seizures."""
        return self.onsets[self.scored]

    @cached_property
    def interictal(self) -> Intervals:
        """Recorded time that is neither before nor just after a seizure."""
        return self.recorded - self.periictal


@dataclass(frozen=True, eq=False)
class Outcome:
    """Alarms matched to a record.

    Attributes
    ----------
    record
        The recorded time and the seizures.
    policy
        What each alarm promises.
    alarms
        When each alarm fired, sorted.
    samples
        For a stream, the index of the score that fired each.
    """

    record: Record
    policy: AlarmPolicy
    alarms: Ticks
    samples: Integers | None = None

    @cached_property
    def useful(self) -> Mask:
        """Whether each alarm's warning holds a seizure, be it scored or not."""
        return any_within(self.record.onsets, *self.policy.warned(self.alarms))

    @cached_property
    def leads(self) -> Floats:
        """Seconds from the earliest alarm that catches each seizure, NaN where none does."""
        return lead_seconds(self.alarms, self.record.onsets, self.policy)

    @cached_property
    def caught(self) -> Mask:
        """Whether each seizure, be it scored or not, began during a warning."""
        return ~np.isnan(self.leads)

    @cached_property
    def interictal(self) -> Mask:
        """Whether each alarm fired in interictal time."""
        return ~self.record.periictal.contains(self.alarms, closed=True)

    @cached_property
    def warnings(self) -> Intervals:
        """The recorded time under warning."""
        return Intervals(*self.policy.warned(self.alarms)) & self.record.recorded

    @property
    def n_tp(self) -> int:
        """The number of scored seizures that were caught."""
        return int(np.count_nonzero(self.caught & self.record.scored))

    @property
    def n_fp(self) -> int:
        """The number of false alarms."""
        return int(np.count_nonzero(~self.useful))

    @property
    def exposure_hours(self) -> float:
        """The hours over which false alarms are spread to give a rate."""
        total = self.policy.fp_denominator == "total"
        return (self.record.recorded if total else self.record.interictal).total / HOUR


def recorded_time(spans: Events) -> Intervals:
    """The time that the spans cover, which must be some and not absurdly long."""
    recorded = spans.intervals
    if not recorded:
        raise SomnictaError(
            "There is no recorded time. Give the start and the end of each span, as in [(0, 3600)]."
        )
    check_span(recorded.span.total, "The recorded time")
    return recorded


def check_recorded(
    starts: Ticks, ends: Ticks, recorded: Intervals, clock: Clock, what: str
) -> None:
    """Refuse alarms or detections from a time when nothing ran."""
    outside = starts[~recorded.touches(starts, ends)]
    if outside.size:
        raise SomnictaError(
            f"Some {what} lie outside recorded time ({outside.size} of {starts.size}, the first at "
            f"{describe_time(outside.min(), clock)}). Remove them, or extend the recorded time."
        )


def _leads(onsets: Ticks, ends: Ticks, gap: int) -> Mask:
    leads = np.ones(onsets.size, dtype=bool)
    if gap:
        leads[1:] = onsets[1:] - np.maximum.accumulate(ends)[:-1] >= gap
    return leads

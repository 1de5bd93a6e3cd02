"""Scoring one patient's alarms, or the scores that fire them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from somnicta.core.events import Events
from somnicta.core.time import Clock, Ticks, common_clock, duration_ticks, to_ticks
from somnicta.forecasting.metrics import MetricsReport
from somnicta.forecasting.nulls import N_SHIFTS, ChanceName, Null
from somnicta.forecasting.patients import check_one_patient
from somnicta.forecasting.policy import AlarmPolicy
from somnicta.forecasting.record import Outcome, Record, check_recorded, recorded_time
from somnicta.forecasting.rotation import Lattice, Samples, Slots
from somnicta.forecasting.states import StateLabels, States
from somnicta.forecasting.stream import Stream


def evaluate(
    alarms: Any,
    seizures: Any,
    policy: AlarmPolicy,
    *,
    recorded: Any,
    states: StateLabels | None = None,
    chance: ChanceName = "shift",
    n_shifts: int = N_SHIFTS,
    seed: int = 0,
) -> MetricsReport:
    """Score alarms, taken as given, against seizures and against chance.

    Times are seconds from any origin, or datetimes with or without a zone, in any order. All
    inputs must use the same kind.

    Parameters
    ----------
    alarms
        When each alarm fired. All must lie in recorded time.
    seizures
        Onsets, (onset, end) pairs, or a DataFrame with ``onset`` and perhaps ``duration``.
    policy
        What an alarm promises, and which seizures and hours count.
    recorded
        The (start, end) pairs, or a DataFrame, of the time in which the forecaster ran.
    states
        A hypnogram, or the (start, end) pairs of each named state, for figures per state.
    chance
        The null hypothesis. ``"shift"`` turns the alarms through recorded time, ``"daily"`` by
        whole days and ``"sleep"`` within each state. ``"surrogate"`` shuffles the intervals
        between seizures. ``"schelter"`` and ``"snyder"`` are random predictors at the same
        false-alarm rate or time in warning, and assume that seizures do not cluster.
    n_shifts, seed
        How many random shifts to draw, and from which seed.
    """
    null = Null(chance, n_shifts, seed)
    return tested(*match_alarms(alarms, seizures, policy, recorded, states), null)


def evaluate_stream(
    scores: ArrayLike,
    times: Any,
    seizures: Any,
    policy: AlarmPolicy,
    *,
    recorded: Any = None,
    states: StateLabels | None = None,
    chance: ChanceName = "shift",
    n_shifts: int = N_SHIFTS,
    seed: int = 0,
) -> MetricsReport:
    """Turn scores into alarms, and score those as `evaluate` does.

    An alarm fires at each score that reaches the policy's threshold, once the refractory time
    has passed since the last alarm.

    Parameters
    ----------
    scores
        One number per time, on any scale. NaN marks time that is not recorded.
    times
        When each score became known: the end of its window of signal, not the start.
    recorded
        The time in which the forecaster ran. Scores outside it are left out, and so is a
        stretch without a score that holds over a day, and over 1.5 steps, of it. By default each
        score covers one median step, and a step over 1.5 times that is a gap.
    seizures, policy, states, chance, n_shifts, seed
        As in `evaluate`.
    """
    null = Null(chance, n_shifts, seed)
    trial = Trial.of(scores, *to_ticks(times), seizures, recorded, states)
    return tested(next(trial.outcomes([policy])), trial.slots, null)


@dataclass(frozen=True, eq=False)
class Trial:
    """A stream with the seizures and states that it is held against, ready for any policy."""

    stream: Stream
    seizures: Events
    states: States | None

    @classmethod
    def of(
        cls,
        scores: ArrayLike,
        times: Ticks,
        clock: Clock | None,
        seizures: Any,
        recorded: Any,
        states: StateLabels | None,
    ) -> Self:
        """Put one patient's inputs on one clock."""
        events = Events.of(seizures, "the seizures")
        spans = None if recorded is None else Events.of(recorded, "the recorded time")
        check_one_patient({"the seizures": events}, spans)
        clocks = {"the forecast": clock, "the seizures": events.clock}
        clock = common_clock(clocks | {"the recorded time": spans.clock if spans else None})
        stream = Stream.of(scores, times, clock, None if spans is None else recorded_time(spans))
        divided = None if states is None else States.of(states, stream.recorded, clock)
        return cls(stream, events, divided)

    @property
    def slots(self) -> Samples:
        """The times at which an alarm can fire."""
        return Samples(self.stream)

    def record(self, policy: AlarmPolicy) -> Record:
        """The seizures and hours that count under a policy."""
        stream = self.stream
        return Record.of(self.seizures, stream.recorded, stream.clock, policy, self.states)

    def outcomes(self, policies: Iterable[AlarmPolicy]) -> Iterator[Outcome]:
        """The alarms under each policy, matched to the seizures."""
        for policy in policies:
            yield from self.at_thresholds(policy, [policy.threshold])

    def at_thresholds(self, policy: AlarmPolicy, thresholds: Iterable[float]) -> Iterator[Outcome]:
        """The alarms at each threshold, the rest of the policy being the same."""
        stream, record = self.stream.smoothed(policy), self.record(policy)
        for threshold in thresholds:
            own = replace(policy, threshold=threshold)
            fired = stream.fired(own)
            yield Outcome(record, own, stream.times[fired], fired)


def match_alarms(
    alarms: Any, seizures: Any, policy: AlarmPolicy, recorded: Any, states: StateLabels | None
) -> tuple[Outcome, Lattice]:
    """One patient's alarms matched to the seizures, and the times at which they could fire."""
    fired, events = Events.of(alarms, "the alarms"), Events.of(seizures, "the seizures")
    spans = Events.of([] if recorded is None else recorded, "the recorded time")
    inputs = {"the alarms": fired, "the seizures": events, "the recorded time": spans}
    check_one_patient({"the alarms": fired, "the seizures": events}, spans)
    clock = common_clock({name: part.clock for name, part in inputs.items()})
    time, onsets = recorded_time(spans), np.sort(fired.onsets)
    check_recorded(onsets, onsets, time, clock, "alarms")
    divided = None if states is None else States.of(states, time, clock)
    outcome = Outcome(Record.of(events, time, clock, policy, divided), policy, onsets)
    return outcome, Lattice.through(onsets, time, duration_ticks(policy.sop))


def tested(outcome: Outcome, slots: Slots, null: Null) -> MetricsReport:
    """The report on an outcome under one null."""
    draws = null.draws(outcome, slots)
    return MetricsReport.of(outcome, null, draws, draws.p_value)

"""Recorded time divided among named states, such as the stages of sleep."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import or_
from typing import Any, Self

import numpy as np

from somnicta.core.arrays import Integers, Labels
from somnicta.core.errors import SomnictaError, quoted
from somnicta.core.events import Events
from somnicta.core.hypnogram import Hypnogram
from somnicta.core.intervals import Intervals
from somnicta.core.stages import UNKNOWN
from somnicta.core.time import Clock, Ticks, common_clock

StateLabels = Hypnogram | Mapping[str, Any]
"""A hypnogram, or the (start, end) pairs of each state."""


@dataclass(frozen=True, eq=False)
class States:
    """The state of every recorded moment. Time without a label is ``UNKNOWN``, which comes last.

    Attributes
    ----------
    recorded
        All the time that is divided.
    times
        The recorded time in each state.
    leading
        The recorded time that each state just precedes. A seizure spoils the epoch in which it
        begins, so it belongs to the state of the epoch before.
    """

    recorded: Intervals
    times: Mapping[str, Intervals]
    leading: Mapping[str, Intervals]

    @classmethod
    def of(cls, labels: StateLabels, recorded: Intervals, clock: Clock) -> Self:
        """Divide recorded time by a hypnogram, or by labelled intervals on the same clock."""
        if isinstance(labels, Hypnogram):
            origin, lag = labels.grid.origin(clock, "the seizures"), labels.grid.step
            spans = {stage: labels.time_in(stage).shifted(origin) for stage in labels.stage_set}
        else:
            spans, lag = _plain_states(labels, clock), 1
        times = _divided(recorded, spans)
        if times[UNKNOWN] == recorded:
            raise SomnictaError(
                "The sleep states cover none of the recorded time. Give both on the same clock."
            )
        later = {name: span.shifted(lag) for name, span in spans.items()}
        return cls(recorded, times, _divided(recorded, later))

    def at(self, times: Ticks) -> Labels:
        """The state at each time. A time in a gap has that of the last recorded moment."""
        return self._names[_codes(_bouts(self.times), times)]

    def before(self, onsets: Ticks) -> Labels:
        """The state just before each onset, or before the gap that holds it."""
        return self._names[self.codes_before(onsets)]

    def codes_before(self, onsets: Ticks) -> Integers:
        """`before`, as positions among the states."""
        return _codes(self._leading_bouts, onsets)

    @cached_property
    def concurrent(self) -> Self:
        """These states with each seizure in that of its own epoch, wherever that is known."""
        unknown = self.times[UNKNOWN]
        known = {name: time - unknown for name, time in self.times.items()}
        own = {name: known[name] | (time & unknown) for name, time in self.leading.items()}
        return replace(self, leading=own)

    @property
    def _names(self) -> Labels:
        return np.array(list(self.times))

    @cached_property
    def _leading_bouts(self) -> tuple[Ticks, Integers]:
        return _bouts(self.leading)


def _bouts(spans: Mapping[str, Intervals]) -> tuple[Ticks, Integers]:
    """The start of every bout of any state, sorted, and the position of its state."""
    starts = np.concatenate([span.starts for span in spans.values()])
    codes = np.repeat(np.arange(len(spans)), [len(span) for span in spans.values()])
    order = np.argsort(starts, kind="stable")
    return starts[order], codes[order]


def _codes(bouts: tuple[Ticks, Integers], times: Ticks) -> Integers:
    starts, codes = bouts
    return codes[np.searchsorted(starts[1:], times, side="right")]


def _plain_states(labels: Mapping[str, Any], clock: Clock) -> dict[str, Intervals]:
    if not isinstance(labels, Mapping):
        raise SomnictaError('Give the states as a hypnogram, or as {"name": [(start, end), ...]}.')
    spans = {
        str(name): _spans(value, f'the state "{name}"', clock)
        for name, value in labels.items()
        if name != UNKNOWN
    }
    if reduce(or_, spans.values(), Intervals()).total < sum(s.total for s in spans.values()):
        raise SomnictaError(f"The states {quoted(spans)} overlap. Give each moment one state.")
    return spans


def _spans(value: Any, name: str, clock: Clock) -> Intervals:
    if isinstance(value, Intervals):
        return value
    events = Events.of(value, name)
    common_clock({"the seizures": clock, name: events.clock})
    return events.intervals


def _divided(recorded: Intervals, spans: Mapping[str, Intervals]) -> dict[str, Intervals]:
    known = {name: span & recorded for name, span in spans.items()}
    return known | {UNKNOWN: recorded - reduce(or_, known.values(), Intervals())}

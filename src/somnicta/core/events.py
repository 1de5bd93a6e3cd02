"""Things that happen at a time and may last: seizures, alarms, detections, recorded spans."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from somnicta.core.arrays import Labels
from somnicta.core.errors import SomnictaError
from somnicta.core.frames import column_of, frame_patients, is_frame, time_column
from somnicta.core.intervals import Intervals
from somnicta.core.time import SECOND, Clock, Ticks, common_clock, to_ticks


@dataclass(frozen=True, eq=False)
class Events:
    """Events in the order in which they were given.

    Attributes
    ----------
    onsets
        When each begins, in ticks.
    durations
        How long each lasts, in ticks, and 0 where that is not given.
    clock
        What the ticks count, or ``None`` if there are no events.
    patients
        Whose each event is, if the source says.
    """

    onsets: Ticks
    durations: Ticks
    clock: Clock | None
    patients: Labels | None = field(default=None, repr=False)

    @classmethod
    def of(cls, value: Any, name: str = "the events") -> Self:
        """Events from times, from (start, end) pairs or from a DataFrame.

        Parameters
        ----------
        value
            Times are seconds, timedeltas or datetimes. A DataFrame has ``onset`` and may have
            ``duration`` (or ``end``) and ``patient``.
        name
            What messages call the events.
        """
        if isinstance(value, cls):
            return value
        if is_frame(value):
            return cls._from_frame(value, name)
        ticks, clock = to_ticks(list(value) if isinstance(value, Iterator) else value, name)
        if ticks.ndim <= 1 or not ticks.size:
            return cls(ticks.ravel(), np.zeros(ticks.size, dtype=np.int64), clock)
        if ticks.shape[1:] != (2,):
            raise SomnictaError(
                f"The shape of {name} is {ticks.shape}. Give times, or (start, end) pairs."
            )
        return cls(ticks[:, 0], _forward(ticks[:, 1] - ticks[:, 0], name), clock)

    def __len__(self) -> int:
        return len(self.onsets)

    @property
    def ends(self) -> Ticks:
        """When each event ends, in ticks."""
        return self.onsets + self.durations

    @property
    def intervals(self) -> Intervals:
        """The time that the events cover."""
        return Intervals(self.onsets, self.ends)

    def for_patient(self, patient: str) -> Self:
        """One patient's events, or all of them where no patients are named."""
        if self.patients is None:
            return self
        own = self.patients == patient
        onsets, durations = self.onsets[own], self.durations[own]
        return replace(self, onsets=onsets, durations=durations, patients=self.patients[own])

    @classmethod
    def _from_frame(cls, frame: Any, name: str) -> Self:
        onsets, clock = to_ticks(time_column(frame, ("onset", "start", "time"), name), name)
        durations = np.zeros_like(onsets)
        if (given := column_of(frame, "duration")) is not None:
            known = given.notna().to_numpy()
            durations[known] = to_ticks(given[known], f"the durations of {name}")[0]
        elif (given := column_of(frame, "end", "stop")) is not None:
            ends, end_clock = to_ticks(given, f"the ends of {name}")
            common_clock({name: clock, f"the ends of {name}": end_clock})
            durations = ends - onsets
        return cls(onsets, _forward(durations, name), clock, frame_patients(frame))


def _forward(durations: Ticks, name: str) -> Ticks:
    if (durations < 0).any():
        early = -durations.min() / SECOND
        raise SomnictaError(f"One of {name} ends {early:g} s before it starts. Swap its ends.")
    return durations

"""Numbers that change with time: a forecast, or markers such as hourly spike counts."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from somnicta.core.arrays import Floats, Labels
from somnicta.core.errors import SomnictaError, quoted
from somnicta.core.frames import frame_patients, is_frame, measurements, time_column
from somnicta.core.time import Clock, Ticks, to_ticks


@dataclass(frozen=True, eq=False)
class Series:
    """Rows of named numbers, each with a time, in the order in which they were given.

    Attributes
    ----------
    times
        When each row became known, in ticks.
    clock
        What the ticks count, or ``None`` if there are no rows.
    columns
        The names of the numbers.
    values
        Shape (rows, columns), NaN where missing.
    patients
        Whose each row is, if the source says.
    """

    times: Ticks = field(repr=False)
    clock: Clock | None
    columns: tuple[str, ...]
    values: Floats = field(repr=False)
    patients: Labels | None = field(default=None, repr=False)

    @classmethod
    def of(cls, value: Any, name: str = "the signal") -> Self:
        """A series from a DataFrame with ``time`` (or a time index) and numeric columns."""
        if isinstance(value, cls):
            return value
        frame = value.to_frame(value.name or "value") if hasattr(value, "to_frame") else value
        if not is_frame(frame):
            raise SomnictaError(f"Give {name} as a DataFrame with a time column.")
        times, clock = to_ticks(time_column(frame, ("time", "onset"), name), f"the times of {name}")
        return cls(times, clock, *measurements(frame, name), frame_patients(frame))

    def __len__(self) -> int:
        return len(self.times)

    def column(self, name: str) -> Floats:
        """The values of one column."""
        if name not in self.columns:
            raise SomnictaError(f'There is no column "{name}". There are: {quoted(self.columns)}.')
        return self.values[:, self.columns.index(name)]

    def for_patient(self, patient: str) -> Self:
        """One patient's rows, or all of them where no patients are named."""
        if self.patients is None:
            return self
        own = self.patients == patient
        times, values = self.times[own], self.values[own]
        return replace(self, times=times, values=values, patients=self.patients[own])

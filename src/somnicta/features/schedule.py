"""When a stimulator is on, and at what frequency."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np

from somnicta.core.arrays import Floats
from somnicta.core.errors import SomnictaError, quoted, warn
from somnicta.core.events import Events
from somnicta.core.frames import column_of, is_frame
from somnicta.core.grid import Grid
from somnicta.core.time import SECOND, Ticks, to_ticks

MAX_FREQUENCY = 100_000
_NAME = "the stimulation schedule"
_FOREVER = 2**61


@dataclass(frozen=True, eq=False)
class Schedule:
    """The periods in which stimulation is on, sorted and without overlap.

    Attributes
    ----------
    starts, stops
        The ends of each period, in ticks from second 0 of the recording.
    frequencies
        Pulses per second in each period.
    """

    starts: Ticks
    stops: Ticks
    frequencies: Floats

    @classmethod
    def of(cls, value: Any, grid: Grid) -> Self | None:
        """The schedule that a user states, or ``None`` if stimulation is never on.

        Parameters
        ----------
        value
            ``None``, one frequency in Hz, ``(onset, duration, frequency)`` rows, a DataFrame with
            those columns, or events with their frequencies. Frequency 0 is off, and so is any
            time that no row covers.
        grid
            The recording's epochs, whose start places a schedule given in dates and times.
        """
        if value is None or isinstance(value, cls):
            return value
        if isinstance(value, Real | str):
            steady = _frequencies([value])
            return cls(np.array([-_FOREVER]), np.array([_FOREVER]), steady) if steady[0] else None
        events, frequencies = _rows(value)
        if not frequencies.any():
            return None
        starts = events.onsets - grid.origin(events.clock, _NAME)
        schedule = cls(*_joined(starts, starts + events.durations, frequencies))
        end = grid.first + grid.count * grid.step
        if grid.count and not schedule.periods(grid.first, end):
            warn(f"No period of {_NAME} lies within the recording, so nothing is removed.")
        return schedule

    def periods(self, start: int, stop: int) -> list[tuple[int, int, float]]:
        """The start, stop and frequency of each period that overlaps a stretch of time."""
        found = slice(self.stops.searchsorted(start, "right"), self.starts.searchsorted(stop))
        columns = (self.starts, self.stops, self.frequencies)
        return list(zip(*(column[found].tolist() for column in columns), strict=True))


def _rows(value: Any) -> tuple[Events, Floats]:
    if is_frame(value):
        column = column_of(value, "frequency", "freq", "hz")
        if column is None:
            raise SomnictaError(
                f'There is no "frequency" column in {_NAME}. It has: {quoted(value.columns)}.'
            )
        return Events.of(value, _NAME), _frequencies(column)
    if isinstance(value, tuple) and value and isinstance(value[0], Events):
        return value[0], _frequencies(value[1])
    rows = np.array(value, dtype=object)
    if rows.size and (rows.ndim != 2 or rows.shape[1] != 3):
        raise SomnictaError(
            f"The stimulation has shape {rows.shape}. "
            "Give one frequency in Hz, or rows of (onset, duration, frequency)."
        )
    onsets, durations, frequencies = rows.reshape(-1, 3).T.tolist()
    ticks, clock = to_ticks(onsets, f"the onsets of {_NAME}")
    lengths, _ = to_ticks(durations, f"the durations of {_NAME}")
    return Events(ticks, lengths, clock), _frequencies(frequencies)


def _frequencies(values: Any) -> Floats:
    remedy = f"Give a number from 0 (off) to {MAX_FREQUENCY:,} Hz."
    try:
        frequencies = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise SomnictaError(f"A stimulation frequency is no number ({error}). {remedy}") from error
    wrong = frequencies[~((frequencies >= 0) & (frequencies <= MAX_FREQUENCY))]
    if wrong.size:
        raise SomnictaError(f"A stimulation frequency is {wrong[0]:g}. {remedy}")
    return frequencies


def _joined(starts: Ticks, stops: Ticks, frequencies: Floats) -> tuple[Ticks, Ticks, Floats]:
    """The periods that are on, with those of one frequency that touch or overlap made one."""
    empty = (stops <= starts) & (frequencies > 0)
    if empty.any():
        raise SomnictaError(
            f"The period of {_NAME} at {starts[empty][0] / SECOND:g} s has no positive duration. "
            "Give each row its duration."
        )
    order = np.flatnonzero(stops > starts)
    order = order[np.argsort(starts[order], kind="stable")]
    starts, frequencies = starts[order], frequencies[order]
    reach = np.maximum.accumulate(stops[order])
    changes = frequencies[1:] != frequencies[:-1]
    for row in np.flatnonzero(changes & (starts[1:] < reach[:-1]))[:1]:
        raise SomnictaError(
            f"At {starts[row + 1] / SECOND:g} s {_NAME} gives both {frequencies[row]:g} Hz and "
            f"{frequencies[row + 1]:g} Hz. End each row before the next begins."
        )
    apart = changes | (starts[1:] > reach[:-1])
    on = frequencies > 0
    first, last = np.append(True, apart) & on, np.append(apart, True) & on
    return starts[first], reach[last], frequencies[first]

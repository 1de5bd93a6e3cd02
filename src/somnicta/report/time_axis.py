"""Time along the horizontal axis, in a bounded number of columns however long the record."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, MultipleLocator
from numpy.typing import ArrayLike

from somnicta.core.arrays import Floats
from somnicta.core.limits import MAX_YEARS
from somnicta.core.time import DAY, HOUR, MINUTE, Clock, Ticks

MOST_COLUMNS = 1500
LONGEST_IN_HOURS = 2 * DAY

_CLOCK_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 180, 360)  # Minutes.
_MOST_LABELS = 11


@dataclass(frozen=True)
class TimeAxis:
    """The stretch of time that a figure shows. It gives clock times, but never a date.

    Attributes
    ----------
    start, stop
        The ends, in ticks.
    clock
        What the ticks count.
    """

    start: int
    stop: int
    clock: Clock

    def x(self, ticks: ArrayLike) -> Floats:
        """The place of each time on the axis."""
        return np.asarray((np.asarray(ticks) - self._zero) / self._unit)

    def edges(self, step: int = 1) -> Ticks:
        """The edges of columns that each hold a whole number of steps."""
        width = step * -((self.start - self.stop) // (step * MOST_COLUMNS))
        return np.append(np.arange(self.start, self.stop, width), self.stop)

    def label(self, ax: Axes) -> None:
        """Set the limits, ticks and label of the horizontal axis."""
        ax.set_xlim(*self.x([self.start, self.stop]))
        if self._dated and self._unit == HOUR:
            minutes = (self.stop - self.start) / MINUTE
            step = next(step for step in _CLOCK_STEPS if minutes / step <= _MOST_LABELS)
            ax.xaxis.set_major_locator(MultipleLocator(step / 60))
            ax.xaxis.set_major_formatter(self._clock_time)
            ax.set_xlabel("Time of day")
            return
        ax.xaxis.set_major_locator(MaxNLocator(_MOST_LABELS, steps=[1, 2, 5, 10]))
        ax.xaxis.set_major_formatter("{x:g}")
        ax.set_xlabel("Time (h)" if self._unit == HOUR else "Time (days)")

    @property
    def _dated(self) -> bool:
        return self.clock.kind != "seconds"

    @property
    def _unit(self) -> int:
        return HOUR if self.stop - self.start <= LONGEST_IN_HOURS else DAY

    @property
    def _zero(self) -> int:
        """The first midnight, or else second 0, unless that lies a lifetime away."""
        if self._dated:
            return self.start - self._time_of_day(self.start)
        return 0 if abs(self.start) < MAX_YEARS * 365 * DAY else self.start

    def _time_of_day(self, tick: int) -> int:
        return int(self.clock.wall(np.array([tick]))[0] % DAY)

    def _clock_time(self, x: float, _position: float) -> str:
        minutes = self._time_of_day(self._zero + round(x * 60) * MINUTE) // MINUTE
        return f"{minutes // 60:02}:{minutes % 60:02}"


def stepped(values: ArrayLike) -> Floats:
    """One value per column, with the last repeated so that there is one per edge."""
    array = np.asarray(values, dtype=np.float64)
    return np.concatenate([array, array[..., -1:]], axis=-1)

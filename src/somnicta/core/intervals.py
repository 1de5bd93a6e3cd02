"""Sets of time: recorded time, stimulation, warnings, exclusions and sleep bouts."""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from somnicta.core.arrays import Mask
from somnicta.core.errors import SomnictaError
from somnicta.core.time import SECOND, Ticks


class Intervals:
    """An immutable set of time, kept as sorted intervals that neither touch nor overlap.

    Combine sets with ``|``, ``&`` and ``-``.

    Parameters
    ----------
    starts, stops
        The ends of each interval in ticks, in any order. Overlapping intervals merge and empty
        ones vanish.
    """

    def __init__(self, starts: ArrayLike = (), stops: ArrayLike = ()) -> None:
        first = np.asarray(starts, dtype=np.int64).ravel()
        last = np.asarray(stops, dtype=np.int64).ravel()
        if first.shape != last.shape:
            raise SomnictaError(f"There are {first.size} starts but {last.size} stops.")
        if (last < first).any():
            early = (first - last).max() / SECOND
            raise SomnictaError(f"An interval ends {early:g} s before it starts. Swap its ends.")
        # A union depends only on the sorted starts and the sorted stops, not on their pairing.
        filled = last > first
        first, last = np.sort(first[filled], kind="stable"), np.sort(last[filled], kind="stable")
        apart = np.ones(first.size + 1, dtype=bool)
        apart[1:-1] = first[1:] > last[:-1]
        self.starts: Ticks = first[apart[:-1]]
        self.stops: Ticks = last[apart[1:]]
        self.starts.flags.writeable = self.stops.flags.writeable = False

    @property
    def lengths(self) -> Ticks:
        """The length of each interval."""
        return self.stops - self.starts

    @property
    def total(self) -> int:
        """The length of the whole set."""
        return int(self._elapsed[-1])

    @property
    def span(self) -> Self:
        """The one interval from the first start to the last stop."""
        return type(self)(self.starts[:1], self.stops[-1:])

    def contains(self, times: ArrayLike, *, closed: bool = False) -> Mask:
        """Whether each time lies in the set. Starts are inside, and stops too if `closed`."""
        return self.touches(times, times) if closed else self._meets(times, times, "right")

    def touches(self, starts: ArrayLike, stops: ArrayLike) -> Mask:
        """Whether each closed interval shares a point with the set, its ends included."""
        return self._meets(starts, stops, "left")

    def elapsed(self, times: ArrayLike) -> Ticks:
        """How much of the set lies before each time: its position once the gaps are closed."""
        times = np.asarray(times, dtype=np.int64)
        if not len(self):
            return np.zeros_like(times)
        index = np.maximum(np.searchsorted(self.starts, times, side="right") - 1, 0)
        within = np.clip(times, self.starts[index], self.stops[index]) - self.starts[index]
        return np.asarray(self._elapsed[index] + within)

    def at_elapsed(self, positions: ArrayLike) -> Ticks:
        """The times at which `elapsed` reaches each position, from 0 to `total`."""
        positions = np.asarray(positions, dtype=np.int64)
        index = np.searchsorted(self._elapsed[1:-1], positions, side="right")
        return np.asarray(self.starts[index] + positions - self._elapsed[index])

    def overlap(self, starts: ArrayLike, stops: ArrayLike) -> Ticks:
        """How much of the set lies within each of the given intervals."""
        return self.elapsed(stops) - self.elapsed(starts)

    def shifted(self, by: int) -> Self:
        """The set, moved later by so many ticks."""
        return type(self)(self.starts + by, self.stops + by)

    def __or__(self, other: Self) -> Self:
        return type(self)(
            np.concatenate([self.starts, other.starts]), np.concatenate([self.stops, other.stops])
        )

    def __and__(self, other: Self) -> Self:
        return (self._complement() | other._complement())._complement()

    def __sub__(self, other: Self) -> Self:
        return (self._complement() | other)._complement()

    def __len__(self) -> int:
        return self.starts.size

    def __iter__(self) -> Iterator[tuple[int, int]]:
        return zip(self.starts.tolist(), self.stops.tolist(), strict=True)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Intervals) and list(self) == list(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return f"<Intervals: {len(self)} totalling {self.total / SECOND:g} s>"

    @cached_property
    def _elapsed(self) -> Ticks:
        return np.concatenate([[0], np.cumsum(self.lengths)])

    def _complement(self) -> Self:
        limits = np.iinfo(np.int64)
        return type(self)(np.append(limits.min, self.stops), np.append(self.starts, limits.max))

    def _meets(self, starts: ArrayLike, stops: ArrayLike, side: Literal["left", "right"]) -> Mask:
        """Whether more intervals have begun by each stop than have ended by each start."""
        begun = np.searchsorted(self.starts, np.asarray(stops, dtype=np.int64), side="right")
        ended = np.searchsorted(self.stops, np.asarray(starts, dtype=np.int64), side=side)
        return np.asarray(begun > ended)

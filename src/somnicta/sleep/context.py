"""Means over neighbouring epochs."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from somnicta.core.arrays import Floats, Integers, Mask


def run_means(values: Floats, usable: Mask, reaches: tuple[tuple[int, int], ...]) -> Floats:
    """Each row's mean over so many rows before and after it, never across an unusable row.

    The means for all `reaches` lie side by side. `values` must be finite.
    """
    index = np.arange(len(usable))
    run_first = np.minimum(np.maximum.accumulate(np.where(usable, 0, index + 1)), index)
    run_stop = np.minimum.accumulate(np.where(usable, len(usable), index)[::-1])[::-1]
    sums = _running_sums(values)
    means = []
    for before, after in reaches:
        first = np.maximum(index - before, run_first)
        stop = np.clip(run_stop, index + 1, index + after + 1)
        means.append(_between(sums, first, stop) / (stop - first)[:, None])
    return np.hstack(means)


@dataclass(frozen=True)
class Window:
    """So many rows before and after each row, gaps or not."""

    before: int
    after: int

    def mean(self, values: Floats, counted: Mask) -> Floats:
        """Each row's mean over the counted rows within reach, and 0 if there are none."""
        index = np.arange(len(values))
        first = np.maximum(index - self.before, 0)
        stop = np.minimum(index + self.after + 1, len(values))
        return _means(_between(_running_sums(_with_count(values, counted)), first, stop))

    def previous(self, values: Floats) -> Floats:
        """The row before each row, and 0 before the first."""
        return np.concatenate([np.zeros_like(values[:1]), values[:-1]])


class LiveWindow:
    """A `Window` that looks only back, over rows that arrive in batches.

    Every batch must go through the same calls in the same order, and then `advance`. Each call
    carries on from what its counterpart left of the batch before, so no row is worked on twice.
    """

    def __init__(self, before: int) -> None:
        self._before = before
        self._earlier: deque[Floats] = deque()
        self._left: deque[Floats] = deque()

    def mean(self, values: Floats, counted: Mask) -> Floats:
        """Each row's mean over the counted rows within reach, and 0 if there are none."""
        added = _with_count(values, counted)
        earlier = self._resume(self._before + 1, added)
        sums = np.concatenate([earlier, earlier[-1] + added.cumsum(axis=0)])
        self._left.append(sums[len(values) :].copy())
        return _means(sums[len(earlier) :] - sums[: len(values)])

    def previous(self, values: Floats) -> Floats:
        """The row before each row, and 0 before the first."""
        rows = np.concatenate([self._resume(1, values), values])
        self._left.append(rows[-1:].copy())
        return rows[:-1]

    def advance(self) -> None:
        """End a batch."""
        self._earlier, self._left = self._left, deque()

    def _resume(self, count: int, like: Floats) -> Floats:
        return self._earlier.popleft() if self._earlier else np.zeros((count, like.shape[1]))


def overlapping_blocks(count: int, size: int, margin: int) -> Iterator[tuple[slice, slice, slice]]:
    """Blocks of rows, so that work on months of them needs little memory.

    Each comes as its rows, those rows with a margin of context, and the first within the second.
    """
    for first in range(0, count, size):
        low = max(first - margin, 0)
        yield (
            slice(first, first + size),
            slice(low, first + size + margin),
            slice(first - low, first - low + size),
        )


def _with_count(values: Floats, counted: Mask) -> Floats:
    return np.column_stack([values * counted[:, None], counted])


def _means(sums: Floats) -> Floats:
    return sums[:, :-1] / np.maximum(sums[:, -1:], 1)


def _running_sums(values: Floats) -> Floats:
    sums = np.zeros((len(values) + 1, *values.shape[1:]))
    np.cumsum(values, axis=0, out=sums[1:])
    return sums


def _between(sums: Floats, first: Integers, stop: Integers) -> Floats:
    return sums.take(stop, axis=0) - sums.take(first, axis=0)

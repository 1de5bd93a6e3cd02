"""Means over neighbouring epochs."""

from collections.abc import Iterator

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


def window_mean(values: Floats, counted: Mask, before: int, after: int) -> Floats:
    """Each row's mean over the counted rows within reach, gaps or not, and 0 if there are none."""
    weights = counted[:, None].astype(np.float64)
    counts = window_sum(weights, before, after)
    return window_sum(values * weights, before, after) / np.maximum(counts, 1)


def window_sum(values: Floats, before: int, after: int) -> Floats:
    """Each row's sum over so many rows before and after it. Rows may have any shape."""
    index = np.arange(len(values))
    first, stop = np.maximum(index - before, 0), np.minimum(index + after + 1, len(values))
    return _between(_running_sums(values), first, stop)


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


def _running_sums(values: Floats) -> Floats:
    sums = np.zeros((len(values) + 1, *values.shape[1:]))
    np.cumsum(values, axis=0, out=sums[1:])
    return sums


def _between(sums: Floats, first: Integers, stop: Integers) -> Floats:
    return sums.take(stop, axis=0) - sums.take(first, axis=0)

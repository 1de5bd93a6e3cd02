"""Laying rows that each have a time, in any order and with gaps, on a grid of epochs."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from somnicta.core.arrays import Floats, Labels
from somnicta.core.errors import SomnictaError
from somnicta.core.features import Fault, FeatureTable
from somnicta.core.grid import Grid
from somnicta.core.limits import MAX_CELLS, MAX_YEARS, check_epoch_count, check_span
from somnicta.core.stages import UNKNOWN
from somnicta.core.time import DAY, SECOND, Clock, Ticks

USUAL_EPOCH = 30 * SECOND
MAX_GAP_EPOCHS = 2_000_000

_UNIX_ORIGIN = datetime(1970, 1, 1, tzinfo=UTC)
_UNIX_TIMES = range(MAX_YEARS * 366 * DAY, 130 * 365 * DAY)


def usual_step(times: Ticks) -> int:
    """The step between neighbouring rows, whatever gaps, jitter or odd short steps there are."""
    steps = np.diff(np.sort(times))
    steps = steps[steps > 0]
    if not steps.size:
        return USUAL_EPOCH
    short = int(np.sort(steps)[(steps.size - 1) // 10])
    near = steps[np.abs(steps - short) <= short // 4]
    if np.mean(near == short) > 0.9 or short < SECOND:
        return short
    # Jittered times scatter about a round length, and any error in it would add up.
    return round(int(np.sort(near)[near.size // 2]), -5)


def covering_grid(
    first: int, stop: int, step: int, clock: Clock | None, start: datetime | None, name: str
) -> Grid:
    """The epochs from `first` to `stop`, which are ticks on `clock`.

    `start` is the date and time of second 0, for a clock that counts seconds.
    """
    check_span(stop - first, name)
    count = max((stop - first + step // 2) // step, 1)
    check_epoch_count(count, name)
    if clock and clock.kind != "seconds":
        return Grid(count, step, 0, clock.moment(first), clock_only=True)
    # No recording lasts for decades, so seconds of that size count from 1970.
    return Grid(count, step, first, start or (_UNIX_ORIGIN if first in _UNIX_TIMES else None))


def check_gaps(onsets: Ticks, ends: Ticks, step: int, name: str) -> None:
    """Refuse spans, in order of onset, with a gap that would fill memory with empty epochs."""
    longest = int((onsets[1:] - np.maximum.accumulate(ends)[:-1]).max(initial=0))
    if longest // step > MAX_GAP_EPOCHS:
        raise SomnictaError(
            f"{name} has a gap of {longest // DAY:,} days, or {longest // step:,} epochs, and the "
            f"limit is {MAX_GAP_EPOCHS:,}. Look for a stray timestamp, or give each part alone."
        )


def feature_rows(
    onsets: Ticks,
    clock: Clock | None,
    columns: tuple[str, ...],
    values: Floats,
    *,
    stages: Labels | None,
    start: datetime | None,
    name: str,
) -> FeatureTable:
    """Rows of features as a table with an epoch for each row and for each gap between rows."""
    if not len(onsets):
        raise SomnictaError(f"There are no rows in {name}.")
    first, step = int(onsets.min()), usual_step(onsets)
    grid = covering_grid(first, int(onsets.max()) + step, step, clock, start, name)
    ordered = np.sort(onsets)
    _check_distinct(ordered, clock or Clock(), name)
    check_gaps(ordered, ordered + step, step, name)
    _check_size(grid, columns, name)
    index = (onsets - first + (step - 1) // 2) // step
    finite = np.abs(values) <= np.finfo(np.float32).max
    laid = np.full((1, grid.count, len(columns)), np.nan, dtype=np.float32)
    laid[0, index] = np.where(finite, values, np.nan)
    faults = np.full((1, grid.count), Fault.MISSING, dtype=np.uint8)
    faults[0, index[finite.all(axis=1)]] = Fault.NONE
    table = FeatureTable(laid, faults, grid, columns, name=name)
    if stages is None:
        return table
    rows = np.full(grid.count, -1)
    rows[index] = np.arange(len(index))
    return replace(table, stages=np.append(stages, UNKNOWN)[rows])


def _check_distinct(ordered: Ticks, clock: Clock, name: str) -> None:
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    if repeated.size:
        raise SomnictaError(
            f"Several rows of {name} begin at {describe_time(repeated[0], clock)}. "
            f"{one_timeline_remedy(clock)}"
        )


def _check_size(grid: Grid, columns: tuple[str, ...], name: str) -> None:
    if grid.count * len(columns) > MAX_CELLS:
        raise SomnictaError(
            f"{name} spans {grid.count:,} epochs of {len(columns)} features, and the limit is "
            f"{MAX_CELLS:,} values. Look for a stray timestamp, or split the table."
        )


def describe_time(tick: int, clock: Clock) -> str:
    """One time, for a message."""
    return f"{tick / SECOND:.12g} s" if clock.kind == "seconds" else str(clock.moment(tick))


def one_timeline_remedy(clock: Clock) -> str:
    """What to do about rows that claim the same time."""
    remedy = "Give one recording at a time (--where COLUMN=VALUE picks its rows)"
    return remedy + (", or --timezone if the clocks went back." if clock.kind == "bare" else ".")

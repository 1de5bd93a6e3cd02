"""From dates and times as written to ticks on one clock, across daylight saving."""

from datetime import datetime, timedelta, tzinfo

import numpy as np

from somnicta.core.arrays import true_runs
from somnicta.core.errors import warn
from somnicta.core.time import MINUTE, Clock, Ticks
from somnicta.io.tables.cells import CellError
from somnicta.io.tables.dates import Stamps

_TICK = timedelta(microseconds=1)
_QUARTER = 15 * MINUTE


def on_clock(
    stamps: Stamps, written_in: tzinfo | None, shown_in: tzinfo | None, name: str
) -> tuple[Ticks, Clock]:
    """The ticks of some stamps and their clock.

    Stamps without an offset are `written_in` a zone, if that is known. Time of day is read in
    the zone `shown_in`, or else at the stamps' own offsets.
    """
    ticks, bare = stamps.wall - stamps.offsets, ~stamps.zoned
    if written_in is not None:
        rows = np.flatnonzero(bare)
        try:
            ticks[rows] = _from_wall(stamps.wall[rows], written_in)
        except CellError as error:
            raise CellError(rows[error.row], error.problem) from None
        return ticks, Clock("zoned", shown_in or written_in)
    if bare.all():
        return ticks, Clock("bare")
    if bare.any():
        raise CellError(
            int(np.argmax(bare)), "has no zone, but other rows have one. Give --timezone."
        )
    clock = Clock.of_offsets(ticks, stamps.offsets)
    if np.ptp(stamps.offsets):
        warn(
            f"The offset from UTC changes within {name}. Times are exact, but time of day may be "
            f"read in {clock.zone} throughout. Give --timezone to follow daylight saving."
        )
    return ticks, clock


def _from_wall(wall: Ticks, zone: tzinfo) -> Ticks:
    """UTC ticks for wall-clock ticks. The order of the rows tells a repeated hour's two passes."""
    # Zones change their offset on a quarter hour, so one look-up serves each quarter.
    quarters, which = np.unique(wall // _QUARTER, return_inverse=True)
    moments = (quarters * _QUARTER).astype("datetime64[us]").tolist()
    before = _offsets(moments, zone)[which]
    after = _offsets([moment.replace(fold=1) for moment in moments], zone)[which]
    if (skipped := after > before).any():
        raise CellError(
            int(np.argmax(skipped)),
            f"never happened in {zone}, where the clocks went forward. If the device ignores "
            "daylight saving, give its fixed offset, as in --timezone +01:00.",
        )
    for first, stop in zip(*true_runs(after < before), strict=True):
        steps = np.diff(wall[first:stop])
        turns = np.flatnonzero(steps < 0 if (steps < 0).any() or len(steps) > 1 else steps == 0)
        if len(turns) != 1:
            raise CellError(
                first,
                f"happened twice in {zone}, where the clocks went back. "
                "Add its offset from UTC, as in 02:30:00+01:00.",
            )
        before[first + turns[0] + 1 : stop] = after[first]
    return wall - before


def _offsets(moments: list[datetime], zone: tzinfo) -> Ticks:
    offsets = [(zone.utcoffset(moment) or timedelta()) // _TICK for moment in moments]
    return np.array(offsets, dtype=np.int64)

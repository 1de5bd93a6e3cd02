"""Times and durations as integer ticks, so that boundaries compare exactly."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from somnicta.core.arrays import equal_runs
from somnicta.core.errors import SomnictaError

Ticks = NDArray[np.int64]
Duration = float | str | timedelta | np.timedelta64
"""Seconds, a text such as ``"30min"`` or ``"1h 30min"``, or a timedelta."""

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

_TICK = timedelta(microseconds=1)
_ORIGIN = datetime(1970, 1, 1)
_MAX_SECONDS = 1e12  # Leaves room to add a few such values within 64 bits.
_BLOCK = 2**15
_SHORTEST_SEASON = 28 * DAY
_UNITS = {
    **dict.fromkeys(["ms"], SECOND // 1000),
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], SECOND),
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], MINUTE),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], HOUR),
    **dict.fromkeys(["d", "day", "days"], DAY),
    **dict.fromkeys(["w", "week", "weeks"], 7 * DAY),
}
_NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)"
_TERM = re.compile(rf"({_NUMBER})\s*([a-z]+)\s*")
_STOPWATCH = re.compile(rf"(\d+):([0-5]\d):({_NUMBER})")
_CLOCK_NAMES = {
    "seconds": "seconds",
    "bare": "dates and times without a zone",
    "zoned": "dates and times with a zone",
}


@dataclass(frozen=True)
class Clock:
    """What a set of ticks counts.

    Attributes
    ----------
    kind
        ``"seconds"`` counts from any origin, ``"bare"`` from 1970 on a wall clock of unknown
        zone, and ``"zoned"`` from 1970 in UTC.
    zone
        The zone in which a zoned clock is shown and its time of day is read.
    seasons
        Where no zone is named but the offsets from UTC show daylight saving: the first tick
        seen under each offset, and that offset.
    """

    kind: Literal["seconds", "bare", "zoned"] = "seconds"
    zone: tzinfo | None = None
    seasons: tuple[tuple[int, int], ...] = ()

    @classmethod
    def of_offsets(cls, ticks: Ticks, offsets: Ticks) -> "Clock":
        """The clock of times that each give their offset from UTC, in ticks, but name no zone."""
        zone = timezone(int(offsets[0]) * _TICK) if offsets[0] else UTC
        order = np.argsort(ticks, kind="stable")
        firsts = order[equal_runs(offsets[order])[0]]
        # Offsets that keep changing are those of several patients or devices, not of seasons.
        if len(firsts) == 1 or (np.diff(ticks[firsts[1:]]) < _SHORTEST_SEASON).any():
            return cls("zoned", zone)
        seasons = zip(ticks[firsts].tolist(), offsets[firsts].tolist(), strict=True)
        return cls("zoned", zone, tuple(seasons))

    def moment(self, tick: int) -> datetime:
        """The date and time of one tick."""
        moment = _ORIGIN + int(tick) * _TICK
        return moment.replace(tzinfo=UTC).astimezone(self.zone) if self.zone else moment

    def show(self, ticks: Ticks) -> Any:
        """Ticks as users know them: seconds, or a ``pandas.DatetimeIndex``."""
        if self.kind == "seconds":
            return ticks / SECOND
        import pandas as pd

        moments = pd.DatetimeIndex(ticks.astype("datetime64[us]"))
        return moments.tz_localize(UTC).tz_convert(self.zone) if self.zone else moments

    def wall(self, ticks: Ticks) -> Ticks:
        """Ticks on the local wall clock, whose remainder by `DAY` is the time of day."""
        if self.zone is None:
            return ticks
        if self.seasons:
            starts, seasonal = np.array(self.seasons, dtype=np.int64).T
            return np.asarray(ticks + seasonal[np.searchsorted(starts[1:], ticks, side="right")])
        # Zones change their offset on a quarter hour, so one look-up serves each quarter.
        quarters, which = np.unique(ticks // (15 * MINUTE), return_inverse=True)
        offsets = [self.moment(quarter * 15 * MINUTE).utcoffset() for quarter in quarters.tolist()]
        shifts = np.array([(offset or timedelta()) // _TICK for offset in offsets], dtype=np.int64)
        return ticks + shifts[which]


def common_clock(clocks: Mapping[str, Clock | None]) -> Clock:
    """The one clock that the named inputs share. ``None`` stands for an input with no times."""
    known = [(name, clock) for name, clock in clocks.items() if clock is not None]
    for name, clock in known[1:]:
        first_name, first = known[0]
        if clock.kind != first.kind:
            remedy = "Give both the same kind of time."
            if "seconds" not in (clock.kind, first.kind):
                remedy = "Give both a zone (--timezone), or neither."
            raise SomnictaError(
                f"Times in {first_name} are {_CLOCK_NAMES[first.kind]}, "
                f"but those in {name} are {_CLOCK_NAMES[clock.kind]}. {remedy}"
            )
    # A named zone knows its daylight saving, which a fixed offset does not.
    named = [clock for _, clock in known if clock.zone and clock.zone.utcoffset(None) is None]
    seasonal = [clock for _, clock in known if clock.seasons]
    return next(iter(named or seasonal or [clock for _, clock in known]), Clock())


def duration_ticks(value: Duration, name: str = "The duration", *, positive: bool = False) -> int:
    """A duration in ticks. It must not be negative nor, if `positive`, zero."""
    seconds = _seconds(value)
    if not abs(seconds) < _MAX_SECONDS:
        raise SomnictaError(
            f'{name} is "{value}", which is no duration. Give seconds, or a unit as in "30min".'
        )
    ticks = round(seconds * SECOND)
    if ticks < positive:
        raise SomnictaError(
            f"{name} is {value}, but must be {'above' if positive else 'at least'} 0."
        )
    return ticks


def describe_duration(seconds: float) -> str:
    """A duration in the unit that reads best, such as ``"7.5 h"``."""
    for unit, size, least in (("d", 86_400, 3), ("h", 3600, 1), ("min", 60, 1)):
        if seconds >= least * size:
            return f"{round(seconds / size, 1):g} {unit}"
    return f"{seconds:.3g} s"


def moment_ticks(moment: datetime) -> tuple[int, Clock]:
    """The ticks and the clock of one date and time."""
    if moment.utcoffset() is None:
        return (moment - _ORIGIN) // _TICK, Clock("bare")
    return (moment - _ORIGIN.replace(tzinfo=UTC)) // _TICK, Clock("zoned", moment.tzinfo)


def ticks_between(first: datetime, second: datetime, names: tuple[str, str]) -> int:
    """The time that truly passes from `first` to `second`, across daylight saving too."""
    (start, first_clock), (stop, second_clock) = moment_ticks(first), moment_ticks(second)
    common_clock({names[0]: first_clock, names[1]: second_clock})
    return stop - start


def to_ticks(values: Any, name: str = "the times") -> tuple[Ticks, Clock | None]:
    """Seconds, timedeltas or datetimes, of any shape, as ticks and their clock.

    The clock is ``None`` when there are no values. Missing times and mixed kinds of time are
    errors.
    """
    zone = getattr(getattr(values, "dtype", None), "tz", None)
    if zone is not None:
        return _counted(np.asarray(values, dtype="datetime64[us]"), name), Clock("zoned", zone)
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise SomnictaError(f"The entries of {name} differ in length.") from error
    if array.size == 0:
        return np.zeros(array.shape, dtype=np.int64), None
    if array.dtype.kind in "iuf":
        return _from_seconds(array, name), Clock()
    if array.dtype.kind == "m":
        return _counted(array.astype("timedelta64[us]"), name), Clock()
    if array.dtype.kind == "M":
        return _counted(array.astype("datetime64[us]"), name), Clock("bare")
    pairs = [_one_time(value, name) for value in array.ravel().tolist()]
    kinds = {clock.kind: clock for _, clock in pairs}
    if len(kinds) > 1:
        mixed = " with ".join(_CLOCK_NAMES[kind] for kind in kinds)
        raise SomnictaError(f"Times in {name} mix {mixed}. Give them all the same kind of time.")
    ticks = np.array([tick for tick, _ in pairs], dtype=np.int64)
    return ticks.reshape(array.shape), _shared_clock(ticks, [clock for _, clock in pairs])


def _shared_clock(ticks: Ticks, clocks: list[Clock]) -> Clock:
    """One clock for times that each came with their own, all of one kind."""
    fixed = [clock.zone.utcoffset(None) if clock.zone else None for clock in clocks]
    offsets = [offset // _TICK for offset in fixed if offset is not None]
    if len(offsets) < len(clocks):
        return clocks[fixed.index(None)]
    return Clock.of_offsets(ticks, np.array(offsets, dtype=np.int64))


def _seconds(value: Duration) -> float:
    """Seconds in a duration, or NaN if it is none."""
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, np.timedelta64):
        return float(value / np.timedelta64(1, "s"))
    try:
        return float(value)
    except (TypeError, ValueError):
        text = str(value).strip().lower()
    if watch := _STOPWATCH.fullmatch(text):
        return int(watch[1]) * 3600 + int(watch[2]) * 60 + float(watch[3])
    if not text or _TERM.sub("", text):
        return math.nan
    terms = _TERM.findall(text)
    return sum(float(number) * _UNITS.get(unit, math.nan) for number, unit in terms) / SECOND


def _from_seconds(seconds: NDArray[Any], name: str) -> Ticks:
    if not -_MAX_SECONDS < seconds.min() <= seconds.max() < _MAX_SECONDS:
        stray = seconds[~(np.abs(seconds) < _MAX_SECONDS)].flat[0]
        raise SomnictaError(f"One of {name} is {stray}, which is no time in seconds. Remove it.")
    if seconds.dtype.kind != "f":
        return seconds.astype(np.int64) * np.int64(SECOND)
    # Years of times are converted in parts, which spares two temporary copies of them.
    flat, ticks = seconds.ravel(), np.empty(seconds.size, dtype=np.int64)
    for part in (slice(first, first + _BLOCK) for first in range(0, flat.size, _BLOCK)):
        ticks[part] = np.rint(np.multiply(flat[part], SECOND, dtype=np.float64))
    return ticks.reshape(seconds.shape)


def _counted(values: NDArray[Any], name: str) -> Ticks:
    if np.isnat(values).any():
        raise SomnictaError(f"One of {name} is missing (NaT). Remove it.")
    ticks: Ticks = values.view(np.int64)
    return ticks


def _one_time(value: Any, name: str) -> tuple[int, Clock]:
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[us]").item()
    if isinstance(value, str) and math.isnan(_seconds(value)):
        with suppress(ValueError):
            value = datetime.fromisoformat(value)
    if isinstance(value, datetime) and value == value:  # NaT is a datetime unequal to itself.
        return moment_ticks(value)
    seconds = _seconds(value)
    if not abs(seconds) < _MAX_SECONDS:
        raise SomnictaError(
            f'One of {name} is "{value}", which is no time. Give seconds or datetimes.'
        )
    return round(seconds * SECOND), Clock()

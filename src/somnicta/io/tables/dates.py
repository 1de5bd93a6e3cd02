"""Dates and times of day in the usual spellings.

Cells that differ only in their digits share a shape. Each shape is matched once, and the digits
of all its cells are then read by position, so a long column costs little more than a short one.
"""

import re
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from somnicta.core.arrays import Integers, Mask
from somnicta.core.stages import folded
from somnicta.core.time import DAY, HOUR, MINUTE, SECOND, Ticks
from somnicta.io.options import DateOrder
from somnicta.io.tables.cells import CellError, Texts

YEARS = range(1800, 2300)

_MONTHS = "jan fe[bv] ma?r|maer a[pv]r ma[iy] jun|juin jul|juil aug|aou sep o[ck]t nov de[cz]"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
_YEAR, _MONTH, _DAY = "(?P<year>0000)", "(?P<month>00?)", "(?P<day>00?)"
_ANY_YEAR, _NAME, _NTH = "(?P<year>0000|00)", r"(?P<name>[^\W\d]{3,9})", "(?:st|nd|rd|th)?"
_DATES = (
    rf"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}",
    rf"(?P<either>){_DAY}[-/.] ?{_MONTH}[-/.] ?{_ANY_YEAR}",
    rf"{_DAY}{_NTH}[-/. ]*{_NAME}[-/., ]*{_ANY_YEAR}",
    rf"{_NAME}[-/. ]+{_DAY}{_NTH}[-/., ]+{_YEAR}",
    rf"{_YEAR}[-/. ]{_NAME}[-/. ]{_DAY}",
    rf"{_YEAR}(?P<month>00)(?P<day>00)",
)
_TIME = (
    r"(?P<hour>00?)[:.h]?(?P<minute>00)(?:[:.]?(?P<second>00)(?:[.,](?P<fraction>0+))?)?"
    r"\s?(?:(?P<half>[ap])\.?m\.?)?"
    r"\s?(?P<zone>z|utc|gmt|(?:utc|gmt)?(?P<sign>[+-])(?P<hours>00?)(?::?(?P<minutes>00))?)?"
)
_LONGEST = 64
_BLOCK = 8192
_ZERO = ord("0")
_NO_DATE = "is no date and time. Write it as 2024-01-31 22:30:00."

_FIELDS = np.dtype(
    [(name, np.int64) for name in ("year", "month", "day", "time", "offset")]
    + [(name, np.bool_) for name in ("either", "zoned")]
)


@dataclass(frozen=True)
class Stamps:
    """Dates and times as written.

    Attributes
    ----------
    wall
        Ticks from 1970 on the clock in which each is written.
    offsets
        How far that clock is ahead of UTC, in ticks, where `zoned`.
    zoned
        Whether each gives an offset.
    """

    wall: Ticks
    offsets: Ticks
    zoned: Mask


def has_date(cell: str) -> bool:
    """Whether a cell is written as a date, with or without a time."""
    match = None if cell.isdigit() else _match(re.sub(r"\d", "0", cell[:_LONGEST]))
    return match is not None and (
        "name" not in match.groupdict() or _month_named(match["name"]) > 0
    )


def is_time_of_day(cell: str) -> bool:
    """Whether a cell is written as a time with no date."""
    return bool(re.match(r"\d+(:\d\d|\.\d\d\.\d\d$|h\d\d$)", cell))


def parse_stamps(cells: Texts, order: DateOrder | None) -> Stamps:
    """The date and time in each cell. Without `order`, the cells must prove one if it matters."""
    fields = np.zeros(len(cells), dtype=_FIELDS)
    for first in range(0, len(cells), _BLOCK):
        _read_block(cells[first : first + _BLOCK], fields[first : first + _BLOCK], first)
    day, month = fields["day"], fields["month"]
    if fields["either"].any() and (order or _proven_order(fields)) == "mdy":
        day, month = np.where(fields["either"], (month, day), (day, month))
    wall = _days(fields["year"], month, day) * DAY + fields["time"]
    return Stamps(wall, fields["offset"], fields["zoned"])


@cache
def _pattern(date: str) -> re.Pattern[str]:
    return re.compile(rf"{_WEEKDAY}{date}(?:(?:[t_]|,?\s+(?:at |- )?){_TIME})?", re.IGNORECASE)


def _match(shape: str) -> re.Match[str] | None:
    return next(filter(None, (_pattern(date).fullmatch(shape) for date in _DATES)), None)


def _read_block(cells: Texts, fields: NDArray[np.void], first: int) -> None:
    width = min(int(np.strings.str_len(cells).max()), _LONGEST) or 1
    codes = cells.astype(f"U{width}").view(np.uint32).reshape(-1, width)
    digits = codes - np.uint32(_ZERO)
    shapes = np.where(digits < 10, np.uint32(_ZERO), codes).view(f"U{width}").ravel()
    left = np.arange(len(cells))
    while left.size:
        alike = shapes == shapes[0]
        rows, match = left[alike], _match(str(shapes[0]))
        if match is None:
            raise CellError(first + rows[0], _NO_DATE)
        columns, valid = _read_shape(match, digits[rows])
        if not valid.all():
            raise CellError(first + rows[np.argmin(valid)], _NO_DATE)
        for name, values in columns.items():
            fields[name][rows] = values
        left, shapes = left[~alike], shapes[~alike]


def _read_shape(
    match: re.Match[str], digits: NDArray[np.uint32]
) -> tuple[dict[str, Integers | int], Mask]:
    """The fields of cells of one shape, and whether each has a possible time of day."""
    parts = match.groupdict()

    def number(part: str) -> Integers:
        total = np.zeros(len(digits), dtype=np.int64)
        for position in range(*match.span(part))[:6]:
            total = 10 * total + digits[:, position]
        return total

    year, hour, minute, second = map(number, ("year", "hour", "minute", "second"))
    if len(parts["year"]) == 2:
        year += np.where(year < 69, 2000, 1900)
    valid = (minute < 60) & (second < 60) & (hour <= (12 if parts["half"] else 24))
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] in "pP")
    time = hour * HOUR + minute * MINUTE + second * SECOND
    time += number("fraction") * 10 ** max(6 - len(parts["fraction"] or ""), 0)
    offset = number("hours") * HOUR + number("minutes") * MINUTE
    return {
        "year": year,
        "month": _month_named(parts["name"]) if "name" in parts else number("month"),
        "day": number("day"),
        "time": time,
        "offset": -offset if parts["sign"] == "-" else offset,
        "either": "either" in parts,
        "zoned": bool(parts["zone"]),
    }, valid & (time <= DAY) & (offset < DAY)


def _month_named(name: str) -> int:
    stems = enumerate(_MONTHS.split(), start=1)
    return next((month for month, stem in stems if re.match(stem, folded(name))), 0)


def _proven_order(fields: NDArray[np.void]) -> DateOrder:
    either, first, second = fields["either"], fields["day"], fields["month"]
    if (either & (first > 12)).any():
        return "dmy"
    if (either & (second > 12)).any():
        return "mdy"
    if (doubtful := either & (first != second)).any():
        raise CellError(
            int(np.argmax(doubtful)),
            "may have the day or the month first. Give --date-order dmy or --date-order mdy.",
        )
    return "dmy"


def _days(year: Integers, month: Integers, day: Integers) -> Integers:
    """Days from 1970 to each date, all of which must exist."""
    if (stray := (year < YEARS.start) | (year >= YEARS.stop)).any():
        raise CellError(int(np.argmax(stray)), "has a stray year. Correct it.")
    months = np.arange(f"{YEARS.start}-01", f"{YEARS.stop}-02", dtype="datetime64[M]")
    firsts = months.astype("datetime64[D]").view(np.int64)
    index = 12 * (year - YEARS.start) + np.clip(month, 1, 12) - 1
    days: Integers = firsts[index] + day - 1
    if (wrong := (month < 1) | (month > 12) | (day < 1) | (days >= firsts[index + 1])).any():
        raise CellError(
            int(np.argmax(wrong)),
            "is no day in the calendar, or has another order of day and month (--date-order).",
        )
    return days

"""When each row of a table lies, and how long it lasts."""

import re
from datetime import UTC, datetime, tzinfo

import numpy as np

from somnicta.core.arrays import Floats
from somnicta.core.errors import SomnictaError
from somnicta.core.time import DAY, HOUR, MINUTE, SECOND, Clock, Ticks, common_clock, duration_ticks
from somnicta.core.zones import zone_named
from somnicta.io.tables.cells import Texts
from somnicta.io.tables.dates import Stamps, has_date, is_time_of_day, parse_stamps
from somnicta.io.tables.table import Table
from somnicta.io.tables.zones import on_clock

ONSET = ("onset", "time", "date")
"""The roles that may say when an event begins, best first."""

_SCALES = {"us": 1, "ms": SECOND // 1000, "s": SECOND, "min": MINUTE, "h": HOUR, "d": DAY}
_MAX_TICKS = 10**18
_SERIAL_1970 = 25_569
_SERIALS = (_SERIAL_1970, 73_051)  # A spreadsheet's days from 1970 to 2100.
_NO_END = "lies before the row's start. Correct it or, if it is no end, give --column end=."
_TOO_LARGE = "is too large for a time. Correct it, or give its unit, as in --time-unit ms."
_WITH_UNIT = re.compile(r":|\d\s*(?![eE][-+]?\d)[a-zA-Z]")


def onset_column(table: Table, roles: tuple[str, ...] = ONSET) -> str:
    """The column that says when each row lies. A lone column of any name is that one."""
    if len(table.header) == 1 and not table.find("duration", "stage"):
        return table.header[0]
    return table.require(*roles)


def read_times(table: Table, column: str) -> tuple[Ticks, Clock | None]:
    """The times in a column, joined to their dates or times of day where those stand apart."""
    if not len(table):
        return np.zeros(0, dtype=np.int64), None
    table.refuse(column, ~table.given(column), "is no time. Fill it in, or delete the row.")
    stamps = _stamps(table, column)
    if stamps is None:
        return _lengths(table, column), Clock()
    return _on_clock(table, column, stamps)


def read_durations(table: Table, column: str, onsets: Ticks, clock: Clock | None) -> Ticks:
    """How long the rows last that begin at the `onsets` in a column, and 0 where not given."""
    durations = np.zeros(len(table), dtype=np.int64)
    source = duration_column(table)
    if source is None or not (given := table.given(source)).any():
        return durations
    if source == table.find("duration"):
        durations[given] = _lengths(table.take(given), source)
        table.refuse(source, durations < 0, "is negative. Correct it.")
    else:
        durations[given] = _ends(table.take(given), source, column, clock) - onsets[given]
        table.refuse(source, durations < 0, _NO_END)
    return durations


def duration_column(table: Table) -> str | None:
    """The column that gives the rows' durations or, failing that, their ends."""
    columns = filter(None, (table.find("duration", "end"), table.find("end", "end_date")))
    return next((column for column in columns if table.first(column)), None)


def second_zero(table: Table, onsets: Ticks, clock: Clock | None) -> datetime | None:
    """The date and time of second 0, if rows in seconds have dates and times as well."""
    column = table.find("time")
    if clock != Clock() or column is None:
        return None
    cell, dates = table.first(column), _date_column(table, "date")
    dated = has_date(cell) or (is_time_of_day(cell) and (dates or table.options.start_date))
    if not (dated or _serial_dates(table, column)):
        return None
    given = table.given(column)
    ticks, own = read_times(table.take(given), column)
    origin = int(ticks[0] - onsets[given][0])
    return own.moment(origin) if own and abs(origin) < 400 * 365 * DAY else None


def _stamps(table: Table, column: str) -> Stamps | None:
    """The dates and times in a column, or ``None`` if it counts time from some origin."""
    cell, cells = table.first(column), table.cells(column)
    dates = _date_column(table, "date")
    if dates and dates != column and is_time_of_day(cell):
        return _joined(table, dates, column)
    if has_date(cell):
        hours = table.find("time")
        if hours and not _has_time(cell) and is_time_of_day(table.first(hours)):
            return _joined(table, column, hours)
        return _parsed(table, column, cells)
    if is_time_of_day(cell):
        return None if _is_stopwatch(table, column) else _from_start_date(table, column)
    if _WITH_UNIT.search(cell):
        return None
    if column == table.find("date") and re.fullmatch(r"\d{8}", cell):
        return _parsed(table, column, cells)
    if column == table.find("time") and dates and not table.unit(column):
        raise table.error(column, 0, "is no time of day to go with the date. Write it as 22:30.")
    return _serial_dates(table, column)


def _has_time(cell: str) -> bool:
    return ":" in cell and not cell.endswith(" 00:00:00")


def _date_column(table: Table, role: str) -> str | None:
    column = table.find(role)
    return column if column and table.first(column) else None


def _parsed(table: Table, column: str, cells: Texts) -> Stamps:
    with table.reading(column):
        return parse_stamps(cells, table.options.date_order)


def _joined(table: Table, dates: str, hours: str) -> Stamps:
    """Stamps from a column of dates and one of times of day."""
    days = _serial_dates(table, dates) if table.first(dates).isdigit() else None
    days = days or _parsed(table, dates, table.cells(dates))
    return _on_days(table, hours, days.wall // DAY * DAY)


def _on_days(table: Table, column: str, midnights: Ticks | int) -> Stamps:
    hours = _parsed(table, column, np.strings.add("1970-01-01 ", table.cells(column)))
    return Stamps(midnights + hours.wall, hours.offsets, hours.zoned)


def _is_stopwatch(table: Table, column: str) -> bool:
    """Whether times such as 01:30:00 surely count from the start, and not from midnight."""
    if table.options.time_unit or "elapsed" in column.casefold():
        return True
    if table.options.start_date:
        return False
    cells = table.cells(column).tolist()
    past_a_day = any(re.match(r"(2[5-9]|[3-9]\d|\d{3,}):", cell) for cell in cells)
    return past_a_day or not cells[0].strip("0:.")


def _from_start_date(table: Table, column: str) -> Stamps:
    """Times of day from a stated first date on. A step back by hours is the next day."""
    stated = table.options.start_date
    if stated is None:
        raise table.error(
            column,
            0,
            "has no date. Give that of the first row with --start-date or, if this is the time "
            "since the recording began, give --time-unit s.",
        )
    try:
        midnight = int(np.datetime64(datetime.fromisoformat(str(stated)).date(), "us").view("i8"))
    except ValueError:
        raise SomnictaError(f'--start-date is "{stated}". Write it as 2024-01-31.') from None
    hours = _on_days(table, column, midnight)
    days = np.cumsum(np.diff(hours.wall, prepend=hours.wall[0]) < -2 * HOUR)
    return Stamps(hours.wall + days * DAY, hours.offsets, hours.zoned)


def _serial_dates(table: Table, column: str) -> Stamps | None:
    """The dates in a column of a spreadsheet's day counts, or ``None`` for other numbers."""
    stated, dated = table.options.time_unit, column in (table.find("date"), table.find("end_date"))
    if table.unit(column) in _SCALES or (stated not in (None, "serial") and not dated):
        return None
    if not re.fullmatch(r"\d{5}([.,]\d+)?", table.first(column)):
        return None
    days = table.numbers(column)
    if not ((days >= _SERIALS[0]) & (days < _SERIALS[1])).all():
        return None
    if stated or dated:
        wall = np.rint((days - _SERIAL_1970) * 86_400).astype(np.int64) * SECOND
        return Stamps(wall, np.zeros_like(wall), np.zeros(len(wall), dtype=bool))
    if _are_times_of_day(days % 1):
        raise table.error(
            column,
            0,
            "looks like a spreadsheet's serial number for a date. Give --time-unit serial if it "
            "is, or --time-unit s if it is seconds.",
        )
    return None


def _are_times_of_day(fractions: Floats) -> bool:
    """Whether fractions are whole seconds of a day, and not just milliseconds or samples."""

    def fit(parts: int, tolerance: float) -> bool:
        return bool((np.abs(fractions - np.rint(fractions * parts) / parts) < tolerance).all())

    return fit(86_400, 1e-6) and not fit(10_000, 1e-9) and not fit(4096, 1e-9)


def _on_clock(table: Table, column: str, stamps: Stamps) -> tuple[Ticks, Clock]:
    own = _own_zone(table)
    stated = None if table.options.timezone is None else zone_named(table.options.timezone)
    written_in = UTC if table.unit(column) == "utc" else own or stated
    with table.reading(column):
        return on_clock(stamps, written_in, stated or own, table.name)


def _own_zone(table: Table) -> tzinfo | None:
    """The zone that a column of the table names."""
    column = table.find("timezone")
    if column is None or not table.first(column):
        return None
    other = table.given(column) & (table.cells(column) != table.first(column))
    table.refuse(column, other, "is a second zone. Write each time with its offset from UTC.")
    try:
        return zone_named(table.first(column))
    except SomnictaError:
        raise table.error(column, 0, "is no zone. Name it as in Europe/Paris.") from None


def _ends(table: Table, column: str, onset: str, clock: Clock | None) -> Ticks:
    """The ends of the rows, on the clock of their onsets."""
    cell = table.first(column)
    if clock == Clock() and not has_date(cell):
        return _lengths(table, column)
    if not is_time_of_day(cell):
        stamps = _parsed(table, column, table.cells(column)) if has_date(cell) else None
        stamps = stamps or _serial_dates(table, column)
    elif dates := _date_column(table, "end_date"):
        stamps = _joined(table, dates, column)
    else:
        stamps = _next_time_of_day(table, column, _stamps(table, onset))
    ends, own = _on_clock(table, column, stamps) if stamps else (_lengths(table, column), Clock())
    common_clock({f'column "{onset}" of {table.name}': clock, f'column "{column}"': own})
    return ends


def _next_time_of_day(table: Table, column: str, starts: Stamps | None) -> Stamps | None:
    """The first moment from each start on at which the clock shows the time in a column."""
    if starts is None:
        return None
    wall = starts.wall + (_on_days(table, column, 0).wall - starts.wall) % DAY
    return Stamps(wall, starts.offsets, starts.zoned)


def _lengths(table: Table, column: str) -> Ticks:
    """Lengths of time: numbers in the column's unit, or texts such as "90 s" and "0:01:30"."""
    try:
        numbers = table.numbers(column)
    except SomnictaError:
        if not any(map(_WITH_UNIT.search, table.cells(column).tolist())):
            raise
        return _spelled_lengths(table, column)
    ticks = numbers * _scale(table, column)
    table.refuse(column, ~(np.abs(ticks) < _MAX_TICKS), _TOO_LARGE)
    return np.rint(ticks).astype(np.int64)


def _spelled_lengths(table: Table, column: str) -> Ticks:
    texts, which = table.categories(column)
    ticks = np.zeros(len(texts), dtype=np.int64)
    hours = "0:" if table.unit(column) in ("mm:ss", "m:ss") else ""
    for index, text in enumerate(texts):
        rows = which == index if not _WITH_UNIT.search(text) else None
        try:
            ticks[index] = (
                duration_ticks(hours + text)
                if rows is None
                else _lengths(table.take(np.flatnonzero(rows)[:1]), column)[0]
            )
        except SomnictaError:
            lasting = column == table.find("duration")
            example = '"90 s" or "0:01:30"' if lasting else '"0:01:30" or "2024-01-31 22:30+01:00"'
            problem = f"is no length of time or date. Give seconds, or write it as {example}."
            raise table.error(column, int(np.argmax(which == index)), problem) from None
    return ticks[which]


def _scale(table: Table, column: str) -> int:
    """Ticks per unit of a column."""
    unit, stated = table.unit(column), table.options.time_unit
    if unit not in _SCALES and unit not in ("", "utc", "local") and stated is None:
        raise SomnictaError(
            f'The unit of column "{column}" in {table.name} is "{unit}", which is no unit of '
            "time. Convert it to seconds, or give --time-unit."
        )
    return _SCALES.get(unit) or _SCALES.get(stated or "s", SECOND)

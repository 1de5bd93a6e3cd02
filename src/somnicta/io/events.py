"""Reading seizures, alarms, recorded time, stimulation schedules, signals and forecasts."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from somnicta.core.arrays import Floats, Integers
from somnicta.core.errors import SomnictaError, quoted
from somnicta.core.events import Events
from somnicta.core.limits import MAX_EPOCHS
from somnicta.core.rows import usual_step
from somnicta.core.series import Series
from somnicta.core.time import DAY, Clock
from somnicta.io.bids import bids_recorded, bids_seizures
from somnicta.io.event_kinds import seizure_rows
from somnicta.io.files import PathLike
from somnicta.io.options import DEFAULT_OPTIONS, TableOptions
from somnicta.io.tables.cells import as_texts
from somnicta.io.tables.reading import read_table
from somnicta.io.tables.table import Table
from somnicta.io.tables.timelines import patient_columns, read_patients
from somnicta.io.tables.times import (
    ONSET,
    duration_column,
    onset_column,
    read_durations,
    read_times,
)

_OPEN_ENDED = 3650 * DAY


def read_events(path: PathLike, options: TableOptions = DEFAULT_OPTIONS) -> Events:
    """Read seizures, alarms or detections.

    Parameters
    ----------
    path
        A table with ``onset`` and perhaps ``duration`` (or ``end``) and ``patient``; a table with
        the number of ``seizures`` at each ``time``; or a BIDS folder.
    options
        What the file cannot say about itself.
    """
    if Path(path).is_dir():
        return bids_seizures(Path(path), options)
    table = seizure_rows(read_table(path, options))
    counts = _counts(table)
    return _events(table if counts is None else table.take(np.arange(len(table)).repeat(counts)))


def read_recorded(path: PathLike, options: TableOptions = DEFAULT_OPTIONS) -> Events:
    """Read the spans of time that were recorded.

    Parameters
    ----------
    path
        A table with ``onset`` and ``duration`` (or ``end``) and perhaps ``patient``; one with
        only a ``duration`` per patient; a table of seizure counts, each row of which covers one
        step; or a BIDS folder.
    options
        What the file cannot say about itself.
    """
    if Path(path).is_dir():
        return bids_recorded(Path(path), options)
    table = read_table(path, options)
    if not len(table):
        raise SomnictaError(f"{path} has no rows, so no time was recorded. Add the recorded spans.")
    counted = table.find("count")
    if counted and duration_column(table) is None:
        steps = _events(table.take(table.given(counted)))
        return replace(steps, durations=np.full(len(steps), usual_step(steps.onsets)))
    _require_durations(table)
    return _events(table) if table.find(*ONSET) else _whole_recordings(table)


def read_schedule(path: PathLike, options: TableOptions = DEFAULT_OPTIONS) -> tuple[Events, Floats]:
    """Read when stimulation was on, and its frequency in Hz (0 is off).

    Parameters
    ----------
    path
        A table with ``onset``, ``frequency`` and ``duration`` (or ``end``). With no durations,
        each setting holds until the next.
    options
        What the file cannot say about itself.
    """
    table = read_table(path, options)
    column = table.require("frequency")
    cells = [cell.lower().removesuffix("hz").strip() for cell in table.cells(column).tolist()]
    frequencies = table.numbers_in(as_texts("0" if c == "off" else c for c in cells), column)
    wrong = ~np.isfinite(frequencies) | (frequencies < 0)
    table.refuse(column, wrong, "is no frequency. Give Hz, or 0 for off.")
    settings = _events(table)
    if duration_column(table):
        _require_durations(table)
        return settings, frequencies
    onsets = np.unique(settings.onsets)
    following = np.append(onsets, onsets[-1:] + _OPEN_ENDED)
    ends = following[np.searchsorted(onsets, settings.onsets, side="right")]
    return replace(settings, durations=ends - settings.onsets), frequencies


def read_series(path: PathLike, options: TableOptions = DEFAULT_OPTIONS) -> Series:
    """Read a signal: a table with ``time``, columns of numbers and perhaps ``patient``.

    A count of ``seizures`` is left out, because it would tell a forecast its own answer.
    """
    table = read_table(path, options)
    seizures = table.find("seizures", "n_seizures", "seizure_count", "seizure")
    time = _time_column(table)
    return _series(table, *table.measurements(time, seizures, *patient_columns(table)))


def read_forecast(path: PathLike, options: TableOptions = DEFAULT_OPTIONS) -> Series:
    """Read a forecast, as a series with one column that is named ``probability`` or ``score``."""
    table = read_table(path, options)
    column = table.find("probability", "score") or _only_measurement(table)
    values = table.numbers(column)
    if table.unit(column) == "%" and not table.first(column).endswith("%"):
        values /= 100
    if column != table.find("probability"):
        table.refuse(column, np.isinf(values), "is not finite. Correct it, or leave it empty.")
        return _series(table, ("score",), values[:, None])
    table.refuse(
        column,
        (values < 0) | (values > 1),
        f"is not between 0 and 1. For a score on another scale, give --column score={column}.",
    )
    return _series(table, ("probability",), values[:, None])


def _events(table: Table) -> Events:
    column = onset_column(table)
    onsets, clock = read_times(table, column)
    durations = read_durations(table, column, onsets, clock)
    return Events(onsets, durations, clock, read_patients(table, onsets, onsets + durations, clock))


def _counts(table: Table) -> Integers | None:
    """How many seizures each row stands for, if the table counts them."""
    _refuse_flags(table)
    column = table.find("count")
    if column is None or not table.is_numeric(column):
        return None
    counts = np.nan_to_num(table.numbers(column))
    # A list of onsets may number its rows, or repeat each patient's total.
    numbered = len(counts) > 2 and np.mean(counts[1:] == counts[:-1] + 1) > 0.6
    if not table.chosen("count") and (numbered or (counts.all() and table.find("onset"))):
        return None
    wrong = (counts < 0) | (counts % 1 != 0) | (np.cumsum(counts.clip(0, 1e9)) > MAX_EPOCHS)
    table.refuse(column, wrong, "is no possible number of seizures. Correct it.")
    return counts.astype(np.int64)


def _refuse_flags(table: Table) -> None:
    """A column of 0 and 1 may mark onsets, or every sample within a seizure."""
    column = table.find("seizure", "is_seizure")
    if column is None or column in patient_columns(table) or len(table) < 3:
        return
    if {flag.lower() for flag in table.categories(column)[0]} in ({"0", "1"}, {"false", "true"}):
        raise SomnictaError(
            f'{table.name} marks only some rows as "{column}". If each mark is an onset, give '
            f"--column count={column}. Otherwise list the onsets, one in each row."
        )


def _require_durations(table: Table) -> None:
    column = duration_column(table) or table.require("duration", "end")
    table.refuse(column, ~table.given(column), "gives no length or end. Fill it in.")


def _whole_recordings(table: Table) -> Events:
    """Recordings that are listed by their length alone, so that each begins at second 0."""
    onsets = np.zeros(len(table), dtype=np.int64)
    durations = read_durations(table, table.header[0], onsets, Clock())
    patients = read_patients(table, onsets, durations, Clock())
    if len(table) > (1 if patients is None else len(set(patients.tolist()))):
        table.require(*ONSET)
    return Events(onsets, durations, Clock(), patients)


def _time_column(table: Table) -> str:
    if not len(table):
        raise SomnictaError(f"{table.name} has no rows. Export it again.")
    return table.require("time", "onset", "date")


def _series(table: Table, columns: tuple[str, ...], values: Floats) -> Series:
    times, clock = read_times(table, _time_column(table))
    return Series(times, clock, columns, values, read_patients(table, times, times, clock))


def _only_measurement(table: Table) -> str:
    columns, _ = table.measurements(_time_column(table))
    if len(columns) > 1:
        raise SomnictaError(
            f'{table.name} has no "probability" or "score" column. It has: {quoted(table.header)}. '
            "Name it with --column probability=NAME or --column score=NAME."
        )
    return columns[0]

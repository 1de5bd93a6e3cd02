"""Whose each row is, and whether each patient's rows share one timeline."""

from collections.abc import Iterator

import numpy as np

from somnicta.core.arrays import Integers, Labels
from somnicta.core.errors import SomnictaError
from somnicta.core.limits import check_span
from somnicta.core.time import Clock, Ticks
from somnicta.io.tables.roles import chosen_columns
from somnicta.io.tables.table import Table

_PARTS = ("seizure", "session", "night", "run", "segment", "recording", "file", "filename")
_SCORERS = ("expert", "scorer", "rater", "annotator")


def patient_columns(table: Table) -> list[str]:
    """The columns that together name a timeline: the patient's, or those that the user joined."""
    for choice in chosen_columns(table.options).get("patient", ()):
        parts = [table.headed(part) for part in choice.split("+")]
        if None not in parts:
            return list(filter(None, parts))
    return list(filter(None, [table.find("patient")]))


def read_patients(table: Table, onsets: Ticks, ends: Ticks, clock: Clock | None) -> Labels | None:
    """Whose each row is, if the table says. Rows that are not on one timeline are an error."""
    columns = [column for column in patient_columns(table) if table.first(column) or not len(table)]
    patients, owners = None, np.zeros(len(table), dtype=np.int64)
    for column in columns:
        texts, which = table.categories(column)
        names = np.array(texts, dtype=np.str_)[which]
        table.refuse(column, names == "", "is empty. Name the patient in every row.")
        patients = names if patients is None else np.strings.add(patients, "/" + names)
        owners = owners * len(texts) + which
    if len(table):
        firsts, lasts, rows = _extents(owners, onsets, ends)
        own = owners == owners[rows[np.argmax(lasts - firsts)]]
        refuse_stray(table, np.flatnonzero(own), onsets[own], ends[own])
        if len(columns) > 1 or "patient" not in chosen_columns(table.options):
            _check_parts(table, owners, onsets, ends, clock)
    return patients


def refuse_stray(table: Table, rows: Integers, onsets: Ticks, ends: Ticks) -> None:
    """Refuse rows of one timeline that span too long, and name the line furthest from the rest."""
    try:
        check_span(int(ends.max() - onsets.min()), table.name)
    except SomnictaError as error:
        middle = np.sort(onsets)[(len(onsets) - 1) // 2]
        line = table.lines[rows[np.argmax(np.maximum(middle - onsets, ends - middle))]]
        raise SomnictaError(f"{error} Line {line} lies furthest from the rest.") from None


def _check_parts(
    table: Table, owners: Integers, onsets: Ticks, ends: Ticks, clock: Clock | None
) -> None:
    for column, scorers in _dividing_columns(table, clock):
        texts, parts = table.categories(column)
        # Runs restart their clocks if their extents overlap; scorers, if they mark one event.
        groups = np.arange(len(table)) if scorers else owners * len(texts) + parts
        firsts, lasts, rows = _extents(groups, onsets, ends)
        order = np.lexsort((firsts, owners[rows]))
        firsts, lasts, rows = firsts[order], lasts[order], rows[order]
        clash = (firsts[1:] < lasts[:-1]) | (firsts[1:] == firsts[:-1])
        if not scorers and len(rows) == len(table):
            clash &= firsts[1:] == 0  # The column may just number the rows.
        if (clash & (np.diff(owners[rows]) == 0) & (np.diff(parts[rows]) != 0)).any():
            own, joined = table.find("patient") or "", "+".join([*patient_columns(table), column])
            raise SomnictaError(
                f'In {table.name}, rows that differ in "{column}" cover the same time. Pick one '
                f"with --where {column}=VALUE, or give each its own timeline with "
                f"--column patient={joined}. If they do share a clock, give --column patient={own}."
            )


def _dividing_columns(table: Table, clock: Clock | None) -> Iterator[tuple[str, bool]]:
    """The columns that may divide a patient's rows, and whether each names scorers."""
    for name in (*_SCORERS, *(_PARTS if clock == Clock() else ())):
        if column := table.find(name):
            yield column, name in _SCORERS


def _extents(groups: Integers, onsets: Ticks, ends: Ticks) -> tuple[Ticks, Ticks, Integers]:
    """The first onset and the last end in each group, and one of its rows."""
    order = np.argsort(groups, kind="stable")
    edges = np.flatnonzero(np.diff(groups[order], prepend=-1))
    firsts = np.minimum.reduceat(onsets[order], edges)
    return firsts, np.maximum.reduceat(ends[order], edges), order[edges]

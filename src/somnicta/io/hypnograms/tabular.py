"""Hypnograms in tables: a row per epoch or per run, BIDS events, or one label per line."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from somnicta.core.arrays import Floats, Labels
from somnicta.core.errors import SomnictaError, quoted
from somnicta.core.rows import USUAL_EPOCH
from somnicta.core.stages import UNKNOWN, folded, is_code, known_stage
from somnicta.core.time import Clock, Ticks
from somnicta.io.hypnograms.labels import label_meanings, own_names
from somnicta.io.hypnograms.scoring import MAX_STAGES, Scoring, stated_epoch
from somnicta.io.tables.dates import has_date, is_time_of_day
from somnicta.io.tables.table import Table
from somnicta.io.tables.timelines import refuse_stray
from somnicta.io.tables.times import (
    ONSET,
    duration_column,
    read_durations,
    read_times,
    second_zero,
)
from somnicta.io.text import read_sidecar


def table_scoring(table: Table) -> Scoring:
    """The rows of a table of stages."""
    column = _stage_column(table)
    timed = table.find(*ONSET)
    if not timed and not table.find("epoch") and _hides_times(table, column):
        table.require(*ONSET)
    onsets, clock = epoch_onsets(table)
    labels, which = table.categories(column)
    if timed or duration_column(table):
        durations, epoch = read_durations(table, timed or column, onsets, clock), None
        if not timed and not table.find("epoch"):
            onsets = _end_to_end(table, durations)
    else:
        epoch = stated_epoch(table.options) or USUAL_EPOCH
        durations = np.full(len(table), epoch)
    reasons, causal = table.find("reason"), table.find("causal")
    return Scoring(
        name=table.name,
        labels=labels,
        which=which,
        onsets=onsets,
        durations=durations,
        clock=clock,
        start=second_zero(table, onsets, clock),
        epoch=epoch,
        codes=_sidecar_codes(table, column, labels),
        mixed=bool(timed) and column == table.find("event"),
        probabilities=_probabilities(table, labels),
        reasons=None if reasons is None else _shared_texts(table, reasons),
        causal=causal is not None and all(map(_is_true, table.categories(causal)[0])),
    )


def epoch_onsets(table: Table) -> tuple[Ticks, Clock]:
    """When each row of one patient's table begins: by its time, its number or its position."""
    if not len(table):
        raise SomnictaError(f"{table.name} has no rows. Export it again.")
    if (patient := table.find("patient")) and len(names := table.categories(patient)[0]) > 1:
        raise SomnictaError(
            f"{table.name} holds the patients {quoted(names, 4)}. "
            f"Pick one with --where {patient}={names[0]}."
        )
    if column := table.find(*ONSET):
        onsets, clock = read_times(table, column)
        refuse_stray(table, np.arange(len(table)), onsets, onsets)
        return onsets, clock or Clock()
    step = stated_epoch(table.options) or USUAL_EPOCH
    if column := table.find("epoch"):
        numbers = table.numbers(column)
        wrong = ~((numbers >= 0) & (numbers * step < 1e18) & (numbers == np.floor(numbers)))
        table.refuse(column, wrong, "is no epoch number. Correct it.")
        return (numbers.astype(np.int64) - int(numbers.min() > 0)) * step, Clock()
    return np.arange(len(table)) * step, Clock()


def row_stages(table: Table) -> Labels | None:
    """The stage of each row, if a table of features has labels."""
    column, events = table.find("stage"), table.find("event")
    column = column or (events if events and _names_stages(table, events) else None)
    if column is None or not table.first(column):
        return None
    labels, which = table.categories(column)
    meanings = label_meanings(labels, table.options, {}, table.name)
    return np.array(own_names(labels, meanings), dtype=np.str_)[which]


def _hides_times(table: Table, stages: str) -> bool:
    """Whether a column that we do not know may hold times, so that position must not stand in."""
    for column in set(table.header) - {stages, table.find("duration")}:
        if has_date(table.first(column)) or is_time_of_day(table.first(column)):
            return True
        numbers = table.numbers(column) if table.is_numeric(column) else np.zeros(0)
        if (numbers[1:] > numbers[:-1]).all() and (numbers[1:] > numbers[:-1] + 1).any():
            return True
    return False


def _end_to_end(table: Table, durations: Ticks) -> Ticks:
    """The onsets of runs that give only their durations."""
    column = table.find("duration") or table.require(*ONSET)
    table.refuse(column, durations == 0, "is no duration, and no onset places the row. Fill it in.")
    return np.cumsum(durations) - durations


def _stage_column(table: Table) -> str:
    if len(table.header) == 1 and not table.find(*ONSET):
        return table.header[0]
    if column := table.find("stage"):
        return column
    events = table.find("event")
    if events and (table.chosen("event") or _names_stages(table, events)):
        return events
    columns = [column for column in table.header if _names_stages(table, column)]
    columns = columns or [column for column in table.header if "stage" in column.casefold()]
    if len(columns) > 1:
        raise SomnictaError(
            f"{table.name} has stages in {quoted(columns)}. "
            f"Pick one, as in --column stage={columns[0]}."
        )
    return columns[0] if columns else events or table.require("stage")


def _names_stages(table: Table, column: str) -> bool:
    if table.is_numeric(column):
        return False
    labels = set(table.cells(column).tolist())
    return len(labels) < 20 * MAX_STAGES and bool({*map(known_stage, labels)} - {None, UNKNOWN})


def _sidecar_codes(table: Table, column: str, labels: list[str]) -> Mapping[int, str]:
    """The coding that a BIDS sidecar gives as the ``Levels`` of a column."""
    if not table.name.endswith("_events.tsv") or not any(map(is_code, labels)):
        return {}
    described = read_sidecar(Path(table.name).with_suffix(".json")).get(column)
    levels = described.get("Levels") if isinstance(described, dict) else None
    if not isinstance(levels, dict) or table.options.coding:
        return {}
    stages = {code: known_stage(str(text)) for code, text in levels.items() if is_code(code)}
    return {int(float(code[:20])): stage for code, stage in stages.items() if stage}


def _probabilities(table: Table, labels: list[str]) -> dict[str, Floats]:
    """The columns ``p_<STAGE>``, if there is one for each stage that occurs."""
    own = {folded(label): label for label in labels}
    columns = {
        known_stage(column[2:]) or own.get(folded(column[2:]), column[2:]): column
        for column in table.header
        if column.lower().startswith(("p_", "p "))
    }
    if not {known_stage(label) or label for label in labels} <= {*columns, UNKNOWN}:
        return {}
    return {stage: table.numbers(column) for stage, column in columns.items()}


def _shared_texts(table: Table, column: str) -> NDArray[np.object_]:
    texts, which = table.categories(column)
    return np.array(texts, dtype=object)[which]


def _is_true(cell: str) -> bool:
    return cell.casefold() in ("true", "1", "1.0", "yes", "wahr", "vrai")

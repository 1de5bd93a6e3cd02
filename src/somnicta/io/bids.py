"""Seizures and recorded time from a BIDS data set, or from one subject's folder."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from somnicta.core.errors import SomnictaError, quoted
from somnicta.core.events import Events
from somnicta.core.limits import check_span
from somnicta.core.time import Clock, common_clock, duration_ticks
from somnicta.io.event_kinds import seizure_rows
from somnicta.io.options import TableOptions, by_key
from somnicta.io.tables.reading import read_table
from somnicta.io.tables.roles import SYNONYMS, name_and_unit
from somnicta.io.tables.times import read_durations, read_times
from somnicta.io.text import read_sidecar

_RUN_FILE = re.compile(r"(sub-[^_]+.*)_(?:i?eeg\.\w+|events\.tsv)")
_NOT_RAW = {"derivatives", "sourcedata", "code"}


@dataclass(frozen=True)
class _Run:
    """One recording. Its files are named `stem` and a suffix; `start` is in ticks on `clock`."""

    stem: Path
    patient: str
    start: int = 0
    clock: Clock | None = None

    def file(self, suffix: str) -> Path:
        return self.stem.with_name(f"{self.stem.name}_{suffix}")


def bids_seizures(folder: Path, options: TableOptions) -> Events:
    """The seizures in the ``events.tsv`` files under a folder."""
    runs, clock = _runs(folder, options)
    where = {key: values for key, values in _filters(options).items() if not _is_patient(key)}
    rows = []
    for run in runs:
        if run.file("events.tsv").exists():
            table = read_table(run.file("events.tsv"), TableOptions(where=where))
            table = seizure_rows(table, others_expected=True)
            column = table.require("onset")
            onsets, own = read_times(table, column)
            common_clock({"a BIDS events file": Clock(), table.name: own})
            durations = read_durations(table, column, onsets, own)
            rows += [(run.patient, *row) for row in zip(run.start + onsets, durations, strict=True)]
    return _as_events(rows, clock, folder)


def bids_recorded(folder: Path, options: TableOptions) -> Events:
    """The span of each recording under a folder, from ``scans.tsv`` and the JSON sidecars."""
    runs, clock = _runs(folder, options)
    return _as_events([(run.patient, run.start, _duration(run)) for run in runs], clock, folder)


def _runs(folder: Path, options: TableOptions) -> tuple[list[_Run], Clock]:
    files = [
        path
        for path in sorted(folder.rglob("sub-*"))
        if _NOT_RAW.isdisjoint(path.relative_to(folder).parts)
    ]
    scans = [path for path in files if path.name.endswith("_scans.tsv")]
    dated = {run.stem: run for path in scans for run in _dated_runs(path, options)}
    found = filter(None, (_run_of(path) for path in files if path.parent.name in ("eeg", "ieeg")))
    runs = list(({run.stem: run for run in found} | dated).values())
    if not runs:
        raise SomnictaError(
            f"{folder} is a folder with no BIDS recordings (sub-*/eeg/ or sub-*/ieeg/). "
            "Give a BIDS folder or a table."
        )
    runs = _chosen_patients(runs, options, folder)
    if not any(run.clock for run in runs):
        return _own_timelines(runs), Clock()
    if undated := [run.stem.name for run in runs if run.clock is None]:
        raise SomnictaError(
            f"In {folder}, {quoted(undated, 3)} cannot be placed among the other recordings. "
            "Give each an acq_time in scans.tsv."
        )
    return runs, common_clock({run.stem.name: run.clock for run in runs})


def _run_of(path: Path) -> _Run | None:
    named = _RUN_FILE.fullmatch(path.name)
    return _Run(path.with_name(named[1]), named[1].split("_")[0]) if named else None


def _dated_runs(scans: Path, options: TableOptions) -> Iterator[_Run]:
    table = read_table(scans, TableOptions(timezone=options.timezone))
    if (column := table.find("acq_time")) is None:
        return
    table = table.take(table.given(column))
    starts, clock = read_times(table, column)
    for name, start in zip(table.texts(table.require("filename")), starts.tolist(), strict=True):
        if run := _run_of(scans.parent / name):
            yield replace(run, start=start, clock=clock)


def _own_timelines(runs: list[_Run]) -> list[_Run]:
    """Undated runs cannot be put in order, so each of a subject's several stands alone."""
    counts = Counter(run.patient for run in runs)
    return [replace(run, patient=run.stem.name) if counts[run.patient] > 1 else run for run in runs]


def _filters(options: TableOptions) -> dict[str, list[str]]:
    return by_key(options.where, "--where")


def _is_patient(heading: str) -> bool:
    return name_and_unit(heading)[0] in SYNONYMS["patient"]


def _chosen_patients(runs: list[_Run], options: TableOptions, folder: Path) -> list[_Run]:
    wanted = {
        "sub-" + value.removeprefix("sub-")
        for key, values in _filters(options).items()
        for value in values
        if _is_patient(key)
    }
    chosen = [run for run in runs if run.patient in wanted or not wanted]
    if not chosen:
        present = quoted(dict.fromkeys(run.patient for run in runs))
        raise SomnictaError(f"{folder} has no subject {quoted(wanted)}. It has: {present}.")
    return chosen


def _duration(run: _Run) -> int:
    for sidecar in (run.file("eeg.json"), run.file("ieeg.json")):
        if seconds := read_sidecar(sidecar).get("RecordingDuration"):
            return duration_ticks(str(seconds), f"RecordingDuration in {sidecar}")
    # The SzCORE data sets repeat it in every row of events.
    if run.file("events.tsv").exists():
        table = read_table(run.file("events.tsv"))
        if (column := table.find("recordingDuration")) and table.first(column):
            return duration_ticks(table.first(column), f"recordingDuration in {table.name}")
    raise SomnictaError(
        f"No sidecar of {run.stem} gives its RecordingDuration. Add it, or list the recorded "
        "time in a table."
    )


def _as_events(rows: list[tuple[str, Any, Any]], clock: Clock, folder: Path) -> Events:
    """Rows of patient, onset and duration as events, in order."""
    rows = sorted(rows)
    patients = np.array([row[0] for row in rows], dtype=np.str_)
    onsets, durations = np.array([row[1:] for row in rows], dtype=np.int64).reshape(-1, 2).T
    events = Events(onsets, durations, clock if rows else None, patients)
    for patient in set(patients.tolist()):
        own = events.for_patient(patient)
        check_span(int(own.ends.max() - own.onsets.min()), f"{patient} in {folder}")
    return events

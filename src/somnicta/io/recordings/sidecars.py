"""What a BIDS data set says about a recording in the tables beside it."""

import re
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np

from somnicta.core.recording import Channel
from somnicta.io.recordings.part import Part
from somnicta.io.recordings.timeline import is_undated
from somnicta.io.tables.reading import read_table
from somnicta.io.tables.times import read_times

_RUN = re.compile(r"(sub-[^_]+)(_ses-[^_]+)?.*_i?eeg\.[\w.]+")
_KINDS = {"seeg": "ieeg", "ecog": "ieeg", "dbs": "ieeg", "heog": "eog", "veog": "eog"}
_KINDS |= {"n/a": "", "other": "misc"}
_LEVELS = 4  # The folders of the data type, the session, the subject and the data set.


def with_sidecars(part: Part, path: Path) -> Part:
    """A BIDS file with its channels' types and status, and its date if it has none of its own."""
    run = _RUN.fullmatch(path.name)
    if run is None:
        return part
    path = path.absolute()
    signals, start = part.signals, part.start
    if table := _channels_table(path):
        signals = _described(signals, table)
    scans = path.parent.parent / f"{run[1]}{run[2] or ''}_scans.tsv"
    if is_undated(start) and scans.is_file():
        start = _acquisition_time(scans, f"{path.parent.name}/{path.name}") or start
    return replace(part, signals=signals, start=start, patient=run[1])


def _channels_table(path: Path) -> Path | None:
    """The run's own ``channels.tsv``, or the nearest that it inherits."""
    entities = path.name.split("_")[:-1]
    own = path.with_name("_".join([*entities, "channels.tsv"]))
    if own.is_file():
        return own
    inherited = (
        table
        for folder in path.parents[:_LEVELS]
        for table in sorted(folder.glob("*_channels.tsv"), key=lambda table: -len(table.name))
        if set(table.name.split("_")[:-1]) <= set(entities)
    )
    return next(inherited, None)


def _described(signals: tuple[Channel, ...], path: Path) -> tuple[Channel, ...]:
    table = read_table(path, headings=("name", "type"))

    def by_name(heading: str) -> dict[str, str]:
        column = table.headed(heading)
        if column is None:
            return {}
        names = table.texts(table.headed("name") or table.header[0]).tolist()
        return dict(zip(names, np.strings.lower(table.texts(column)).tolist(), strict=True))

    kinds = {name: _KINDS.get(kind, kind) for name, kind in by_name("type").items()}
    status = by_name("status")
    return tuple(
        replace(s, kind=kinds.get(s.name) or s.kind, bad=s.bad or status.get(s.name) == "bad")
        for s in signals
    )


def _acquisition_time(scans: Path, filename: str) -> datetime | None:
    table = read_table(scans)
    if (column := table.find("acq_time")) is None:
        return None
    row = table.take(table.given(column) & (table.cells(table.require("filename")) == filename))
    ticks, clock = read_times(row, column)
    return clock.moment(ticks[0]) if clock and clock.kind != "seconds" else None

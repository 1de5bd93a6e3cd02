"""``somnicta info``: what is in a recording or a feature table."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from somnicta.cli.options import NO_TABLE_FLAGS, TableFlags
from somnicta.cli.recording_options import NO_RECORDING_FLAGS, RecordingFlags
from somnicta.cli.terminal import note, show
from somnicta.core.channels import eeg_channels
from somnicta.core.errors import SomnictaError
from somnicta.core.features import FeatureTable
from somnicta.core.intervals import Intervals
from somnicta.core.plain import text_table
from somnicta.core.recording import Recording
from somnicta.core.time import SECOND, describe_duration
from somnicta.io.feature_tables import read_feature_table
from somnicta.io.tables.formats import is_table

_KIND_NAMES = {"eeg": "EEG", "ieeg": "intracranial", "trig": "trigger", "ref": "reference"}
_KIND_NAMES |= {"ecg": "ECG", "eog": "EOG", "emg": "EMG", "resp": "breathing", "misc": "other"}


class _Description(NamedTuple):
    text: str
    figures: dict[str, Any]


def info(
    inputs: list[Path],
    /,
    *,
    json: bool = False,
    recordings: RecordingFlags = NO_RECORDING_FLAGS,
    tables: TableFlags = NO_TABLE_FLAGS,
) -> None:
    """Describe recordings and feature tables.

    Several recordings are described as the one timeline that they make or, if they make none,
    each on its own.

    Parameters
    ----------
    inputs
        Recordings, folders of them, or feature tables.
    json
        Print JSON, which also lists every gap.
    """
    signals = [path for path in inputs if not is_table(path)]
    found = [_of_recording(each) for each in _timelines(signals, recordings, tables.timezone)]
    found += [_of_table(read_feature_table(path, tables)) for path in inputs if is_table(path)]
    figures = [description.figures for description in found]
    text = "\n\n".join(description.text for description in found)
    show(text, figures[0] if len(figures) == 1 else {"inputs": figures}, as_json=json)


def _timelines(paths: Sequence[Path], flags: RecordingFlags, zone: str | None) -> list[Recording]:
    if len(paths) < 2:
        return [flags.read(path, zone) for path in paths]
    try:
        return [flags.read(paths, zone)]
    except SomnictaError as error:
        separate = [flags.read(path, zone) for path in paths]
        note(f"warning: {error}")
        return separate


def _of_recording(recording: Recording) -> _Description:
    recorded = recording.recorded
    gaps = Intervals(0, recorded.stops.max(initial=0)) - recorded
    try:
        picked = eeg_channels(recording)
    except SomnictaError:
        picked = []
    signals = [
        {"name": s.name, "fs": s.fs, "unit": s.unit or None, "kind": s.kind or None, "bad": s.bad}
        for s in recording.signals
    ]
    figures = {
        "name": recording.name,
        "start": recording.start,
        "duration": recording.duration,
        "recorded_seconds": recorded.total / SECOND,
        "gaps": [(start / SECOND, stop / SECOND) for start, stop in gaps],
        "channels": recording.channels,
        "eeg_channels": picked,
        "signals": signals,
    }
    facts = [*_time_rows(recording.start, recording.duration), ("Gaps", _gap_summary(gaps))]
    blocks = [recording.name, text_table(facts, "<"), "", _channel_table(recording, picked)]
    return _Description("\n".join(blocks), figures)


def _channel_table(recording: Recording, picked: Sequence[str]) -> str:
    rows = [
        (
            signal.name,
            f"{signal.fs:g} Hz",
            signal.unit or "unknown",
            _KIND_NAMES.get(signal.kind, signal.kind or "unknown"),
            "marked bad" if signal.bad else "picked for staging" * (signal.name in picked),
        )
        for signal in recording.signals
    ]
    return text_table([("Channel", "Rate", "Unit", "Kind", ""), *rows], "<><")


def _gap_summary(gaps: Intervals) -> str:
    if not gaps:
        return "none"
    total, longest = (describe_duration(t / SECOND) for t in (gaps.total, int(gaps.lengths.max())))
    return f"{len(gaps):,}, {total} in all, the longest {longest}"


def _of_table(table: FeatureTable) -> _Description:
    duration, n_missing = len(table) * table.grid.epoch, int(table.faults.all(axis=0).sum())
    stages = Counter([] if table.stages is None else table.stages.tolist())
    figures = {
        "name": table.name,
        "start": table.grid.start,
        "duration": duration,
        "epoch": table.grid.epoch,
        "n_epochs": len(table),
        "n_missing": n_missing,
        "columns": table.columns,
        "stages": dict(sorted(stages.items())),
    }
    facts = [
        *_time_rows(table.grid.start, duration),
        ("Epochs", f"{len(table):,} of {table.grid.epoch:g} s, {n_missing:,} of them missing"),
        ("Labels", ", ".join(f"{stage} {n:,}" for stage, n in sorted(stages.items())) or "none"),
        ("Features", ", ".join(table.columns)),
    ]
    return _Description(f"{table.name}\n{text_table(facts, '<')}", figures)


def _time_rows(start: datetime | None, seconds: float) -> list[tuple[str, str]]:
    length = describe_duration(seconds) + (f" ({seconds:.10g} s)" if seconds >= 60 else "")
    return [("Start", str(start or "unknown")), ("Duration", length)]

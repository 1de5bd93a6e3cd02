"""Writing a hypnogram as a table or as EDF+ annotations, and handing it to MNE."""

from datetime import UTC
from typing import Any

import numpy as np

from somnicta.core.arrays import equal_runs
from somnicta.core.errors import SomnictaError, import_extra
from somnicta.core.hypnogram import Hypnogram
from somnicta.core.rows import USUAL_EPOCH
from somnicta.core.stages import AWAKE, UNKNOWN
from somnicta.core.time import SECOND
from somnicta.io.files import PathLike, atomic_path
from somnicta.io.tables.formats import TEXT_SUFFIXES, is_packed, suffix_of
from somnicta.io.tables.writing import clock_columns, write_table

# The standard texts of EDF+, which viewers know.
_EDF_TEXTS = {AWAKE: "W", "N1": "N1", "N2": "N2", "N3": "N3", "REM": "R", UNKNOWN: "?"}
_EDF_YEARS = range(1985, 2085)
_PROBABILITY_DECIMALS = 8


def write_hypnogram(hypnogram: Hypnogram, path: PathLike) -> None:
    """Write a hypnogram in the format that the file's name asks for.

    Parameters
    ----------
    hypnogram
        The stages.
    path
        A ``.tsv`` or ``.csv`` file keeps everything. An ``.edf`` file keeps the stages and the
        local start time, as EDF+ annotations.
    """
    check_hypnogram_name(path)
    if suffix_of(path) == ".edf":
        _write_edf(hypnogram, path)
    else:
        write_table(_columns(hypnogram), path)


def check_hypnogram_name(path: PathLike) -> None:
    """Refuse, before any work, a name that asks for a format that we do not write."""
    if suffix_of(path) not in ("", *TEXT_SUFFIXES, *([] if is_packed(path) else [".edf"])):
        raise SomnictaError(
            f"Cannot write a hypnogram as {path}. End the name in .tsv, .csv or .edf."
        )


def to_mne_annotations(hypnogram: Hypnogram) -> Any:
    """One ``mne.Annotations`` entry for each run of a stage.

    ``orig_time`` is the hypnogram's start. One without a zone is labelled UTC, as MNE labels the
    local start time of an EDF file, so that the two line up.
    """
    mne = import_extra("mne", "mne", "Converting to MNE annotations")
    start = hypnogram.start
    if start is not None:
        start = start.astimezone(UTC) if start.tzinfo else start.replace(tzinfo=UTC)
    first, last = equal_runs(hypnogram.stages)
    durations = (last - first) * hypnogram.epoch
    return mne.Annotations(hypnogram.onsets[first], durations, hypnogram.stages[first], start)


def _columns(hypnogram: Hypnogram) -> dict[str, Any]:
    count = len(hypnogram)
    columns: dict[str, Any] = {"onset": hypnogram.onsets}
    columns |= {"duration": np.full(count, hypnogram.epoch), "stage": hypnogram.stages}
    for stage, values in hypnogram.probabilities.items():
        columns[f"p_{stage}"] = np.round(np.asarray(values, float), _PROBABILITY_DECIMALS)
    columns["reason"] = np.full(count, "") if hypnogram.reasons is None else hypnogram.reasons
    columns |= clock_columns(hypnogram.grid)
    if hypnogram.grid.clock_only:
        # Seconds would be taken to count from the start of a recording.
        columns["onset"] = columns.pop("time")
    if hypnogram.causal:
        columns["causal"] = np.ones(count, dtype=bool)
    return columns


def _write_edf(hypnogram: Hypnogram, path: PathLike) -> None:
    import edfio

    start, grid = hypnogram.start, hypnogram.grid
    if not len(hypnogram) or (start and start.year not in _EDF_YEARS):
        raise SomnictaError(
            f"Cannot write {path}: EDF+ needs at least one epoch, and a start from 1985 to 2084. "
            "Write a .tsv file."
        )
    # Runs do not show the length of an epoch, so an unusual one is written epoch by epoch.
    first, last = equal_runs(
        hypnogram.stages if grid.step == USUAL_EPOCH else np.arange(len(hypnogram))
    )
    annotations = [
        edfio.EdfAnnotation(onset, count * grid.step / SECOND, _edf_text(stage))
        for onset, count, stage in zip(
            hypnogram.onsets[first].tolist(),
            (last - first).tolist(),
            hypnogram.stages[first].tolist(),
            strict=True,
        )
    ]
    edf = edfio.Edf(
        [],
        recording=edfio.Recording(startdate=start.date() if start else None),
        starttime=start.time() if start else None,
        annotations=annotations,
    )
    with atomic_path(path) as scratch:
        edf.write(scratch)


def _edf_text(stage: str) -> str:
    return f"Sleep stage {_EDF_TEXTS[stage]}" if stage in _EDF_TEXTS else stage

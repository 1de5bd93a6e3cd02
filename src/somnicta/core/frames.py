"""Users' DataFrames as core values. Nothing here imports pandas."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from somnicta.core.arrays import Floats, Labels
from somnicta.core.errors import SomnictaError, quoted
from somnicta.core.features import FeatureTable
from somnicta.core.rows import USUAL_EPOCH, feature_rows
from somnicta.core.stages import stage_names
from somnicta.core.time import Clock, to_ticks

if TYPE_CHECKING:
    import pandas as pd

_BOOKKEEPING = re.compile(
    r"onset|duration|time|start|end|(start|end)_?time|epoch|stage|label|reason|causal"
    r"|patient|subject|night|run|session|index|unnamed\W*\d+"
)


def is_frame(value: object) -> bool:
    """Whether a value is a DataFrame."""
    return hasattr(value, "columns") and hasattr(value, "iloc")


def is_bookkeeping(column: object) -> bool:
    """Whether a column of this name says which row it is, and so measures nothing."""
    return bool(_BOOKKEEPING.fullmatch(str(column).strip().casefold()))


def column_of(frame: "pd.DataFrame", *names: str) -> Any:
    """The first of the named columns that a frame has, in any letter case, or ``None``."""
    present = [str(column).strip().casefold() for column in frame.columns]
    return next((frame.iloc[:, present.index(name)] for name in names if name in present), None)


def time_column(frame: "pd.DataFrame", names: tuple[str, ...], name: str) -> Any:
    """The first of the named columns, or else an index of times."""
    times = _times(frame, names)
    if times is None:
        raise SomnictaError(
            f'There is no "{names[0]}" column in {name}. It has: {quoted(frame.columns)}.'
        )
    return times


def frame_patients(frame: "pd.DataFrame") -> Labels | None:
    """Whose each row is, if a frame says."""
    patients = column_of(frame, "patient")
    return None if patients is None else np.array(list(map(str, patients)), dtype=np.str_)


def measurements(frame: "pd.DataFrame", name: str) -> tuple[tuple[str, ...], Floats]:
    """The names and values of the numeric columns that are neither bookkeeping nor empty."""
    numeric = frame.infer_objects().select_dtypes(["number", "bool"], exclude="timedelta")
    numeric = numeric.loc[:, [not is_bookkeeping(column) for column in numeric.columns]]
    if len(numeric):
        numeric = numeric.dropna(axis="columns", how="all")
    if not len(numeric.columns):
        raise SomnictaError(f"There is no numeric column in {name}, only {quoted(frame.columns)}.")
    return tuple(map(str, numeric.columns)), numeric.to_numpy(np.float64, na_value=np.nan)


def feature_table(frame: "pd.DataFrame", name: str = "the table") -> FeatureTable:
    """A frame with one row per epoch as a feature table.

    ``onset`` (or ``time``, or an index of times) places the rows. Without it, they are laid 30 s
    apart and the table is not `timed`. A ``stage`` column holds the labels.
    """
    times, stages = _times(frame, ("onset", "time")), column_of(frame, "stage")
    onsets, clock = (
        (USUAL_EPOCH * np.arange(len(frame), dtype=np.int64), None)
        if times is None
        else to_ticks(times, f"the onsets of {name}")
    )
    start = None
    if clock == Clock() and (moments := column_of(frame, "time")) is not None:
        ticks, own = to_ticks(moments.iloc[:1], f"the times of {name}")
        start = own.moment(ticks[0] - onsets[0]) if own and own != clock else None
    labels = None if stages is None else stage_names(stages)
    table = feature_rows(
        onsets, clock, *measurements(frame, name), stages=labels, start=start, name=name
    )
    return replace(table, timed=times is not None)


def _times(frame: "pd.DataFrame", names: tuple[str, ...]) -> Any:
    column = column_of(frame, *names)
    indexed = frame.index.dtype.kind in "mM" or str(frame.index.name).casefold() in names
    return frame.index if column is None and indexed else column

"""Fitting what users bring to what a model needs: channels by name, columns by name."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from somnicta.core.channels import eeg_channels, kinds_of, with_channels
from somnicta.core.errors import SomnictaError, quoted, warn
from somnicta.core.features import Fault, FeatureTable
from somnicta.core.frames import feature_table, is_frame
from somnicta.core.recording import Recording
from somnicta.core.time import SECOND
from somnicta.sleep.model import Model

if TYPE_CHECKING:
    import pandas as pd

Input: TypeAlias = "Recording | FeatureTable | pd.DataFrame"


def as_input(value: Any, *, labelled: bool = False) -> Recording | FeatureTable:
    """A recording as it is, and a DataFrame as a feature table, with its stages if `labelled`."""
    if isinstance(value, Recording | FeatureTable):
        return value
    if is_frame(value):
        kept = [labelled or str(name).strip().casefold() != "stage" for name in value.columns]
        return feature_table(value.loc[:, kept])
    raise SomnictaError(
        f"The input is of type {type(value).__name__}, not a recording or a table of features. "
        "Pass it through somnicta.read_recording or Recording.from_array first."
    )


def eeg_of(recording: Recording) -> Recording:
    """The channels that the user chose or, if they chose none, the EEG."""
    return recording if recording.chosen else recording.select(eeg_channels(recording))


def find_channels(recording: Recording, names: Sequence[str]) -> Recording:
    """Those of the named channels that the recording has, under exactly those names.

    One name is also met by the only channel that there is, whatever it is called.
    """
    found, absent = [], {}
    for name in names:
        try:
            found.append(replace(with_channels(recording, name).signals[0], name=name))
        except SomnictaError as error:
            absent[name] = error
    if not found and len(names) == len(recording.signals) == 1:
        return replace(recording, signals=(replace(eeg_of(recording).signals[0], name=names[0]),))
    if not found and len(names) == 1:
        raise absent[names[0]]
    if not found:
        raise SomnictaError(
            f"{recording.name} has none of the model's channels, {quoted(names)}. "
            f"It has: {quoted(recording.channels, 40)}. Train a model on those."
        )
    if absent and not recording.chosen:
        warn(f"{recording.name} lacks {quoted(absent)}, so only the other channels are used.")
    return replace(recording, signals=tuple(found))


def channels_for(model: Model, recording: Recording) -> Recording:
    """The channels of a recording that a model stages."""
    if model.recipe is None:
        raise SomnictaError(
            f"The model was trained on a table of features and cannot stage {recording.name}, "
            f"which is a signal. Give a table with the columns {quoted(model.columns, 6)}."
        )
    picked = find_channels(recording, model.channels) if model.channels else eeg_of(recording)
    if not model.scalp_only:
        return picked
    kinds = dict(zip(recording.channels, kinds_of(recording.signals), strict=True))
    deep = [s.name for s in picked.signals if kinds.get(s.name, s.kind) == "ieeg"]
    scalp = tuple(signal for signal in picked.signals if signal.name not in deep)
    if deep and (recording.chosen or not scalp):
        raise SomnictaError(
            f"The ready-trained model is for scalp EEG, but {quoted(deep)} of {recording.name} is "
            "intracranial. Stage a scalp channel, then train on its confident epochs "
            "(somnicta train --labels HYPNOGRAM --min-confidence 0.8), or train on expert labels."
        )
    return replace(picked, signals=scalp)


def columns_for(model: Model, table: FeatureTable) -> FeatureTable:
    """A table with a model's columns, in its order."""
    if table.timed and len(table) > 1 and abs(table.grid.step / SECOND / model.epoch - 1) > 0.01:
        raise SomnictaError(
            f"The rows of {table.name} are {table.grid.epoch:g} s apart, but the model's epochs "
            f"last {model.epoch:g} s. Train a model on epochs of that length."
        )
    table = by_channel(table) if model.recipe else table
    richer = model.recipe.columns if model.recipe else model.columns
    complete = {name.casefold() for name in richer} <= {name.casefold() for name in table.columns}
    table = with_columns(table, richer if complete else model.columns)
    strangers = set(table.channels) - set(model.channels)
    if len(model.channels) > 1 and strangers:
        raise SomnictaError(
            f"The columns of {table.name} must be named CHANNEL/FEATURE, "
            f"for the model's channels: {quoted(model.channels)}."
        )
    return table


def with_columns(table: FeatureTable, columns: Sequence[str]) -> FeatureTable:
    """The table with only these columns, found in any order and letter case."""
    if tuple(columns) == table.columns:
        return table
    places = {name.casefold(): index for index, name in enumerate(table.columns)}
    places |= {name: index for index, name in enumerate(table.columns)}
    if absent := [name for name in columns if name.casefold() not in places]:
        raise SomnictaError(
            f"{table.name} lacks the columns {quoted(absent, 6)}, which the model needs. "
            f"It has: {quoted(table.columns, 6)}. Add them, or train a model on this table."
        )
    values = table.values[..., [places.get(name, places[name.casefold()]) for name in columns]]
    return _rejudged(replace(table, values=values, columns=tuple(columns)))


def without_sparse_columns(tables: Sequence[FeatureTable]) -> list[FeatureTable]:
    """Tables without the columns that are mostly empty, each of which would spoil most rows."""
    counts = np.sum([np.isfinite(table.values).sum(axis=(0, 1)) for table in tables], axis=0)
    columns = np.array(tables[0].columns)
    sparse = counts < counts.max() / 2
    if sparse.any():
        warn(
            f"Most rows have no value for {quoted(columns[sparse], 6)}, which training leaves out."
        )
    return [with_columns(table, columns[~sparse].tolist()) for table in tables]


def by_channel(table: FeatureTable) -> FeatureTable:
    """A table whose columns are all ``channel/feature`` as one of those channels."""
    parts = [name.rpartition("/") for name in table.columns]
    channels = tuple(dict.fromkeys(channel for channel, _, _ in parts))
    columns = tuple(dict.fromkeys(column for _, _, column in parts))
    names = tuple(f"{channel}/{column}" for channel in channels for column in columns)
    if len(table.channels) > 1 or names != table.columns:
        return table
    values = table.values[0].reshape(len(table), len(channels), -1).transpose(1, 0, 2)
    faults = table.faults.repeat(len(channels), axis=0)
    return _rejudged(
        replace(table, values=values, faults=faults, columns=columns, channels=channels)
    )


def _rejudged(table: FeatureTable) -> FeatureTable:
    """The table with no fault on the rows that lacked only values which it no longer has."""
    whole = (table.faults == Fault.MISSING) & np.isfinite(table.values).all(axis=2)
    return replace(table, faults=np.where(whole, np.uint8(Fault.NONE), table.faults))

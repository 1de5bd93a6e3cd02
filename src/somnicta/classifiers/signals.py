"""From the signals that the classifiers are given to features, and back to annotations."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from somnicta.core.arrays import Floats, Mask, equal_runs
from somnicta.core.errors import SomnictaError
from somnicta.core.grid import Grid
from somnicta.core.hypnogram import Hypnogram
from somnicta.core.recording import Recording, Samples, as_channels, checked_rate
from somnicta.core.time import SECOND
from somnicta.features.epoching import cut_epochs
from somnicta.features.extraction import bridge_and_centre, epoch_rows
from somnicta.features.published import Bands, PublishedFeatures
from somnicta.features.quality import MOST_LOST, normalise
from somnicta.features.recipe import Epochs
from somnicta.features.stimulation import Schedule

_BATCH_SAMPLES = 2**18


def as_bands(value: Any, name: str) -> Bands:
    """Pairs of edges in Hz, from any nested sequence."""
    edges = np.array([] if value is None else value, dtype=object)
    numeric = all(isinstance(edge, int | float | np.number) for edge in edges.flat)
    if edges.size and not (numeric and edges.ndim == 2 and edges.shape[1] == 2):
        raise SomnictaError(f"{name} is {value!r}. Give a list of [low, high] pairs in Hz.")
    return tuple((low, high) for low, high in edges.reshape(-1, 2).tolist())


def as_recording(signal: ArrayLike | Recording, fs: float | None) -> Recording:
    """A recording, or samples of shape (samples,) or (channels, samples) made into one."""
    if isinstance(signal, Recording):
        return signal
    if fs is None:
        raise SomnictaError("Give the samples' rate in Hz as fs.")
    rows = as_channels(signal)
    return Recording.from_array(rows.T if rows.shape[1] == 1 else rows, fs)


def most_lost(datarate_threshold: float) -> float:
    """The share of an epoch that may be missing, given the share that must be present."""
    if not 0 <= datarate_threshold <= 1:
        raise SomnictaError(
            f"datarate_threshold is {datarate_threshold}, but must be a share from 0 to 1."
        )
    return 1 - datarate_threshold + 1e-9


def epoch_at(recording: Recording, onset: int, step: int) -> list[Samples]:
    """Each channel's samples of the epoch at an onset, in ticks."""
    onsets = range(onset, onset + step, step)
    return [cut_epochs(signal, onsets)[0] for signal in recording.signals]


def holes(recording: Recording, grid: Grid, suspects: Mask, limit: float) -> Mask:
    """Which of the suspected epochs have more than a share of NaN in some channel."""
    epochs = (epoch_at(recording, onset, grid.step) for onset in grid.onsets[suspects])
    hole = suspects.copy()
    hole[suspects] = [any(np.isnan(part).mean() > limit for part in epoch) for epoch in epochs]
    return hole


def annotation_table(hypnogram: Hypnogram, hole: Mask) -> pd.DataFrame:
    """One row for each run of a label, in seconds, with no row for the holes."""
    first, last = equal_runs(np.where(hole, "", hypnogram.stages))
    first, last = first[~hole[first]], last[~hole[first]]
    step = hypnogram.grid.step
    times = {"start": first, "end": last, "duration": last - first}
    columns = {name: epochs * step / SECOND for name, epochs in times.items()}
    return pd.DataFrame({"annotation": hypnogram.stages[first], **columns})


def bulk_features(
    signals: Sequence[ArrayLike],
    rates: ArrayLike,
    recipe: PublishedFeatures,
    seconds: float,
    *,
    checked: bool = False,
    stimulation: float | None = None,
) -> Floats:
    """The features of epochs that each have their own rate, with NaN for an unusable one.

    An epoch of several channels gets their features one after another.
    """
    rates = np.full(len(signals), rates) if np.ndim(rates) == 0 else np.asarray(rates)
    if rates.shape != (len(signals),):
        raise SomnictaError(
            f"There are {len(signals)} epochs but {rates.size} rates. Give one rate for each."
        )
    schedule = Schedule.of(stimulation, Grid(0, round(seconds * SECOND)))
    epochs = zip(rates.tolist(), map(as_channels, signals), strict=True)
    parts = []
    for (fs, shape), alike in groupby(epochs, key=lambda epoch: (epoch[0], epoch[1].shape)):
        _check_epoch(shape, checked_rate(fs), recipe, seconds)
        size = max(1, _BATCH_SAMPLES // (shape[0] * shape[1]))
        for _, batch in groupby(enumerate(alike), key=lambda item: item[0] // size):
            raw = np.concatenate([samples for _, (_, samples) in batch], dtype=np.float64)
            values = _features(raw, fs, recipe, checked or schedule is not None, schedule)
            parts.append(values.reshape(-1, shape[0] * len(recipe.columns)))
    if len({part.shape[1] for part in parts}) > 1:
        raise SomnictaError("The epochs differ in their number of channels. Give the same in each.")
    return np.vstack(parts) if parts else np.zeros((0, len(recipe.columns)))


def _check_epoch(
    shape: tuple[int, ...], fs: float, recipe: PublishedFeatures, seconds: float
) -> None:
    if fs < recipe.minimum_fs:
        raise SomnictaError(
            f"The epochs are sampled at {fs:g} Hz, but the bands need at least "
            f"{recipe.minimum_fs:g} Hz. Lower fbands."
        )
    if abs(shape[1] - fs * seconds) > 1:
        raise SomnictaError(
            f"An epoch has {shape[1]} samples, but {seconds:g} s at {fs:g} Hz make "
            f"{fs * seconds:.0f}. Check the rate and segm_size, and put any channels in rows."
        )


def _features(
    raw: Samples, fs: float, recipe: PublishedFeatures, checked: bool, schedule: Schedule | None
) -> Floats:
    if checked:
        onsets = np.zeros(len(raw), dtype=np.int64)
        values, faults, _ = epoch_rows(raw, fs, recipe, onsets, schedule)
    else:
        samples, scale, faults = normalise(raw, MOST_LOST)
        bridge_and_centre(samples, fs, faults)
        values = recipe.compute(Epochs(samples, scale, fs))
    return np.where(faults[:, None] > 0, np.nan, values.astype(np.float64))

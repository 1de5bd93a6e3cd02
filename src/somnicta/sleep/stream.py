"""Staging live, as the samples arrive."""

from dataclasses import replace
from datetime import datetime

import numpy as np
from numpy.typing import ArrayLike

from somnicta.core.arrays import Floats
from somnicta.core.errors import SomnictaError, quoted
from somnicta.core.features import FeatureTable
from somnicta.core.hypnogram import Hypnogram
from somnicta.core.recording import (
    Channel,
    MemorySource,
    Recording,
    Segment,
    as_channels,
    checked_rate,
)
from somnicta.features.epoching import cut_epochs, epoch_onsets
from somnicta.features.extraction import EpochRows, epoch_grid, epoch_rows
from somnicta.features.quality import LOUDNESS_REACH
from somnicta.features.schedule import Schedule
from somnicta.sleep.model import Model
from somnicta.sleep.staging import to_hypnogram, weigh


class Stream:
    """Stages each epoch as soon as it is complete, just as ``stage(causal=True)`` would.

    Get one from `SleepStager.stream`. It keeps less than an epoch of samples and a fixed number
    of feature rows, however long it runs.
    """

    def __init__(
        self, model: Model, fs: float, stimulation: object = None, start: datetime | None = None
    ) -> None:
        if model.recipe is None:
            raise SomnictaError("A model that was trained on a table cannot stage samples.")
        self._model, self._recipe = model, model.recipe
        self._channel = Channel("stream", checked_rate(fs), ())
        empty = Recording((self._channel,), start, "the stream")
        self._done = epoch_grid(empty, model.recipe, model.epoch)
        self._schedule = Schedule.of(stimulation, self._done)
        self._pending: list[Floats] = []
        self._position = self._received = 0
        self._width = len(model.channels)
        self._history: EpochRows | None = None
        self._state: Floats | None = None

    def push(self, samples: ArrayLike) -> Hypnogram:
        """Add the next samples, and get the epochs that they complete.

        Parameters
        ----------
        samples
            Shape (samples,), or (channels, samples) in the order of the model's channels. Any
            number of samples will do. Push NaN for time that was lost.

        Returns
        -------
        Hypnogram
            Often empty. Its onsets count from the first sample pushed.
        """
        block = as_channels(samples)
        if len(block) != (self._width or len(block)):
            names = f" ({quoted(self._model.channels)})" if self._model.channels else ""
            raise SomnictaError(
                f"The samples have shape {np.shape(samples)}, but the stream has "
                f"{self._width} channel(s){names}. Give (channels, samples)."
            )
        self._width = len(block)
        if block.size:
            self._pending.append(block.astype(np.float64))
        self._received += block.shape[1]
        step = self._done.step
        first = self._done.count * step
        onsets = epoch_onsets(self._channel, self._received, first, step)
        grid = replace(self._done, count=len(onsets), first=first)
        if not onsets:
            nothing = np.empty((0, len(self._model.stages)))
            return to_hypnogram(self._model, nothing, np.empty(0, np.uint8), grid, causal=True)
        log_likelihood, faults = weigh(self._model, self._remember(self._take(onsets)), causal=True)
        log_likelihood, faults = log_likelihood[-len(onsets) :], faults[-len(onsets) :]
        decoder = self._model.classifier.causal
        filtered = decoder.filter(log_likelihood, faults == 0, self._state)
        self._state = None if faults[-1] else filtered[-1]
        self._done = replace(self._done, count=self._done.count + len(onsets))
        return to_hypnogram(self._model, decoder.calibrate(filtered), faults, grid, causal=True)

    def _take(self, onsets: range) -> EpochRows:
        """The rows of the complete epochs, whose samples are then let go."""
        samples = np.concatenate(self._pending, axis=1)
        rows = []
        for row in samples:
            channel = replace(
                self._channel, segments=(Segment(self._position, row.size, MemorySource(row)),)
            )
            raw = cut_epochs(channel, onsets)
            rows.append(epoch_rows(raw, channel.fs, self._recipe, np.array(onsets), self._schedule))
        position = min(self._channel.index(onsets[-1] + onsets.step), self._received)
        self._pending = [samples[:, position - self._position :].copy()]
        self._position = position
        return EpochRows(*map(np.stack, zip(*rows, strict=True)))

    def _remember(self, rows: EpochRows) -> FeatureTable:
        """A table of the new rows, after all the earlier ones that can bear on them."""
        if self._history:
            rows = EpochRows(
                np.hstack([self._history.values, rows.values]),
                np.hstack([self._history.faults, rows.faults]),
                np.hstack([self._history.levels, rows.levels]),
            )
        memory = max(emission.memory for emission in self._model.classifier.emissions)
        kept = np.s_[:, -(memory + LOUDNESS_REACH) :]
        self._history = EpochRows(rows.values[kept], rows.faults[kept], rows.levels[kept])
        channels = self._model.channels or ("",) * self._width
        grid = replace(self._done, count=rows.faults.shape[1])
        return FeatureTable(
            rows.values, rows.faults, grid, self._recipe.columns, channels, levels=rows.levels
        )

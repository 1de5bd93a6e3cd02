"""Staging live, as the samples arrive."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

import numpy as np
from numpy.typing import ArrayLike

from somnicta.core.arrays import Floats, Singles
from somnicta.core.errors import SomnictaError, quoted
from somnicta.core.features import Faults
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
from somnicta.features.quality import LEVEL_MEMORY, level_faults
from somnicta.features.schedule import Schedule
from somnicta.sleep.default import DefaultEmission, DefaultFollower
from somnicta.sleep.emission import Emission, Evidence, Rows
from somnicta.sleep.model import Model
from somnicta.sleep.staging import combine, to_hypnogram

_MANY_CHANNELS = 32  # A first block with more, and fewer samples, is taken to be transposed.


class Stream:
    """Stages each epoch as soon as it is complete, just as ``stage(causal=True)`` would.

    Get one from `SleepStager.stream`. It keeps less than an epoch of samples and a fixed amount
    of history, however long it runs.
    """

    def __init__(
        self, model: Model, fs: float, stimulation: object = None, start: datetime | None = None
    ) -> None:
        if model.recipe is None:
            raise SomnictaError("A model that was trained on a table cannot stage samples.")
        self._model, self._recipe = model, model.recipe
        self._channel = Channel("EEG", checked_rate(fs), ())
        empty = Recording((self._channel,), start, "the stream")
        self._done = epoch_grid(empty, model.recipe, model.epoch)
        self._schedule = Schedule.of(stimulation, self._done)
        self._pending: list[Floats] = []
        self._position = self._received = 0
        self._tracks: list[_Track] = []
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
        if block.size:
            self._check_shape(block.shape)
            self._tracks = self._tracks or self._new_tracks(len(block))
            self._pending.append(block.astype(np.float64))
            self._received += block.shape[1]
        step = self._done.step
        first = self._done.count * step
        onsets = epoch_onsets(self._channel, self._received, first, step)
        grid = replace(self._done, count=len(onsets), first=first)
        if not onsets:
            nothing = np.empty((0, len(self._model.stages)))
            return to_hypnogram(self._model, nothing, np.empty(0, np.uint8), grid, causal=True)
        log_likelihood, faults = self._weigh(self._take(onsets))
        decoder = self._model.classifier.causal
        filtered = decoder.filter(log_likelihood, faults == 0, self._state)
        self._state = None if faults[-1] else filtered[-1]
        self._done = replace(self._done, count=self._done.count + len(onsets))
        return to_hypnogram(self._model, decoder.calibrate(filtered), faults, grid, causal=True)

    def _check_shape(self, shape: tuple[int, ...]) -> None:
        width = len(self._tracks) or len(self._model.channels)
        if width and shape[0] != width:
            names = f" ({quoted(self._model.channels)})" if self._model.channels else ""
            raise SomnictaError(
                f"The samples have shape {shape}, but the stream has "
                f"{width} channel(s){names}. Give (channels, samples)."
            )
        if not width and shape[0] > max(shape[1], _MANY_CHANNELS):
            raise SomnictaError(
                f"The samples have shape {shape}. Give (channels, samples) or, for so many "
                "channels, begin with at least as many samples."
            )

    def _new_tracks(self, width: int) -> "list[_Track]":
        emissions = self._model.classifier.emissions
        return list(map(_Track, emissions if self._model.channels else emissions * width))

    def _take(self, onsets: range) -> list[EpochRows]:
        """Each channel's rows for the complete epochs, whose samples are then let go."""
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
        return rows

    def _weigh(self, channels: list[EpochRows]) -> tuple[Floats, Faults]:
        parts = [track.weigh(rows) for track, rows in zip(self._tracks, channels, strict=True)]
        return combine(
            [evidence.log_likelihood for evidence, _ in parts],
            [evidence.outlier for evidence, _ in parts],
            np.array([faults for _, faults in parts]),
            self._model.seen,
        )


class _Track:
    """One channel's past, as far as it bears on the next epochs."""

    def __init__(self, emission: Emission) -> None:
        self._levels: Singles = np.empty(0, dtype=np.float32)
        self._follow: Callable[[Rows], Evidence] = (
            DefaultFollower(emission)
            if isinstance(emission, DefaultEmission)
            else _Replay(emission)
        )

    def weigh(self, rows: EpochRows) -> tuple[Evidence, Faults]:
        """The evidence and the faults of the next epochs."""
        levels = np.concatenate([self._levels, rows.levels])
        faults = np.maximum(rows.faults, level_faults(levels, causal=True)[len(self._levels) :])
        self._levels = levels[-LEVEL_MEMORY:].copy()
        return self._follow(Rows(rows.values, faults == 0)), faults


class _Replay:
    """Follows any emission model, by running it again on all the rows that it can remember."""

    def __init__(self, emission: Emission) -> None:
        self._emission = emission
        self._earlier: Rows | None = None

    def __call__(self, rows: Rows) -> Evidence:
        new = slice(-len(rows.usable), None)
        if self._earlier:
            rows = Rows(
                np.concatenate([self._earlier.values, rows.values]),
                np.concatenate([self._earlier.usable, rows.usable]),
            )
        kept = slice(max(len(rows.usable) - self._emission.memory, 0), None)
        self._earlier = Rows(rows.values[kept].copy(), rows.usable[kept].copy())
        evidence = self._emission.evidence(rows, causal=True)
        return Evidence(evidence.log_likelihood[new], evidence.outlier[new])

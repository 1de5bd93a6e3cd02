"""EEG that is computed when it is read, so that weeks of it take no memory."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from somnicta.core.arrays import Floats, Singles
from somnicta.core.intervals import Intervals
from somnicta.core.recording import Source
from somnicta.core.time import SECOND
from somnicta.simulate import waves
from somnicta.simulate.hypnograms import EPOCH, EPOCHS_PER_DAY

_BLOCK = 48  # Epochs drawn from one seed. A read computes every block that it touches.
_FADE = 2  # Seconds over which one epoch's background gives way to the next.
_PATIENT, _CHANNEL, _DAY, _BRAIN, _NOISE = range(5)


@dataclass(frozen=True, eq=False)
class SyntheticEEG:
    """One channel's samples in microvolts, the same however they are read.

    Attributes
    ----------
    states
        The row of `waves.SPECTRA` for each epoch.
    fs
        Sampling frequency in Hz.
    patient, seed, channel
        What the lasting traits, the course of this record and the electrode are drawn from.
    spikes
        Interictal spikes per minute of wake.
    seizures, artefacts
        When discharges and gross noise are added.
    """

    states: NDArray[np.int8]
    fs: float
    patient: int
    seed: int
    channel: int
    spikes: float
    seizures: Intervals
    artefacts: Intervals

    def read(self, first: int, last: int) -> Singles:
        """Samples `first` up to `last`."""
        samples = np.zeros(last - first, dtype=np.float32)
        span = _BLOCK * EPOCH * self.fs
        # A block's last waves run on into the next one.
        earliest = max(0, math.floor((first - _FADE * self.fs - 2) / span))
        for block in range(earliest, math.ceil(last / span)):
            offset = self._sample(block * _BLOCK) - first
            piece = self._block(block)[max(0, -offset) : max(0, len(samples) - offset)]
            samples[max(0, offset) :][: len(piece)] += piece
        return samples

    def portion(self, first: int, last: int) -> tuple[Source, int]:
        """The source itself, which holds one byte per epoch."""
        return self, first

    def _sample(self, epoch: int) -> int:
        return math.ceil(epoch * EPOCH * self.fs)

    def _rng(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng([self.patient, *stream])

    def _block(self, block: int) -> Singles:
        first = block * _BLOCK
        edges = np.array([self._sample(first + n) for n in range(_BLOCK + 1)]) - self._sample(first)
        brain = self._rng(_BRAIN, self.seed, block)
        noise = self._rng(_NOISE, self.seed, block, self.channel)
        mix = self._mix(first, brain)
        levels = mix @ self._spectra + _ripple(brain, 1.1, _BLOCK) + _ripple(noise, 0.6, _BLOCK)
        levels += _ripple(self._rng(_DAY, self.seed, first // EPOCHS_PER_DAY), 0.35, 1)
        samples = self._background(levels, edges, noise)
        for wave, rates in self._transients:
            epochs = np.repeat(np.arange(_BLOCK), brain.poisson(mix @ rates))
            onsets = brain.integers(edges[epochs], edges[epochs + 1])
            sizes = brain.lognormal(0, 0.25, (len(onsets), 1)).astype(np.float32)
            where = onsets[:, None] + np.arange(len(wave))
            np.add.at(samples, where.ravel(), (sizes * wave).ravel())
        self._disturb(samples[: edges[-1]], self._sample(first), noise)
        return samples

    def _mix(self, first: int, rng: np.random.Generator) -> Floats:
        """Each epoch's share of each state. Stages shade into their neighbours, as real ones do."""
        states = np.take(self.states, np.arange(first - 1, first + _BLOCK + 1), mode="clip")
        pure, own = np.eye(len(waves.SPECTRA)), states[1:-1]
        before, after = 0.4 * rng.random((2, _BLOCK, 1))
        mix = before * pure[states[:-2]] + (1 - before - after) * pure[own]
        mix += after * pure[states[2:]]
        wander = np.convolve(rng.normal(size=_BLOCK + 7), np.full(8, 8**-0.5), "valid")
        share = np.minimum(0.2 * wander**2, 0.85)[:, None]
        lookalike = pure[waves.LOOKALIKES[own, (wander > 0).astype(np.int8)]]
        return np.asarray((1 - share) * mix + share * lookalike)

    def _background(
        self, levels: Floats, edges: NDArray[np.int64], rng: np.random.Generator
    ) -> Singles:
        """Noise with each epoch's spectrum, cross-faded at constant power."""
        fade = math.ceil(_FADE * self.fs)
        length = 2 * (self._interpolation.shape[1] - 1)
        # Uniform draws are far quicker than normal ones, and the transform makes them normal.
        draws = rng.random((_BLOCK, length + 2), dtype=np.float32) - np.float32(0.5)
        amplitudes = (10 ** (levels / 20) * math.sqrt(3 * self.fs)).astype(np.float32)
        spectra = draws.view(np.complex64) * (amplitudes @ self._interpolation)
        frames = np.fft.irfft(spectra, norm="ortho")
        rise = np.sin(np.pi / 2 * (np.arange(fade, dtype=np.float32) + 0.5) / fade)
        frames[:, :fade] *= rise
        samples = np.zeros(edges[-1] + fade, dtype=np.float32)
        for frame, first, last in zip(frames, edges.tolist(), edges[1:].tolist(), strict=False):
            samples[first:last] += frame[: last - first]
            samples[last : last + fade] = frame[last - first :][:fade] * rise[::-1]
        return samples

    def _disturb(self, samples: Singles, first: int, rng: np.random.Generator) -> None:
        """Add seizures and artefacts to the samples that begin at index `first`."""
        for spans in (self.seizures, self.artefacts):
            bounds = np.rint(np.c_[spans.starts, spans.stops] * (self.fs / SECOND)) - first
            for start, stop in bounds[(bounds[:, 1] > 0) & (bounds[:, 0] < len(samples))]:
                index = np.arange(max(start, 0), min(stop, len(samples)), dtype=np.int64)
                if spans is self.seizures:
                    time, seconds = (index - start) / self.fs, (stop - start) / self.fs
                    samples[index] += waves.seizure_discharge(time, seconds)
                else:
                    samples[index] += rng.normal(0, 1500, len(index))

    @cached_property
    def _spectra(self) -> Floats:
        """The patient's spectrum in each state, as this electrode sees it."""
        rng = self._rng(_PATIENT)
        personal = _ripple(rng, 1.5, 1) + _ripple(rng, 0.6, len(waves.SPECTRA))
        electrode = _ripple(self._rng(_CHANNEL, self.channel), 0.7, 1)
        return np.asarray(waves.SPECTRA + personal + electrode)

    @cached_property
    def _transients(self) -> list[tuple[Singles, Floats]]:
        """Each transient's samples, and its rate per epoch in each state."""
        rng, shapes = self._rng(_PATIENT, 1), []
        for kind in (*waves.TRANSIENTS, waves.SPIKE):
            time = np.arange(math.floor(kind.seconds * self.fs)) / self.fs
            wave = kind.microvolts * rng.lognormal(0, 0.15) * kind.shape(time, rng.normal(1, 0.035))
            scale = self.spikes if kind is waves.SPIKE else rng.lognormal(0, 0.2)
            shapes.append((wave.astype(np.float32), np.array(kind.per_minute) * scale * EPOCH / 60))
        return shapes

    @cached_property
    def _interpolation(self) -> Singles:
        """The weight of each knot in each bin of an epoch's spectrum."""
        # A multiple of 64 samples has small factors, which keeps the transform quick.
        length = 64 * math.ceil(((EPOCH + _FADE) * self.fs + 2 * (self.fs % 1 > 0)) / 64)
        octaves = np.log2(np.fft.rfftfreq(length, 1 / self.fs) + 1e-9)
        knots = np.log2(waves.KNOTS)
        weights = [np.interp(octaves, knots, knot, left=0) for knot in np.eye(len(knots))]
        return np.array(weights, dtype=np.float32)


def _ripple(rng: np.random.Generator, decibels: float, count: int) -> Floats:
    """Random changes of a spectrum that are smooth in frequency, one per row."""
    shapes = np.cos(np.outer(np.arange(5), np.linspace(0, np.pi, len(waves.KNOTS))))
    return np.asarray(rng.normal(0, decibels / math.sqrt(3), (count, len(shapes))) @ shapes)

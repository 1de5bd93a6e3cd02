"""The artefact of a pulse train, added to any recording as it is read."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import numpy as np

from somnicta.core.arrays import Floats
from somnicta.core.errors import SomnictaError
from somnicta.core.grid import Grid
from somnicta.core.recording import Channel, Recording, Samples, Source
from somnicta.core.time import SECOND
from somnicta.features.schedule import Schedule

_PHASES = 2**18  # Points over one period of the train.
_PROBES = 64  # Stretches of 30 s from which a channel's amplitude is taken.
# Looked up by the number of a pulse, so that every read gives it the same height.
_DRAWS = np.random.default_rng(0).standard_normal(10_007)


@dataclass(frozen=True)
class Pulse:
    """How one stimulation pulse appears in a recording.

    Attributes
    ----------
    biphasic
        Whether a second phase of opposite sign follows the first.
    tail
        Time constant, in seconds, of a decay after the pulse, or 0 for none.
    sampling
        ``"filtered"`` keeps the harmonics below half the sampling frequency, and always the
        fundamental. ``"aliased"`` lets those up to 1 kHz fold back. ``"rounded"`` puts each
        pulse on the nearest sample, which gives countless aliases.
    clock_error
        The share by which the true frequency exceeds the stated one.
    restart
        Whether each period of stimulation begins with a pulse, or one train runs on through all.
    wander
        The standard deviation of the pulses' heights, as a share of their mean.
    """

    biphasic: bool = True
    tail: float = 0.0
    sampling: Literal["filtered", "aliased", "rounded"] = "aliased"
    clock_error: float = 0.0
    restart: bool = False
    wander: float = 0.0

    def __post_init__(self) -> None:
        if self.sampling not in ("filtered", "aliased", "rounded") or not 0 <= self.tail <= 1:
            raise SomnictaError(
                f'Cannot simulate {self}. Choose "filtered", "aliased" or "rounded" sampling, '
                "and a tail from 0 to 1 s."
            )


def add_stimulation(
    recording: Recording, stimulation: object, *, strength: float = 10, pulse: Pulse | None = None
) -> Recording:
    """Add a simulated stimulation artefact to every channel of a real or simulated recording.

    Parameters
    ----------
    recording
        The clean signals, which are not changed.
    stimulation
        One frequency in Hz, or ``(onset, duration, frequency)`` rows, as staging takes them.
    strength
        The artefact's root mean square while it is on, over that of the channel.
    pulse
        The shape of the artefact. The default is biphasic and aliased.
    """
    schedule = Schedule.of(stimulation, Grid(0, SECOND, start=recording.start))
    if schedule is None:
        return recording
    signals = []
    for signal in recording.signals:
        train = _Train(schedule, pulse or Pulse(), signal.fs, strength * _amplitude(signal))
        segments = tuple(
            replace(part, source=_Stimulated(part.source, train, part.position - part.offset))
            for part in signal.segments
        )
        signals.append(replace(signal, segments=segments))
    return replace(recording, signals=tuple(signals))


@dataclass(frozen=True)
class _Train:
    schedule: Schedule
    pulse: Pulse
    fs: float
    amplitude: float

    def read(self, first: int, last: int) -> Floats:
        artefact = np.zeros(last - first)
        span = math.floor(first / self.fs * SECOND), math.ceil(last / self.fs * SECOND)
        for start, stop, stated in self.schedule.periods(*span):
            begin, end = (math.ceil(edge * self.fs / SECOND) for edge in (start, stop))
            index = np.arange(max(begin, first), min(end, last))
            frequency = stated * (1 + self.pulse.clock_error)
            cycles = (index - max(begin, 0) * self.pulse.restart) * (frequency / self.fs)
            phases = np.rint(cycles * _PHASES).astype(np.int64) % _PHASES
            heights = 1 + self.pulse.wander * _DRAWS[np.rint(cycles).astype(np.int64) % _DRAWS.size]
            artefact[index - first] = _period(self.pulse, frequency, self.fs)[phases] * heights
        return self.amplitude * artefact


@dataclass(frozen=True)
class _Stimulated:
    """A source with the train added. Its sample k lies at ``k + lag`` on the timeline."""

    clean: Source
    train: _Train
    lag: int

    def read(self, first: int, last: int) -> Samples:
        return self.clean.read(first, last) + self.train.read(first + self.lag, last + self.lag)

    def portion(self, first: int, last: int) -> tuple[Source, int]:
        clean, offset = self.clean.portion(first, last)
        return _Stimulated(clean, self.train, self.lag + first - offset), offset


def _amplitude(signal: Channel) -> float:
    length = math.ceil(30 * signal.fs)
    recorded = signal.recorded
    times = recorded.at_elapsed(np.linspace(0, recorded.total, _PROBES, endpoint=False))
    probes = [signal.read(first, first + length) for first in map(signal.index, times.tolist())]
    return float(np.ma.masked_invalid(np.concatenate(probes)).std())


@lru_cache(maxsize=8)
def _period(pulse: Pulse, frequency: float, fs: float) -> Floats:
    """The artefact over one period of the train, with a standard deviation of 1."""
    if pulse.sampling == "rounded":
        shape = _rounded(pulse, frequency, fs)
    else:
        top = fs / 2 if pulse.sampling == "filtered" else 1000
        turn = 2j * np.pi * frequency * np.arange(1, max(1, math.floor(top / frequency)) + 1)
        lines = 1 - pulse.biphasic * np.exp(-turn * 450e-6)  # A usual width of one phase.
        lines += (pulse.tail > 0) / (1 + turn * pulse.tail)
        shape = np.fft.irfft(np.append(0, lines), _PHASES)
    return shape / (shape.std() or 1)


def _rounded(pulse: Pulse, frequency: float, fs: float) -> Floats:
    response = np.zeros(2 + math.ceil(6 * pulse.tail * fs))
    response[:2] = 1, -pulse.biphasic
    if pulse.tail:
        response[1:] += 0.3 * np.exp(-np.arange(response.size - 1) / (pulse.tail * fs))
    shape = np.zeros(_PHASES)
    # A tail may outlast several periods, so each earlier pulse adds its share.
    for earlier in range(math.ceil(response.size * frequency / fs)):
        age = ((np.arange(_PHASES) + 0.5) / _PHASES + earlier) * fs / frequency
        shape += np.append(response, 0).take(age.astype(np.int64), mode="clip")
    return shape

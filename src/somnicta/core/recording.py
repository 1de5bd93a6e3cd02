"""A recording: channels at their native rates on one timeline, read only when asked."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from somnicta.core.arrays import Floats
from somnicta.core.errors import SomnictaError, quoted
from somnicta.core.intervals import Intervals
from somnicta.core.limits import MAX_SAMPLING_FREQUENCY
from somnicta.core.time import SECOND, Duration, duration_ticks

Samples = NDArray[np.floating[Any]]


class Source(Protocol):
    """Where a channel's samples lie. It can be pickled, and holds no open file."""

    def read(self, first: int, last: int) -> Samples:
        """Samples `first` up to `last` in physical units, NaN where missing."""

    def portion(self, first: int, last: int) -> "tuple[Source, int]":
        """The least that a worker needs to read those samples, and the index of `first` in it."""


@dataclass(frozen=True)
class Segment:
    """Consecutive samples of a channel.

    Attributes
    ----------
    position
        Index of the first sample on the channel's timeline, where sample k lies at k / fs.
    length
        Number of samples.
    source, offset
        Where the samples are, and the index of the first one there.
    """

    position: int
    length: int
    source: Source
    offset: int = 0

    @property
    def end(self) -> int:
        """The position after the last sample."""
        return self.position + self.length


@dataclass(frozen=True)
class Channel:
    """One signal.

    Attributes
    ----------
    name
        The label, unique within its recording.
    fs
        Sampling frequency in Hz.
    segments
        The recorded stretches, sorted and without overlap.
    unit
        The unit in which samples are read: ``"uV"`` for any known voltage, else the file's own.
    kind
        ``"eeg"`` (scalp), ``"ieeg"`` (intracranial), another type such as ``"ecg"``, or empty
        if unknown.
    bad
        Whether the file marks the channel as unusable.
    """

    name: str
    fs: float
    segments: tuple[Segment, ...] = field(repr=False)
    unit: str = ""
    kind: str = ""
    bad: bool = False

    @property
    def n_samples(self) -> int:
        """Length of the timeline up to the last sample, gaps included."""
        return self.segments[-1].end if self.segments else 0

    @property
    def recorded(self) -> Intervals:
        """The time that the segments cover."""
        edges = np.array([(segment.position, segment.end) for segment in self.segments])
        return Intervals(*np.rint(edges.reshape(-1, 2).T * (SECOND / self.fs)))

    def index(self, ticks: int) -> int:
        """The first sample at or after a time."""
        return math.ceil(ticks * self.fs / SECOND - _SAMPLE_TOLERANCE)

    def read(self, first: int, last: int) -> Samples:
        """Samples `first` up to `last`, NaN in gaps. The result may be a view: do not change it."""
        pieces = list(self._pieces(first, last))
        if len(pieces) == 1 and pieces[0].length == last - first:
            return _read(pieces[0])
        samples = np.full(last - first, np.nan)
        for piece in pieces:
            samples[piece.position - first : piece.end - first] = _read(piece)
        return samples

    def portion(self, first: int, last: int) -> Self:
        """The channel with only those samples, cheap to send to a worker."""
        segments = []
        for piece in self._pieces(first, last):
            source, offset = piece.source.portion(piece.offset, piece.offset + piece.length)
            segments.append(replace(piece, source=source, offset=offset))
        return replace(self, segments=tuple(segments))

    def _pieces(self, first: int, last: int) -> Iterable[Segment]:
        low = bisect_right(self.segments, first, key=lambda segment: segment.end)
        high = bisect_left(self.segments, last, key=lambda segment: segment.position)
        for segment in self.segments[low:high]:
            start, stop = max(first, segment.position), min(last, segment.end)
            offset = segment.offset + start - segment.position
            yield Segment(start, stop - start, segment.source, offset)


@dataclass(frozen=True, eq=False)
class Recording:
    """Signals on one timeline, with its gaps.

    Build one with `from_array` or `somnicta.read_recording`.

    Attributes
    ----------
    signals
        The channels, each at its own rate.
    start
        Date and time of second 0, if known.
    name
        What messages call the recording.
    chosen
        Whether the channels were picked by name, so that staging takes them all.
    """

    signals: tuple[Channel, ...]
    start: datetime | None = None
    name: str = "the recording"
    chosen: bool = False

    @classmethod
    def from_array(
        cls,
        samples: ArrayLike,
        fs: float,
        *,
        channels: Sequence[str] | None = None,
        start: datetime | None = None,
        kind: str = "",
    ) -> Self:
        """Wrap samples in memory, without copying them.

        Parameters
        ----------
        samples
            Shape (samples,) or (channels, samples). NaN and masked values are missing.
        fs
            Sampling frequency in Hz.
        channels
            The channels' names. The default is ``EEG`` for one and ``EEG1, EEG2...`` for more.
        start
            Date and time of the first sample.
        kind
            ``"eeg"`` for scalp or ``"ieeg"`` for intracranial channels, if known.
        """
        rows = as_channels(samples)
        names = [channels] if isinstance(channels, str) else channels
        if names is None:
            names = ["EEG"] if len(rows) == 1 else [f"EEG{n + 1}" for n in range(len(rows))]
        if rows.shape[1] < max(len(rows), 1):
            raise SomnictaError(
                f"The samples have shape {np.shape(samples)}. "
                "Give (samples,) or (channels, samples), with at least one sample."
            )
        if len(set(names)) != len(rows) or len(names) != len(rows):
            raise SomnictaError(f"{len(rows)} channels need as many names, not {quoted(names)}.")
        signals = (
            Channel(name, checked_rate(fs), (Segment(0, row.size, MemorySource(row)),), kind=kind)
            for name, row in zip(names, rows, strict=True)
        )
        return cls(tuple(signals), start)

    @property
    def channels(self) -> list[str]:
        """The channels' names, in order."""
        return [signal.name for signal in self.signals]

    @property
    def duration(self) -> float:
        """Seconds from the start to the last sample, gaps included."""
        return max((signal.n_samples / signal.fs for signal in self.signals), default=0.0)

    @cached_property
    def recorded(self) -> Intervals:
        """The time, in ticks from the start, during which any channel was recorded."""
        covered = Intervals()
        for signal in self.signals:
            covered |= signal.recorded
        return covered

    def channel(self, name: str) -> Channel:
        """The channel of that name. Letter case and outer spaces count only to break a tie."""
        exact = [signal for signal in self.signals if signal.name == name]
        key = str(name).strip().casefold()
        found = exact or [signal for signal in self.signals if signal.name.casefold() == key]
        if len(found) != 1:
            raise SomnictaError(
                f'{self.name} has no channel "{name}". It has: {quoted(self.channels, 40)}. '
                "Pick one with --channel."
            )
        return found[0]

    def select(self, channels: str | Sequence[str]) -> Self:
        """The recording with only the named channels, in that order."""
        names = [channels] if isinstance(channels, str) else channels
        chosen = {signal.name: signal for signal in map(self.channel, names)}
        return replace(self, signals=tuple(chosen.values()), chosen=True)

    def read(self, channel: str, start: Duration = 0, stop: Duration | None = None) -> Floats:
        """Samples of one channel at its native rate.

        Parameters
        ----------
        channel
            The channel's name.
        start, stop
            Seconds from the recording's start. `stop` is cut off at the recording's end.

        Returns
        -------
        numpy.ndarray
            Microvolts if the unit is a known voltage, and NaN in gaps.
        """
        signal = self.channel(channel)
        last = max(signal.n_samples, round(self.duration * signal.fs))
        if stop is not None and stop != math.inf:
            last = min(last, signal.index(duration_ticks(stop, "stop")))
        first = min(signal.index(duration_ticks(start, "start")), last)
        samples = signal.read(first, last)
        return samples.astype(np.float64, copy=not samples.flags.owndata)


_SAMPLE_TOLERANCE = 1e-4  # Of a sample, to absorb rounding in a product of time and rate.


def checked_rate(fs: float) -> float:
    """A sampling frequency in Hz, refused if no device could have it."""
    if not isinstance(fs, int | float | np.number) or not 0 < fs <= MAX_SAMPLING_FREQUENCY:
        raise SomnictaError(
            f"The sampling frequency is {fs}, but must be a number above 0 "
            f"and at most {MAX_SAMPLING_FREQUENCY:,} Hz."
        )
    return float(fs)


def as_channels(samples: ArrayLike) -> NDArray[Any]:
    """Real numbers of shape (channels, samples), with NaN in place of masked values."""
    if isinstance(samples, np.ma.MaskedArray):
        samples = np.ma.filled(samples.astype(np.float64), np.nan)
    rows = np.atleast_2d(np.asarray(samples))
    if rows.ndim != 2 or rows.dtype.kind not in "iuf":
        raise SomnictaError(
            f"The samples have shape {rows.shape} and type {rows.dtype}. "
            "Give real numbers of shape (samples,) or (channels, samples)."
        )
    return rows


@dataclass(frozen=True, eq=False)
class MemorySource:
    """Samples that are held in an array."""

    samples: NDArray[Any]

    def read(self, first: int, last: int) -> Samples:
        """Samples `first` up to `last`."""
        view = self.samples[first:last]
        return view if view.dtype in (np.float32, np.float64) else view.astype(np.float64)

    def portion(self, first: int, last: int) -> tuple[Source, int]:
        """Only those samples, so that a worker is not sent the whole array."""
        return MemorySource(self.samples[first:last]), 0


def _read(segment: Segment) -> Samples:
    return segment.source.read(segment.offset, segment.offset + segment.length)

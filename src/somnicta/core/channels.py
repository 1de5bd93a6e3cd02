"""Choosing channels: by name, as the difference of two, or the EEG among them all."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from somnicta.core.channel_kinds import BRAIN_KINDS, Description, channel_kinds, electrode
from somnicta.core.errors import SomnictaError, quoted
from somnicta.core.intervals import Intervals
from somnicta.core.recording import Channel, Recording, Samples, Segment, Source

_LEAST_EEG_RATE = 50


def eeg_channels(recording: Recording) -> list[str]:
    """The channels to stage from when none are named.

    These are the scalp and intracranial EEG channels or, if no channel is known to be either,
    those of unknown kind. Channels marked bad or sampled below 50 Hz are left out, and so is
    ``C3`` where there is a ``C3-M2``.

    Parameters
    ----------
    recording
        The recording to choose from.

    Returns
    -------
    list of str
        At least one name, in the recording's order.
    """
    kinds = dict(zip(recording.channels, kinds_of(recording.signals), strict=True))
    usable = [s.name for s in recording.signals if not s.bad and s.fs >= _LEAST_EEG_RATE]
    names = [name for name in usable if kinds[name] in BRAIN_KINDS]
    names = names or [name for name in usable if not kinds[name]]
    if not names:
        raise SomnictaError(
            f"{recording.name} has no usable channel that looks like EEG at {_LEAST_EEG_RATE} Hz "
            f"or more. It has: {quoted(recording.channels, 40)}. Pick one with --channel."
        )
    referenced = {first for name in names for first, _ in _halves(electrode(name))}
    return [name for name in names if electrode(name) not in referenced]


def kinds_of(signals: Sequence[Channel]) -> tuple[str, ...]:
    """The kind of each channel: the declared one, checked and completed by its label."""
    return channel_kinds(tuple(Description(s.name, s.unit, s.kind) for s in signals))


def with_channels(recording: Recording, names: str | Sequence[str]) -> Recording:
    """The recording with only the named channels, bipolar derivations included.

    Parameters
    ----------
    recording
        The recording to choose from.
    names
        Channels, in the order wanted. Where none is called ``"A-B"``, that name gives channel
        ``A`` less channel ``B``.
    """
    wanted = [names] if isinstance(names, str) else list(names)
    if not wanted:
        raise SomnictaError(
            f"No channel of {recording.name} is chosen. It has: {quoted(recording.channels, 40)}."
        )
    chosen = {}
    for name in wanted:
        first, *second = source_channels(recording, name)
        signal = _bipolar(name.strip(), first, *second) if second else first
        chosen[signal.name] = signal
    return replace(recording, signals=tuple(chosen.values()), chosen=True)


def source_channels(recording: Recording, name: str) -> tuple[Channel, ...]:
    """The channel of that name, or the two from which it is derived."""
    try:
        return (recording.channel(name),)
    except SomnictaError:
        for halves in _halves(str(name)):
            first, second = (_at_electrode(recording, half) for half in halves)
            if first and second and first is not second:
                return first, second
        raise


def _halves(name: str) -> list[tuple[str, str]]:
    """Each way to read a name as two, since labels may hold hyphens of their own."""
    return [(name[:at], name[at + 1 :]) for at, letter in enumerate(name) if letter == "-"]


def _at_electrode(recording: Recording, name: str) -> Channel | None:
    found = [signal for signal in recording.signals if signal.name == name.strip()]
    found = found or [s for s in recording.signals if electrode(s.name) == electrode(name)]
    return found[0] if len(found) == 1 else None


def _bipolar(name: str, first: Channel, second: Channel) -> Channel:
    if (first.fs, first.unit) != (second.fs, second.unit):
        raise SomnictaError(
            f'Cannot derive "{name}": "{first.name}" is in {first.unit or "no unit"} at '
            f'{first.fs:g} Hz, but "{second.name}" is in {second.unit or "no unit"} at '
            f"{second.fs:g} Hz. Pick two channels with the same unit and rate."
        )
    source = _Difference(first, second)
    shared = _covered(first) & _covered(second)
    if not shared:
        raise SomnictaError(
            f'Cannot derive "{name}": "{first.name}" and "{second.name}" are never recorded at '
            "the same time. Pick two others."
        )
    segments = tuple(Segment(start, stop - start, source, start) for start, stop in shared)
    return replace(first, name=name, segments=segments, bad=first.bad or second.bad)


def _covered(signal: Channel) -> Intervals:
    """The sample positions that hold data."""
    return Intervals([s.position for s in signal.segments], [s.end for s in signal.segments])


@dataclass(frozen=True)
class _Difference:
    minuend: Channel
    subtrahend: Channel

    def read(self, first: int, last: int) -> Samples:
        return self.minuend.read(first, last) - self.subtrahend.read(first, last)

    def portion(self, first: int, last: int) -> tuple[Source, int]:
        parts = self.minuend.portion(first, last), self.subtrahend.portion(first, last)
        return _Difference(*parts), first

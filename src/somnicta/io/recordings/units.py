"""Bringing voltages to microvolts, and doubting units that cannot be right."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from somnicta.core.channel_kinds import BRAIN_KINDS
from somnicta.core.errors import SomnictaError, quoted
from somnicta.core.recording import Channel, Samples, Source

MICROVOLTS = "uV"

_FACTORS = {
    prefix + volt: factor
    for factor, prefixes in {
        1e-3: ["n", "nano"],
        # The micro sign in Unicode and, as a Latin-1 header shows it, in UTF-8 and Shift JIS.
        1.0: ["u", "micro", "μ", "âμ", "î¼", "\x83ê"],
        1e3: ["m", "milli"],
        1e6: [""],
    }.items()
    for prefix in prefixes
    for volt in ("v", "volt", "volts")
}
_GARBLED_VOLTS = re.compile(r".{1,3}V")
_PLAUSIBLE_MICROVOLTS = (0.05, 3000)
_PROBED_CHANNELS = 3
_PROBED_SAMPLES = 4096


def check_unit(unit: str) -> None:
    """Refuse an override that is no unit of voltage."""
    if unit.casefold() not in _FACTORS:
        raise SomnictaError(f'The unit "{unit}" is no voltage. Give nV, uV, mV or V.')


def in_microvolts(channel: Channel, unit: str) -> Channel:
    """The channel in microvolts, given the unit of its numbers, or as it is if that is unknown."""
    factor = _FACTORS.get(unit.casefold())
    if factor is None or (factor == 1 and channel.unit == MICROVOLTS):
        return channel
    segments = channel.segments
    if factor != 1:
        segments = tuple(replace(s, source=_Scaled(s.source, factor)) for s in segments)
    return replace(channel, segments=segments, unit=MICROVOLTS)


def unit_doubts(channels: Sequence[Channel]) -> Iterator[str]:
    """What is wrong with the units of channels that have been through `in_microvolts`."""
    garbled = [c for c in channels if c.unit != MICROVOLTS and _GARBLED_VOLTS.fullmatch(c.unit)]
    if garbled:
        yield (
            f'the unit "{garbled[0].unit}" of {quoted(c.name for c in garbled)} is unknown, '
            "so the numbers are left as they are. State it with --unit."
        )
    eeg = [c for c in channels if c.kind in BRAIN_KINDS and c.unit == MICROVOLTS and c.segments]
    sizes = [size for channel in eeg[:_PROBED_CHANNELS] if (size := _amplitude(channel))]
    low, high = _PLAUSIBLE_MICROVOLTS
    if sizes and (max(sizes) < low or min(sizes) > high):
        yield (
            f"by the file's unit, the EEG measures about {sizes[0]:.2g} uV, which is implausible. "
            "State the true unit with --unit."
        )


def _amplitude(channel: Channel) -> float:
    """The median deviation of a short stretch from the middle of the recording."""
    segment = channel.segments[len(channel.segments) // 2]
    first = segment.position + segment.length // 2
    samples = channel.read(first, min(first + _PROBED_SAMPLES, segment.end))
    samples = samples[np.isfinite(samples)]
    return _median(np.abs(samples - _median(samples))) if samples.size else 0.0


def _median(values: Samples) -> float:
    return float(np.sort(values)[values.size // 2])  # NumPy's own would import numpy.ma.


@dataclass(frozen=True)
class _Scaled:
    source: Source
    factor: float

    def read(self, first: int, last: int) -> Samples:
        return self.source.read(first, last) * self.factor

    def portion(self, first: int, last: int) -> tuple[Source, int]:
        source, offset = self.source.portion(first, last)
        return _Scaled(source, self.factor), offset

"""What every format's reader hands back, and the steps that they share."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from somnicta.core.errors import SomnictaError
from somnicta.core.recording import Channel, Segment

_MAX_SEGMENTS = 1_500_000


@dataclass(frozen=True)
class Part:
    """One file of a recording.

    Attributes
    ----------
    name
        What messages call the file.
    signals
        Its channels, in the file's own units and with only the kinds that it declares.
    start
        Date and time of its second 0, if it gives any.
    notes
        What was wrong with it but could be read around.
    patient
        A code that serves only to tell the files of two patients apart. It is never shown.
    """

    name: str
    signals: tuple[Channel, ...]
    start: datetime | None
    notes: tuple[str, ...] = ()
    patient: str = field(default="", repr=False)


def check_segment_count(count: int, name: str) -> None:
    """Refuse a file with more unbroken stretches, over all its channels, than memory allows."""
    if count > _MAX_SEGMENTS:
        raise SomnictaError(
            f"The channels of {name} fall into {count:,} separate stretches, and the limit is "
            f"{_MAX_SEGMENTS:,}. Export fewer channels or a shorter time per file."
        )


def unique_names(labels: Iterable[str]) -> list[str]:
    """Labels with the blank ones numbered, and a repeat of ``T8`` named ``T8 (2)``."""
    seen: Counter[str] = Counter()
    names = []
    for number, label in enumerate(labels, start=1):
        name = label or f"channel {number}"
        while seen[name]:
            seen[name] += 1
            name = f"{name} ({seen[name]})"
        seen[name] += 1
        names.append(name)
    return names


def without_overlap(segments: Iterable[Segment]) -> tuple[tuple[Segment, ...], int]:
    """Segments in order, each cut to begin after those before it, and how many samples went."""
    kept: list[Segment] = []
    dropped = end = 0
    for segment in sorted(segments, key=lambda segment: segment.position):
        cut = min(max(end - segment.position, 0), segment.length)
        dropped += cut
        if cut == segment.length:
            continue
        if cut:
            segment = Segment(end, segment.length - cut, segment.source, segment.offset + cut)
        kept.append(segment)
        end = segment.end
    return tuple(kept), dropped

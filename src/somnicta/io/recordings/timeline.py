"""Many files on one timeline, each at its own start."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from functools import cached_property
from itertools import pairwise

from somnicta.core.errors import SomnictaError, warn
from somnicta.core.limits import check_span
from somnicta.core.recording import Channel, Recording, Segment
from somnicta.core.time import (
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    common_clock,
    describe_duration,
    moment_ticks,
)
from somnicta.core.zones import in_zone
from somnicta.io.edf.header import ANONYMOUS_START
from somnicta.io.recordings.part import Part, without_overlap

_MOST_OVERLAPS_TOLD = 3


@dataclass(frozen=True)
class Placed:
    """A file whose second 0 lies `onset` ticks into the timeline."""

    part: Part
    onset: int

    @cached_property
    def end(self) -> int:
        """The time after its last sample."""
        return self.onset + round(Recording(self.part.signals).duration * SECOND)


def is_undated(start: datetime | None) -> bool:
    """Whether a start has no date, or only the one that anonymised files share."""
    return start is None or start.date() == ANONYMOUS_START.date()


def place(parts: Sequence[Part], zone: tzinfo | None) -> tuple[list[Placed], datetime | None]:
    """The files in order of time, and the start of the first.

    Starts without a zone are read in `zone`. An anonymised date stays, because its time of day
    is still true, unless it is at midnight: that is how writers say that they know neither.
    """
    first = parts[0]
    if len(parts) == 1:
        start = None if first.start == ANONYMOUS_START else first.start
        return [Placed(first, 0)], in_zone(start, zone, first.name)
    starts = _starts(parts)
    if zone is not None:
        starts = _in_zone(parts, starts, zone)
    ticks, clocks = zip(*map(moment_ticks, starts), strict=True)
    common_clock({part.name: clock for part, clock in zip(parts, clocks, strict=True)})
    earliest = min(ticks)
    placed = [Placed(part, tick - earliest) for part, tick in zip(parts, ticks, strict=True)]
    placed.sort(key=lambda file: file.onset)
    check_span(placed[-1].end, f"The time from {placed[0].part.name} to {placed[-1].part.name}")
    if len(parts) > 1 and all(map(is_undated, starts)):
        _check_one_day(placed)
    start = starts[ticks.index(earliest)]
    return placed, None if start.replace(tzinfo=None) == ANONYMOUS_START else start


def join(placed: Sequence[Placed]) -> tuple[tuple[Channel, ...], dict[str, str]]:
    """Every channel through all the files, and why those that cannot be joined cannot.

    Channels join by name. A file that lacks one leaves a gap in it.
    """
    if len(placed) == 1:
        return placed[0].part.signals, {}
    pieces = defaultdict(list)
    for file in placed:
        for signal in file.part.signals:
            pieces[signal.name].append((file, signal))
    _report_overlaps(placed)
    clashes = {name: clash for name, found in pieces.items() if (clash := _clash(found))}
    return tuple(map(_joined, pieces.values())), clashes


def _starts(parts: Sequence[Part]) -> list[datetime]:
    starts = [part.start for part in parts if part.start is not None]
    later_years = any(start.year > ANONYMOUS_START.year for start in starts)
    for part in parts:
        if part.start is None or (later_years and is_undated(part.start)):
            raise SomnictaError(
                f"{part.name} has no start date, so its place among the other files is unknown. "
                "Read it on its own."
            )
    return starts


def _in_zone(parts: Sequence[Part], starts: Sequence[datetime], zone: tzinfo) -> list[datetime]:
    """Each start in the zone. In the hour that autumn repeats, the other files say which it is."""
    zoned = [s.astimezone(zone) if s.tzinfo else s.replace(tzinfo=zone) for s in starts]
    files = [Placed(part, moment_ticks(s)[0]) for part, s in zip(parts, zoned, strict=True)]
    later = [moment_ticks(start.replace(fold=1))[0] for start in zoned]
    repeated = [n for n, s in enumerate(starts) if not s.tzinfo and later[n] > files[n].onset]
    settled = [file for n, file in enumerate(files) if n not in repeated]
    for n in repeated:
        readings = files[n], Placed(parts[n], later[n])
        first, second = (_misfit(reading, settled) for reading in readings)
        zoned[n] = zoned[n].replace(fold=int(second < first))
        settled.append(readings[zoned[n].fold])
        if min(first, second) > (0, MINUTE):
            warn(
                f"{parts[n].name} starts at {starts[n]:%H:%M}, which comes twice that night as "
                f"daylight saving ends. It is taken as {zoned[n]}."
            )
    return zoned


def _misfit(file: Placed, others: Sequence[Placed]) -> tuple[int, int]:
    """How much a file overlaps the others, and how far it lies from the nearest."""
    pauses = [max(file.onset, other.onset) - min(file.end, other.end) for other in others]
    return -sum(min(pause, 0) for pause in pauses), min(map(abs, pauses), default=DAY)


def _check_one_day(placed: Sequence[Placed]) -> None:
    """Refuse files with only times of day, unless they plainly lie within one day."""
    pauses = [later.onset - earlier.end for earlier, later in pairwise(placed)]
    if max(pauses) >= DAY - placed[-1].end or min(pauses) < -SECOND:
        raise SomnictaError(
            f"The dates of {placed[0].part.name} and the files beside it are anonymised, and "
            "their times of day do not settle their order. Read each on its own, or give "
            "them their dates, all shifted alike."
        )
    warn(f"{placed[0].part.name} and the other files are undated, so one day is assumed.")


def _report_overlaps(placed: Sequence[Placed]) -> None:
    """Warn of files that hold the same channel at the same time."""
    latest: dict[str, tuple[float, Placed]] = {}
    overlaps: dict[tuple[str, str], float] = {}
    for file in placed:
        for signal in file.part.signals:
            end = file.onset + signal.n_samples * SECOND / signal.fs
            reached, earlier = latest.get(signal.name, (-1, file))
            if earlier is not file and earlier.onset == file.onset:
                raise SomnictaError(
                    f"{earlier.part.name} and {file.part.name} start at the same time, so they "
                    "are not parts of one timeline. Leave one out or, if daylight saving ended "
                    "between them, give --timezone."
                )
            shared = min(reached, end) - file.onset
            if shared >= SECOND / signal.fs:
                overlaps[earlier.part.name, file.part.name] = shared
            if end > reached:
                latest[signal.name] = end, file
    if overlaps:
        warn(_overlap_message(overlaps))


def _overlap_message(overlaps: dict[tuple[str, str], float]) -> str:
    longest = sorted(overlaps.items(), key=lambda item: -item[1])[:_MOST_OVERLAPS_TOLD]
    told = [f"{a} and {b} overlap by {describe_duration(t / SECOND)}" for (a, b), t in longest]
    if len(overlaps) > len(told):
        told.append(f"{len(overlaps) - len(told):,} more pairs overlap by no more than that")
    an_hour = any(abs(ticks - HOUR) < HOUR / 10 for ticks in overlaps.values())
    hint = " If daylight saving ended there, give --timezone." if an_hour else ""
    return f"{'; '.join(told)}. The earlier file's samples are kept.{hint}"


def _clash(pieces: Sequence[tuple[Placed, Channel]]) -> str:
    """How a channel differs between files, or an empty text."""
    first_file, first = pieces[0]
    for file, signal in pieces:
        if (signal.fs, signal.unit) != (first.fs, first.unit):
            return (
                f'"{first.name}" is in {first.unit or "no unit"} at {first.fs:g} Hz in '
                f"{first_file.part.name}, but in {signal.unit or 'no unit'} at {signal.fs:g} Hz "
                f"in {file.part.name}."
            )
    return ""


def _joined(pieces: Sequence[tuple[Placed, Channel]]) -> Channel:
    segments, _ = without_overlap(
        Segment(s.position + round(file.onset * signal.fs / SECOND), s.length, s.source, s.offset)
        for file, signal in pieces
        for s in signal.segments
    )
    return replace(pieces[0][1], segments=segments, bad=any(signal.bad for _, signal in pieces))

"""A MEF3 session as channels on a timeline, through mef3io."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC
from functools import lru_cache
from itertools import count
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from somnicta.core.arrays import Floats
from somnicta.core.errors import SomnictaError, import_extra
from somnicta.core.intervals import Intervals
from somnicta.core.limits import MAX_SAMPLING_FREQUENCY, check_span
from somnicta.core.recording import Channel, Segment, Source
from somnicta.core.time import SECOND, Clock
from somnicta.io.recordings.part import Part, check_segment_count

PASSWORD_VARIABLE = "SOMNICTA_MEF_PASSWORD"

_LATEST_START = 200_000_000_000 * SECOND  # Within the years that a datetime can hold.
_MOST_BLOCKS_KEPT = 1_000_000  # At 56 bytes of index each.
_LEAST_BLOCKS_PER_READ = 2000
_READS = count()


class PasswordNeededError(SomnictaError):
    """A session is encrypted, and its password is missing or wrong."""


@dataclass(frozen=True)
class _Session:
    """One opening of a session. `token` keeps it apart from earlier ones, as the files may grow."""

    path: Path
    password: str = field(repr=False)
    token: bytes = field(repr=False, default_factory=lambda: os.urandom(16))

    @contextmanager
    def reader(self, generation: int) -> Iterator[Any]:
        """A mef3io reader, whose failures become our own errors."""
        mef3io = import_extra("mef3io", "mef", f"Reading {self.path.name}")
        try:
            yield _kept_reader(mef3io, self, generation)
        except mef3io.PasswordError:
            raise PasswordNeededError(
                f"{self.path} is encrypted, and the password is "
                f"{'wrong' if self.password else 'missing'}. Set {PASSWORD_VARIABLE} to it."
            ) from None
        except (RuntimeError, ValueError, IndexError, OverflowError) as error:
            raise SomnictaError(f"Cannot read {self.path} as MEF3: {error}") from error


@lru_cache(maxsize=1)
def _kept_reader(mef3io: ModuleType, session: _Session, generation: int) -> Any:
    """A reader that serves one generation of reads. It holds no open file.

    Opening parses every segment, which is too slow to repeat for each read. But a reader keeps
    each block index that it has used, so one kept for good would grow without bound.
    """
    return mef3io.Reader(str(session.path), session.password, n_threads=1, warn_declarations=False)


@dataclass(frozen=True)
class _MefSource:
    """A channel on its sampling grid, where sample 0 lies at `origin` microseconds of UTC."""

    session: _Session
    channel: str
    fs: float
    origin: int
    reads_per_reader: int

    def read(self, first: int, last: int) -> Floats:
        start = self.origin + round(first * SECOND / self.fs)
        stop = start + round((last - first) * SECOND / self.fs)
        with self.session.reader(next(_READS) // self.reads_per_reader) as reader:
            samples: Floats = reader.read(self.channel, start, stop)
        return samples

    def portion(self, first: int, last: int) -> tuple[Source, int]:
        return self, first


def read_mef(path: Path, password: str | None) -> Part:
    """Open a ``.mefd`` folder or its tar archive. Its times are in UTC."""
    session = _Session(path.absolute(), password or os.environ.get(PASSWORD_VARIABLE, ""))
    with session.reader(0) as reader:
        infos = [info for info in map(reader.info, reader.channels) if info["number_of_samples"]]
        blocks = [s["number_of_blocks"] for info in infos for s in reader.segments(info["name"])]
    if not infos:
        return Part(str(path), (), None)
    infos.sort(key=lambda info: info["acquisition_channel_number"])
    start = _checked_start(infos, path)
    reads_per_reader = max(1, _MOST_BLOCKS_KEPT // max(*blocks, _LEAST_BLOCKS_PER_READ))
    channels: list[Channel] = []
    blocks_per_channel = sum(blocks) // len(infos)
    for number, info in enumerate(infos):
        with session.reader(number * blocks_per_channel // _MOST_BLOCKS_KEPT) as reader:
            recorded = _recorded(reader, info)
        check_segment_count(len(recorded) * len(infos), str(path))
        grid = info["name"], info["sampling_frequency"], info["start_time"]
        channels.append(
            _channel(_MefSource(session, *grid, reads_per_reader), info, recorded, start)
        )
    moment, patient = Clock("zoned", UTC).moment(start), infos[0]["subject_id"] or ""
    return Part(str(path), tuple(channels), moment, patient=patient)


def _checked_start(infos: list[dict[str, Any]], path: Path) -> int:
    """The earliest channel's start, if the times and rates are possible."""
    start: int = min(info["start_time"] for info in infos)
    check_span(max(info["end_time"] for info in infos) - start, str(path))
    rates = [info["sampling_frequency"] for info in infos]
    if not 0 <= start < _LATEST_START or not all(0 < fs <= MAX_SAMPLING_FREQUENCY for fs in rates):
        raise SomnictaError(f"{path} has an impossible start or rate. Export it again.")
    return start


def _recorded(reader: Any, info: dict[str, Any]) -> Intervals:
    """The positions on a channel's own grid that hold samples."""
    origin, per_tick = info["start_time"], info["sampling_frequency"] / SECOND
    starts, stops = [], []
    for segment in reader.segments(info["name"]):
        first, last = np.array([segment["start_time"]]), np.array([segment["end_time"]])
        if (last[0] - first[0]) * per_tick > segment["number_of_samples"] + 1:
            # Only a segment with fewer samples than its span has gaps to look up in the index.
            blocks = reader.block_envelope(info["name"], segment["start_time"], segment["end_time"])
            first, last = blocks["start_uutc"], blocks["end_uutc"]
        starts.append(np.rint((first - origin) * per_tick))
        stops.append(np.rint((last - origin) * per_tick))
    # A block whose time stamp jitters by a sample opens no gap.
    bridged = Intervals(np.concatenate(starts), np.concatenate(stops) + 1)
    return Intervals(bridged.starts, bridged.stops - 1)


def _channel(source: _MefSource, info: dict[str, Any], recorded: Intervals, start: int) -> Channel:
    lag = round((source.origin - start) * source.fs / SECOND)
    segments = tuple(Segment(lag + first, last - first, source, first) for first, last in recorded)
    # Without a conversion factor, mef3io gives the stored counts.
    unit = "" if info["units_conversion_factor"] == 0 else info["units_description"].strip()
    return Channel(source.channel, source.fs, segments, unit)

"""A MEF3 session as channels on a timeline, through mef3io."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC
from pathlib import Path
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


class PasswordNeededError(SomnictaError):
    """A session is encrypted, and its password is missing or wrong."""


@dataclass(frozen=True)
class _Session:
    path: Path
    password: str = field(repr=False)

    @contextmanager
    def open(self) -> Iterator[Any]:
        """A mef3io reader, whose failures become our own errors."""
        mef3io = import_extra("mef3io", "mef", f"Reading {self.path.name}")
        options = {"n_threads": 1, "warn_declarations": False}
        try:
            with mef3io.Reader(str(self.path), self.password, **options) as reader:
                yield reader
        except mef3io.PasswordError:
            raise PasswordNeededError(
                f"{self.path} is encrypted, and the password is "
                f"{'wrong' if self.password else 'missing'}. Set {PASSWORD_VARIABLE} to it."
            ) from None
        except SomnictaError:
            raise
        except (RuntimeError, ValueError, IndexError, OverflowError) as error:
            raise SomnictaError(f"Cannot read {self.path} as MEF3: {error}") from error


@dataclass(frozen=True)
class _MefSource:
    """A channel on its sampling grid, where sample 0 lies at `origin` microseconds of UTC."""

    session: _Session
    channel: str
    fs: float
    origin: int

    def read(self, first: int, last: int) -> Floats:
        start = self.origin + round(first * SECOND / self.fs)
        stop = start + round((last - first) * SECOND / self.fs)
        with self.session.open() as reader:
            samples: Floats = reader.read(self.channel, start, stop)
        return samples

    def portion(self, first: int, last: int) -> tuple[Source, int]:
        return self, first


def read_mef(path: Path, password: str | None) -> Part:
    """Open a ``.mefd`` folder or its tar archive. Its times are in UTC."""
    session = _Session(path.absolute(), password or os.environ.get(PASSWORD_VARIABLE, ""))
    with session.open() as reader:
        infos = [info for info in map(reader.info, reader.channels) if info["number_of_samples"]]
        if not infos:
            return Part(str(path), (), None)
        infos.sort(key=lambda info: info["acquisition_channel_number"])
        start = min(info["start_time"] for info in infos)
        check_span(max(info["end_time"] for info in infos) - start, str(path))
        rates = [info["sampling_frequency"] for info in infos]
        if not 0 <= start < _LATEST_START or not all(
            0 < fs <= MAX_SAMPLING_FREQUENCY for fs in rates
        ):
            raise SomnictaError(f"{path} has an impossible start or rate. Export it again.")
        recorded = [_recorded(reader, info) for info in infos]
    check_segment_count(sum(map(len, recorded)), str(path))
    channels = (_channel(session, *pair, start) for pair in zip(infos, recorded, strict=True))
    return Part(str(path), tuple(channels), Clock("zoned", UTC).moment(start))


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


def _channel(session: _Session, info: dict[str, Any], recorded: Intervals, start: int) -> Channel:
    name, fs, origin = info["name"], info["sampling_frequency"], info["start_time"]
    source, lag = _MefSource(session, name, fs, origin), round((origin - start) * fs / SECOND)
    segments = tuple(Segment(lag + first, last - first, source, first) for first, last in recorded)
    # Without a conversion factor, mef3io gives the stored counts.
    unit = "" if info["units_conversion_factor"] == 0 else info["units_description"].strip()
    return Channel(name, fs, segments, unit)

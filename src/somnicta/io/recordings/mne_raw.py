"""MNE's ``Raw`` objects, and the formats that MNE opens, as channels on a timeline."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from somnicta.core.arrays import Floats
from somnicta.core.errors import SomnictaError, import_extra
from somnicta.core.intervals import Intervals
from somnicta.core.limits import check_span
from somnicta.core.recording import Channel, MemorySource, Segment, Source, checked_rate
from somnicta.core.time import SECOND
from somnicta.io.edf.header import is_edf, read_header
from somnicta.io.edf.timing import record_runs
from somnicta.io.recordings.part import Part, without_overlap

if TYPE_CHECKING:
    from mne.io import BaseRaw

_Stretch = tuple[int, int, int]  # Position on the timeline, length, and first index in the Raw.

_KINDS = {"seeg": "ieeg", "ecog": "ieeg", "dbs": "ieeg", "stim": "trig"}
_FIF_VOLTS = 107
_IN_UTC = ("", ".fif", ".gz", ".mefd", ".mff", ".ns3")
_UNTYPED = (".edf", ".bdf", ".vhdr", ".eeg", ".lay", ".mefd")
_MOST_VALUES_AT_ONCE = 2**22
_MARKER_FILE = re.compile(r"^MarkerFile=(.+?)\s*$", re.MULTILINE)
_NEW_SEGMENT = re.compile(r"^Mk\d+=New Segment,[^,]*,(\d+),[^,]*,[^,]*,([12]\d{19})", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class _RawSource:
    raw: "BaseRaw"
    name: str
    channel: str
    extent: tuple[int, int]

    def read(self, first: int, last: int) -> Floats:
        if _extent(self.raw) != self.extent or self.channel not in self.raw.ch_names:
            raise SomnictaError(f"{self.name} was changed after read_recording. Read it again.")
        pick = [self.raw.ch_names.index(self.channel)]
        # MNE decodes every channel of a stretch before it picks one.
        step = max(1, _MOST_VALUES_AT_ONCE // len(self.raw.ch_names))
        samples = np.empty(last - first)
        with _own_errors(self.name):
            for start in range(first, last, step):
                stop = min(start + step, last)
                samples[start - first : stop - first] = self.raw.get_data(pick, start, stop)[0]
        return samples

    def portion(self, first: int, last: int) -> tuple[Source, int]:
        return (MemorySource(self.read(first, last)), 0) if self.raw.preload else (self, first)


def read_with_mne(path: Path) -> Part:
    """Open a file in one of MNE's formats."""
    mne = import_extra("mne", "mne", f"Reading {path.name}")
    with _own_errors(str(path)):
        raw = mne.io.read_raw(path.absolute(), verbose="error")
        restarts = _restarts(path)
        stretches = _between_pauses(raw, restarts) if len(restarts) > 1 else _acquired(raw)
    return _part(raw, str(path), stretches)


def raw_part(raw: "BaseRaw") -> Part:
    """The channels of a ``Raw``, which is not copied."""
    if not hasattr(raw, "first_samp"):
        raise SomnictaError(
            f"A recording is a path, a folder or an MNE Raw, not {type(raw).__name__}. "
            "For samples in memory, use Recording.from_array."
        )
    file = _main_file(raw)
    if len(record_runs(read_header(file)) if is_edf(file) else _restarts(file)) > 1:
        raise SomnictaError(
            f"{file} has gaps, which MNE has closed, so that all later times are wrong. "
            "Give the path in place of the Raw."
        )
    return _part(raw, "the MNE recording", _acquired(raw))


def _part(raw: "BaseRaw", name: str, stretches: list[_Stretch]) -> Part:
    fs, suffix = checked_rate(raw.info["sfreq"]), _main_file(raw).suffix.lower()
    end = max((position + length for position, length, _ in stretches), default=0)
    check_span(round(end / fs * SECOND), name)
    channels = []
    for details, kind in zip(raw.info["chs"], raw.get_channel_types(), strict=True):
        label = details["ch_name"]
        source = _RawSource(raw, name, label, _extent(raw))
        segments, _ = without_overlap(Segment(at, n, source, first) for at, n, first in stretches)
        unit = "V" if details["unit"] == _FIF_VOLTS and kind != "stim" else ""
        # Where a format has no channel types, MNE calls everything EEG.
        declared = "" if kind == "eeg" and suffix in _UNTYPED else _KINDS.get(kind, kind)
        channels.append(Channel(label, fs, segments, unit, declared, label in raw.info["bads"]))
    return Part(name, tuple(channels) if end else (), _start(raw, suffix))


@contextmanager
def _own_errors(name: str) -> Iterator[None]:
    """MNE's readers fail in every way, and their messages may quote the patient's details."""
    try:
        yield
    except Exception as error:
        cause = "a file or package that it needs is missing"
        if not isinstance(error, FileNotFoundError | ImportError):
            cause = "it is damaged or of another format"
        raise SomnictaError(
            f"MNE cannot read {name}: {cause} ({type(error).__name__}). "
            "Open it with mne.io.read_raw for the details."
        ) from None


def _extent(raw: "BaseRaw") -> tuple[int, int]:
    return raw.first_samp, raw.n_times


def _main_file(raw: "BaseRaw") -> Path:
    """The file behind a ``Raw``, or an empty path. For BrainVision that is the header."""
    file = Path(raw.filenames[0] or "")
    return file.with_suffix(".vhdr") if type(raw).__name__ == "RawBrainVision" else file


def _start(raw: "BaseRaw", suffix: str) -> datetime | None:
    """The time of the first sample. MNE labels it UTC even where the file holds local time."""
    if raw.info["meas_date"] is None:
        return None
    start: datetime = raw.info["meas_date"] + timedelta(seconds=raw.first_time)
    return start if suffix in _IN_UTC else start.replace(tzinfo=None)


def _acquired(raw: "BaseRaw") -> list[_Stretch]:
    """The stretches that acquisition did not skip."""
    marks = raw.annotations
    edges = np.array([marks.onset, marks.onset + marks.duration]) - raw.first_time
    skipped = Intervals(*np.rint(edges[:, marks.description == "BAD_ACQ_SKIP"] * raw.info["sfreq"]))
    return [(first, last - first, first) for first, last in Intervals(0, raw.n_times) - skipped]


def _restarts(file: Path) -> list[tuple[int, datetime]]:
    """The sample and time at which each stretch of a BrainVision file begins."""
    if file.suffix.lower() != ".vhdr" or not file.is_file():
        return []
    named = _MARKER_FILE.search(file.read_text("latin-1"))
    markers = file.parent / (named[1] if named else "")
    markers = markers if markers.is_file() else file.with_suffix(".vmrk")
    found = _NEW_SEGMENT.findall(markers.read_text("latin-1")) if markers.is_file() else []
    return sorted((int(at) - 1, datetime.strptime(time, "%Y%m%d%H%M%S%f")) for at, time in found)


def _between_pauses(raw: "BaseRaw", restarts: list[tuple[int, datetime]]) -> list[_Stretch]:
    """Each stretch at the time of its marker, which MNE does not keep."""
    edges = np.clip([0, *(at for at, _ in restarts[1:]), raw.n_times], 0, raw.n_times).tolist()
    positions = [
        (time - restarts[0][1]).total_seconds() * raw.info["sfreq"] for _, time in restarts
    ]
    return [
        (round(position), last - first, first)
        for position, (first, last) in zip(positions, pairwise(edges), strict=True)
    ]

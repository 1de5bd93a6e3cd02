"""The annotations of an EDF+ or BDF+ file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np

from somnicta.core.time import Ticks
from somnicta.io.edf.header import ANONYMOUS_START, Header, read_header
from somnicta.io.edf.records import signal_bytes
from somnicta.io.edf.timing import SECONDS_PATTERN, second_zero, text_ticks
from somnicta.io.files import PathLike

_ANNOTATION_LIST = re.compile(
    rb"([+-]%b)(?:\x15(%b)?)?\x14(.*)" % (SECONDS_PATTERN, SECONDS_PATTERN), re.DOTALL
)
_END_OF_TEXT = 0x14


@dataclass(frozen=True, eq=False)
class Annotations:
    """Texts in order of onset.

    Attributes
    ----------
    onsets
        Ticks from second 0, which is the start of the first record.
    durations
        Ticks, and 0 where none is given.
    texts
        What each annotation says.
    start
        Date and time of second 0, without a zone, if known.
    """

    onsets: Ticks
    durations: Ticks
    texts: tuple[str, ...]
    start: datetime | None


def read_annotations(path: PathLike) -> Annotations:
    """Read every annotation, also those that lie outside the file's own signals."""
    header = read_header(Path(path))
    start, lag = second_zero(header)
    found = sorted(_annotations(header), key=lambda annotation: annotation[0])
    return Annotations(
        np.array([onset - lag for onset, _, _ in found], dtype=np.int64),
        np.array([duration for _, duration, _ in found], dtype=np.int64),
        tuple(text for _, _, text in found),
        None if start == ANONYMOUS_START else start,
    )


def _annotations(header: Header) -> Iterator[tuple[int, int, str]]:
    for record in _records_with_text(header):
        for match in filter(None, map(_ANNOTATION_LIST.match, record.split(b"\0"))):
            onset, duration, texts = match.groups()
            for text in filter(None, texts.decode(errors="replace").split("\x14")):
                yield text_ticks(onset), text_ticks(duration or b"0"), text


def _records_with_text(header: Header) -> Iterator[bytes]:
    """The annotation bytes of each record that holds more than its time stamp."""
    for signal in header.signals:
        if not signal.holds_annotations:
            continue
        for rows in signal_bytes(header.layout, signal):
            has_text = (rows[:, :-1] == _END_OF_TEXT) & (rows[:, 1:] > _END_OF_TEXT)
            for row in rows[has_text.any(axis=1)]:
                yield row.tobytes().rstrip(b"\0")

"""When each record begins, by the time stamp that opens its annotations."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import pairwise
from typing import BinaryIO, NamedTuple

from somnicta.core.errors import SomnictaError
from somnicta.core.limits import check_span
from somnicta.core.time import SECOND
from somnicta.io.edf.header import Header

SECONDS_PATTERN = rb"[0-9]{1,11}(?:\.[0-9]*)?"

_STAMP = re.compile(rb"([+-]%b)[\x14\x15]" % SECONDS_PATTERN)
_STAMP_BYTES = 64
_PROBES = 256


class Run(NamedTuple):
    """Records that follow each other without a gap. `onset` is in ticks from second 0."""

    first: int
    n_records: int
    onset: int


def text_ticks(seconds: bytes) -> int:
    """Decimal seconds as exact ticks."""
    return round(Decimal(seconds.decode()) * SECOND)


def second_zero(header: Header) -> tuple[datetime | None, int]:
    """The start of the first record, and the ticks by which it follows the header's start."""
    with header.layout.path.open("rb", buffering=0) as file:
        lag = _Stamps(header, file).find(0) or 0
    check_span(abs(lag), str(header.layout.path))
    return header.start and header.start + timedelta(microseconds=lag), lag


def record_runs(header: Header) -> list[Run]:
    """The unbroken runs of records, in file order."""
    count = header.layout.n_records
    with header.layout.path.open("rb", buffering=0) as file:
        stamps = _Stamps(header, file)
        if count < 2 or not (header.discontinuous or stamps.reveal_a_gap()):
            return [Run(0, count, 0)]
        starts = stamps.run_starts()
    onsets = [onset for _, onset in starts]
    check_span(max(onsets) - min(onsets), str(header.layout.path))
    return [
        Run(record, following - record, onset - onsets[0])
        for (record, onset), (following, _) in pairwise([*starts, (count, 0)])
    ]


@dataclass
class _Stamps:
    """The records' time stamps, each read only when it is needed."""

    header: Header
    file: BinaryIO

    def __post_init__(self) -> None:
        signals = self.header.signals
        self._signal = next((s for s in signals if s.holds_annotations and s.count), None)
        self._step = self.header.record_seconds * SECOND
        self._half_sample = self._step / max(signal.count for signal in signals) / 2

    def find(self, record: int) -> int | None:
        """A record's onset in ticks, if it has one."""
        if self._signal is None:
            return None
        layout = self.header.layout
        self.file.seek(layout.header_size + record * layout.record_size + self._signal.offset)
        match = _STAMP.match(self.file.read(_STAMP_BYTES))
        return text_ticks(match[1]) if match else None

    def reveal_a_gap(self) -> bool:
        """Whether a file that calls itself continuous ends a whole record or more too late."""
        last = self.header.layout.n_records - 1
        start, end = self.find(0), self.find(last)
        return start is not None and end is not None and end - start >= (last + 1) * self._step

    def run_starts(self) -> list[tuple[int, int]]:
        """The index and onset of each record that does not follow on from those before it.

        Records are in order of time, so two that lie as far apart as their indices say have no
        gap between them. Bisection thus reads a few stamps per gap, not millions per month.
        """
        last = self.header.layout.n_records - 1
        probes = [*range(0, last, max(1, last // _PROBES)), last]
        ahead = [self._stamp(record) for record in reversed(probes)]
        starts = [ahead.pop()]
        reached = 0
        while ahead:
            (first, origin), (record, onset) = starts[-1], ahead[-1]
            if abs(onset - origin - (record - first) * self._step) <= self._half_sample:
                reached = ahead.pop()[0]
            elif record == reached + 1:
                starts.append(ahead.pop())
                reached = record
            else:
                ahead.append(self._stamp((reached + record) // 2))
        return starts

    def _stamp(self, record: int) -> tuple[int, int]:
        onset = self.find(record)
        if onset is None:
            raise SomnictaError(
                f"{self.header.layout.path} has gaps, but record {record + 1:,} has no time stamp "
                "to place it by. Export the file again."
            )
        return record, onset

"""The header of an EDF or BDF file, read leniently.

Messages name a faulty field but never quote it: in a damaged header any field may hold the
patient's name.
"""

import math
import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, time
from functools import lru_cache
from pathlib import Path

from somnicta.core.errors import SomnictaError
from somnicta.core.limits import MAX_SAMPLING_FREQUENCY
from somnicta.io.files import PathLike

ANONYMOUS_START = datetime(1985, 1, 1)
"""What writers put in place of a date that is withheld or unknown."""

_BLOCK = 256
_FILE_FIELDS = {
    "version": 8,
    "patient": 80,
    "recording": 80,
    "date": 8,
    "time": 8,
    "header size": 8,
    "reserved": 44,
    "number of records": 8,
    "record duration": 8,
    "number of signals": 4,
}
_SIGNAL_FIELDS = {
    "label": 16,
    "transducer": 80,
    "unit": 8,
    "physical minimum": 8,
    "physical maximum": 8,
    "digital minimum": 8,
    "digital maximum": 8,
    "prefiltering": 80,
    "samples per record": 8,
    "reserved": 32,
}
_SAMPLE_WIDTHS = {"0": 2, "\xffBIOSEMI": 3}
_MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"]
_THREE_NUMBERS = re.compile(r"([0-9]{1,2})\D ?([0-9]{1,2})\D ?([0-9]{1,2})")
_MOST_SIGNALS = 9999  # What the field has digits for, though it could spell 1e20.
_MOST_MISSING_SECONDS = 366 * 86_400
_MOST_MISSING_BYTES = 10**12


@dataclass(frozen=True)
class Signal:
    """One signal's place within each record, and its calibration.

    `offset` counts bytes and `count` samples. A physical value is ``gain * digital + shift``,
    unless `fault` says why there is none.
    """

    label: str
    transducer: str
    unit: str
    offset: int
    count: int
    gain: float
    shift: float
    fault: str

    @property
    def holds_annotations(self) -> bool:
        """Whether the samples are text."""
        return self.label.casefold() in ("edf annotations", "bdf annotations")


@dataclass(frozen=True)
class Layout:
    """Where a file's records lie. Sizes are in bytes."""

    path: Path
    header_size: int
    record_size: int
    sample_width: int
    n_records: int


@dataclass(frozen=True)
class Header:
    """What a header says, checked against the size of the file.

    `start` is to the whole second, `patient` serves only to tell files apart, and `notes` says
    what was wrong but could be read around.
    """

    layout: Layout
    signals: tuple[Signal, ...]
    record_seconds: float
    discontinuous: bool
    start: datetime | None
    patient: str = field(repr=False)
    notes: tuple[str, ...]


def is_edf(path: PathLike) -> bool:
    """Whether a file begins as EDF and BDF files do."""
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return file.read(8) in (b"0       ", b"0\0\0\0\0\0\0\0", b"\xffBIOSEMI")


def read_header(path: Path) -> Header:
    """Read a header, and nothing of the data."""
    with path.open("rb") as file:
        block = file.read(_BLOCK)
        (fields,) = _split(block, _FILE_FIELDS, 1)
        width = _SAMPLE_WIDTHS.get(fields["version"])
        if width is None or len(block) < _BLOCK:
            state = "is no EDF or BDF file" if block else "is empty"
            raise SomnictaError(f"{path} {state}. Export the recording again.")
        count = _number(fields["number of signals"])
        if not (count.is_integer() and 0 < count <= _MOST_SIGNALS):
            raise _damaged(
                path, f'"number of signals" is no whole number from 1 to {_MOST_SIGNALS:,}'
            )
        block = file.read(_BLOCK * int(count))
    if len(block) < _BLOCK * count:
        raise _damaged(path, '"number of signals" is more than the file has room for')
    signals = _signals(block, width)
    if signals is None:
        raise _damaged(path, '"samples per record" is no whole number, or is 0 for every signal')
    seconds = _record_seconds(path, fields, signals)
    layout, size_notes = _layout(path, fields, signals, width, seconds)
    start, start_notes = _start(fields)
    discontinuous = fields["reserved"].upper().startswith(("EDF+D", "BDF+D"))
    notes = (*size_notes, *start_notes)
    return Header(layout, signals, seconds, discontinuous, start, _patient_code(fields), notes)


def _split(block: bytes, widths: dict[str, int], count: int) -> list[dict[str, str]]:
    """The fields of `count` items, which the header stores field by field."""
    text = block.decode("latin-1").replace("\0", " ")
    items: list[dict[str, str]] = [{} for _ in range(count)]
    at = 0
    for name, width in widths.items():
        for item in items:
            item[name] = text[at : at + width].strip()
            at += width
    return items


def _number(text: str) -> float:
    """The number in a field, or NaN. Some exporters use their locale's decimal comma."""
    with suppress(ValueError):
        if abs(value := float(text.replace(",", "."))) < 1e30:
            return value
    return math.nan


def _damaged(path: Path, problem: str) -> SomnictaError:
    return SomnictaError(
        f"{path} has a damaged header: {problem}. Repair that field, or export the file again."
    )


@lru_cache(maxsize=4)  # The files of one recording mostly share this block.
def _signals(block: bytes, width: int) -> tuple[Signal, ...] | None:
    """The signals, or ``None`` if their sizes give no record."""
    signals, offset = [], 0
    for fields in _split(block, _SIGNAL_FIELDS, len(block) // _BLOCK):
        count = _number(fields["samples per record"])
        if not (count.is_integer() and count >= 0):
            return None
        names = fields["label"], fields["transducer"], fields["unit"]
        gain, shift, fault = _calibration(fields)
        signals.append(
            Signal(*names, offset, int(count), gain, shift, fault if count else "no samples")
        )
        offset += int(count) * width
    return tuple(signals) if offset else None


def _calibration(fields: dict[str, str]) -> tuple[float, float, str]:
    """A signal's gain and shift, and the reason if it has none."""
    lows, spans = [], []
    for scale in ("digital", "physical"):
        low, high = _number(fields[f"{scale} minimum"]), _number(fields[f"{scale} maximum"])
        if math.isnan(high - low):
            return 0, 0, f'"{scale} {"minimum" if math.isnan(low) else "maximum"}" is no number'
        if abs(high - low) < 1e-30:
            return 0, 0, f'"{scale} minimum" equals "{scale} maximum"'
        lows.append(low)
        spans.append(high - low)
    gain = spans[1] / spans[0]
    return gain, lows[1] - gain * lows[0], ""


def _record_seconds(path: Path, fields: dict[str, str], signals: tuple[Signal, ...]) -> float:
    most = max((signal.count for signal in signals if not signal.holds_annotations), default=0)
    if not most:
        return 0.0
    seconds = _number(fields["record duration"])
    if not seconds > 0:
        raise _damaged(path, '"record duration" is no positive number')
    if most > MAX_SAMPLING_FREQUENCY * seconds:
        raise _damaged(
            path,
            '"samples per record" and "record duration" give a rate above the limit of '
            f"{MAX_SAMPLING_FREQUENCY:,} Hz",
        )
    return seconds


def _layout(
    path: Path, fields: dict[str, str], signals: tuple[Signal, ...], width: int, seconds: float
) -> tuple[Layout, list[str]]:
    """The whole records that the file holds now, whatever number its header claims."""
    record_size = width * sum(signal.count for signal in signals)
    claimed, size = _number(fields["number of records"]), path.stat().st_size
    header_size, stated_size = _BLOCK * (len(signals) + 1), _number(fields["header size"])
    notes = []
    if header_size < stated_size == size - claimed * record_size <= size:
        header_size = int(stated_size)  # Padding, since the file's size bears it out.
    elif stated_size != header_size:
        notes.append('"header size" does not fit the number of signals, and is ignored.')
    n_records = (size - header_size) // record_size
    missing = claimed - n_records
    if missing * seconds > _MOST_MISSING_SECONDS or missing * record_size > _MOST_MISSING_BYTES:
        raise _damaged(
            path, '"number of records" claims over a year or a terabyte more than the file holds'
        )
    if claimed not in (-1, n_records):  # -1 marks a file that is still being written.
        state = "is cut short" if missing > 0 else 'disagrees with its "number of records"'
        notes.append(f"the file {state}. The {n_records:,} whole records in it are read.")
    return Layout(path.absolute(), header_size, record_size, width, n_records), notes


def _start(fields: dict[str, str]) -> tuple[datetime | None, list[str]]:
    """The start, by preference with the date of EDF+, which has its century."""
    word, stated, *_ = [*fields["recording"].upper().split(), "", ""]
    day, notes = None, []
    if word == "STARTDATE" and stated != "X":
        try:
            number, month, year = stated.split("-")
            day = date(int(year), _MONTHS.index(month) + 1, int(number))
        except (ValueError, OverflowError):
            day = None
        if day is None or not 1800 < day.year < 3000:
            day, notes = None, ['the EDF+ "Startdate" is malformed, so the classic date is used.']
    try:
        return datetime.combine(day or _classic_date(fields["date"]), _time(fields["time"])), notes
    except ValueError:
        return None, ["the start date or time is malformed, so times count from the first sample."]


def _classic_date(text: str) -> date:
    day, month, year = _three_numbers(text)
    return date(year + (1900 if year >= 85 else 2000), month, day)


def _time(text: str) -> time:
    hour, minute, second = _three_numbers(text)
    return time(hour, minute, second)


def _three_numbers(text: str) -> list[int]:
    match = _THREE_NUMBERS.fullmatch(text)
    return [int(number) for number in match.groups()] if match else []


def _patient_code(fields: dict[str, str]) -> str:
    """The hospital's code in EDF+, or else all that is said of the patient. X means withheld."""
    words = fields["patient"].casefold().split()
    coded = len(words) >= 4 and words[0] != "x" and words[1] in ("f", "m", "x")
    return words[0] if coded else " ".join(word for word in words if word != "x")

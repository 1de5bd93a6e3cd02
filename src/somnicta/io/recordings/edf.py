"""An EDF or BDF file as channels on a timeline."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from somnicta.core.errors import quoted
from somnicta.core.limits import check_span
from somnicta.core.recording import Channel, Segment
from somnicta.core.time import SECOND, describe_duration
from somnicta.io.edf.header import Header, Signal, read_header
from somnicta.io.edf.records import EdfSource
from somnicta.io.edf.timing import Run, record_runs, second_zero
from somnicta.io.recordings.part import Part, check_segment_count, unique_names, without_overlap


def read_edf(path: Path) -> Part:
    """Open an EDF, EDF+, BDF or BDF+ file. One with no samples gives no channels."""
    header = read_header(path)
    ordinary = [signal for signal in header.signals if not signal.holds_annotations]
    named = dict(zip(unique_names(signal.label for signal in ordinary), ordinary, strict=True))
    usable = {name: signal for name, signal in named.items() if not signal.fault}
    notes = [*header.notes, *_skipped(named)]
    if not usable or not header.layout.n_records:
        return Part(str(path), (), None, tuple(notes))
    check_span(round(header.layout.n_records * header.record_seconds * SECOND), str(path))
    runs = record_runs(header)
    check_segment_count(len(runs) * len(usable), str(path))
    channels, overlaps = zip(
        *(_channel(name, header, signal, runs) for name, signal in usable.items()), strict=True
    )
    if len(runs) > 1 and not header.discontinuous:
        notes.append("the file is marked continuous, but has gaps. Its time stamps are followed.")
    if max(overlaps):
        overlap = describe_duration(max(overlaps))
        notes.append(f"records overlap by {overlap} in all. The earlier samples are kept.")
    return Part(str(path), channels, second_zero(header)[0], tuple(notes), header.patient)


def _skipped(signals: dict[str, Signal]) -> Iterator[str]:
    by_fault = defaultdict(list)
    for name, signal in signals.items():
        if signal.fault:
            by_fault[signal.fault].append(name)
    for fault, names in by_fault.items():
        yield f"skipped {quoted(names)} ({fault})."


def _channel(
    name: str, header: Header, signal: Signal, runs: Sequence[Run]
) -> tuple[Channel, float]:
    """A signal's channel, and the seconds of it that overlapping records hide."""
    source, count = EdfSource(header.layout, signal), signal.count
    fs = float(f"{count / header.record_seconds:.12g}")  # 77 samples in 0.07 s are 1100 Hz.
    segments, dropped = without_overlap(
        Segment(round(run.onset * fs / SECOND), run.n_records * count, source, run.first * count)
        for run in runs
    )
    # BioSemi numbers its scalp electrodes A1, A2... as depth contacts are numbered.
    kind = "eeg" if signal.transducer.casefold().startswith("active electrode") else ""
    return Channel(name, fs, segments, signal.unit, kind), dropped / fs

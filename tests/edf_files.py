"""EDF and BDF files written byte by byte, so that tests can make them as faulty as real ones."""

from datetime import datetime

import numpy as np

START = datetime(2024, 3, 5, 22, 0)
FILE_FIELDS = {
    "version": 8,
    "patient": 80,
    "recording": 80,
    "date": 8,
    "time": 8,
    "header_size": 8,
    "reserved": 44,
    "n_records": 8,
    "record_seconds": 8,
    "n_signals": 4,
}
SIGNAL_FIELDS = {
    "label": 16,
    "transducer": 80,
    "unit": 8,
    "physical_min": 8,
    "physical_max": 8,
    "digital_min": 8,
    "digital_max": 8,
    "prefiltering": 80,
    "count": 8,
    "spare": 32,
}


def noise(seconds, fs=100, seed=0):
    return np.random.default_rng(seed).integers(-100, 100, round(seconds * fs))


def write_edf(path, signals, *, seconds=None, start=START, stamps=None, texts=None, **fields):
    """Write integer `signals` so that they read back unchanged, at 100 Hz unless `seconds` is set.

    `stamps` are the records' onsets, and make the file EDF+D. `texts` maps a record to further
    annotation bytes. Any header field can be replaced: a signal's by one value or by a list.
    """
    width = 3 if path.suffix == ".bdf" else 2
    n_records = seconds or len(next(iter(signals.values()))) // 100
    top = 2 ** (8 * width - 1) - 1
    blocks = [
        np.asarray(x, "<i4").view("u1").reshape(-1, 4)[:, :width].reshape(n_records, -1)
        for x in signals.values()
    ]
    labels = list(signals)
    if stamps is not None:
        labels.append("BDF Annotations" if width == 3 else "EDF Annotations")
        lists = [
            (f"+{stamp}\x14\x14\0".encode() + (texts or {}).get(n, b"")).ljust(60, b"\0")
            for n, stamp in enumerate(stamps)
        ]
        blocks.append(np.frombuffer(b"".join(lists), "u1").reshape(n_records, -1))
    header = {
        "version": "\xffBIOSEMI" if width == 3 else 0,
        "patient": "X X X X",
        "recording": f"Startdate {start.strftime('%d-%b-%Y').upper()} X X X",
        "date": f"{start:%d.%m.%y}",
        "time": f"{start:%H.%M.%S}",
        "header_size": 256 * (len(labels) + 1),
        "reserved": "" if stamps is None else f"{labels[-1][:3]}+D",
        "n_records": n_records,
        "record_seconds": 1,
        "n_signals": len(labels),
        "label": labels,
        "unit": "uV",
        "physical_min": -top,
        "physical_max": top,
        "digital_min": -top,
        "digital_max": top,
        "count": [block.shape[1] // width for block in blocks],
    } | fields
    text = "".join(str(header[name]).ljust(size) for name, size in FILE_FIELDS.items())
    for name, size in SIGNAL_FIELDS.items():
        value = header.get(name, "")
        values = value if isinstance(value, list) else [value] * len(labels)
        text += "".join(str(item).ljust(size) for item in values)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode("latin-1") + np.hstack(blocks).tobytes())
    return path

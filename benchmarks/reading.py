"""Opening and reading recordings, beside MNE, edfio and pyedflib where they can do the same."""

from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import edfio
import mne
import numpy as np
import pyedflib
from harness import best_time, report

from somnicta import read_recording

FS = 256
START = datetime(2024, 1, 1, 12)
CHUNK_SECONDS = 8000


def write(path, n_channels, seconds, start=START, annotations=None):
    is_bdf = path.suffix == ".bdf"
    file, signal = (edfio.Bdf, edfio.BdfSignal) if is_bdf else (edfio.Edf, edfio.EdfSignal)
    samples = np.random.default_rng(0).normal(0, 30, seconds * FS)
    signals = [
        signal(samples, FS, label=f"LA{n + 1}", physical_dimension="uV") for n in range(n_channels)
    ]
    dated = {"recording": edfio.Recording(startdate=start.date()), "starttime": start.time()}
    file(signals, annotations=annotations, **dated).write(path)
    return path


def write_month_with_gaps(path, n_gaps):
    """EDF+D whose samples are few, since opening reads only the time stamps."""
    n_records = 30 * 86_400
    template = edfio.Edf(
        [edfio.EdfSignal(np.arange(4.0), 4, label="LA1")],
        annotations=[edfio.EdfAnnotation(0, None, "room for a stamp")],
    ).to_bytes()
    header, record_size = bytearray(template[:768]), len(template) - 768
    header[192:197], header[236:244] = b"EDF+D", b"%-8d" % n_records
    stamps = np.arange(n_records) + 60 * (np.arange(n_records) * (n_gaps + 1) // n_records)
    records = ((bytes(8) + b"+%d\x14\x14" % s).ljust(record_size, b"\0") for s in stamps.tolist())
    path.write_bytes(header + b"".join(records))
    return path


def ours(path, names):
    recording = read_recording(path)
    for start in range(0, int(recording.duration), CHUNK_SECONDS):
        for name in names:
            recording.read(name, start, start + CHUNK_SECONDS)


def with_mne(path, names):
    mne.io.read_raw(path, verbose="error").get_data(names)


def with_edfio(path, names):
    file = (edfio.read_bdf if path.suffix == ".bdf" else edfio.read_edf)(path)
    return [file.get_signal(name).data.size for name in names]


def with_pyedflib(path, names):
    with pyedflib.EdfReader(str(path)) as file:
        return [file.readSignal(file.getSignalLabels().index(name)).size for name in names]


def compare(job, path, names):
    own = best_time(lambda: ours(path, names), 3)
    for peer, read in {"MNE": with_mne, "edfio": with_edfio, "pyedflib": with_pyedflib}.items():
        report(f"{job}, beside {peer}", own, best_time(lambda read=read: read(path, names), 2))


def main(folder):
    four = [f"LA{n + 1}" for n in range(4)]
    compare("8 h of 4 channels, EDF", write(folder / "four.edf", 4, 8 * 3600), four)
    compare("8 h of 4 channels, BDF", write(folder / "four.bdf", 4, 8 * 3600), four)
    compare("1 h of 1 channel in 100, EDF", write(folder / "wide.edf", 100, 3600), ["LA50"])

    month = write_month_with_gaps(folder / "month.edf", 1000)
    report("Open 30 days of EDF+D with 1,000 gaps", best_time(lambda: read_recording(month), 3))
    for n_channels in (4, 100):
        many = folder / f"many{n_channels}"
        many.mkdir()
        for n in range(1000):
            write(many / f"{n}.edf", n_channels, 1, START + timedelta(hours=n))
        opening = best_time(lambda many=many: read_recording(many), 3)
        report(f"Open a folder of 1,000 files of {n_channels} channels", opening)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))

"""Staging a month of signal from each format: peak memory, growth of time, and two workers.

The files are written to the temporary folder one at a time, and the largest takes 8 GB. Name
formats (edf, bdf, mef3, wide) as arguments to run only those. MEF3 takes most of the time.
"""

import resource
import sys
import time
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import edfio
import mef3io
import numpy as np
from harness import command, peak_megabytes

from somnicta import SleepStager
from somnicta.simulate import simulate_sleep

FS = 256
HOURS = 6
CHANNELS = ["LA1", "LA2", "LA3", "LA4"]
START = datetime(2024, 1, 1, 23, tzinfo=UTC)
RECORD_COUNT = slice(236, 244)


def write_edf(path, signals, repeats):
    """Write the signals over and over, by repeating the records of a short file."""
    is_bdf = path.suffix == ".bdf"
    file, signal = (edfio.Bdf, edfio.BdfSignal) if is_bdf else (edfio.Edf, edfio.EdfSignal)
    short = file(
        [signal(x, FS, label=name, physical_dimension="uV") for name, x in signals.items()]
    )
    content, size = short.to_bytes(), short.bytes_in_header_record
    header = bytearray(content[:size])
    header[RECORD_COUNT] = b"%-8d" % (repeats * short.num_data_records)
    with path.open("wb") as out:
        out.write(header)
        out.writelines([content[size:]] * repeats)


def write_mef(path, signals, repeats):
    """Write the signals over and over, each time as a segment of its own."""
    with mef3io.Writer(str(path), units="uV") as writer:
        for name, samples in signals.items():
            counts = np.rint(samples * 10).astype(np.int32)
            for repeat in range(repeats):
                start = round((START.timestamp() + repeat * len(counts) / FS) * 1e6)
                writer.write_int32(name, counts, 0.1, start, FS, new_segment=True)


def write_wide(path, signals, repeats):
    """Write 96 more channels beside the signals, with records of ten minutes repeated."""
    short = {name: samples[: 600 * FS] for name, samples in signals.items()}
    short |= {f"LB{n + 1}": short[CHANNELS[0]] for n in range(96)}
    write_edf(path, short, repeats * HOURS * 6)


def stage(job, path, model, *flags):
    """Print the costs of one whole ``somnicta stage``, and return its seconds."""
    words = command("stage", path, "--model", model, "-o", path.with_name("stages.tsv"), *flags)
    start, used = time.perf_counter(), processor_seconds()
    megabytes = peak_megabytes(words)
    seconds, used = time.perf_counter() - start, processor_seconds() - used
    print(f"{job:<48} {seconds:7.1f} s   CPU {used:7.1f} s   peak {megabytes:4.0f} MB", flush=True)
    return seconds


def processor_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def gigabytes(path):
    return sum(file.stat().st_size for file in [path, *path.rglob("*")]) / 1e9


def measure(name, suffix, write, signals, model):
    seconds = {}
    for days in (3, 30):
        with TemporaryDirectory() as folder:
            path = Path(folder, f"month{suffix}")
            write(path, signals, days * 24 // HOURS)
            job = f"{name}, {days} days of 4 channels, {gigabytes(path):.1f} GB"
            seconds[days] = stage(job, path, model)
            if days == 30:
                shared = stage(f"{job}, 2 workers", path, model, "--jobs", 2)
    print(f"{name}: ten times the signal takes {seconds[30] / seconds[3]:.1f}x the time")
    print(f"{name}: two workers give {seconds[30] / shared:.2f}x", flush=True)


def main(folder, formats):
    print("Targets: a peak under 500 MB, time linear in length, and 1.6x from two workers")
    recording, labels = simulate_sleep(HOURS, fs=FS, channels=CHANNELS, seed=0)
    signals = {name: recording.read(name) for name in CHANNELS}
    model = folder / "patient.model"
    SleepStager().fit(recording, labels).save(model)
    writers = {"edf": (".edf", write_edf), "bdf": (".bdf", write_edf), "mef3": (".mefd", write_mef)}
    for name, (suffix, write) in writers.items():
        if name in formats:
            measure(name.upper(), suffix, write, signals, model)
    if "wide" in formats:
        path = folder / "wide.edf"
        write_wide(path, signals, 24 // HOURS)
        stage(
            f"EDF, 1 day of 1 channel in 100, {gigabytes(path):.1f} GB",
            path,
            model,
            "--channel",
            "LA1",
        )


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1:] or ["edf", "bdf", "mef3", "wide"])

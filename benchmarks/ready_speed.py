"""Speed of the ready-trained stager beside YASA, on 8 h at 256 Hz."""

import sys
import tempfile
import warnings
from pathlib import Path

import edfio
from harness import best_time, command, process_time, report
from staging_speed import YASA_SCRIPT, yasa_time

import somnicta
from somnicta.simulate import simulate_sleep

FS = 256

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    samples = simulate_sleep(8, FS, seed=7)[0].read("EEG")
    recording, stager = (
        somnicta.Recording.from_array(samples, FS),
        somnicta.SleepStager.pretrained(),
    )
    ours = best_time(lambda: stager.stage(recording), 15)
    report("ready model, in memory (target 8x)", ours, yasa_time(samples, FS))

    with tempfile.TemporaryDirectory() as scratch:
        edf, out = Path(scratch, "night.edf"), Path(scratch, "night.tsv")
        edfio.Edf([edfio.EdfSignal(samples, FS, label="EEG", physical_dimension="uV")]).write(edf)
        ours = process_time(command("stage", edf, "-o", out), 7)
        peer = process_time([sys.executable, "-c", YASA_SCRIPT, str(edf), str(out)])
        report("ready model, whole process (target 10x)", ours, peer)

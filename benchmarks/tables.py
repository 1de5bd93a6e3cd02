"""Reading and writing a year of rows and a single night, beside pandas."""

import sys
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from harness import best_time, process_time, report

from somnicta import Hypnogram, read_hypnogram
from somnicta.core.stages import STAGES
from somnicta.io.events import read_forecast
from somnicta.io.feature_tables import read_feature_table
from somnicta.io.hypnograms import write_hypnogram

MINUTES = 525_600
RANDOM = np.random.default_rng(0)


def forecasts(path: Path) -> None:
    times = pd.date_range("2023-01-01", periods=MINUTES, freq="min")
    frame = pd.DataFrame({"time": times, "probability": RANDOM.random(MINUTES).round(6)})
    day_first = {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y %H:%M"}
    forms = {
        "seconds": (frame.assign(time=60 * np.arange(MINUTES)), {}),
        "ISO dates": (frame, {}),
        "ISO dates with offsets": (frame.assign(time=times.tz_localize("UTC")), {}),
        "day first, decimal commas": (frame, day_first),
    }
    for form, (rows, settings) in forms.items():
        rows.to_csv(path, index=False, **settings)
        dates = None if form == "seconds" else ["time"]
        peer = best_time(partial(pd.read_csv, path, parse_dates=dates, **settings), 2)
        report(f"a year of minutes: {form}", best_time(partial(read_forecast, path), 2), peer)


def features(path: Path) -> None:
    frame = pd.DataFrame(RANDOM.lognormal(size=(86_400, 25))).add_prefix("band_")
    frame.assign(onset=30 * frame.index).to_csv(path, index=False, float_format="%.6g")
    ours, peer = (best_time(partial(read, path), 2) for read in (read_feature_table, pd.read_csv))
    report("30 days of 25 features", ours, peer)


def hypnograms(path: Path) -> None:
    for label, count in (("30 days", 86_400), ("one night", 960)):
        hypnogram = replace(
            Hypnogram.from_stages(RANDOM.choice(STAGES, count), start=datetime(2023, 1, 1)),
            probabilities=dict(zip(STAGES, RANDOM.dirichlet([1] * 5, count).T, strict=True)),
        )
        peer = best_time(partial(hypnogram.to_frame().to_csv, path, index=False), 2)
        ours = best_time(partial(write_hypnogram, hypnogram, path), 2)
        report(f"write a hypnogram of {label}", ours, peer)
        peer = best_time(partial(pd.read_csv, path, parse_dates=["time"]), 2)
        report(f"read a hypnogram of {label}", best_time(partial(read_hypnogram, path), 2), peer)
    ours, peer = (
        process_time([sys.executable, "-c", f"import {module}; {module}.{read}({str(path)!r})"])
        for module, read in (("somnicta", "read_hypnogram"), ("pandas", "read_csv"))
    )
    report("read one night, whole process", ours, peer)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        for job in (forecasts, features, hypnograms):
            job(Path(folder, "table.csv"))

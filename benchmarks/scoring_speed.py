"""Scoring beside scitex-seizure-metrics: the same counts, the time, and growth with the data.

Usage: python benchmarks/scoring_speed.py
"""

import sys
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import scitex_seizure_metrics as peer
from harness import best_time, command, peak_megabytes, process_time, report
from scipy.signal import lfilter

from somnicta import forecasting as ours

DAY = 86_400
POLICY = ours.AlarmPolicy(sph=300, sop=1800)
THRESHOLDS = np.linspace(0.05, 0.95, 19)
SAME_NAMES = [
    "n_tp",
    "n_fp",
    "n_tn",
    "n_opportunities",
    "sensitivity",
    "specificity",
    "ppv",
    "npv",
    "forecasting_f1",
    "fp_per_hour",
    "lead_time_mean",
    "lead_time_median",
]
PEER_SCRIPT = """
import sys, pandas as pd, scitex_seizure_metrics as peer
forecast, seizures = map(pd.read_csv, sys.argv[1:])
policy = peer.AlarmPolicy(
    sph_seconds=300, sop_seconds=1800, cadence_seconds=60, refractory_seconds=1800,
    merge_consecutive=False)
print(peer.forecasting.evaluate_stream(forecast.probability, forecast.time, seizures.onset, policy))
"""


def peer_policy(sph=300, sop=1800):
    """Without merging, the peer fires by our rule."""
    return peer.AlarmPolicy(
        sph_seconds=sph,
        sop_seconds=sop,
        cadence_seconds=60,
        refractory_seconds=sop,
        merge_consecutive=False,
    )


def patient(days):
    """One-minute scores, their times and seizures: about 3,000 alarms and 100 seizures a year."""
    random = np.random.default_rng(0)
    times = np.arange(0.0, days * DAY, 60)
    drift = lfilter([np.sqrt(1 - 0.9**2)], [1, -0.9], random.standard_normal(times.size))
    seizures = np.sort(random.uniform(0, days * DAY, max(round(days * 100 / 365), 1))).round()
    return 1 / (1 + np.exp(1.95 - drift)), times, seizures


def agreement(runs=500):
    agreed = 0
    for run in range(runs):
        random = np.random.default_rng(run)
        sph, sop = 60 * int(random.integers(10)), 60 * int(random.integers(1, 60))
        # Whole minutes put many seizures exactly on the edge of a warning.
        alarms = 60.0 * random.integers((DAY - sph - sop) // 60, size=random.integers(40))
        seizures = 60.0 * random.choice(DAY // 60, random.integers(12), replace=False)
        own = ours.evaluate(alarms, seizures, ours.AlarmPolicy(sph, sop), recorded=[(0, DAY)])
        other = peer.forecasting.evaluate(
            alarms, seizures, peer_policy(sph, sop), total_recording_time=DAY, n_surrogate=1
        )
        pairs = [(getattr(own, name), getattr(other, name)) for name in SAME_NAMES]
        pairs.append((own.time_in_warning, other.time_in_warning_frac))
        agreed += np.allclose(*np.array(pairs, dtype=float).T, rtol=1e-12, equal_nan=True)
    print(f"Gapless records on which 13 figures equal the peer's (target all): {agreed} of {runs}")


def in_python(days, targets=("", "")):
    inputs = patient(days)
    n_alarms = ours.evaluate_stream(*inputs, POLICY).n_alarms
    print(f"\n{days} days, {inputs[2].size} seizures, {n_alarms:,} alarms")
    jobs = ("evaluate_stream", {}), ("sweep_thresholds", {"thresholds": THRESHOLDS})
    for (name, options), target in zip(jobs, targets, strict=True):
        own = partial(getattr(ours, name), *inputs, POLICY, **options)
        other = partial(getattr(peer.forecasting, name), *inputs, peer_policy(), **options)
        report(name + target, best_time(own, 15), best_time(other, 1))


def on_the_command_line(days, folder):
    scores, times, onsets = patient(days)
    forecast, seizures = folder / "forecast.csv", folder / "seizures.csv"
    pd.DataFrame({"time": times, "probability": scores.round(5)}).to_csv(forecast, index=False)
    pd.DataFrame({"onset": onsets}).to_csv(seizures, index=False)
    own = command("score", "--seizures", seizures, "--forecast", forecast)
    own += ["--sph", "5min", "--sop", "30min", "--threshold", "0.5"]
    other = [sys.executable, "-c", PEER_SCRIPT, str(forecast), str(seizures)]
    job = f"somnicta score, with curve and baselines, in {peak_megabytes(own):.0f} MB"
    report(job, process_time(own), process_time(other, 1))


def allocated(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def growth():
    print("\nFrom one year to ten (target: time and memory at most about 12x)")
    year, decade = patient(365), patient(3650)
    for name, repeats in (
        ("evaluate_stream", 9),
        ("sweep_thresholds", 2),
        ("sensitivity_curve", 1),
    ):
        jobs = [partial(getattr(ours, name), *inputs, POLICY) for inputs in (year, decade)]
        small, large = (best_time(job, repeats) for job in jobs)
        less, more = map(allocated, jobs)
        print(
            f"{name:<20} {small:7.3f} s to {large:7.3f} s {large / small:5.1f}x"
            f"   {less:5.0f} MB to {more:5.0f} MB {more / less:5.1f}x"
        )


if __name__ == "__main__":
    agreement()
    with tempfile.TemporaryDirectory() as scratch:
        in_python(7)
        on_the_command_line(7, Path(scratch))
        in_python(365, (" (target 500x)", " at 19 thresholds (target 200x)"))
        on_the_command_line(365, Path(scratch))
    growth()

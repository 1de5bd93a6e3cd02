"""How often forecasters that know nothing pass each chance test, and how often informed ones do.

The target for a forecaster that knows nothing beyond the null is at most 6% of runs. The last part
scores a published forecaster.

Usage: python benchmarks/scoring_validity.py [RUNS [PART...]]
"""

import sys
from datetime import datetime
from functools import partial

import numpy as np
import pandas as pd
from harness import data
from scipy.signal import lfilter

from somnicta.forecasting import (
    AlarmPolicy,
    evaluate,
    evaluate_stream,
    onset_labels,
    pool,
    sweep_thresholds,
)
from somnicta.simulate import simulate_hypnogram, simulate_seizures

RUNS = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
DAY = 86_400
POLICY = AlarmPolicy(sph="5min", sop="30min", threshold=1)


def noise(size, random, memory=0.95):
    """Autocorrelated scores with a standard deviation of 1."""
    shocks = random.standard_normal(size + 200)
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], shocks)[200:]


def steps(recorded, step):
    return np.concatenate([np.arange(start, stop, step) for start, stop in recorded])


def show(job, report_for, runs=RUNS):
    p_values = np.array(
        [report_for(np.random.default_rng(run), run).p_value for run in range(runs)]
    )
    print(f"{job:<70} {np.mean(p_values < 0.05):6.1%} of {runs}", flush=True)


def real_seizures_and_gaps():
    folder = data() / "seizures/chbmit"
    seizures, recorded = pd.read_csv(folder / "seizures.csv"), pd.read_csv(folder / "recorded.csv")
    patients = []
    for name, own in recorded.groupby("patient"):
        spans = np.column_stack([own.onset, own.onset + own.duration])
        patients.append((steps(spans, 60), seizures.onset[seizures.patient == name].values, spans))

    def scored(random, run, score=evaluate_stream, knowledge=0, **options):
        times, onsets, spans = patients[run % len(patients)]
        scores = noise(times.size, random) + knowledge * onset_labels(times, onsets, 300, 1800)
        return score(scores, times, onsets, POLICY, recorded=spans, seed=run, **options)

    def pooled(random, run, knowledge=0):
        numbers = range(run * len(patients), (run + 1) * len(patients))
        return pool({number: scored(random, number, knowledge=knowledge) for number in numbers})

    def best(random, run, knowledge=0):
        return scored(random, run, sweep_thresholds, knowledge, n_shifts=199).best

    show("CHB-MIT, noise, shift", scored)
    show("CHB-MIT, noise, surrogate", lambda *run: scored(*run, chance="surrogate"))
    show("CHB-MIT, noise, snyder", lambda *run: scored(*run, chance="snyder"))
    show("CHB-MIT, noise, best of a sweep", best, RUNS // 2)
    show("CHB-MIT, noise, 24 patients pooled", pooled, RUNS // 2)
    show("CHB-MIT, informed, shift", lambda *run: scored(*run, knowledge=3), RUNS // 4)
    show("CHB-MIT, informed, best of a sweep", lambda *run: best(*run, knowledge=3), RUNS // 20)
    show("CHB-MIT, informed, pooled", lambda *run: pooled(*run, knowledge=3), RUNS // 50)


def shared_grid():
    def scored(random, run):
        patient = simulate_seizures(60, clustering=0.5, missing=0.3, seed=run)
        hours = np.arange(0, 60 * DAY, 3600)
        spans = np.rint(patient.recorded / 3600) * 3600
        hours = hours[((spans[:, :1] <= hours) & (hours < spans[:, 1:])).any(axis=0)]
        alarms, onsets = hours[random.random(hours.size) < 0.1], patient.onsets // 3600 * 3600
        return evaluate(alarms, onsets, AlarmPolicy(0, "1h"), recorded=spans, seed=run)

    show("Random alarms and clustered seizures, both on the hour, shift", scored)


def clock():
    def scored(random, run, knowledge=0):
        patient = simulate_seizures(90, daily=2, clustering=0.5, missing=0.3, seed=run)
        times = steps(np.ceil(patient.recorded / 600) * 600, 600)
        scores = np.cos(2 * np.pi * (times / DAY - 0.25)) + noise(times.size, random) / 2
        scores += knowledge * onset_labels(times, patient.onsets, 300, 1800)
        return evaluate_stream(scores, times, patient.onsets, POLICY, chance="daily", seed=run)

    show("A noisy clock, clustered seizures, 30% gaps, daily", scored)
    show("A clock that knows more, daily", lambda *run: scored(*run, knowledge=1), RUNS // 10)


def sleep():
    hypnogram = simulate_hypnogram(30 * 24, seed=3, start=datetime(2024, 1, 1))
    risks = dict.fromkeys(["N1", "N2", "N3"], 8)
    times, in_nrem = hypnogram.onsets, np.isin(hypnogram.stages, list(risks))
    policies = AlarmPolicy(0, "30s"), AlarmPolicy(0, "10min"), AlarmPolicy("5min", "30min")

    def scored(random, run, knowledge=0, chance="sleep"):
        # The runs go through every mix of these four settings.
        delay, policy = ("15min", "1h", "3h")[run % 3], policies[run // 3 % 3]
        lag, noisy = run % 2, run // 2 % 2
        onsets = simulate_seizures(
            30, per_day=4, clustering=0.5, cluster_delay=delay, hypnogram=hypnogram,
            state_risk=risks, seed=run,
        ).onsets  # fmt: skip
        scores = np.roll(in_nrem, lag) * 0.6 + noisy * noise(times.size, random) / 10
        if knowledge:
            scores = scores / 2 + onset_labels(times, onsets[::2], policy.sph, policy.sop)
        options = {"states": hypnogram, "chance": chance, "n_shifts": 399, "seed": run}
        return evaluate_stream(scores, times, onsets, policy, **options)

    show("Knows only the state, shift", lambda *run: scored(*run, chance="shift"), RUNS // 10)
    show("Knows only the state, sleep", scored)
    for null in ("shift", "sleep"):
        informed = partial(scored, knowledge=1, chance=null)
        show(f"Knows more than the state, {null}", informed, RUNS // 10)


def coimbra():
    """The alarms of Pinto et al. 2023, with each patient's segments laid ten days apart."""
    names = "segments", "alarms", "coverage", "vigilance"
    segments, *tables = (pd.read_csv(data() / f"seizures/coimbra/{name}.csv") for name in names)
    segments["origin"] = 10 * DAY * segments.seizure + segments.clock_at_t0_s
    places = segments[["patient", "seizure", "origin", "onset_s"]]
    alarms, coverage, vigilance = (table.merge(places) for table in tables)
    following = vigilance.groupby(["patient", "seizure"]).from_s.shift(-1)
    vigilance["to_s"] = following.fillna(np.maximum(vigilance.onset_s, vigilance.from_s))

    def times(table, patient, *columns):
        own = table[table.patient == patient]
        return own[list(columns)].add(own.origin, axis=0).to_numpy()

    def scored(patient, chance):
        sop = 60 * segments.sop_min[segments.patient == patient].iloc[0]
        bouts = vigilance.groupby("state")
        return evaluate(
            times(alarms, patient, "t_s").ravel(),
            times(segments, patient, "onset_s").ravel(),
            AlarmPolicy("10min", sop),
            recorded=times(coverage, patient, "start_s", "end_s"),
            states={state: times(own, patient, "from_s", "to_s") for state, own in bouts},
            chance=chance,
        )

    pooled = [
        pool({patient: scored(patient, chance) for patient in segments.patient.unique()})
        for chance in ("shift", "sleep")
    ]
    print("\nCoimbra (target: 13 seizures caught, 390 false alarms)")
    print(pooled[0].describe(pooled).split("\n\n", 1)[1])


if __name__ == "__main__":
    for part in (real_seizures_and_gaps, shared_grid, clock, sleep, coimbra):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            part()

"""Accuracy, error rates and speed of the cycle search, the state test and the forecaster.

Name the parts to run (forecast, peaks, cycles, states, speed), or none for all.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import best_time, command, data, process_time, report
from sklearn.metrics import roc_auc_score

from somnicta.forecasting import AlarmPolicy, evaluate_stream
from somnicta.risk import find_cycles, forecast_seizures, seizures_by_state
from somnicta.simulate import simulate_hypnogram, simulate_seizures

HOUR = pd.Timedelta("1h")
NREM = ("N1", "N2", "N3")
RUNS = 200


def implant_patients():
    """Each patient's number, hourly table, and inputs as they would have become known."""
    for path in sorted((data() / "seizures/rns").glob("patient*.csv.gz")):
        table = pd.read_csv(path, parse_dates=["time"])
        seizures = table.time[table.seizures > 0] + HOUR / 2
        recorded = pd.DataFrame({"onset": table.time, "duration": HOUR})
        signal = table.drop(columns="seizures").assign(time=table.time + HOUR)
        yield int(path.name[7:9]), table, (seizures, recorded, signal)


def forecast():
    rows = []
    for patient, table, (seizures, recorded, signal) in implant_patients():
        late = slice(int(0.6 * len(table)), None)
        seized = table.seizures > 0
        average = seized.shift().rolling(90 * 24, min_periods=1).mean()
        combined = forecast_seizures(seizures, recorded, step="1h", signal=signal).probability
        history = forecast_seizures(seizures, recorded, step="1h").probability
        clock = forecast_seizures(seizures, recorded, step="1h", method="time-of-day").probability
        areas = [roc_auc_score(seized[late], each[late]) for each in (combined, history, clock)]
        ours, theirs = (((each - seized)[late] ** 2).mean() for each in (combined, average))
        rows.append((patient, seized[late].sum(), *areas, 1 - ours / theirs))
    names = ["patient", "seizures", "roc_area", "no_signal", "time_of_day", "brier_skill"]
    figures = pd.DataFrame(rows, columns=names).set_index("patient")
    print(figures.round(3), figures.median().round(3), sep="\n")
    print(f"Skill above the 90-day average: {(figures.brier_skill > 0).sum()} of {len(figures)}")


def mismatch(ours, theirs):
    """The mean distance in log period from each peak to the nearest of the other list."""
    distances = np.abs(np.log(np.divide.outer(ours, theirs)))
    return (distances.min(axis=0).mean() + distances.min(axis=1).mean()) / 2


def peaks():
    listed = pd.read_csv(data() / "seizures/rns/published_periods.csv", index_col="patient")
    published = listed.multidien_peaks_days.map(json.loads)
    rows = []
    for patient, _, (seizures, recorded, signal) in implant_patients():
        found = find_cycles(seizures, recorded, signal=signal).to_dict()["peaks"]
        ours = [found["iea_1"], found["iea_2"]]
        apart = pd.Series({n: np.mean([*map(mismatch, ours, p)]) for n, p in published.items()})
        rows.append((patient, apart[patient], apart.drop(patient).mean(), apart.rank()[patient]))
    figures = pd.DataFrame(rows, columns=["patient", "own", "others", "rank"]).set_index("patient")
    print(figures.round(3), figures.mean().round(3), sep="\n")


def multi_day(patient, signal=None):
    found = find_cycles(patient.onsets, patient.recorded, signal=signal)
    return [cycle.period_days for cycle in found.cycles]


def cycles():
    recovered = []
    for seed, period in enumerate(np.linspace(5, 30, RUNS)):
        patient = simulate_seizures(365, cycles={period: 1}, missing=0.2, seed=seed)
        recovered.append(any(abs(found / period - 1) <= 0.1 for found in multi_day(patient)))
    print(f"Planted periods recovered within 10%: {np.mean(recovered):.1%}")
    for name, settings in {
        "clusters over hours": {},
        "clusters over days": {"per_day": 2, "clustering": 0.7, "cluster_delay": "2d"},
    }.items():
        patients = [simulate_seizures(365, missing=0.2, seed=n, **settings) for n in range(RUNS)]
        alone = np.mean([bool(multi_day(patient)) for patient in patients])
        both = np.mean([bool(multi_day(patient, patient.signal)) for patient in patients])
        print(f"A cycle where there is none, {name}: {alone:.1%}, with a marker {both:.1%}")


def states():
    policy, rows = AlarmPolicy(sph=0, sop=300, threshold=0.5), []
    for seed in range(RUNS):
        sleep = simulate_hypnogram(60 * 24, seed=seed)
        even = simulate_seizures(60, clustering=0.5, seed=seed)
        risks = dict.fromkeys(NREM, 5)
        onsets = simulate_seizures(
            60, clustering=0.5, hypnogram=sleep, state_risk=risks, seed=seed
        ).onsets
        times = np.arange(300, 60 * 86_400, 300)
        asleep = np.isin(sleep.stages[times // 30 - 1], NREM)
        due = np.searchsorted(onsets, times + 1800) > np.searchsorted(onsets, times)
        informed = asleep & (due | (np.random.default_rng(seed).random(len(times)) < 0.3))
        row = {
            "rates differ, no preference": seizures_by_state(even.onsets, sleep).p_value,
            "rates differ, NREM five times": seizures_by_state(onsets, sleep).p_value,
        }
        for name, scores in {"state only": asleep, "knows more": informed}.items():
            for chance in ("shift", "sleep"):
                row[f"{name} beats {chance}"] = evaluate_stream(
                    scores * 1.0, times, onsets, policy, chance=chance, states=sleep, seed=seed
                ).p_value
        rows.append(row)
    print((pd.DataFrame(rows) <= 0.05).mean())


def speed():
    for days in (30, 3 * 365):
        patient = simulate_seizures(days, daily=1, cycles={9: 1}, missing=0.05)
        signal = patient.signal.assign(other=np.sqrt(patient.marker[::-1]))
        time_patient(f"{days} days, two markers", patient.onsets, patient.recorded, signal)


def time_patient(name, onsets, recorded, signal):
    for step in ("1h", "1min"):
        seconds = best_time(
            lambda step=step: forecast_seizures(onsets, recorded, step=step, signal=signal), 2
        )
        report(f"forecast_seizures, {name}, step {step}", seconds)
    report(f"find_cycles, {name}", best_time(lambda: find_cycles(onsets, recorded, signal=signal)))
    tables = {
        "seizures": pd.DataFrame({"onset": onsets}),
        "recorded": pd.DataFrame(recorded, columns=["onset", "end"]),
        "signal": signal,
    }
    with tempfile.TemporaryDirectory() as folder:
        flags = []
        for flag, table in tables.items():
            table.to_csv(path := Path(folder, f"{flag}.csv"), index=False)
            flags += [f"--{flag}", path]
        words = command("forecast", *flags, "--step", "1h", "-o", Path(folder, "out.csv"))
        report(f"somnicta forecast, {name}, step 1h", process_time(words))
        report(f"somnicta cycles, {name}", process_time(command("cycles", *flags)))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (forecast, peaks, cycles, states, speed)}
    for name in sys.argv[1:] or parts:
        parts[name]()

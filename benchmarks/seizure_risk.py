"""Accuracy, error rates and speed of the cycle search, the state test and the forecaster.

Name the parts to run (forecast, commands, peaks, cycles, locking, states, speed); by default all.
"""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import seizure_processes
from harness import best_time, command, data, process_time, report
from scipy.stats import chisquare
from sklearn.metrics import roc_auc_score

from somnicta import Hypnogram
from somnicta.risk import find_cycles, forecast_seizures, seizures_by_state
from somnicta.simulate import simulate_hypnogram, simulate_seizures

HOUR = pd.Timedelta("1h")
RUNS = 200


def implant_patients():
    """Each patient's file, hourly table, and inputs as they would have become known."""
    for path in sorted((data() / "seizures/rns").glob("patient*.csv.gz")):
        table = pd.read_csv(path, parse_dates=["time"])
        seizures = table.time[table.seizures > 0] + HOUR / 2
        recorded = pd.DataFrame({"onset": table.time, "duration": HOUR})
        signal = table.drop(columns="seizures").assign(time=table.time + HOUR)
        yield path, table, (seizures, recorded, signal)


def show_forecasts(rows):
    figures = pd.DataFrame.from_dict(rows, orient="index")
    print(figures.round(3).to_string(), figures.median().round(4), sep="\n")
    print(f"Median ROC area (target 0.73): {figures.roc_area.median():.3f}")
    print(f"Skill above the 90-day average (target 10): {(figures.skill > 0).sum()} of {len(rows)}")


def forecast():
    """The last 40% of each record, scored without any of our scoring code."""
    rows = {}
    for path, table, (seizures, recorded, signal) in implant_patients():
        late, seized = slice(int(0.6 * len(table)), None), table.seizures > 0
        hourly = partial(forecast_seizures, seizures, recorded, step="1h")
        forecasts = {
            "roc_area": hourly(signal=signal).probability,
            "no_signal": hourly().probability,
            "time_of_day": hourly(method="time-of-day").probability,
            "moving_average": seized.shift().rolling(90 * 24, min_periods=1).mean(),
        }
        row = {name: roc_auc_score(seized[late], each[late]) for name, each in forecasts.items()}
        errors = {name: ((each - seized)[late] ** 2).mean() for name, each in forecasts.items()}
        skill = 1 - errors["roc_area"] / errors["moving_average"]
        rows[path.name] = row | {"skill": skill, "seizures": seized[late].sum()}
    show_forecasts(rows)


def commands():
    """The same through ``somnicta forecast`` and ``somnicta score``, on the files as they are."""
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "forecast.csv")
        for path, table, _ in implant_patients():
            history = ("--seizures", path, "--recorded", path)
            run("forecast", *history, "--signal", path, "--step", "1h", "-o", output)
            pd.read_csv(output)[int(0.6 * len(table)) :].to_csv(output, index=False)
            scored = json.loads(run("score", *history, "--forecast", output, "--json"))
            scores = scored["probability"]
            rows[path.name] = {
                "roc_area": scores["roc_auc"],
                "skill": scores["brier_skill"]["moving_average"],
            }
    show_forecasts(rows)


def run(*arguments):
    return subprocess.run(command(*arguments), check=True, capture_output=True).stdout


def mismatch(ours, theirs):
    """The mean distance in log period from each peak to the nearest of the other list."""
    distances = np.abs(np.log(np.divide.outer(ours, theirs)))
    return (distances.min(axis=0).mean() + distances.min(axis=1).mean()) / 2


def locks_to_marker(result):
    tested = (each for each in (*result.cycles, *result.candidates) if each.source != "seizures")
    return any(each.locking and each.locking.p_value <= 0.05 for each in tested)


def peaks():
    listed = pd.read_csv(data() / "seizures/rns/published_periods.csv", index_col="patient")
    published = listed.multidien_peaks_days.map(json.loads)
    rows = []
    for path, _, (seizures, recorded, signal) in implant_patients():
        patient = int(path.name[7:9])
        result = find_cycles(seizures, recorded, signal=signal)
        found = result.to_dict()["peaks"]
        sure = any(cycle.period_days > 1 for cycle in result.cycles)
        ours = [found["iea_1"], found["iea_2"]]
        apart = pd.Series({n: np.mean([*map(mismatch, ours, p)]) for n, p in published.items()})
        own, others, rank = apart[patient], apart.drop(patient).mean(), apart.rank()[patient]
        rows.append((patient, own, others, rank, sure, locks_to_marker(result)))
    names = ["patient", "own", "others", "rank", "multi_day_cycle", "locks_to_marker"]
    figures = pd.DataFrame(rows, columns=names).set_index("patient")
    print(figures.round(3), figures.mean().round(3), sep="\n")
    print(f"Closer to their own periods: {(figures.own < figures.others).sum()} of {len(rows)}")


def own_patient(days, seed, period=None, **settings):
    cycles = {period: 1} if period else {}
    patient = simulate_seizures(days, cycles=cycles, missing=0.2, seed=seed, **settings)
    return patient.onsets, patient.recorded


def simulators():
    """Functions of the days, a seed and a period, which give onsets and recorded time."""
    yield "somnicta.simulate", own_patient
    for process, gaps in seizure_processes.CASES:
        name = f"{process.__name__}, {gaps.__name__}"
        yield name, partial(seizure_processes.patient, process, gaps)


def periods(onsets, recorded, signal=None):
    return np.array([c.period_days for c in find_cycles(onsets, recorded, signal=signal).cycles])


def cycles():
    print("A year with one seizure a day. Targets: 90% recovered, at most 6% false.")
    for name, patient in simulators():
        recovered = [
            (np.abs(periods(*patient(365, seed, period)) / period - 1) <= 0.1).any()
            for seed, period in enumerate(np.linspace(5, 30, RUNS))
        ]
        false = [periods(*patient(365, RUNS + seed)).size > 0 for seed in range(2 * RUNS)]
        print(f"{name:<24} {np.mean(recovered):6.1%} recovered {np.mean(false):6.1%} false")
    patients = (simulate_seizures(365, missing=0.2, seed=seed) for seed in range(RUNS))
    false = [periods(each.onsets, each.recorded, each.signal).size > 0 for each in patients]
    print(f"With a marker that only drifts: {np.mean(false):.1%} false")


def locking():
    """How often seizures seem to lock to a marker: their own, or a stranger's."""
    simulated = list(simulators())
    own, strange = [], []
    for seed, period in enumerate(np.linspace(5, 30, RUNS)):
        patient = simulate_seizures(365, cycles={period: 1}, missing=0.2, seed=seed)
        stranger = simulated[seed % len(simulated)][1](365, RUNS + seed)
        own.append(find_cycles(patient.onsets, patient.recorded, signal=patient.signal))
        strange.append(find_cycles(*stranger, signal=patient.signal))
    for name, results in {"their own": own, "a stranger's": strange}.items():
        print(f"Seizures lock to {name} marker: {np.mean([*map(locks_to_marker, results)]):.1%}")


def share_significant(risks):
    """How often our test finds a difference, and how often a chi-square test of the counts does."""
    ours, plain = [], []
    for risk in risks:
        counts, hours = np.array([(r.n_seizures, r.hours) for r in risk.rates[:-1] if r.hours]).T
        if not np.isnan(risk.p_value):
            ours.append(risk.p_value <= 0.05)
            plain.append(chisquare(counts, hours * counts.sum() / hours.sum()).pvalue <= 0.05)
    return f"{np.mean(ours):6.1%} (chi-square {np.mean(plain):5.1%}) of {len(ours)}"


def unrelated_sleep(hours, rng):
    """Sleep that keeps no time of day, so that real seizures cannot be related to it."""
    minutes = rng.gamma(4, np.tile([16, 8], int(hours) // 6 + 9) * 60 / 4).astype(int)
    stages = np.resize(["AWAKE", "N2"], len(minutes)).repeat(minutes)[rng.integers(1440, 4320) :]
    return Hypnogram.from_stages(stages[: int(hours * 60) + 1], epoch=60)


def scalp_patients(rng):
    seizures, recorded = (
        pd.read_csv(data() / f"seizures/chbmit/{name}.csv") for name in ("seizures", "recorded")
    )
    for patient, spans in recorded.groupby("patient"):
        hours, own = (spans.onset + spans.duration).max() / 3600, seizures.patient == patient
        for _ in range(20):
            yield seizures_by_state(seizures[own], unrelated_sleep(hours, rng), spans)


def states():
    print("Runs in which the rates seem to differ between states. Without a preference: 5%.")
    for days in (14, 60):
        sleep = simulate_hypnogram(days * 24)
        for name, patient in simulators():
            patients = (patient(days, seed) for seed in range(2 * RUNS))
            risks = (seizures_by_state(on, sleep, spans) for on, spans in patients if len(spans))
            print(f"{days} days, {name:<24} {share_significant(risks)}")
        nrem = {"hypnogram": sleep, "state_risk": dict.fromkeys(["N1", "N2", "N3"], 3)}
        patients = (own_patient(days, seed, **nrem) for seed in range(RUNS))
        risks = (seizures_by_state(onsets, sleep, spans) for onsets, spans in patients)
        print(f"{days} days, three times the rate in NREM {share_significant(risks)}")
    real = share_significant(scalp_patients(np.random.default_rng(0)))
    print(f"CHB-MIT's onsets and gaps against unrelated sleep {real}")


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
    parts = {
        part.__name__: part for part in (forecast, commands, peaks, cycles, locking, states, speed)
    }
    for name in sys.argv[1:] or parts:
        parts[name]()

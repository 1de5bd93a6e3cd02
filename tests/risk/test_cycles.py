import json

import numpy as np
import pandas as pd
import pytest

from somnicta import SomnictaError
from somnicta.risk import find_cycles
from somnicta.simulate import simulate_seizures

HOUR, DAY = 3600, 86_400


def periods(report, source="seizures"):
    return [cycle.period_days for cycle in report.cycles if cycle.source == source]


def within(times, spans):
    return np.searchsorted(np.ravel(spans), times, side="right") % 2 == 1


@pytest.mark.parametrize("period", [5, 11.3, 30])
def test_a_planted_period_is_found_through_gaps_and_clusters(period):
    patient = simulate_seizures(365, cycles={period: 1}, missing=0.2, seed=3)
    report = find_cycles(patient.onsets, patient.recorded)
    assert periods(report) == [pytest.approx(period, rel=0.04)]


def test_a_few_huge_bursts_do_not_hide_a_cycle():
    patient = simulate_seizures(365, per_day=0.5, cycles={11: 1}, clustering=0)
    bursts = np.add.outer(np.array([40, 133.25, 150.5, 290.75]) * DAY, np.arange(60) * 300)
    report = find_cycles(np.append(patient.onsets, bursts), patient.recorded)
    assert periods(report) == [pytest.approx(11, rel=0.02)]


def test_two_cycles_and_the_clock_are_told_apart():
    patient = simulate_seizures(365, per_day=2, daily=1, peak_hour=15, cycles={7: 1, 23: 1})
    report = find_cycles(patient.onsets, patient.recorded)
    assert periods(report) == pytest.approx([1, 7, 23], rel=0.03)
    assert report.time_of_day.phase == pytest.approx(15 / 24 * 2 * np.pi, abs=0.15)


def test_the_harmonics_of_a_sharp_cycle_are_no_cycles_of_their_own():
    patient = simulate_seizures(365, per_day=2, cycles={20: 2})
    assert periods(find_cycles(patient.onsets, patient.recorded)) == [pytest.approx(20, rel=0.02)]


def test_clusters_that_last_for_days_are_no_cycle():
    settings = {"per_day": 2, "clustering": 0.7, "cluster_delay": "2d", "missing": 0.2}
    patients = [simulate_seizures(200, seed=seed, **settings) for seed in range(40)]
    assert sum(bool(find_cycles(each.onsets, each.recorded).cycles) for each in patients) <= 3


@pytest.mark.parametrize(("every", "on"), [(DAY, 14 * HOUR), (7 * DAY, 5 * DAY)])
def test_regular_gaps_are_no_cycle(every, on):
    patient = simulate_seizures(364, per_day=5, seed=1)
    spans = [(start, start + on) for start in range(0, 364 * DAY, every)]
    signal = patient.signal[within(patient.marker_times, spans)]
    report = find_cycles(patient.onsets[within(patient.onsets, spans)], spans, signal=signal)
    assert report.cycles == ()
    assert report.time_of_day.strength < 0.1


def test_locking_under_even_coverage_is_the_plain_phase_locking_value():
    patient = simulate_seizures(100, daily=1.5)
    locking = find_cycles(patient.onsets, patient.recorded).time_of_day
    plain = np.exp(2j * np.pi * patient.onsets / DAY).mean()
    assert locking.strength * np.exp(1j * locking.phase) == pytest.approx(plain, abs=1e-3)
    assert locking.counts.sum() == len(patient.onsets)
    assert locking.hours == pytest.approx(100)


def test_seizures_lock_to_the_rising_phase_of_a_marker():
    times = np.arange(300 * 24) * HOUR
    noise = np.random.default_rng(0).normal(size=len(times))
    signal = pd.DataFrame({"time": times, "x": np.cos(2 * np.pi * times / (10 * DAY)) + noise})
    onsets = (np.arange(30) * 10 + 7.5 + noise[:30]) * DAY
    report = find_cycles(onsets, [(0, 302 * DAY)], signal=signal)
    (cycle,) = (each for each in report.cycles if each.source == "x")
    assert cycle.period_days == pytest.approx(10, rel=0.01)
    assert cycle.locking.phase == pytest.approx(1.5 * np.pi, abs=0.25)
    assert cycle.locking.p_value < 0.001
    assert "before the peak" in str(report)


def test_seizures_do_not_lock_to_a_strangers_marker():
    own, stranger = simulate_seizures(365, seed=1), simulate_seizures(365, cycles={9: 1}, seed=2)
    (cycle,) = find_cycles(own.onsets, own.recorded, signal=stranger.signal).cycles
    assert (cycle.source, round(cycle.period_days)) == ("spikes", 9)
    assert cycle.locking.p_value > 0.05


def test_a_marker_sampled_daily_has_multi_day_cycles_but_no_daily_one():
    patient = simulate_seizures(365, cycles={12: 1})
    report = find_cycles([], signal=patient.signal[::24])
    assert periods(report, "spikes") == [pytest.approx(12, rel=0.02)]


def test_the_time_of_day_is_local_across_daylight_saving():
    onsets = pd.date_range("2024-01-01 03:10", periods=300, freq="D").delete(90)
    onsets += pd.to_timedelta(np.arange(299) % 3 * 10, "min")
    locking = find_cycles(onsets.tz_localize("America/New_York")).time_of_day
    assert locking.counts[3] == 299


def test_a_diary_of_dates_says_nothing_about_the_time_of_day():
    days = simulate_seizures(365, cycles={9: 1.5}).onsets // DAY
    report = find_cycles(pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"))
    assert report.time_of_day is None
    assert periods(report) == [pytest.approx(9, rel=0.02)]


@pytest.mark.parametrize("onsets", [[], [100], [100, 4000, 9000]])
def test_a_short_or_empty_record_reports_nothing_and_says_why(onsets):
    flat = pd.DataFrame({"time": [0, 3600, 7200], "x": 1.0})
    report = find_cycles(onsets, [(0, DAY)], signal=flat)
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False))["cycles"] == []
    assert "Too little" in str(report)


def test_several_patients_are_not_mixed():
    seizures = pd.DataFrame({"onset": [1, 2], "patient": ["a", "b"]})
    with pytest.raises(SomnictaError, match="one patient at a time"):
        find_cycles(seizures)


def test_peaks_of_real_counts_include_the_published_period(data):
    table = pd.read_csv(data / "seizures/rns/patient01.csv.gz", parse_dates=["time"])
    report = find_cycles([], signal=table[["time", "iea_2"]])
    assert periods(report, "iea_2") == [pytest.approx(33, rel=0.05)]

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

from somnicta import Hypnogram, SomnictaError
from somnicta.forecasting import AlarmPolicy, evaluate, evaluate_stream

DAY = 86_400
POLICY = AlarmPolicy(sph=300, sop=600)
MINUTES = np.arange(0, DAY, 60)


def fired(scores, policy, times=MINUTES):
    return evaluate_stream(scores, times, [], policy).alarm_table().onset.tolist()


def test_tables_tell_which_seizure_and_which_alarm():
    report = evaluate([12_000, 3000], [18_000, 3600, 2 * DAY], POLICY, recorded=[(0, DAY)])
    seizures, alarms = report.seizure_table(), report.alarm_table()
    assert seizures.caught.tolist() == [True, False, False]
    assert seizures.assessable.tolist() == [True, True, False]
    assert seizures.lead_time.tolist() == pytest.approx([600, np.nan, np.nan], nan_ok=True)
    assert alarms.to_numpy().tolist() == [
        [3000, 3300, 3900, True, False],
        [12_000, 12_300, 12_900, False, True],
    ]


def test_intervals_are_wilsons_and_poissons():
    seizures = np.arange(1, 11) * 7200
    alarms = [*(seizures[:8] - 400), 100, 800, 1500]
    policy = replace(POLICY, fp_denominator="total")
    report = evaluate(alarms, seizures, policy, recorded=[(0, DAY)])
    assert (report.sensitivity_low, report.sensitivity_high) == pytest.approx(
        (0.49016, 0.94332), 1e-4
    )
    rates = 24 * report.fp_per_hour_low, 24 * report.fp_per_hour_high
    assert rates == pytest.approx((0.6187, 8.7673), 1e-4)


def test_a_lead_seizure_is_measured_from_the_end_of_the_last():
    policy = replace(POLICY, lead_gap="1h")
    seizures = [(1000, 1600), (5000, 5010), (8610, 8620)]
    report = evaluate([4500], seizures, policy, recorded=[(0, DAY)])
    assert report.seizure_table().scored.tolist() == [True, False, True]
    assert (report.n_tp, report.n_fp) == (0, 0)


def test_rising_edges_fire_once_per_run():
    scores = (MINUTES < 1500) | (MINUTES == 6000)
    assert fired(scores, POLICY) == [0, 600, 1200, 6000]
    assert fired(scores, replace(POLICY, rising_edge=True)) == [0, 6000]


def test_firing_power_looks_only_back():
    policy = replace(POLICY, threshold=0.7, firing_window="10min", refractory="1d")
    assert fired((MINUTES >= 6000) | (MINUTES == 600), policy) == [6360]


def test_one_sample_after_a_gap_has_little_firing_power():
    times = np.r_[0:600:60, 9000:9600:60]
    assert fired(times == 9000, replace(POLICY, firing_window="10min"), times) == []


def test_days_without_a_score_are_not_scored():
    scores, times = MINUTES == 3000, MINUTES + 9 * DAY
    seizures = [DAY, 9 * DAY + 3600]
    report = evaluate_stream(scores, times, seizures, POLICY, recorded=[(0, 10 * DAY)])
    assert (report.sensitivity, report.n_unassessable, report.recorded_seconds) == (1, 1, DAY)


def test_figures_by_state_take_the_epoch_before_onset():
    hypnogram = Hypnogram.from_stages(["AWAKE"] * 120 + ["N2"] * 120 + ["UNKNOWN"] * 120)
    report = evaluate([0, 6600], [7210], POLICY, recorded=[(0, 10_800)], states=hypnogram)
    awake, asleep, unknown = report.by_state
    assert (awake.n_seizures, awake.fp_per_hour, awake.time_in_warning) == (0, 1, 1 / 6)
    assert (asleep.state, asleep.sensitivity, asleep.time_in_warning) == ("N2", 1, 1 / 12)
    assert (unknown.state, unknown.n_seizures) == ("UNKNOWN", 0)
    assert report.seizure_table().state.tolist() == ["N2"]


def test_zones_are_kept_in_tables():
    start = pd.Timestamp("2024-03-31 01:55", tz="Europe/Paris")
    seizure = datetime(2024, 3, 31, 1, 5, tzinfo=UTC)
    report = evaluate([start], [seizure], POLICY, recorded=[(start, start + pd.Timedelta("1h"))])
    assert report.lead_time_mean == 600
    assert str(report.seizure_table().onset[0]) == "2024-03-31 03:05:00+02:00"


@pytest.mark.parametrize(
    ("alarms", "options", "message"),
    [
        ([DAY + 1], {}, "outside recorded time"),
        ([datetime(2024, 1, 1)], {}, "same kind of time"),
        ([0], {"recorded": []}, "no recorded time"),
        ([0], {"recorded": [(0, 1e10)]}, "stray timestamp"),
        ([0], {"chance": "poisson"}, "Choose from"),
        ([0], {"chance": "sleep"}, "needs sleep states"),
        ([0], {"states": {"a": [(0, 9)], "b": [(5, 9)]}}, "overlap"),
        ([0], {"states": {"a": [(-9, -1)]}}, "none of the recorded time"),
    ],
)
def test_bad_records_are_refused(alarms, options, message):
    with pytest.raises(SomnictaError, match=message):
        evaluate(alarms, [3600], POLICY, **({"recorded": [(0, DAY)]} | options))


@pytest.mark.parametrize(
    ("scores", "times", "message"),
    [
        ([0, 1, 0], [0, 60, 60], "several scores"),
        ([0, 1], [0, 60, 120], "one score per time"),
        ([0, np.inf], [0, 60], "infinite"),
        (["low", "high"], [0, 60], "must be numbers"),
        ([], [], "no scores"),
        ([1], [0], "no step"),
    ],
)
def test_bad_streams_are_refused(scores, times, message):
    with pytest.raises(SomnictaError, match=message):
        evaluate_stream(scores, times, [], POLICY)


@pytest.mark.parametrize("missing", [65_535, 65_536, 65_537])
def test_one_missing_sample_is_found_anywhere_in_a_long_stream(missing):
    times = np.delete(np.arange(100_000), missing)
    assert evaluate_stream(np.zeros(times.size), times, [], POLICY).recorded_seconds == 99_999


def test_a_long_gap_takes_nothing_from_the_recorded_time_around_it():
    recorded = [(0, 3600), (9 * DAY, 9 * DAY + 3600)]
    times = np.concatenate([np.arange(start + 60, end + 1, 60) for start, end in recorded])
    report = evaluate_stream(np.zeros(120), times, [], POLICY, recorded=recorded)
    assert report.recorded_seconds == 7200


@pytest.mark.parametrize("step", [DAY, 7 * DAY])
def test_one_missing_long_step_stays_recorded(step):
    times = np.delete(np.arange(1, 21), 10) * step
    report = evaluate_stream(np.zeros(19), times, [], POLICY, recorded=[(0, 21 * step)])
    assert report.recorded_seconds == 21 * step


def test_masked_scores_are_unrecorded():
    scores = np.ma.masked_greater([0.9, 1e20, 0.9], 1)
    assert fired(scores, POLICY, [0, 600, 1200]) == [0, 1200]


def test_recorded_time_may_be_zipped():
    recorded = zip([0, 5000], [1000, 7000], strict=True)
    assert evaluate([], [], POLICY, recorded=recorded).recorded_seconds == 3000


def test_mostly_unknown_sleep_gives_no_verdict_on_the_state():
    seizures = np.arange(5000, DAY, 9100)
    verdicts = [
        evaluate(
            seizures - 600,
            seizures,
            POLICY,
            recorded=[(0, DAY)],
            states={"asleep": [(0, known * DAY)]},
            chance="sleep",
        ).verdict
        for known in (0.4, 0.6)
    ]
    assert verdicts == ["too little staged to tell", "better than chance"]

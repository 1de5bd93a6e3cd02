"""Twenty-one ways in which a scorer can mislead, each with the right value."""

import json
import math
from dataclasses import FrozenInstanceError, replace
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

from somnicta.core.errors import SomnictaError, SomnictaWarning
from somnicta.forecasting import (
    AlarmPolicy,
    DetectionRules,
    assess,
    evaluate,
    evaluate_stream,
    observed_lead_times,
    onset_labels,
    pool,
    probability_scores,
    random_predictor_p,
    score_detections,
    sensitivity_curve,
    sweep_thresholds,
)

DAY = 86_400
POLICY = AlarmPolicy(sph=300, sop=600)
MINUTES = np.arange(0, DAY, 60)
THREE = [3600, 7200, 18_000]
TWO_HOURS = [(0, 3600), (32_400, 36_000)]
GAPPED = np.r_[0:3600:60, 32_400:36_000:60]


def scored(alarms, seizures, policy=POLICY, recorded=((0, DAY),), **options):
    return evaluate(alarms, seizures, policy, recorded=recorded, **options)


def test_01_a_sustained_warning_keeps_covering():
    always = evaluate_stream(np.ones(MINUTES.size), MINUTES, THREE, POLICY)
    assert (always.sensitivity, always.time_in_warning) == (1, approx(1 - 300 / DAY))
    assert evaluate_stream((MINUTES >= 2400) & (MINUTES < 3600), MINUTES, [3600], POLICY).n_tp == 1
    ramp = np.where(MINUTES <= 3600, (MINUTES - 1200) / 2400, 0)
    sweep = sweep_thresholds(ramp, MINUTES, [3600], POLICY, thresholds=[0.1, 0.5, 0.7, 0.95])
    assert [report.sensitivity for report in sweep.reports] == [1, 1, 1, 0]


def test_02_the_origin_does_not_matter():
    alarms, origin = np.array([3000, 6900, 12_000]), 1.7e9
    report = scored(alarms + origin, np.add(THREE, origin), recorded=[(origin, origin + DAY)])
    assert report == scored(alarms, THREE)
    assert (report.interictal_seconds, report.n_tn) == (81_900, 135)
    assert report.chance_sensitivity == approx(1 / 48)


@pytest.mark.parametrize(
    "kind",
    [
        lambda times: times,
        lambda times: times.as_unit("ns").to_numpy(),
        lambda times: times.as_unit("s").to_numpy(),
        lambda times: times.tz_localize("Asia/Kolkata"),
        lambda times: times.to_pydatetime(),
        lambda times: times - times[0],
    ],
)
def test_03_datetimes_are_times(kind):
    times = kind(pd.date_range("2024-01-01", periods=1440, freq="min"))
    policy = AlarmPolicy(timedelta(minutes=5), "10min")
    report = evaluate_stream(MINUTES == 3000, times, times[60:61], policy)
    assert (report.sensitivity, report.interictal_seconds, report.n_tn) == (1, 84_900, 141)


def test_04_gaps_are_not_recorded_time():
    false = evaluate_stream(GAPPED == 600, GAPPED, [], POLICY)
    assert (false.fp_per_hour, false.n_opportunities) == (0.5, 12)
    unseen = scored([600], [1200, 18_000], recorded=TWO_HOURS)
    assert (unseen.sensitivity, unseen.n_unassessable) == (1, 1)
    across, edges = np.isin(GAPPED, [3540, 32_400]), replace(POLICY, rising_edge=True)
    assert evaluate_stream(across, GAPPED, [33_000], edges).sensitivity == 1
    always = evaluate_stream(np.ones(120), GAPPED, [1000, 2000, 3000, 34_000, 35_000], POLICY)
    assert (always.time_in_warning, always.p_value) == (approx(11 / 12), 1)


def test_05_order_is_nothing_and_a_missing_score_is_a_gap():
    backwards = evaluate_stream([0.9, 0, 0.9], [6000, 3000, 0], [600], POLICY)
    assert (backwards.alarm_table().onset.tolist(), backwards.sensitivity) == ([0, 6000], 1)
    dropout = evaluate_stream([0.9, math.nan, 0.9], [0, 600, 1200], [], POLICY)
    assert dropout.recorded_seconds == 1200
    assert scored([3000], [3600, 999_999]).sensitivity == 1
    repeated = scored([3000], [3600, 3600, 20_000])
    assert (repeated.sensitivity, repeated.n_repeated) == (0.5, 1)
    assert scored([3000], [[3600, 3660]]).n_seizures == 1


@pytest.mark.parametrize(
    "call",
    [
        lambda: evaluate_stream(np.full(1440, math.nan), MINUTES, [3600], POLICY),
        lambda: scored([3000], [3600, math.nan]),
        lambda: scored([3000, math.nan], [3600]),
        lambda: assess([60], forecast=pd.DataFrame({"time": [0, 60], "probability": [5, 90]})),
    ],
)
def test_05_missing_times_and_percentages_are_refused(call):
    with pytest.raises(SomnictaError):
        call()


def test_06_a_warning_that_never_ends_does_not_beat_chance():
    report = scored(np.arange(0, DAY, 600), np.arange(5000, 80_000, 7000))
    assert (report.improvement_over_chance, report.p_value) == (approx(0), 1)
    for seed, alarm in enumerate([3000, 85_800]):
        assert scored([alarm], [alarm + 500], seed=seed).chance_sensitivity == approx(600 / DAY)
    with pytest.raises(SomnictaError, match="number of shifts"):
        scored([3000], [3600], n_shifts=0)


def test_07_a_clock_beats_shift_and_does_not_beat_daily():
    days = np.arange(30) * DAY
    shift, daily = (
        scored(days + 3000, days + 3600, recorded=[(0, 30 * DAY)], chance=chance)
        for chance in ("shift", "daily")
    )
    assert shift.verdict == "better than chance"
    assert (daily.improvement_over_chance, daily.p_value) == (0, 1)


def test_08_a_cluster_is_not_several_successes():
    cluster = [3400, 3500, 3600]
    report, single = scored([3000, 20_000], cluster), scored([3000, 20_000], [3600])
    assert (report.ppv, report.alarm_precision) == (0.75, 0.5)
    assert report.sensitivity_low == single.sensitivity_low
    assert report.p_value > 0.005
    leads = scored([3000, 20_000], cluster, replace(POLICY, lead_gap="4h"))
    assert (leads.n_seizures, leads.n_clustered) == (1, 2)
    assert scored([3000, 3100, 3200, 20_000], [3600]).alarm_precision == 0.75


@pytest.mark.parametrize("scale", [np.asarray, np.log])
def test_09_the_curve_finds_a_rare_event_forecaster(scale):
    scores = np.select([MINUTES == 3000, MINUTES == 60_000], [0.01, 1], 1e-4)
    curve = sensitivity_curve(scale(scores), MINUTES, [3600], POLICY)
    assert curve.area_above_chance == approx(0.490, abs=0.001)
    assert curve.at(time_in_warning=0.2).sensitivity == 1
    assert curve.at(sensitivity=0.75).time_in_warning == approx(1200 / DAY)


def test_10_false_alarms_outside_interictal_time_are_told_apart():
    report = scored([3500, 3700], [3600])
    assert (report.n_fp, report.interictal_fp_per_hour) == (2, 0)
    assert math.isnan(scored([700], [600], recorded=[(0, 1200)]).fp_per_hour)
    long = scored([], [(3600, 3900)], replace(POLICY, postictal="1h"))
    assert long.interictal_seconds == DAY - 900 - 300 - 3600


def test_11_time_in_warning_is_cut_to_the_record():
    assert scored([0, 600], [], recorded=[(0, 1000)]).time_in_warning == 0.7
    assert scored([3590], [], recorded=[(0, 3600)]).time_in_warning == 0
    assert evaluate_stream(np.zeros(1440), MINUTES, [], POLICY).recorded_seconds == DAY
    assert evaluate_stream([1], [0], [400], POLICY, recorded=[(0, 1000)]).n_tp == 1


def test_12_labels_follow_the_horizon_and_the_times():
    labels = onset_labels(MINUTES, [3600], 300, 600)
    assert MINUTES[labels].tolist() == list(range(2760, 3301, 60))
    curve = sensitivity_curve(labels, MINUTES, [3600], POLICY)
    assert curve.area_above_chance > 0.49


def test_13_a_positive_improvement_is_no_verdict():
    random = np.random.default_rng(0)
    reports = [
        scored(random.uniform(0, DAY, 30), random.uniform(0, DAY, 8), seed=seed)
        for seed in range(300)
    ]
    assert np.mean([report.improvement_over_chance > 0 for report in reports]) > 0.3
    assert np.mean([report.verdict == "better than chance" for report in reports]) <= 0.05


def test_14_sample_scores_do_not_bound_alarm_scores():
    scores = np.isin(MINUTES, np.subtract(THREE, 600))
    assert scores[onset_labels(MINUTES, THREE, 300, 600)].mean() == approx(0.1)
    assert evaluate_stream(scores, MINUTES, THREE, POLICY).sensitivity == 1
    with pytest.raises(SomnictaError, match="at least 0"):
        random_predictor_p(1, 2, -1, 600)


def test_15_calibration_invents_no_bins_and_adds_up():
    assert len(probability_scores([0.05, 0.95], [0, 1], binning="uniform").bins) == 2
    tied = probability_scores([0.01] * 95 + [0.9] * 5, [0] * 95 + [1] * 5)
    assert tied.resolution == approx(0.0475)
    close = probability_scores([0.01, 0.09], [0, 1], binning="uniform")
    within = close.within_bin_variance - close.within_bin_covariance
    assert close.reliability - close.resolution + close.uncertainty + within == approx(0.4141)
    edges = probability_scores([0.29, 0.3, 0.59, 0.6, 0.7], [0] * 5, binning="uniform")
    assert len(edges.bins) == 5
    assert probability_scores([0.1, math.nan], [0, 1]).n_steps == 1


def test_16_labels_are_checked_and_scores_may_be_logits():
    for labels in ([-1, 1], [1, 2], [0, 0.9], [0, math.nan]):
        with pytest.raises(SomnictaError, match="labels"):
            probability_scores([0.1, 0.9], labels)
    logits = probability_scores([-2, 3], [0, 1])
    assert (logits.roc_auc, math.isnan(logits.brier)) == (1, True)
    one_class = probability_scores([0.1, 0.1], [0, 0])
    assert (one_class.brier, math.isnan(one_class.roc_auc)) == (approx(0.01), True)


def test_17_no_setting_is_silently_ignored():
    with pytest.raises(SomnictaError, match="Interictal"):
        AlarmPolicy(300, 600, fp_denominator="Interictal")
    total = scored([12_000], THREE, replace(POLICY, fp_denominator="total"))
    assert (total.fp_per_hour, total.interictal_seconds) == (1 / 24, 81_900)
    with pytest.warns(SomnictaWarning, match="as given"):
        result = assess([], alarms=[1, 2, 3], recorded=[(0, DAY)], sph=0, sop=60, refractory=60)
    assert result.report.n_fp == 3


def test_18_patients_keep_their_own_timelines_and_nulls():
    alarms = pd.DataFrame({"patient": [1, 2], "onset": [3000, 39_960]})
    seizures = pd.DataFrame({"patient": [1, 2], "onset": [40_600, 3600]})
    cohort = assess(seizures, alarms=alarms, recorded=[(0, DAY)], sph=300, sop=600).report
    assert (cohort.sensitivity, cohort.n_fp) == (0, 2)
    with pytest.raises(SomnictaError, match="one patient at a time"):
        scored(alarms, seizures)

    def at_chance(warned, seizures):
        return scored([0], seizures, AlarmPolicy(0, warned), [(0, 100)], chance="snyder")

    both = {"a": at_chance(80, [*range(16), 90, 91, 92, 93]), "b": at_chance(5, [50, 60])}
    assert pool(both).p_value == approx(0.65, abs=0.005)
    assert pool(dict.fromkeys("abcde", scored([3000], [3600]))).sensitivity_low == approx(
        0.57, 0.01
    )


def test_19_decimal_times_meet_the_edge_exactly():
    for tenths in range(1, 2000, 7):
        assert observed_lead_times([tenths / 10], [900 + tenths / 10], 300, 600).tolist() == [900]
    assert scored([0.1], [900.1]).lead_time_mean == 900
    assert scored([0.1], [0.3], AlarmPolicy(0.2, 600)).n_tp == 1


def test_20_output_is_valid_and_fixed():
    report = scored([], [])
    figures = json.loads(report.to_json(), parse_constant=pytest.fail)
    assert (figures["sensitivity"], figures["p_value"]) == (None, None)
    assert (figures["policy"]["sop"], figures["chance"], figures["seed"]) == (600, "shift", 0)
    assert report.to_frame().loc[0, "sop"] == 600
    assert "no seizures to score" in str(report)
    with pytest.raises(FrozenInstanceError):
        report.n_tp = 1
    with pytest.raises(SomnictaError, match="horizon"):
        AlarmPolicy(math.nan, 600)


@pytest.mark.parametrize(
    ("seizures", "detections", "origin", "min_overlap", "n_tp"),
    [
        ([(1000, 1060), (100, 160)], [(100, 160), (1000, 1060)], 0, 0, 2),
        ([(100, 300), (120, 130)], [(250, 260)], 0, 0, 1),
        ([(100, 130)], [(100, 130)], 0, 0.5, 1),
        ([(100, 130)], [(100, 130)], 1.7e9, 0, 1),
        ([(10.1, 10.4)], [(10.1, 10.4)], 0, 0, 1),
    ],
)
def test_21_detections_in_any_order_shape_or_origin(
    seizures, detections, origin, min_overlap, n_tp
):
    report = score_detections(
        np.add(seizures, origin),
        np.add(detections, origin),
        recorded=[(origin, origin + 3600)],
        rules=DetectionRules(min_overlap=min_overlap),
    )
    assert (report.n_seizures, report.n_tp, report.n_fp) == (n_tp, n_tp, 0)
    assert report.sample_precision == 1

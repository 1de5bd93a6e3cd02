from typing import get_args

import numpy as np
import pandas as pd
import pytest

from somnicta import Hypnogram
from somnicta.forecasting import (
    AlarmPolicy,
    evaluate,
    evaluate_stream,
    onset_labels,
    random_predictor_p,
    snyder_p,
    snyder_sensitivity,
)
from somnicta.forecasting.nulls import ChanceName

DAY = 86_400
POLICY = AlarmPolicy(sph=300, sop=1800)
MONTH = [(0, 30 * DAY)]
HALVES = {"early": [(0, 15 * DAY)], "late": [(15 * DAY, 30 * DAY)]}


def test_random_predictor():
    assert random_predictor_p(3, 5, 0.375, 1800) == pytest.approx(0.038036, abs=1e-6)
    assert random_predictor_p(3, 5, 0.375, 1800, n_predictors=2) == pytest.approx(0.074625, 1e-4)
    assert (random_predictor_p(0, 5, 0, 1800), random_predictor_p(1, 5, 0, 1800)) == (1, 0)


def test_snyder():
    assert snyder_sensitivity(0.3, "90min", "5min") == pytest.approx(0.28613, abs=1e-5)
    assert snyder_p(8, 10, 0.2, "1h") == pytest.approx(7.79264e-5, 1e-5)
    assert snyder_p(2, 10, 0.2, "1h") == pytest.approx(1)


@pytest.mark.parametrize("chance", get_args(ChanceName))
def test_every_null_passes_an_oracle_and_no_silent_forecaster(chance):
    seizures = np.random.default_rng(0).uniform(DAY, 29 * DAY, 20)
    options = {"recorded": MONTH, "states": HALVES, "chance": chance}
    assert evaluate(seizures - 900, seizures, POLICY, **options).verdict == "better than chance"
    assert evaluate([], seizures, POLICY, **options).p_value == pytest.approx(1)
    assert np.isnan(evaluate(seizures, [], POLICY, **options).p_value)


def test_the_seed_fixes_the_draws():
    alarms, seizures = np.random.default_rng(1).uniform(0, 30 * DAY, (2, 200))
    first, again, other = (
        evaluate(alarms, seizures, POLICY, recorded=MONTH, seed=seed) for seed in (1, 1, 2)
    )
    assert first == again
    assert first.p_value != other.p_value
    assert first.smallest_p == 1 / 1001


def test_a_week_is_too_short_for_daily_shifts():
    seizures = np.arange(7) * (DAY + 7200) + 3600
    report = evaluate(seizures - 900, seizures, POLICY, recorded=[(0, 7 * DAY)], chance="daily")
    assert (report.smallest_p, report.verdict) == (1 / 7, "too short to tell")


def test_daily_shifts_compare_only_time_that_both_days_recorded():
    mornings = np.arange(40) * DAY + 3600
    recorded = [(start + day % 2 * 7200, start + 80_000) for day, start in enumerate(mornings)]
    alarms = mornings[::2] + 600
    report = evaluate(alarms, alarms + 900, POLICY, recorded=recorded, chance="daily")
    assert (report.improvement_over_chance, report.p_value) == (0, 1)


def test_daily_shifts_follow_the_local_clock_through_daylight_saving():
    alarms = pd.date_range("2024-03-10 07:00", periods=40, freq="D").tz_localize("Europe/Paris")
    seizures, recorded = alarms + pd.Timedelta("15min"), [(alarms[0], alarms[-1])]
    report = evaluate(alarms, seizures, POLICY, recorded=recorded, chance="daily")
    assert report.p_value == 1


@pytest.mark.parametrize("chance", ["shift", "surrogate", "daily"])
@pytest.mark.parametrize("gap", [1200, 7200])
def test_seizures_just_after_gaps_do_not_flatter_a_score_that_is_always_high(chance, gap):
    times, resumed = np.arange(0, 30 * DAY, 60), np.arange(1, 9) * (3 * DAY + 9000)
    times = times[~onset_labels(times, resumed - 1, 0, gap)]
    report = evaluate_stream(np.ones(times.size), times, resumed + 400, POLICY, chance=chance)
    assert (report.sensitivity, report.chance_sensitivity, report.p_value) == (1, 1, 1)


def test_given_alarms_that_restart_after_gaps_are_not_flattered():
    starts = np.arange(10) * 86_407
    alarms = np.add.outer(starts, np.arange(0, 36_000, 1800)).ravel()
    report = evaluate(alarms, starts + 400, POLICY, recorded=np.c_[starts, starts + 36_000])
    assert (report.sensitivity, report.p_value) == (1, 1)


def test_a_shared_hourly_grid_does_not_flatter_chance_alarms():
    alarms, seizures = (np.random.default_rng(n).choice(720, 100, False) * 3600 for n in (0, 1))
    report = evaluate(alarms, seizures, AlarmPolicy(0, "1h"), recorded=MONTH)
    assert report.chance_sensitivity == pytest.approx(1 - (1 - 100 / 720) ** 2, abs=0.02)


def nrem_patient(seed, hazard_lag):
    """Ten days of five-minute epochs, with clusters of seizures that favour NREM."""
    random = np.random.default_rng(seed)
    times = np.arange(0, 10 * DAY, 300)
    nrem = (times % DAY < 8 * 3600) & np.repeat(random.random(times.size // 4) < 0.6, 4)
    risk = np.where(np.roll(nrem, hazard_lag), 1, 0.1)
    firsts = random.choice(times.size, 40, p=risk / risk.sum())
    later = (np.repeat(firsts, 2) + random.integers(12, size=80)) % times.size
    epochs = np.r_[firsts, later[random.random(80) < risk[later]]]
    hypnogram = Hypnogram.from_stages(np.where(nrem, "N2", "AWAKE"), 300)
    return nrem, times, times[epochs] + random.uniform(0, 300, epochs.size), hypnogram


@pytest.mark.parametrize("lag", [0, 1])
def test_knowing_the_state_beats_shift_but_not_sleep(lag):
    passes = {"shift": 0, "sleep": 0}
    for seed in range(40):
        nrem, times, seizures, states = nrem_patient(seed, lag)
        for chance in passes:
            options = {"states": states, "chance": chance, "n_shifts": 199}
            stream = np.roll(nrem, lag), times, seizures, AlarmPolicy(0, 300)
            passes[chance] += evaluate_stream(*stream, **options).p_value < 0.05
    assert passes["shift"] >= 38
    assert passes["sleep"] <= 2


def test_knowing_more_beats_sleep_although_seizures_spoil_their_epochs():
    _, times, seizures, states = nrem_patient(0, 0)
    scores = onset_labels(times, seizures, 0, 300)
    spoiled = Hypnogram.from_stages(np.where(scores, "UNKNOWN", states.stages), 300)
    options = {"states": spoiled, "chance": "sleep"}
    assert evaluate_stream(scores, times, seizures, AlarmPolicy(0, 300), **options).p_value < 0.01

import math

import numpy as np
import pytest
from scipy import stats

from somnicta import Hypnogram, SomnictaError
from somnicta.core.errors import SomnictaWarning
from somnicta.risk import seizures_by_state
from somnicta.simulate import simulate_seizures

HOUR = 3600
NIGHT = Hypnogram.from_stages(["AWAKE"] * 240 + ["N2"] * 120 + ["UNKNOWN"] * 60 + ["REM"] * 60)
WEEKS = Hypnogram.from_stages((["N2"] * 48 + ["AWAKE"] * 96) * 40, epoch=600)


def by_state(risk):
    return {rate.state: rate for rate in risk.rates}


def test_rates_ratios_and_their_intervals_have_the_known_values():
    rates = by_state(seizures_by_state([600, 7500, 8000, 9000], NIGHT))
    assert list(rates) == ["AWAKE", "N2", "REM", "UNKNOWN"]
    assert [rate.hours for rate in rates.values()] == [2, 1, 0.5, 0.5]
    assert [rate.per_hour for rate in rates.values()] == [0.5, 3, 0, 0]
    assert rates["N2"].per_hour_interval == pytest.approx((0.6187, 8.7673), abs=1e-4)
    shares = np.array(stats.binomtest(3, 4).proportion_ci())
    assert rates["N2"].ratio == 6
    assert rates["N2"].ratio_interval == pytest.approx(2 * shares / (1 - shares))


@pytest.mark.parametrize(
    ("onset", "state"),
    [(7200, "AWAKE"), (7229, "AWAKE"), (7230, "N2"), (10_810, "N2"), (10, "UNKNOWN")],
)
def test_a_seizure_counts_for_the_epoch_before_the_one_that_it_spoils(onset, state):
    assert by_state(seizures_by_state([onset], NIGHT))[state].n_seizures == 1


def test_only_recorded_time_counts_and_what_is_not_staged_is_unknown():
    with pytest.warns(SomnictaWarning, match="1 of 2 seizures"):
        risk = seizures_by_state([600, 5 * HOUR], NIGHT, [(HOUR, 6 * HOUR)])
    rates = by_state(risk)
    assert (rates["AWAKE"].hours, rates["AWAKE"].n_seizures) == (1, 0)
    assert (rates["UNKNOWN"].hours, rates["UNKNOWN"].n_seizures) == (2.5, 1)
    assert math.isnan(risk.p_value)
    assert risk.to_dict()["rates"][1]["ratio"] is None


def test_a_preference_shows_even_where_every_night_is_alike():
    onsets = simulate_seizures(40, per_day=2, hypnogram=WEEKS, state_risk={"N2": 5}).onsets
    assert seizures_by_state(onsets, WEEKS).p_value < 0.01


def test_one_cluster_in_sleep_is_no_preference():
    assert seizures_by_state(HOUR + 60 * np.arange(20), WEEKS).p_value > 0.2


def test_clustered_seizures_without_a_preference_seldom_seem_to_have_one():
    patients = (
        simulate_seizures(40, clustering=0.7, cluster_delay="20min", seed=seed)
        for seed in range(100)
    )
    assert sum(seizures_by_state(each.onsets, WEEKS).p_value <= 0.05 for each in patients) <= 9


def test_a_hypnogram_from_another_time_is_refused():
    with pytest.raises(SomnictaError, match="none of the recorded time"):
        seizures_by_state([], NIGHT, [(100 * HOUR, 200 * HOUR)])

import numpy as np
import pytest
from scipy.stats import false_discovery_control

from somnicta import SomnictaError
from somnicta.forecasting import AlarmPolicy, evaluate, pool

DAY = 86_400
POLICY = AlarmPolicy(sph=300, sop=1800)
STATES = {"asleep": [(0, DAY)], "awake": [(DAY, 10 * DAY)]}


def patient(seed, n_caught, n_seizures=10, **options):
    seizures = np.random.default_rng(seed).uniform(3600, 10 * DAY, n_seizures)
    alarms = [0, *(seizures[:n_caught] - 900)]
    return evaluate(alarms, seizures, POLICY, recorded=[(0, 10 * DAY)], states=STATES, **options)


@pytest.fixture(scope="module")
def reports():
    each = patient(0, 10), patient(1, 9), patient(2, 0), patient(3, 0), patient(4, 0, 0)
    return dict(zip("abcde", each, strict=True))


def test_counts_and_hours_are_summed(reports):
    cohort = pool(reports)
    assert (cohort.n_patients, cohort.n_tp, cohort.n_seizures, cohort.n_fp) == (5, 19, 40, 5)
    hours = sum(own.interictal_seconds for own in reports.values()) / 3600
    assert cohort.fp_per_hour == pytest.approx(5 / hours)
    assert [state.recorded_seconds for state in cohort.by_state] == [5 * DAY, 45 * DAY]
    assert sum(state.n_tp for state in cohort.by_state) == 19


def test_false_discoveries_are_controlled_among_patients_with_seizures(reports):
    cohort = pool(reports)
    expected = false_discovery_control([reports[name].p_value for name in "abcd"])
    assert cohort.to_frame().q_value.tolist() == pytest.approx([*expected, np.nan], nan_ok=True)
    assert cohort.n_above_chance == 2


def test_unlike_patients_widen_the_interval(reports):
    cohort = pool(reports)
    assert cohort.sensitivity_low < 0.1 < 0.9 < cohort.sensitivity_high


def test_one_patient_pools_to_their_own_p(reports):
    assert pool({"b": reports["b"]}).p_value == pytest.approx(reports["b"].p_value)


def test_reports_under_different_nulls_are_refused(reports):
    with pytest.raises(SomnictaError, match="one null"):
        pool(reports | {"f": patient(5, 1, chance="daily")})

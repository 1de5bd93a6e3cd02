import math

import numpy as np
import pytest

from somnicta import SomnictaError
from somnicta.forecasting import alarm_classification, lead_time_summary, observed_lead_times


def test_known_matrix():
    matrix = alarm_classification(
        n_tp=2, n_fp=3, n_seizures=6, interictal_seconds=36_599, sop_seconds=600
    )
    assert matrix.to_dict() == pytest.approx(
        {"tp": 2, "fp": 3, "fn": 4, "tn": 57, "n_opportunities": 60, "sensitivity": 2 / 6}
        | {"specificity": 57 / 60, "ppv": 2 / 5, "npv": 57 / 61, "f1": 4 / 11}
    )


def test_true_negatives_stop_at_zero():
    matrix = alarm_classification(0, 9, 1, 1200, 600)
    assert (matrix.tn, matrix.specificity) == (0, 0)


def test_ratios_of_nothing_are_undefined():
    matrix = alarm_classification(0, 0, 0, 0, 600)
    assert np.isnan(
        [matrix.sensitivity, matrix.specificity, matrix.ppv, matrix.npv, matrix.f1]
    ).all()


@pytest.mark.parametrize(
    "counts",
    [
        (3, 0, 2, 600, 600),
        (-1, 0, 2, 600, 600),
        (1, 0.5, 2, 600, 600),
        (1, 0, 2, -1, 600),
        (1, 0, 2, math.nan, 600),
        (1, 0, 2, 600, 0),
    ],
)
def test_impossible_counts_are_refused(counts):
    with pytest.raises(SomnictaError):
        alarm_classification(*counts)


def test_lead_time_runs_from_the_earliest_alarm_and_follows_the_given_order():
    leads = observed_lead_times([6900, 3200, 2700, 2699], [7200, 50_000, 3600], sph=300, sop=600)
    assert leads.tolist() == [300, 900]


def test_lead_time_summary():
    assert lead_time_summary(np.array([300, 400, 800])) == {
        "lead_time_mean": 500,
        "lead_time_median": 400,
        "lead_time_min": 300,
        "lead_time_max": 800,
        "n_caught": 3,
    }


def test_no_catch_is_not_a_lead_of_zero():
    summary = lead_time_summary(observed_lead_times([], [3600], 300, 600))
    assert summary.pop("n_caught") == 0
    assert np.isnan(list(summary.values())).all()

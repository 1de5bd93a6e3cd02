import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn import metrics

from somnicta import SomnictaError
from somnicta.forecasting import onset_labels, probability_scores

STEPS = st.lists(st.tuples(st.integers(0, 20), st.booleans()), min_size=2, max_size=60)


@given(STEPS, st.sampled_from(["quantile", "uniform"]), st.integers(1, 12))
def test_scores_equal_scikit_learns_and_the_parts_add_up(steps, binning, n_bins):
    twentieths, labels = np.array(steps).T
    assume(0 < labels.sum() < labels.size)
    forecast = twentieths / 20
    scores = probability_scores(forecast, labels, binning=binning, n_bins=n_bins)
    assert scores.roc_auc == pytest.approx(metrics.roc_auc_score(labels, forecast))
    assert scores.pr_auc == pytest.approx(metrics.average_precision_score(labels, forecast))
    assert scores.brier == pytest.approx(metrics.brier_score_loss(labels, forecast))
    binned = scores.reliability - scores.resolution + scores.uncertainty
    within = scores.within_bin_variance - scores.within_bin_covariance
    assert binned + within == pytest.approx(scores.brier)
    assert sum(each.n_steps for each in scores.bins) == labels.size


def test_an_onset_on_the_edge_labels_one_step():
    assert onset_labels([0, 60, 120], [60], 0, 60).tolist() == [False, True, False]


def test_skill_names_its_reference():
    references = {"never": 0, "itself": [0.25, 0.75]}
    scores = probability_scores([0.25, 0.75], [0, 1], references=references)
    assert scores.brier_skill == {"base_rate": 0.75, "never": 0.875, "itself": 0}
    assert scores.calibration_error == 0.25


def test_a_reference_must_cover_every_step():
    with pytest.raises(SomnictaError, match='"short"'):
        probability_scores([0.1, 0.2, 0.3], [0, 0, 1], references={"short": [0.1, 0.2]})

import numpy as np
import pytest
from classifiers.synthetic import STAGES, bouts, clusters, eeg
from sklearn.base import clone

from somnicta import SomnictaError
from somnicta.classifiers import KDEBayesianModel, SleepStructureClassifier
from somnicta.core.errors import SomnictaWarning

Y = bouts(cycles=2)
X, NEW = clusters(Y), clusters(Y, seed=1)


@pytest.fixture(scope="module")
def model():
    return clone(SleepStructureClassifier(STAGES[::-1].tolist())).fit(X, Y)


@pytest.mark.parametrize("reference", ["training", "batch"])
def test_a_common_shift_is_harmless(reference):
    model = SleepStructureClassifier(STAGES, reference=reference).fit(X, Y)
    assert min(model.score(NEW, Y), model.score(NEW + 25, Y)) > 0.95


def test_scores_follow_the_order_of_the_states(model):
    scores = model.scores(NEW)
    assert list(scores) == model.STATES == STAGES[::-1].tolist()
    assert scores.sum(axis=1).to_numpy() == pytest.approx(1)
    assert (scores.idxmax(axis=1) == model.predict(NEW)).all()


@pytest.mark.parametrize("stage", STAGES)
def test_a_batch_of_one_stage_is_staged_as_within_the_night(model, stage):
    assert (model.predict(NEW[stage == Y]) == model.predict(NEW)[stage == Y]).all()


def test_an_outlier_or_a_lost_row_is_unknown_and_spoils_no_other(model):
    rows = NEW.copy()
    rows[0], rows[1, 2] = rows[0] + 8, np.nan
    assert model.predict(rows).tolist() == ["UNKNOWN"] * 2 + model.predict(NEW)[2:].tolist()


def test_the_published_features_and_a_single_feature_both_work():
    spectral = [KDEBayesianModel().extract_features_bulk(eeg(Y, seed=s), 200)[0] for s in (0, 1)]
    single = [rows[:, [5]] + 6 * np.searchsorted(STAGES, Y)[:, None] for rows in (X, NEW)]
    for training, test in (spectral, single):
        assert SleepStructureClassifier(STAGES).fit(training, Y).score(test, Y) > 0.95


def test_states_without_epochs_are_dropped_and_foreign_labels_refused(model):
    with pytest.warns(SomnictaWarning, match="N1"):
        assert STAGES.tolist() == SleepStructureClassifier().fit(X, Y).STATES
    with pytest.raises(SomnictaError, match="every label"):
        SleepStructureClassifier(["N2", "N3"]).fit(X, Y)
    with pytest.raises(SomnictaError, match="at least 2"):
        model.scores(X[:1])

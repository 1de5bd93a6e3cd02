"""What every epoch classifier promises."""

import pickle

import numpy as np
import pandas as pd
import pytest
from classifiers.synthetic import STAGES, accuracy, bouts, clusters, times
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from somnicta import SomnictaError
from somnicta import classifiers as published
from somnicta.core.errors import SomnictaWarning

Y = bouts()
X, NEW = clusters(Y), clusters(Y, seed=1)
T = times(len(Y))


@pytest.fixture(
    params=[
        "KDEBayesianModel",
        "KDEBayesianModelNC",
        "KDEBayesianCausalModel",
        "MVGaussBayesianModel",
        "MVGaussBayesianCausalModel",
        "MultiChannelMVGaussBayesClassifier",
    ]
)
def kind(request):
    return getattr(published, request.param)


@pytest.mark.filterwarnings("ignore")
def test_passes_scikit_learns_own_checks(kind):
    exempt = {"check_do_not_raise_errors_in_init_or_set_params": "bands are checked at once"}
    results = check_estimator(kind(), expected_failed_checks=exempt, on_fail=None)
    assert not [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"]


def test_works_in_a_cross_validated_pipeline(kind):
    pipeline = make_pipeline(StandardScaler(), clone(kind(log_lik_margin=40)))
    assert cross_val_score(pipeline, X, Y, cv=3).min() > 0.95


def test_lists_frames_and_pickles_give_the_same_scores(kind):
    expected = kind().fit(X, Y).predict_proba(NEW)
    framed = pickle.loads(pickle.dumps(kind().fit(pd.DataFrame(X), pd.Series(Y))))
    assert kind().fit(X.tolist(), Y.tolist()).predict_proba(NEW.tolist()) == pytest.approx(expected)
    assert framed.predict_proba(pd.DataFrame(NEW)) == pytest.approx(expected)


def test_rows_are_independent_without_times(kind):
    order = np.random.default_rng(0).permutation(len(Y))
    expected = kind().fit(X, Y).predict_proba(NEW)[order]
    assert kind().fit(X[order], Y[order]).predict_proba(NEW[order]) == pytest.approx(expected)


def test_renaming_stages_changes_nothing(kind):
    names = {"AWAKE": "z", "N2": "REM", "N3": "a", "REM": "AWAKE"}
    hard = clusters(Y, apart=2, width=12)
    before = kind().fit(hard, Y, T).scores(hard, T).rename(columns=names)
    after = kind().fit(hard, [names[label] for label in Y], T).scores(hard, T)
    assert after[before.columns].to_numpy() == pytest.approx(before.to_numpy())


def test_units_of_the_features_change_nothing(kind):
    units = np.logspace(-9, 9, X.shape[1])
    rescaled = kind().fit(X * units + 3 * units, Y).predict_proba(NEW * units + 3 * units)
    assert rescaled == pytest.approx(kind().fit(X, Y).predict_proba(NEW), abs=1e-6)


def test_a_marker_of_two_middle_stages_survives_selection(kind):
    rows = np.random.default_rng(0).normal(size=(2, len(Y), 22))
    rows[..., 5] += 6 * np.isin(Y, ["N2", "N3"])
    rows[..., 9] += 6 * np.isin(Y, ["N3", "REM"])
    assert kind().fit(rows[0], Y).score(rows[1], Y) > 0.97


@pytest.mark.parametrize("count", [1, 3])
def test_a_small_set_with_a_rare_stage_fits(kind, count):
    labels = np.append(bouts(length=15, cycles=1), ["N1"] * count)
    model = kind().fit(clusters(labels, apart=9, width=22), labels)
    probes = np.append(Y, ["N1"] * 30)
    predicted = model.predict(clusters(probes, seed=1, apart=9, width=22))
    assert accuracy(predicted, probes) > 0.95
    assert accuracy(predicted[-30:], "N1") > 0.7


@pytest.mark.parametrize("stages", [["REM", "AWAKE"], ["N3", "N1"], ["N3", "AWAKE", "REM"]])
def test_any_subset_of_stages_decodes_from_any_start(kind, stages):
    labels = bouts(stages)
    model = kind().fit(clusters(labels, apart=40), labels)
    assert (model.predict(clusters(labels, 1, apart=40), times(len(labels))) == labels).all()


def test_a_clear_awakening_of_one_epoch_stays(kind):
    labels = np.array(["N3"] * 9 + ["AWAKE"] + ["N3"] * 9)
    model = kind().fit(clusters(Y, apart=10), Y, T)
    assert (model.predict(clusters(labels, apart=10), times(19)) == labels).all()


def test_lost_and_foreign_rows_are_unknown_and_disturb_no_other(kind):
    model, rows = kind().fit(X, Y), NEW[:6].copy()
    rows[1, 0], rows[2, 3], rows[3, 1], rows[4, 5] = np.nan, np.inf, 1e300, 40
    assert model.predict(rows, T[:6]).tolist() == ["AWAKE", *["UNKNOWN"] * 4, "AWAKE"]
    assert model.scores(rows).isna().all(axis=1).sum() == 4
    assert model.predict_proba(rows).sum(axis=1) == pytest.approx(1)


def test_numbered_stages_get_a_number_for_unknown(kind):
    model = kind().fit(X, np.searchsorted(STAGES, Y))
    assert model.predict([NEW[0], NEW[0] + 100]).tolist() == [0, -1]


def test_an_outlier_in_training_does_not_move_the_floor(kind):
    spoiled = X.copy()
    spoiled[0] += 50
    clean = kind().fit(X, Y).log_lik_floor_
    assert kind().fit(spoiled, Y).log_lik_floor_ == pytest.approx(clean, abs=1.5)


def test_the_floor_follows_its_settings(kind):
    model = kind(log_lik_quantile=0.1, log_lik_margin=5).fit(X, Y)
    assert model.log_lik_floor_ == pytest.approx(np.quantile(model.train_max_log_lik_, 0.1) - 5)
    assert "UNKNOWN" not in kind(log_lik_floor=None).fit(X, Y).predict(NEW + 100)
    fixed = kind(log_lik_floor=np.median(model.max_log_likelihood(NEW))).fit(X, Y)
    assert accuracy(fixed.predict(NEW), "UNKNOWN") == 0.5


def test_use_leaves_the_model_and_the_global_generator_alone(kind):
    generator = pickle.dumps(np.random.get_state())  # noqa: NPY002
    model = kind().fit(X, Y)
    state = pickle.dumps(model)
    model.predict(NEW, T)
    assert (pickle.dumps(model), pickle.dumps(np.random.get_state())) == (state, generator)  # noqa: NPY002


def test_no_rows_give_no_labels(kind):
    assert kind().fit(X, Y).scores(X[:0], []).shape == (0, len(STAGES))


def test_incomplete_training_rows_are_left_out_with_a_warning(kind):
    with pytest.warns(SomnictaWarning, match="1 of 321"):
        model = kind().fit(np.vstack([X, X[0] * np.nan]), np.append(Y, "N1"), times(321))
    assert model.STATES.tolist() == STAGES.tolist()


def test_misuse_is_named(kind):
    with pytest.raises(NotFittedError):
        kind().predict(X)
    with pytest.raises(SomnictaError, match="UNKNOWN"):
        kind().fit(X, np.append(Y[1:], "UNKNOWN"))
    with pytest.raises(SomnictaError, match="at least two"):
        kind().fit(X[:9], Y[:9])
    with pytest.raises(SomnictaError, match="log_lik_floor"):
        kind(log_lik_floor="low").fit(X, Y)
    with pytest.raises(SomnictaError, match="start_time"):
        kind().fit(X, Y).predict(X, T[1:])

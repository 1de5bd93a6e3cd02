import numpy as np
import pytest
from classifiers.synthetic import accuracy, bouts, clusters, times
from scipy import stats
from sklearn.naive_bayes import GaussianNB

from somnicta import SomnictaError
from somnicta.classifiers import (
    KDEBayesianCausalModel,
    KDEBayesianModel,
    KDEBayesianModelNC,
    MultiChannelMVGaussBayesClassifier,
    MVGaussBayesianCausalModel,
    MVGaussBayesianModel,
    multivariate_normal_,
)
from somnicta.sleep.published.selection import balanced_rows
from somnicta.sleep.published.smoothing import average_neighbours

Y = bouts()
X, NEW = clusters(Y, apart=2.5), clusters(Y, seed=1, apart=2.5)
T = times(len(Y))
CAUSAL = [KDEBayesianCausalModel, MVGaussBayesianCausalModel]


@pytest.mark.parametrize("kind", CAUSAL)
@pytest.mark.parametrize("decoding", ["forward", "stay-or-switch"])
def test_causal_scores_of_a_prefix_are_the_prefix_of_the_scores(kind, decoding):
    model = kind(decoding=decoding, window_smooth_n=7).fit(X, Y, T)
    whole = model.predict_proba(NEW, T)
    for stop in (1, 2, 19, 20, 77):
        assert model.predict_proba(NEW[:stop], T[:stop]) == pytest.approx(whole[:stop])


@pytest.mark.parametrize("kind", [KDEBayesianModel, *CAUSAL])
def test_times_bring_accuracy_and_gaps_cut_the_context(kind):
    model = kind().fit(X, Y, T)
    assert accuracy(model.predict(NEW, T), Y) > model.score(NEW, Y) + 0.08
    assert model.predict_proba(NEW, 2 * T) == pytest.approx(model.predict_proba(NEW))
    after_gap = model.predict_proba(NEW, T + 600 * (T[30] <= T))[30:]
    assert after_gap == pytest.approx(model.predict_proba(NEW[30:], T[30:]))


def test_a_steady_stage_stays_steady_without_smoothing():
    model = KDEBayesianCausalModel(window_smooth_n=1).fit(clusters(Y, apart=30), Y, T)
    assert np.diag(model.MarkovFilter.tmat).min() > 0.9
    assert set(model.predict(clusters(["N2"] * 30, apart=30), T[:30])) == {"N2"}


def test_a_window_of_one_does_not_smooth():
    model = KDEBayesianModel(window_smooth_n=1).fit(X, Y)
    assert model.predict_proba(NEW, T) == pytest.approx(model.predict_proba(NEW))


def test_the_published_smoothing_has_five_taps():
    impulse = average_neighbours(np.eye(21)[:, [10]], np.ones(21, dtype=bool), 3, 1)
    assert impulse[8:13, 0] == pytest.approx([0.0751, 0.2477, 0.3544, 0.2477, 0.0751], abs=1e-4)


def test_bias_multiplies_the_odds():
    plain = KDEBayesianModel().fit(X, Y).scores(NEW)
    biased = KDEBayesianModel(cat_bias={"REM": 3, "N1": 2}).fit(X, Y).scores(NEW)
    assert (biased.REM / biased.N2).to_numpy() == pytest.approx(3 * plain.REM / plain.N2)


@pytest.mark.parametrize(
    "setting",
    [
        {"cat_bias": {"RME": 2}},
        {"cat_bias": {"REM": -1}},
        {"window_smooth_n": 0},
        {"window_std": 0},
        {"selector": "best"},
        {"smoothing": "mean"},
        {"decoding": "viterbi"},
        {"log_lik_quantile": 5},
    ],
)
def test_a_wrong_setting_is_named(setting):
    with pytest.raises(SomnictaError, match=next(iter(setting))):
        KDEBayesianCausalModel(**setting).fit(X, Y)


def test_the_second_selector_keeps_four_axes_and_the_z_score_changes_no_posterior():
    labels = bouts(["AWAKE", "N1", "N2", "N3", "REM"])
    rows = clusters(labels) @ np.random.default_rng(0).normal(size=(6, 6))
    assert KDEBayesianModel().fit_transform(rows, labels).std(axis=0) == pytest.approx([1] * 4)
    scored, plain = (
        kind(Selector2=False).fit(rows, labels) for kind in (KDEBayesianModel, KDEBayesianModelNC)
    )
    assert plain.transform(rows).shape[1] > 4
    assert plain.transform(rows).std(axis=0).max() > 1.5
    assert plain.predict_proba(rows) == pytest.approx(scored.predict_proba(rows), abs=1e-9)


def test_kernels_tell_stages_apart_that_share_a_mean():
    rng = np.random.default_rng(0)
    corners = rng.choice([-1, 1], size=(600, 2))
    rows, labels = 3 * corners + rng.normal(size=(600, 2)), corners.prod(axis=1)
    assert KDEBayesianModel().fit(rows[:300], labels[:300]).score(rows[300:], labels[300:]) > 0.97


def test_kernels_narrow_for_a_stage_that_lies_on_both_sides_of_another():
    rng = np.random.default_rng(0)
    sides = rng.choice([-1, 0, 0, 1], size=800)
    rows, labels = rng.normal(size=(800, 4)) + 6 * np.outer(sides, [1, 0, 0, 0]), sides**2
    assert KDEBayesianModel().fit(rows[:400], labels[:400]).score(rows[400:], labels[400:]) > 0.95


def test_models_share_no_settings():
    assert KDEBayesianModel().set_params(cat_bias={"REM": 2}).cat_bias == {"REM": 2}
    assert KDEBayesianModel().cat_bias is None


def test_noise_is_not_learned_from_rare_stages():
    labels = np.repeat(["AWAKE", "N2", "N3", "REM"], [10, 150, 10, 10])
    rows = np.random.default_rng(0).normal(size=(180, 22))
    assert KDEBayesianModel(Selector2=False).fit_transform(rows, labels).shape[1] == 4


def test_published_balancing_cycles_through_each_class():
    assert balanced_rows(np.array([1, 0, 1, 1, 0, 1, 1])).tolist() == [*range(7), 1, 4, 1]


def test_the_published_selector_depends_on_the_names_of_the_stages():
    rows = np.random.default_rng(0).normal(size=(len(Y), 12))
    rows[:, 5] += 6 * np.isin(Y, ["N2", "N3"])
    rows[:, 9] += 6 * np.isin(Y, ["N3", "REM"])
    swapped = np.select([Y == "N3", Y == "REM"], ["REM", "N3"], Y)
    model = KDEBayesianModel.as_published(n_jobs=1)
    assert model.fit(rows, swapped).score(rows, swapped) > 0.95
    assert model.fit(rows, Y).scorer_.projection.matrix[9].any()
    assert (model.selector, model.smoothing) == ("svr", "average")


def test_the_published_densities_are_unregularised():
    kde, gaussian = (
        kind.as_published(n_jobs=1).fit(X, Y) for kind in (KDEBayesianModel, MVGaussBayesianModel)
    )
    own, probes = kde.transform(X[Y == "REM"]).T, kde.transform(NEW)
    assert kde.log_density(probes)[:, 3] == pytest.approx(stats.gaussian_kde(own).logpdf(probes.T))
    expected = multivariate_normal_(own).logpdf(probes.T)
    assert gaussian.log_density(probes)[:, 3] == pytest.approx(expected)


def test_the_published_multichannel_classifier_is_naive_bayes():
    model = MultiChannelMVGaussBayesClassifier.as_published().fit(X[15:], Y[15:])
    expected = GaussianNB().fit(X[15:], Y[15:]).predict_proba(NEW)
    assert model.predict_proba(NEW) == pytest.approx(expected, abs=1e-6)
    assert (model.transform(NEW) == NEW).all()


def test_repeated_features_do_not_make_the_multichannel_classifier_sure():
    mix = np.random.default_rng(0).normal(size=(6, 40))
    model = MultiChannelMVGaussBayesClassifier().fit(X @ mix, Y)
    wrong = model.predict(NEW @ mix) != Y
    assert np.median(model.predict_proba(NEW @ mix).max(axis=1)[wrong]) < 0.75


def test_priors_are_equal_unless_given():
    weights = {"AWAKE": 1, "N2": 5, "N3": 1, "REM": 1}
    assert MultiChannelMVGaussBayesClassifier().fit(X[15:], Y[15:]).class_prior_[0] == 0.25
    assert MultiChannelMVGaussBayesClassifier(priors=weights).fit(X, Y).class_prior_[1] == 5 / 8
    with pytest.raises(SomnictaError, match="priors"):
        MultiChannelMVGaussBayesClassifier(priors=[1, 1]).fit(X, Y)


def test_the_fitted_normal_keeps_one_layout():
    normal = multivariate_normal_(X[:, :3].T, seed=0)
    points = normal.rvs(5)
    reference = stats.multivariate_normal(X[:, :3].mean(axis=0), np.cov(X[:, :3].T))
    assert normal.pdf(points) == pytest.approx(reference.pdf(points.T))
    assert np.ndim(normal.logpdf(points[:, 0])) == 0
    with pytest.raises(SomnictaError, match=r"\(3, points\)"):
        normal.pdf(points[:1])
    with pytest.raises(SomnictaError, match="singular"):
        multivariate_normal_(X[:20])

import pickle

import numpy as np
import pytest
from classifiers.synthetic import bouts, clusters

from somnicta import SomnictaError, read_hypnogram, read_recording
from somnicta.classifiers import KDEBayesianModel, Mapper, MVGaussBayesianModel
from somnicta.core.errors import SomnictaWarning

Y = bouts(length=40)
MODEL = MVGaussBayesianModel().fit(clusters(Y), Y)
X, NEW = (MODEL.transform(clusters(Y, seed)) for seed in (0, 1))
SEARCHES = [{}, {"maxiter": 5}, {"model": MODEL, "maxiter": 5}]


def mapper(rows=X, labels=None):
    mapper = Mapper()
    mapper.create_template(rows, labels)
    return mapper


def drifted(rows, shift=1.0, scale=1.1):
    return (rows - rows.mean(axis=0)) / scale + rows.mean(axis=0) - shift


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("labels", [None, Y])
def test_undrifted_rows_stay_whatever_their_mix_of_stages(search, labels):
    for rows in (X, NEW[np.isin(Y, ["N2", "N3"])], NEW[Y == "AWAKE"]):
        assert (mapper(X, labels).map(rows, "night", seed=0, **search) == rows).all()


@pytest.mark.parametrize("search", SEARCHES)
def test_a_known_drift_is_found(search):
    fitted = mapper()
    fitted.map(drifted(NEW), "night", seed=0, **search)
    found = fitted.MAPS["night"]["transformation"]
    assert found["translate"] == pytest.approx([1] * 4, abs=0.12)
    assert found["scale"][:3] == pytest.approx([1.1] * 3, abs=0.06)


@pytest.mark.parametrize("width", [1, 2, 5])
def test_a_template_without_clusters_is_matched_by_its_moments(width):
    template, rows = np.random.default_rng(0).normal(size=(2, 1000, width))
    assert mapper(template).map(drifted(rows, 0.5), "night") == pytest.approx(rows, abs=0.35)


def test_the_default_has_no_bounds_and_withstands_artefacts():
    rows = drifted(NEW, np.array([30, -8, 0, 1e4]), np.array([3, 0.4, 1, 1e-3]))
    rows[0, 0], rows[1:9] = np.nan, 1e9
    mapped = mapper().map(rows, "night")
    assert mapped[9:] == pytest.approx(NEW[9:], abs=0.35)
    assert np.isnan(mapped[0]).tolist() == [True, False, False, False]


def test_a_search_says_when_it_reaches_a_bound():
    with pytest.warns(SomnictaWarning, match="SCALE_RANGE"):
        mapper().fit_genetic(drifted(NEW, scale=2), seed=0, maxiter=3)


def test_a_stored_map_treats_a_row_alike_alone_and_dies_with_its_template():
    fitted, rows = mapper(), drifted(NEW)
    whole = fitted.map(rows, "night")
    assert (fitted.map(rows[:1], "night") == whole[:1]).all()
    fitted.create_template(rows)
    assert (fitted.map(rows, "night") == rows).all()


def test_each_column_has_its_own_bins():
    histograms = mapper(X + 1000 * np.arange(4)).TEMPLATE
    assert histograms.shape == (4, 200)
    assert histograms.sum(axis=1) == pytest.approx(1)
    assert (histograms > 1e-4).sum(axis=1).min() > 80


def test_the_random_search_repeats_the_published_draws_without_the_global_generator():
    fitted, state = mapper(X[:, :2], Y), pickle.dumps(np.random.get_state())  # noqa: NPY002
    fitted.N = 150
    rows = drifted(NEW[:, :2], np.array([0.4881, 2.1519]))
    costs, transforms = fitted.fit_map(rows)
    assert transforms[0]["translate"] == pytest.approx([0.4881, 2.1519], abs=1e-4)
    assert transforms[0]["scale"] == pytest.approx([1.1110, 1.0907], abs=1e-4)
    assert (len(costs), costs.argmin()) == (150, 0)
    plain, biased = (fitted.fit_map(rows, Y, bias)[0] for bias in ({}, {"REM": 2}))
    assert ((costs < plain) & (plain < biased)).all()
    assert fitted.map(rows, "night", method="random") == pytest.approx(NEW[:, :2], abs=0.05)
    assert pickle.dumps(np.random.get_state()) == state  # noqa: NPY002


def test_misuse_is_named():
    with pytest.raises(SomnictaError, match="create_template"):
        Mapper().map(X, "night")
    with pytest.raises(SomnictaError, match="2 columns"):
        mapper().map(X[:, :2], "night")
    with pytest.raises(SomnictaError, match="labelled template"):
        mapper().fit_map(X, Y)
    with pytest.raises(SomnictaError, match="3 complete rows"):
        mapper().map(X[:3], "night")


@pytest.mark.parametrize("method", ["moments", "genetic", "likelihood"])
def test_a_real_nights_own_training_rows_are_left_alone(data, method):
    model, night = KDEBayesianModel(), read_recording(data / "sleep/ucddb018.edf")
    rows, _ = model.extract_features_bulk(model.preprocess_signal(night)[0], 128)
    rows = model.fit_transform(rows, read_hypnogram(data / "sleep/ucddb018.tsv").stages)
    assert (mapper(rows).map(rows, "own", model, seed=0, method=method, maxiter=3) == rows).all()

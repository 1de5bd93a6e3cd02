import numpy as np
import pytest
from scipy import stats

from somnicta.sleep.densities import MOST_KERNELS, Gaussians, Kernels, Moments
from somnicta.sleep.projection import Affine

RNG = np.random.default_rng(0)
CODES = np.repeat([0, 1], [60, 90])
ROWS = RNG.normal(size=(150, 3)) @ RNG.normal(size=(3, 3)) + 2 * CODES[:, None]
PROBES = RNG.normal(size=(20, 3))


def test_unshrunk_gaussians_are_scipys():
    own = ROWS[CODES == 1]
    expected = stats.multivariate_normal(own.mean(axis=0), np.cov(own.T)).logpdf(PROBES)
    fitted = Gaussians.fit(ROWS, CODES, 2, pooling=0)
    assert fitted.log_density(PROBES)[:, 1] == pytest.approx(expected, rel=1e-6)


def test_a_diagonal_covariance_is_naive_bayes():
    own = ROWS[CODES == 0]
    expected = stats.norm(own.mean(axis=0), own.std(axis=0, ddof=1)).logpdf(PROBES).sum(axis=1)
    fitted = Gaussians.fit(ROWS, CODES, 2, pooling=0, diagonal=1)
    assert fitted.log_density(PROBES)[:, 0] == pytest.approx(expected, rel=1e-6)


def test_unshrunk_kernels_are_scipys():
    expected = stats.gaussian_kde(ROWS[CODES == 1].T).logpdf(PROBES.T)
    fitted = Kernels.fit(ROWS, CODES, 2, pooling=0)
    assert fitted.log_density(PROBES)[:, 1] == pytest.approx(expected, rel=1e-6)


def test_a_held_out_row_is_judged_by_the_other_kernels():
    own = ROWS[CODES == 0]
    kernel = stats.multivariate_normal(own[7], stats.gaussian_kde(own.T).covariance)
    held_out = Kernels.fit(ROWS, CODES, 2, pooling=0).held_out_log_density(ROWS, CODES)
    assert held_out[7, 0] == pytest.approx(np.log(kernel.pdf(np.delete(own, 7, axis=0)).mean()))


def test_endless_pooling_gives_every_stage_the_same_covariance():
    moments = Moments.of(ROWS, CODES, 2)
    assert moments.covariances(np.inf) == pytest.approx(np.stack([moments.pooled] * 2))


@pytest.mark.parametrize("family", [Gaussians, Kernels])
@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_rare_stage_is_recognised_and_an_absent_one_never(family, count):
    rare = 30 + np.random.default_rng(1).normal(size=(count + 10, 3))
    fitted = family.fit(np.vstack([ROWS, rare[:count]]), np.append(CODES, [2] * count), 4)
    log_density = fitted.log_density(np.vstack([rare[count:], ROWS]))
    assert np.isfinite(log_density).all()
    assert (log_density[:10].argmax(axis=1) == 2).all()
    assert (log_density[10:].argmax(axis=1) < 2).all()


@pytest.mark.parametrize("family", [Gaussians, Kernels])
def test_units_and_constant_or_repeated_columns_change_no_decision(family):
    odd = np.column_stack([ROWS * [1e-12, 1, 1e9], np.full(150, 0.1)])
    plain = family.fit(ROWS, CODES, 2).log_density(ROWS).argmax(axis=1)
    assert (family.fit(odd, CODES, 2).log_density(odd).argmax(axis=1) == plain).mean() > 0.98
    assert np.isfinite(family.fit(np.tile(ROWS, 2), CODES, 2).log_density(np.tile(ROWS, 2))).all()


def test_kernels_are_thinned_on_a_long_record():
    rows = np.random.default_rng(2).normal(size=(3 * MOST_KERNELS, 1))
    fitted = Kernels.fit(rows, np.zeros(len(rows), dtype=int), 1)
    assert len(fitted.centres[0]) == MOST_KERNELS
    assert np.exp(fitted.log_density(np.zeros((1, 1)))) == pytest.approx(0.39, abs=0.03)


def test_affine_maps_compose():
    first, second = Affine.standardising(ROWS), Affine(ROWS[:3, :2], np.array([1.0, 2.0]))
    assert first(ROWS).std(axis=0) == pytest.approx(1)
    assert first.then(second).keeping([1])(PROBES) == pytest.approx(second(first(PROBES))[:, 1:])

"""The learned transform: balance, standardise, eliminate, rotate, z-score and select."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from somnicta.core.arrays import Floats, Integers
from somnicta.core.errors import SomnictaError
from somnicta.sleep.densities import Moments
from somnicta.sleep.projection import Affine

Selector = Literal["discriminant", "svr"]

_FEW = 4  # Elimination stops at so many columns, and the second selection keeps so many.
_F_TO_REMOVE = 4.0  # The usual threshold of stepwise discriminant analysis.
_RIDGE = 1e-3  # Of a column's variance. The published ratios are linearly dependent.
_KEPT_VARIANCE = {"discriminant": 0.9999, "svr": 0.98}
_SHAPE_WEIGHT = 0.1  # Of differences in covariance, beside differences in mean.
_SHAPE_POOLING = 100.0
_L1_COST = 0.01
_LEAST_L1_ROWS = 2000  # Fewer rows count as so many, or the fixed cost would select nothing.


@dataclass(frozen=True)
class Steps:
    """Which steps make up the transform.

    Attributes
    ----------
    selector
        ``"discriminant"`` judges columns and axes by how they separate the stages. ``"svr"`` is
        the published regression on the stage's index, with duplicated rows.
    standardize, z_score
        Whether to scale the columns, and the axes, to mean 0 and variance 1.
    sparse
        Whether an L1-penalised classifier then keeps only the best few axes.
    n_jobs
        Processes for the cross-validation of ``"svr"``.
    """

    selector: Selector = "discriminant"
    standardize: bool = True
    z_score: bool = True
    sparse: bool = True
    n_jobs: int | None = 1

    def fit(self, rows: Floats, codes: Integers) -> Affine:
        """Learn the steps from labelled rows, and fold them into one map."""
        codes = np.unique(codes, return_inverse=True)[1]
        published = self.selector == "svr"
        if published:
            balanced = balanced_rows(codes)
            rows, codes = rows[balanced], codes[balanced]
        counts = np.bincount(codes)
        weights = counts.max() / counts[codes]

        scaled = Affine.standardising(rows, weights)
        affine = scaled if self.standardize else Affine.identity(rows.shape[1])
        if published:
            affine = affine.keeping(_eliminate_by_regression(affine(rows), codes, self.n_jobs))
        else:
            affine = affine.keeping(_eliminate(Moments.of(scaled(rows), codes, len(counts))))
        affine = affine.then(_principal_axes(affine(rows), weights, _KEPT_VARIANCE[self.selector]))
        if not published:
            affine = affine.then(_discriminant_axes(Moments.of(affine(rows), codes, len(counts))))
        if self.z_score:
            affine = affine.then(Affine.standardising(affine(rows), weights))
        if self.sparse:
            select = _select_as_published if published else _select
            affine = affine.keeping(select(affine(rows), codes, weights))
        return affine


def balanced_rows(codes: Integers) -> Integers:
    """The index of every row, then of copies that fill each class up to the largest."""
    members = [np.flatnonzero(codes == code) for code in np.unique(codes)]
    largest = max(map(len, members))
    copies = (np.resize(rows, largest - len(rows)) for rows in members)
    return np.concatenate([np.arange(len(codes)), *copies])


def _eliminate(moments: Moments) -> Integers:
    """Drop, one by one, each column that adds nothing to the others' separation of the stages.

    The test is the partial F of Wilks' lambda, with the stages weighted equally. It needs no
    folds, and depends neither on the order of the rows nor on the names of the stages.
    """
    n_stages, width = moments.means.shape
    spread = moments.means - moments.means.mean(axis=0)
    within = moments.pooled + _RIDGE * np.eye(width)
    inverses = np.linalg.inv([within, within + spread.T @ spread / n_stages])
    freedom = max(moments.counts.sum() - n_stages, 1) / max(n_stages - 1, 1)
    kept = np.arange(width)
    while len(kept) > _FEW:
        partial_f = freedom * (inverses[0, kept, kept] / inverses[1, kept, kept] - 1)
        if partial_f.min() > _F_TO_REMOVE:
            break
        weakest = kept[partial_f.argmin()]
        kept = kept[kept != weakest]
        for inverse in inverses:  # Sweeping the column out saves inverting again.
            inverse -= np.outer(inverse[weakest], inverse[weakest] / inverse[weakest, weakest])
    return kept


def _eliminate_by_regression(rows: Floats, codes: Integers, n_jobs: int | None) -> Integers:
    from sklearn.feature_selection import RFECV
    from sklearn.svm import SVR

    if rows.shape[1] <= _FEW:
        return np.arange(rows.shape[1])
    search = RFECV(SVR(kernel="linear"), step=5, min_features_to_select=_FEW, n_jobs=n_jobs)
    return np.flatnonzero(search.fit(rows, codes).support_)


def _principal_axes(rows: Floats, weights: Floats, share: float) -> Affine:
    """The fewest centred components that hold a share of the variance."""
    mean = np.average(rows, axis=0, weights=weights)
    variances, axes = _eigenvectors(((rows - mean).T * weights) @ (rows - mean))
    axes = axes[:, : np.searchsorted(np.cumsum(variances), share * variances.sum()) + 1]
    return Affine(axes, -mean @ axes)


def _discriminant_axes(moments: Moments) -> Affine:
    """Axes uncorrelated within stages, first those on which the stages differ most."""
    whitener = np.linalg.inv(np.linalg.cholesky(moments.pooled)).T
    means = (moments.means - moments.means.mean(axis=0)) @ whitener
    shapes = whitener.T @ moments.covariances(_SHAPE_POOLING) @ whitener - np.eye(len(whitener))
    _, axes = _eigenvectors(means.T @ means + _SHAPE_WEIGHT * (shapes @ shapes).sum(axis=0))
    return Affine.linear(whitener @ axes)


def _eigenvectors(symmetric: Floats) -> tuple[Floats, Floats]:
    """Eigenvalues from the largest down, and eigenvectors whose largest loading is positive."""
    values, vectors = np.linalg.eigh(symmetric)
    signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(len(values))])
    return values[::-1], (vectors * signs)[:, ::-1]


def _select(rows: Floats, codes: Integers, weights: Floats) -> Integers:
    count = max(_FEW, int(codes.max()))  # K stages can differ in mean along K - 1 axes.
    if rows.shape[1] <= count or not codes.any():
        return np.arange(min(rows.shape[1], count))
    importance = _l1_importance(rows, codes, weights * max(_LEAST_L1_ROWS / weights.sum(), 1))
    return np.sort(np.argsort(-importance, kind="stable")[:count])


def _select_as_published(rows: Floats, codes: Integers, weights: Floats) -> Integers:
    importance = _l1_importance(rows, codes, weights)
    best = np.sort(np.argsort(-importance, kind="stable")[:_FEW])
    if importance.max() < 1e-5:
        raise SomnictaError(
            'The second selector kept no feature. Set Selector2=False or selector="discriminant", '
            "or train on more epochs."
        )
    return best[importance[best] >= 1e-5]


def _l1_importance(rows: Floats, codes: Integers, weights: Floats) -> Floats:
    """The weight that sparse one-against-the-rest classifiers put on each column."""
    from sklearn.svm import LinearSVC

    machine = LinearSVC(C=_L1_COST, penalty="l1", dual=False, max_iter=20_000, random_state=0)
    return np.asarray(np.abs(machine.fit(rows, codes, weights).coef_).sum(axis=0))

"""The core of the published classifiers: a transform, densities and a floor."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from somnicta.core.arrays import Floats, Integers, Mask
from somnicta.core.state import storable
from somnicta.sleep.densities import Gaussians, Kernels, Moments, Reals
from somnicta.sleep.emission import UNLABELLED, Evidence
from somnicta.sleep.projection import Affine
from somnicta.sleep.published.rejection import FloorRule, Guard
from somnicta.sleep.published.selection import Steps

Family = Literal["kde", "gaussian", "naive-bayes"]

_POOLING = 500.0  # Rows. Neighbouring epochs are alike, so a stage's own count for little.
_WIDTHS = (1.25, 2.75)  # Of Scott's rule, which suits drawing a density more than deciding.
_NARROW_ERRORS = 0.7  # Share of the wide kernels' errors up to which the narrow ones are used.
_DIAGONAL = 0.02  # For columns that no transform has made independent.
_LARGEST = 1e100  # Beyond this a value is no measurement, and its square would overflow.


@storable("density-scorer")
@dataclass(frozen=True, eq=False)
class Scorer:
    """Weighs the stages for each row, from that row alone.

    Attributes
    ----------
    projection
        From features to the space of the densities.
    densities
        One per stage.
    floor
        The least log-likelihood of the best stage that is accepted, if there is any.
    guard
        What rejects rows that are odd in directions that the projection discards.
    """

    projection: Affine
    densities: Gaussians | Kernels
    floor: float | None
    guard: Guard | None

    def judge(self, rows: Floats) -> Evidence:
        """The evidence in each row. A row with a missing value is an outlier."""
        usable = complete(rows)
        found = self.densities.log_density(self.projection(rows[usable]))
        log_likelihood = np.zeros((len(rows), found.shape[1]))
        log_likelihood[usable] = found
        outlier = ~usable
        outlier[usable] = self._rejects(rows[usable], found.max(axis=1))
        return Evidence(log_likelihood, outlier)

    def _rejects(self, values: Reals, best: Floats) -> Mask:
        low = best < (-np.inf if self.floor is None else self.floor)
        return low | self.guard.rejects(values) if self.guard else low


@dataclass(frozen=True)
class Design:
    """How to fit a `Scorer`.

    Attributes
    ----------
    family
        The kind of density.
    steps
        The transform. With none, the densities are of the features themselves.
    regularize
        Whether covariances are shrunk and kernels widened, which the published models do not do.
    rule
        How the floor is set.
    """

    family: Family = "kde"
    steps: Steps | None = field(default_factory=Steps)
    regularize: bool = True
    rule: FloorRule = field(default_factory=FloorRule)

    def fit(self, rows: Floats, codes: Integers, n_stages: int) -> tuple[Scorer, Floats]:
        """The scorer of complete, labelled rows, and the best log-likelihood of each.

        A kernel density judges each row without that row's own kernel.
        """
        guard = None
        if self.rule.floor == "auto":
            codes = _without_strays(rows, codes, n_stages)
            guard = Guard.fit(rows, codes, n_stages, self.rule.margin)
        projection = Affine.identity(rows.shape[1])
        if self.steps:
            projection = self.steps.fit(rows[codes >= 0], codes[codes >= 0])
        densities, log_density = self._densities(projection(rows), codes, n_stages)
        best = log_density.max(axis=1)
        floor = self.rule.level(best)
        return Scorer(projection, densities, floor if floor > -np.inf else None, guard), best

    def _densities(
        self, rows: Floats, codes: Integers, n_stages: int
    ) -> tuple[Gaussians | Kernels, Floats]:
        pooling = _POOLING if self.regularize else 0.0
        if self.family == "kde":
            return _kernels(rows, codes, n_stages, pooling, _WIDTHS if self.regularize else (1.0,))
        moments = Moments.of(rows, codes, n_stages)
        if self.family == "naive-bayes":
            covariances = moments.covariances(pooling, diagonal=1)
            # The published naive Bayes divides by the count, and the Gaussian by one less.
            covariances *= (1 - 1 / np.maximum(moments.counts, 2))[:, None, None]
        else:
            diagonal = _DIAGONAL if self.regularize and not self.steps else 0.0
            covariances = moments.covariances(pooling, diagonal)
        if self.regularize:  # A new row also misses a stage's mean by that mean's own error.
            covariances *= (1 + 1 / np.maximum(moments.counts, 1))[:, None, None]
        gaussians = Gaussians.of(moments, covariances)
        return gaussians, gaussians.log_density(rows)


def _kernels(
    rows: Floats, codes: Integers, n_stages: int, pooling: float, widths: tuple[float, ...]
) -> tuple[Kernels, Floats]:
    """The widest kernels, unless narrower ones err clearly less or not at all."""
    labelled = codes >= 0
    weights = 1 / np.bincount(codes[labelled])[codes[labelled]]
    candidates = []
    for rank, width in enumerate(widths):
        kernels = Kernels.fit(rows, codes, n_stages, pooling=pooling, width=width)
        held_out = kernels.held_out_log_density(rows, codes)
        errors = weights @ (held_out.argmax(axis=1) != codes)[labelled]
        candidates.append((errors * _NARROW_ERRORS**rank, kernels, held_out))
    return min(candidates, key=lambda candidate: candidate[0])[1:]


def complete(rows: Reals) -> Mask:
    """Which rows hold a measurement in every column."""
    return np.asarray((np.abs(rows) < np.float64(_LARGEST)).all(axis=1))


def _without_strays(rows: Floats, codes: Integers, n_stages: int) -> Integers:
    """The codes, with gross outliers unlabelled unless they make up much of their stage."""
    stray = Guard.fit(rows, codes, n_stages, FloorRule.margin).rejects(rows)
    few = np.bincount(codes, stray) < np.bincount(codes) / 4
    return np.where(stray & few[codes], UNLABELLED, codes)

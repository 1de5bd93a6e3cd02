"""Mixture discriminant analysis: each stage as a few Gaussians that all share one covariance."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from somnicta.core.arrays import Floats, Integers
from somnicta.sleep.densities import evenly
from somnicta.sleep.projection import Affine

_ROWS_PER_COMPONENT = 25
_ABSENT = -1e3  # The score of a component without rows.
_CLUSTERED_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Mixture:
    """The fitted components, `width` to a stage, some of which may be empty.

    Attributes
    ----------
    means
        Shape (stages * width, columns).
    shares
        Shape (stages, width): each component's share of its stage's rows.
    covariance
        The shared covariance.
    """

    means: Floats
    shares: Floats
    covariance: Floats

    @classmethod
    def fit(
        cls,
        rows: Floats,
        codes: Integers,
        n_stages: int,
        *,
        width: int = 1,
        shrinkage: float = 0.03,
        seed: int = 0,
    ) -> Self:
        """Fit to labelled rows, whose columns are on comparable scales.

        Parameters
        ----------
        width
            The most components that a stage may have.
        shrinkage
            The least share by which correlations are reduced. It grows while rows are few.
        seed
            Picks the rows from which the components grow.
        """
        components = codes * width
        generator = np.random.default_rng(seed)
        for members in (codes == stage for stage in range(n_stages)):
            count = min(members.sum() // _ROWS_PER_COMPONENT, width)
            if count > 1:
                components[members] += _cluster(rows[members], count, generator)
        counts, means = _group_means(rows, components, n_stages * width)
        residuals = rows - means[components]
        covariance = residuals.T @ residuals / len(rows)
        scarcity = rows.shape[1] / (rows.shape[1] + len(rows))
        shrinkage = max(shrinkage, scarcity**2)
        diagonal = shrinkage * np.diag(covariance) + scarcity**3 * rows.var(axis=0) + 1e-4
        counts = counts.reshape(n_stages, width)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        return cls(means, shares, (1 - shrinkage) * covariance + np.diag(diagonal))

    @property
    def discriminant(self) -> Affine:
        """Each component's log share plus log density, up to a constant per row."""
        shares = self.shares.ravel()
        weights = np.linalg.solve(self.covariance, self.means.T) * (shares > 0)
        heights = np.log(np.maximum(shares, 1e-300)) - (self.means.T * weights).sum(axis=0) / 2
        return Affine(weights, np.where(shares > 0, heights, _ABSENT))

    @property
    def whitener(self) -> Floats:
        """The matrix that takes deviations to uncorrelated units of 1 SD."""
        return np.asarray(np.linalg.inv(np.linalg.cholesky(self.covariance)).T, dtype=np.float64)


def _cluster(rows: Floats, count: int, generator: np.random.Generator) -> Integers:
    """A few rounds of k-means: enough to part a stage into its main kinds of epoch."""
    sample = rows[evenly(len(rows), _CLUSTERED_ROWS)]
    centres = sample[generator.choice(len(sample), count, replace=False)]
    for _ in range(4):
        centres = _group_means(sample, _nearest(sample, centres), count)[1]
    return _nearest(rows, centres)


def _nearest(rows: Floats, centres: Floats) -> Integers:
    return np.asarray((np.vecdot(centres, centres) / 2 - rows @ centres.T).argmin(axis=1))


def _group_means(rows: Floats, groups: Integers, count: int) -> tuple[Floats, Floats]:
    membership = (np.arange(count)[:, None] == groups).astype(np.float64)
    counts = membership.sum(axis=1)
    return counts, membership @ rows / np.maximum(counts, 1)[:, None]

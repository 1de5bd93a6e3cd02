"""How each stage's feature rows are distributed: as a Gaussian, or as a sum of kernels."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from somnicta.core.arrays import Floats, Integers
from somnicta.core.state import storable

MOST_KERNELS = 3000
"""Kernels per stage. More rows than this are thinned evenly, so that time stays linear."""

_CELLS = 2**17  # Numbers in a working array, which then fits the processor's cache.
_RIDGE = 1e-9  # Of a column's variance, so that no covariance is singular.
_ABSENT = -1e6  # Added to the log density of a stage without rows: finite, but never the best.
_FAINTEST = -600.0  # Kernels fainter than this add nothing, and underflow is slow.

Reals = NDArray[np.floating[Any]]


@dataclass(frozen=True, eq=False)
class Moments:
    """The sufficient statistics of each stage.

    Attributes
    ----------
    counts
        Rows per stage.
    means
        Shape (stages, columns). A stage without rows has the mean of all.
    scatters
        Shape (stages, columns, columns): sums of products of deviations from the mean.
    """

    counts: Floats
    means: Floats
    scatters: Floats

    @classmethod
    def of(cls, rows: Reals, codes: Integers, n_stages: int) -> Self:
        """The moments of labelled rows. A negative code is unlabelled, and is left out."""
        return cls.weighted(rows, (codes[:, None] == np.arange(n_stages)).astype(np.float64))

    @classmethod
    def weighted(cls, rows: Reals, membership: Floats) -> Self:
        """The moments of rows that belong to each stage by a weight, of shape (rows, stages)."""
        counts = membership.sum(axis=0)
        means = np.zeros((len(counts), rows.shape[1]))
        scatters = np.zeros((*means.shape, rows.shape[1]))
        for stage in np.flatnonzero(counts):
            members = membership[:, stage] > 0
            weights, own = membership[members, stage], rows[members].astype(np.float64)
            means[stage] = np.average(own, axis=0, weights=weights)
            own -= means[stage]
            scatters[stage] = (own.T * weights) @ own
        means[counts == 0] = np.average(means, axis=0, weights=counts)
        return cls(counts, means, scatters)

    @property
    def pooled(self) -> Floats:
        """The covariance within stages. It leans on the total variance while rows are few."""
        centre = np.average(self.means, axis=0, weights=self.counts)
        within = self.scatters.sum(axis=0)
        total = (np.diag(within) + self.counts @ np.square(self.means - centre)) / self.counts.sum()
        total[total <= np.square(1e-12 * centre)] = 1.0  # A constant column has no scale to go by.
        freedom = np.maximum(self.counts - 1, 0).sum()
        lean = max(1 - freedom / (len(centre) + 1), _RIDGE)
        return np.asarray(within / max(freedom, 1) + np.diag(lean * total))

    def covariances(self, pooling: float = 0.0, diagonal: float = 0.0) -> Floats:
        """Each stage's covariance, of shape (stages, columns, columns).

        Parameters
        ----------
        pooling
            How many rows the pooled covariance counts for, beside the stage's own. With
            ``inf`` all stages share it.
        diagonal
            The share, from 0 to 1, by which correlations are then reduced.
        """
        freedom = np.maximum(self.counts - 1, _RIDGE)[:, None, None]
        own = np.minimum(freedom / (freedom + pooling), 1 - _RIDGE) * (freedom > _RIDGE)
        blended = own * self.scatters / freedom + (1 - own) * self.pooled
        return np.asarray(blended * (1 - diagonal * (1 - np.eye(self.means.shape[1]))))


@storable("gaussians")
@dataclass(frozen=True, eq=False)
class Gaussians:
    """One multivariate normal density per stage.

    Attributes
    ----------
    means
        Shape (stages, columns).
    whiteners
        Shape (stages, columns, columns): each takes deviations to uncorrelated units of 1 SD.
    log_peaks
        The log density of each stage at its mean.
    """

    means: Floats
    whiteners: Floats
    log_peaks: Floats

    @classmethod
    def fit(
        cls,
        rows: Reals,
        codes: Integers,
        n_stages: int,
        *,
        pooling: float = 10.0,
        diagonal: float = 0.0,
    ) -> Self:
        """Fit to labelled rows, shrunk as in `Moments.covariances`. `diagonal=1` is naive Bayes."""
        moments = Moments.of(rows, codes, n_stages)
        return cls.of(moments, moments.covariances(pooling, diagonal))

    @classmethod
    def of(cls, moments: Moments, covariances: Floats) -> Self:
        """The densities with the means of `moments` and the given covariances."""
        spreads = np.sqrt(np.einsum("sii->si", covariances))
        # Factoring correlations rather than covariances keeps the columns' units out of it.
        correlations = covariances / spreads[:, :, None] / spreads[:, None, :]
        roots = np.linalg.cholesky(correlations + 1e-12 * np.eye(spreads.shape[1]))
        whiteners = np.linalg.inv(roots).mT / spreads[:, :, None]
        log_peaks = np.log(np.einsum("sii->si", whiteners) / np.sqrt(2 * np.pi)).sum(axis=1)
        return cls(moments.means, whiteners, log_peaks + _ABSENT * (moments.counts == 0))

    def whiten(self, rows: Reals, stage: int) -> Floats:
        """Deviations from a stage's mean, in its own uncorrelated units."""
        return np.asarray((rows - self.means[stage]) @ self.whiteners[stage])

    def distances(self, rows: Reals) -> Floats:
        """The squared Mahalanobis distance of each row from each stage."""
        squares = np.empty((len(rows), len(self.means)))
        for block in _blocks(len(rows), rows.shape[1]):
            for stage in range(len(self.means)):
                white = self.whiten(rows[block], stage)
                squares[block, stage] = np.einsum("nd,nd->n", white, white)
        return squares

    def log_density(self, rows: Reals) -> Floats:
        """The log density of each row under each stage, of shape (rows, stages)."""
        return self.log_peaks - self.distances(rows) / 2


@storable("kernels")
@dataclass(frozen=True, eq=False)
class Kernels:
    """One Gaussian kernel density estimate per stage.

    Attributes
    ----------
    shapes
        Each stage's kernel, placed on the stage's mean.
    centres
        For each stage, where its kernels lie, in the units of `shapes`.
    """

    shapes: Gaussians
    centres: tuple[Floats, ...]

    @classmethod
    def fit(
        cls,
        rows: Reals,
        codes: Integers,
        n_stages: int,
        *,
        pooling: float = 10.0,
        width: float = 1.0,
    ) -> Self:
        """Fit to labelled rows.

        A kernel has the shape of its stage's covariance, shrunk by `pooling` rows, and `width`
        times Scott's bandwidth.
        """
        moments = Moments.of(rows, codes, n_stages)
        bandwidths = width**2 * np.clip(moments.counts, 1, MOST_KERNELS) ** (
            -2 / (rows.shape[1] + 4)
        )
        shapes = Gaussians.of(moments, moments.covariances(pooling) * bandwidths[:, None, None])
        centres = (
            shapes.whiten(rows[kept] if kept.size else moments.means[[stage]], stage)
            for stage, kept in enumerate(_kernel_rows(codes, n_stages))
        )
        return cls(shapes, tuple(centres))

    def log_density(self, rows: Reals) -> Floats:
        """The log density of each row under each stage, of shape (rows, stages)."""
        sums = [
            _log_mean_kernel(self.shapes.whiten(rows, stage), centres)
            for stage, centres in enumerate(self.centres)
        ]
        return np.column_stack(sums) + self.shapes.log_peaks

    def held_out_log_density(self, rows: Reals, codes: Integers) -> Floats:
        """The log density of the rows that were fitted, each without its own kernel."""
        log_density = self.log_density(rows)
        for stage, kept in enumerate(_kernel_rows(codes, len(self.centres))):
            if len(kept) > 1:
                others = _log_mean_kernel(self.centres[stage], self.centres[stage], skip_own=True)
                log_density[kept, stage] = others + self.shapes.log_peaks[stage]
        return log_density


def evenly(count: int, most: int) -> Integers:
    """The indices of at most `most` of `count` items, spread evenly."""
    kept = min(count, most)
    return np.arange(kept) * count // max(kept, 1)


def log_sum_exp(logs: Floats) -> Floats:
    """The log of the sum of each row, from the logs of its terms."""
    top = logs.max(axis=1)
    terms = logs - top[:, None]
    np.exp(np.maximum(terms, _FAINTEST, out=terms), out=terms)
    return np.asarray(top + np.log(terms.sum(axis=1)))


def _kernel_rows(codes: Integers, n_stages: int) -> Iterator[Integers]:
    for stage in range(n_stages):
        members = np.flatnonzero(codes == stage)
        yield members[evenly(len(members), MOST_KERNELS)]


def _log_mean_kernel(points: Floats, centres: Floats, *, skip_own: bool = False) -> Floats:
    """The log of the mean of ``exp(-|point - centre|² / 2)`` over the centres, for each point."""
    logs = -np.einsum("nd,nd->n", points, points) / 2 - np.log(len(centres) - skip_own)
    halves = np.einsum("nd,nd->n", centres, centres) / 2
    for block in _blocks(len(points), len(centres)):
        exponents = points[block] @ centres.T
        exponents -= halves
        if skip_own:
            np.fill_diagonal(exponents[:, block], -np.inf)
        logs[block] += log_sum_exp(exponents)
    return np.asarray(logs)


def _blocks(count: int, width: int) -> Iterator[slice]:
    step = max(_CELLS // width, 1)
    return (slice(first, first + step) for first in range(0, count, step))

"""The published name for a normal distribution fitted to data."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from somnicta.core.arrays import Floats
from somnicta.core.errors import SomnictaError


class multivariate_normal_:
    """A multivariate normal distribution with the mean and covariance of a sample.

    Every method takes and gives points as columns, as `scipy.stats.gaussian_kde` does.

    Parameters
    ----------
    X
        Shape (features, samples).
    allow_singular
        Whether a singular covariance is accepted.
    seed
        Seeds `rvs`.

    Attributes
    ----------
    mean, cov, dim
        The sample's mean and covariance, and the number of features.
    """

    def __init__(
        self,
        X: ArrayLike,
        allow_singular: bool = False,
        seed: int | np.random.Generator | None = None,
    ) -> None:
        sample = np.atleast_2d(np.asarray(X, dtype=np.float64))
        if sample.ndim != 2 or sample.shape[1] < 2 or not np.isfinite(sample).all():
            raise SomnictaError(
                f"The sample has shape {sample.shape}. "
                "Give finite numbers of shape (features, samples), with at least two samples."
            )
        self.mean, self.cov = sample.mean(axis=1), np.atleast_2d(np.cov(sample))
        self.dim = len(sample)
        try:
            self._normal: Any = stats.multivariate_normal(
                self.mean, self.cov, allow_singular, np.random.default_rng(seed)
            )
        except np.linalg.LinAlgError as error:
            raise SomnictaError(
                f"The covariance of {self.dim} features over {sample.shape[1]} samples is "
                "singular. Put the features in rows, or pass allow_singular=True."
            ) from error

    def pdf(self, X: ArrayLike) -> Any:
        """The density at points of shape (features, points), as a scalar for one point."""
        return self._normal.pdf(self._points(X))

    def logpdf(self, X: ArrayLike) -> Any:
        """The log of `pdf`."""
        return self._normal.logpdf(self._points(X))

    def cdf(self, X: ArrayLike) -> Any:
        """The cumulative probability at points of shape (features, points)."""
        return self._normal.cdf(self._points(X))

    def entropy(self) -> float:
        """The differential entropy in nats."""
        return float(self._normal.entropy())

    def rvs(self, size: int = 1, random_state: int | np.random.Generator | None = None) -> Floats:
        """Random points of shape (features, size)."""
        return np.reshape(self._normal.rvs(size, random_state), (size, self.dim)).T

    def _points(self, X: ArrayLike) -> Floats:
        points = np.asarray(X, dtype=np.float64)
        if points.ndim < 2:
            points = points.reshape((1, -1) if self.dim == 1 else (-1, 1))
        if points.ndim != 2 or len(points) != self.dim:
            raise SomnictaError(
                f"The points have shape {np.shape(X)}. Give them as ({self.dim}, points)."
            )
        return points.T

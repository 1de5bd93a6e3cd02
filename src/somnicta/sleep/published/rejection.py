"""Which rows are out of distribution."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from somnicta.core.arrays import Floats, Integers, Mask
from somnicta.core.errors import SomnictaError
from somnicta.core.state import storable
from somnicta.sleep.densities import Gaussians, Reals

Floor = Literal["auto", "quantile"] | float | None

_BULK = 0.05  # The quantile at which the bulk of the training values ends.
_STRAY = 15.0  # Nats below the bulk at which a training value no longer moves the floor.
_GUARD_DIAGONAL = 0.05
_GUARD_SLACK = 4.0  # Squared distances have heavy tails, and grow from one night to the next.


@dataclass(frozen=True)
class FloorRule:
    """How to set the log-likelihood below which a row is rejected.

    Attributes
    ----------
    floor
        ``"auto"`` is `margin` below a `quantile` of the training values, strays aside, and adds a
        `Guard`. ``"quantile"`` is the published rule, which counts every value and has no guard.
        A number is the floor itself, and ``None`` rejects nothing.
    quantile, margin
        From 0 to 1, and in nats.
    """

    floor: Floor = "auto"
    quantile: float = 0.001
    margin: float = 30.0

    def __post_init__(self) -> None:
        number = isinstance(self.floor, int | float | np.number) and not np.isnan(self.floor)
        if not number and self.floor not in ("auto", "quantile", None):
            raise SomnictaError(
                f'log_lik_floor is {self.floor!r}. Give "auto", "quantile", a number or None.'
            )
        if not (0 <= self.quantile <= 1 and self.margin >= 0):
            raise SomnictaError(
                f"log_lik_quantile is {self.quantile} and log_lik_margin is {self.margin}. "
                "The first must be from 0 to 1, and the second at least 0."
            )

    def level(self, training: Floats) -> float:
        """The floor, given the best log-likelihood of each training row."""
        if not isinstance(self.floor, str):
            return -np.inf if self.floor is None else float(self.floor)
        if self.floor == "auto":
            training = training[training >= np.quantile(training, _BULK) - _STRAY]
        return float(np.quantile(training, self.quantile) - self.margin)


@storable("guard")
@dataclass(frozen=True, eq=False)
class Guard:
    """Rejects rows far from every stage in any column, also those that the transform discards.

    Attributes
    ----------
    stages
        The stages' means, with one covariance.
    limit
        The largest squared distance from the nearest of them that is accepted.
    """

    stages: Gaussians
    limit: float

    @classmethod
    def fit(cls, rows: Floats, codes: Integers, n_stages: int, margin: float) -> Self:
        """Fit to labelled rows, with a limit `margin` nats beyond their usual distances."""
        stages = Gaussians.fit(rows, codes, n_stages, pooling=np.inf, diagonal=_GUARD_DIAGONAL)
        usual = np.quantile(stages.distances(rows[codes >= 0]).min(axis=1), 1 - _BULK)
        return cls(stages, float(_GUARD_SLACK * max(usual, rows.shape[1]) + 2 * margin))

    def rejects(self, rows: Reals) -> Mask:
        """Which rows lie beyond the limit."""
        return np.asarray(self.stages.distances(rows).min(axis=1) > self.limit)

"""Bringing columns of linear power, logs and ratios alike to a common scale."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from somnicta.core.arrays import Floats, Mask, Singles
from somnicta.core.state import storable
from somnicta.sleep.emission import Rows
from somnicta.sleep.projection import Affine

_FARTHEST = 1e3  # Standard deviations. The bound keeps a wild value from swamping running sums.


@storable("scaling")
@dataclass(frozen=True, eq=False)
class Scaling:
    """Takes the log of the columns that behave like linear power, and standardises all.

    Attributes
    ----------
    logged
        Which columns have their log taken.
    floors
        The least value of each logged column.
    standardise
        The map to mean 0 and variance 1.
    """

    logged: Mask
    floors: Floats
    standardise: Affine

    @classmethod
    def fit(cls, rows: Singles) -> Self:
        """Log each column that is never negative, spans a wide range and has a long upper tail."""
        values = rows.astype(np.float64)
        least = np.where(values > 0, values, np.inf).min(axis=0)
        # A column that reaches 0 is quantised, and 0 then stands for half its smallest step.
        floors = np.where(np.isfinite(least), least, 1) / np.where((values > 0).all(axis=0), 1e6, 2)
        logs = np.log(np.maximum(values, floors))
        wide = np.diff(np.quantile(logs, [0.01, 0.99], axis=0), axis=0)[0] > np.log(4)
        # A column that is a log already would get a far longer lower tail from another.
        tailed = _skew(values) > np.maximum(-_skew(logs) - 1, 0)
        logged = (values >= 0).all(axis=0) & wide & tailed
        values = np.where(logged, logs, values)
        # One wild row must not set the scale.
        low, high = np.quantile(values, [0.02, 0.98], axis=0)
        margin = np.where(high > low, high - low, np.inf)
        return cls(
            logged, floors[logged], Affine.standardising(values.clip(low - margin, high + margin))
        )

    def __call__(self, rows: Rows) -> Floats:
        """The scaled values, and 0 in rows that are not usable."""
        values = np.where(rows.usable[:, None], rows.values, 1).astype(np.float64)
        values[:, self.logged] = np.log(np.maximum(values[:, self.logged], self.floors))
        scaled = self.standardise(values).clip(-_FARTHEST, _FARTHEST)
        return np.where(rows.usable[:, None], scaled, 0.0)


def _skew(values: Floats) -> Floats:
    centred = values - values.mean(axis=0)
    squares = centred * centred
    return np.asarray((squares * centred).mean(axis=0) / (squares.mean(axis=0) ** 1.5 + 1e-300))

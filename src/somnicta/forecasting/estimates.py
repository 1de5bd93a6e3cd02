"""Ratios, interval estimates and p-values that several analyses share."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaincinv, ndtri

from somnicta.core.arrays import Floats
from somnicta.core.errors import SomnictaError

SIGNIFICANCE = 0.05


def share_interval(share: float, n: float, level: float = 0.95) -> tuple[float, float]:
    """Wilson's interval for a share seen in `n` independent trials. NaN without trials."""
    z = float(ndtri(1 - _tail(level)))
    if not n > 0:
        return math.nan, math.nan
    weight = z**2 / n
    middle, reach = share + weight / 2, math.sqrt(weight * (share * (1 - share) + weight / 4))
    low, high = (middle - reach) / (1 + weight), (middle + reach) / (1 + weight)
    return low if share > 0 else 0.0, high if share < 1 else 1.0


def rate_interval(count: float, exposure: float, level: float = 0.95) -> tuple[float, float]:
    """The exact Poisson interval for `count` events per unit of `exposure`. NaN without any."""
    tail = _tail(level)
    if not exposure > 0:
        return math.nan, math.nan
    low = gammaincinv(count, tail) if count else 0.0
    return float(low / exposure), float(gammaincinv(count + 1, 1 - tail) / exposure)


def surrogate_p(observed: float, surrogates: ArrayLike) -> float:
    """The share of surrogates that reach the observed value, which counts as one of them."""
    values = np.asarray(surrogates)
    return (1 + int(np.count_nonzero(values >= observed))) / (1 + values.size)


def false_discovery_rates(p_values: ArrayLike) -> Floats:
    """The q-value of each p-value, after Benjamini and Hochberg. A NaN is no test, and stays."""
    p = np.asarray(p_values, dtype=np.float64)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    scaled = p[order] * order.size / np.arange(1, order.size + 1)
    q = np.full(p.shape, np.nan)
    q[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return q


def _tail(level: float) -> float:
    if not 0 < level < 1:
        raise SomnictaError(f"The confidence level is {level}, but must lie between 0 and 1.")
    return (1 - level) / 2

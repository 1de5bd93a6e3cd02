"""Chance in closed form. These tests assume independent seizures, so clusters flatter them."""

import math

import numpy as np
from scipy.special import gammaln, xlog1py, xlogy

from somnicta.core.arrays import Floats
from somnicta.core.errors import SomnictaError
from somnicta.core.time import HOUR, Duration, duration_ticks
from somnicta.forecasting.confusion import checked_catch


def random_predictor_sensitivity(fp_per_hour: float, sop: Duration) -> float:
    """The sensitivity ``1 - exp(-rate * sop)`` of alarms that fire at random at this rate.

    `sop` is in seconds. An undefined rate gives NaN.
    """
    if fp_per_hour < 0:
        raise SomnictaError(f"The false-alarm rate is {fp_per_hour}, but must be at least 0.")
    hours = duration_ticks(sop, "The occurrence period", positive=True) / HOUR
    return -math.expm1(-fp_per_hour * hours)


def random_predictor_p(
    n_caught: int, n_seizures: int, fp_per_hour: float, sop: Duration, *, n_predictors: int = 1
) -> float:
    """The probability that random alarms catch as many seizures (Schelter et al. 2006).

    Parameters
    ----------
    n_caught, n_seizures
        Seizures caught, and all seizures.
    fp_per_hour
        The false-alarm rate, at which the random predictor fires too.
    sop
        The occurrence period, in seconds.
    n_predictors
        The number of independent predictors of which this was the best.
    """
    caught, n = checked_catch(n_caught, n_seizures)
    chance = random_predictor_sensitivity(fp_per_hour, sop)
    return best_of(float(binomial(n, chance)[caught:].sum()), n_predictors)


def snyder_sensitivity(time_in_warning: float, warning: Duration, lead: Duration = 0) -> float:
    """The sensitivity of random warnings that are on for the same time (Snyder et al. 2008).

    Parameters
    ----------
    time_in_warning
        The share of time under warning, counted from each alarm.
    warning
        Seconds for which an alarm keeps the warning on.
    lead
        Seconds for which the warning must have been on when a seizure begins.
    """
    if time_in_warning < 0 or time_in_warning > 1:
        raise SomnictaError(f"Time in warning is {time_in_warning}, but must lie from 0 to 1.")
    least = duration_ticks(lead, "The lead") / duration_ticks(warning, "The warning", positive=True)
    quiet = 1 - time_in_warning
    return float(1 - quiet * math.exp(1 - quiet**least))


def snyder_p(
    n_caught: int, n_seizures: int, time_in_warning: float, warning: Duration, lead: Duration = 0
) -> float:
    """The two-sided p-value of Snyder et al. (2008), against `snyder_sensitivity`.

    It is the probability of a count at least as far from the expected one, in either direction.
    """
    caught, n = checked_catch(n_caught, n_seizures)
    chance = snyder_sensitivity(time_in_warning, warning, lead)
    distances = np.abs(np.arange(n + 1) - n * chance)
    nearer = distances < distances[caught] - 1e-9
    return min(float(binomial(n, chance)[~nearer].sum()), 1.0)


def binomial(n: int, chance: float) -> Floats:
    """The probability of each count from 0 to `n`."""
    k = np.arange(n + 1)
    ways = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
    return np.asarray(np.exp(ways + xlogy(k, chance) + xlog1py(n - k, -chance)))


def best_of(p: float, tries: int) -> float:
    """The probability that any of several independent tries reaches a p-value."""
    if tries < 1:
        raise SomnictaError(f"The number of predictors is {tries}, but must be at least 1.")
    return 1.0 if p >= 1 else -math.expm1(tries * math.log1p(-p))

"""Matching alarms to seizures: the confusion matrix and the lead times."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from somnicta.core.arrays import Floats, Mask
from somnicta.core.errors import SomnictaError
from somnicta.core.events import Events
from somnicta.core.time import SECOND, Duration, Ticks, common_clock, duration_ticks
from somnicta.forecasting.policy import AlarmPolicy
from somnicta.forecasting.results import Result, ratio


@dataclass(frozen=True, eq=False)
class AlarmClassification(Result):
    """The confusion matrix of an alarm system. A ratio with nothing to divide by is NaN.

    Attributes
    ----------
    tp, fn
        Seizures caught and missed.
    fp
        Alarms that caught no seizure.
    n_opportunities
        Whole occurrence periods that fit into interictal time.
    tn
        Opportunities less false alarms, and at least 0.
    sensitivity, specificity
        ``tp / (tp + fn)`` and ``tn / (tn + fp)``.
    ppv, npv
        ``tp / (tp + fp)``, which mixes seizures and alarms, and ``tn / (tn + fn)``.
    f1
        ``2 tp / (2 tp + fp + fn)``.
    """

    tp: int
    fp: int
    fn: int
    tn: int
    n_opportunities: int
    sensitivity: float
    specificity: float
    ppv: float
    npv: float
    f1: float

    @classmethod
    def of(cls, tp: int, fp: int, fn: int, tn: int, n_opportunities: int) -> Self:
        """The counts, with the ratios that follow from them."""
        ratios = ratio(tp, tp + fn), ratio(tn, tn + fp), ratio(tp, tp + fp), ratio(tn, tn + fn)
        return cls(tp, fp, fn, tn, n_opportunities, *ratios, ratio(2 * tp, 2 * tp + fp + fn))


def alarm_classification(
    n_tp: int, n_fp: int, n_seizures: int, interictal_seconds: Duration, sop_seconds: Duration
) -> AlarmClassification:
    """Build the confusion matrix from counts.

    Parameters
    ----------
    n_tp
        Seizures caught.
    n_fp
        Alarms that caught no seizure.
    n_seizures
        All seizures.
    interictal_seconds
        Interictal time, in seconds.
    sop_seconds
        The occurrence period, in seconds, which is the length of one opportunity.
    """
    tp, n = checked_catch(n_tp, n_seizures)
    fp = _count(n_fp, "false alarms")
    interictal = duration_ticks(interictal_seconds, "Interictal time")
    slots = interictal // duration_ticks(sop_seconds, "The occurrence period", positive=True)
    return AlarmClassification.of(tp, fp, n - tp, max(slots - fp, 0), slots)


def observed_lead_times(alarms: Any, seizures: Any, sph: Duration, sop: Duration) -> Floats:
    """Seconds from the earliest alarm that catches a seizure to its onset.

    Parameters
    ----------
    alarms, seizures
        Times in seconds, or datetimes.
    sph, sop
        Prediction horizon and occurrence period, in seconds.

    Returns
    -------
    numpy.ndarray
        One value from `sph` to ``sph + sop`` per caught seizure, in the order given.
    """
    fired, seized = Events.of(alarms, "the alarms"), Events.of(seizures, "the seizures")
    common_clock({"the alarms": fired.clock, "the seizures": seized.clock})
    leads = lead_seconds(np.sort(fired.onsets), seized.onsets, AlarmPolicy(sph, sop))
    return leads[~np.isnan(leads)]


def lead_time_summary(lead_times: ArrayLike) -> dict[str, float]:
    """The mean, median, least and greatest lead time, all NaN if there is none.

    The keys are ``lead_time_mean``, ``lead_time_median``, ``lead_time_min``, ``lead_time_max``
    and ``n_caught``.
    """
    leads = np.asarray(lead_times, dtype=np.float64)
    leads = leads[~np.isnan(leads)]
    known = leads if leads.size else np.array([math.nan])
    return {
        "lead_time_mean": float(known.mean()),
        "lead_time_median": float(np.median(known)),
        "lead_time_min": float(known.min()),
        "lead_time_max": float(known.max()),
        "n_caught": leads.size,
    }


def lead_seconds(alarms: Ticks, onsets: Ticks, policy: AlarmPolicy) -> Floats:
    """The notice that sorted alarms give of each onset, and NaN where they miss it."""
    first, last = policy.timely(onsets)
    earliest = np.append(alarms, np.iinfo(np.int64).max)[np.searchsorted(alarms, first)]
    return np.where(earliest <= last, (onsets - np.minimum(earliest, last)) / SECOND, np.nan)


def any_within(times: Ticks, first: Ticks, last: Ticks) -> Mask:
    """Whether each closed interval holds any of the sorted times."""
    return np.searchsorted(times, last, side="right") > np.searchsorted(times, first)


def checked_catch(n_caught: int, n_seizures: int) -> tuple[int, int]:
    """Counts of caught and of all seizures, once they are known to be possible."""
    caught, n = _count(n_caught, "caught seizures"), _count(n_seizures, "seizures")
    if caught > n:
        raise SomnictaError(f"{caught} seizures cannot be caught out of {n}.")
    return caught, n


def _count(value: float, what: str) -> int:
    if not (value >= 0 and float(value).is_integer()):
        raise SomnictaError(f"The number of {what} is {value}, but must be whole and at least 0.")
    return int(value)

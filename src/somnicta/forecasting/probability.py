"""Scores of probability forecasts: discrimination, accuracy and calibration."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from somnicta.core.arrays import Floats, Integers, Mask
from somnicta.core.errors import SomnictaError, quoted
from somnicta.core.events import Events
from somnicta.core.plain import number, text_table
from somnicta.core.time import Duration, Ticks, common_clock, to_ticks
from somnicta.forecasting import text
from somnicta.forecasting.confusion import any_within
from somnicta.forecasting.policy import AlarmPolicy
from somnicta.forecasting.results import Result, ratio

Binning = Literal["quantile", "uniform"]


@dataclass(frozen=True, eq=False)
class ReliabilityBin(Result):
    """Steps with similar forecasts: their number, mean forecast and share with a seizure."""

    n_steps: int
    forecast: float
    observed: float


@dataclass(frozen=True, eq=False, kw_only=True)
class ProbabilityScores(Result):
    """A forecast, step by step. Scores that leave [0, 1] have only the two areas.

    Attributes
    ----------
    n_steps, base_rate
        The number of steps, and the share of them with a seizure.
    roc_auc
        The chance that a step with a seizure outscores one without. Ties count half.
    pr_auc
        Average precision. Chance gives about the base rate.
    brier
        The mean squared error. It equals ``reliability - resolution + uncertainty +
        within_bin_variance - within_bin_covariance``.
    reliability, resolution, uncertainty, within_bin_variance, within_bin_covariance
        Its parts, over the bins.
    calibration_error
        The mean distance between forecast and observed share, over the bins.
    brier_skill
        One less the ratio of the Brier score to that of each named reference. ``base_rate`` is
        the constant forecast of these steps' own base rate.
    bins
        The reliability table, without empty bins.
    """

    n_steps: int
    base_rate: float
    roc_auc: float
    pr_auc: float
    brier: float = math.nan
    reliability: float = math.nan
    resolution: float = math.nan
    uncertainty: float = math.nan
    within_bin_variance: float = math.nan
    within_bin_covariance: float = math.nan
    calibration_error: float = math.nan
    brier_skill: Mapping[str, float]
    bins: tuple[ReliabilityBin, ...] = ()

    def __str__(self) -> str:
        rows = [
            ("Steps", f"{self.n_steps}, of which {self.base_rate:.2%} hold a seizure"),
            ("Areas", text.named_numbers({"ROC": self.roc_auc, "precision-recall": self.pr_auc})),
        ]
        if self.bins:
            names = "reliability", "resolution", "uncertainty"
            parts = text.named_numbers({name: getattr(self, name) for name in names}, ".3g")
            rows.append(("Brier score", f"{self.brier:.3g} ({parts})"))
            rows.append(("Calibration error", f"{self.calibration_error:.3g}"))
        for name, skill in self.brier_skill.items():
            rows.append(("Brier skill", f"{number(skill, '+.3f')} over {name.replace('_', ' ')}"))
        return text_table(rows, "<")


def onset_labels(times: Any, seizures: Any, sph: Duration, sop: Duration) -> Mask:
    """Whether a seizure begins in ``[time + sph, time + sph + sop)``, for each time.

    The end is open, so that steps of one `sop` count each seizure once. Times are seconds or
    datetimes, and `sph` and `sop` seconds.
    """
    (ticks, clock), events = to_ticks(times), Events.of(seizures, "the seizures")
    common_clock({"the times": clock, "the seizures": events.clock})
    return step_labels(ticks, np.sort(events.onsets), AlarmPolicy(sph, sop))


def step_labels(times: Ticks, onsets: Ticks, policy: AlarmPolicy) -> Mask:
    """`onset_labels` for ticks, with the onsets sorted."""
    first, last = policy.warned(times)
    return any_within(onsets, first, last - 1)


def probability_scores(
    probabilities: ArrayLike,
    labels: ArrayLike,
    *,
    references: Mapping[str, ArrayLike] | None = None,
    n_bins: int = 10,
    binning: Binning = "quantile",
) -> ProbabilityScores:
    """Score a forecast against what happened in each step.

    Parameters
    ----------
    probabilities
        One per step. A step with NaN is left out.
    labels
        1 or true where the step holds a seizure, as from `onset_labels`, and otherwise 0.
    references
        Other forecasts by name, each a constant or one probability per step, for Brier skill.
    n_bins, binning
        The bins of the reliability table hold equally many steps (``"quantile"``, which suits
        rare seizures) or are equally wide (``"uniform"``). Equal forecasts share a bin.
    """
    if binning not in get_args(Binning) or not 1 <= n_bins <= 10_000:
        raise SomnictaError(
            f'There cannot be {n_bins} "{binning}" bins. '
            f"Ask for 1 to 10,000, binned by one of {quoted(get_args(Binning))}."
        )
    forecast, truth = np.asarray(probabilities, np.float64), _checked_labels(labels)
    if forecast.shape != truth.shape:
        raise SomnictaError(
            f"The forecast has the shape {forecast.shape}, its labels {truth.shape}."
        )
    known = ~np.isnan(forecast)
    if not known.any():
        raise SomnictaError("The forecast has no step to score.")
    p, y = forecast[known], truth[known]
    values, counts, positives = _tally(p, y)
    base_rate = float(y.mean())
    figures: dict[str, Any] = {"brier_skill": {}}
    if are_probabilities(values):
        others = {name: _reference(name, each, known) for name, each in (references or {}).items()}
        brier = _brier(p, y)
        skills = {
            name: 1 - ratio(brier, _brier(other, y))
            for name, other in {"base_rate": np.array(base_rate), **others}.items()
        }
        bins = _bin_numbers(values, counts, n_bins, binning)
        figures = _calibration(values, counts, positives, bins)
        figures |= {"brier": brier, "brier_skill": skills}
    roc, pr = _areas(counts, positives)
    return ProbabilityScores(n_steps=p.size, base_rate=base_rate, roc_auc=roc, pr_auc=pr, **figures)


def are_probabilities(scores: Floats) -> bool:
    """Whether all the scores lie from 0 to 1."""
    return bool(scores.min() >= 0 and scores.max() <= 1)


def _checked_labels(labels: ArrayLike) -> Mask:
    given = np.asarray(labels)
    stray = given[(given != 0) & (given != 1)]
    if stray.size:
        raise SomnictaError(f"One of the labels is {stray.flat[0]}. Give 1 for a seizure, else 0.")
    return given.astype(bool)


def _reference(name: str, probabilities: ArrayLike, known: Mask) -> Floats:
    given = np.asarray(probabilities, dtype=np.float64)
    if given.shape in ((), known.shape):
        used = np.broadcast_to(given, known.shape)[known]
        if are_probabilities(used):
            return used
    raise SomnictaError(f'The reference "{name}" must give a probability for each step.')


def _brier(p: Floats, y: Mask) -> float:
    return float(np.mean((p - y) ** 2))


def _tally(p: Floats, y: Mask) -> tuple[Floats, Integers, Integers]:
    """Each distinct forecast, rising, with its number of steps and of those with a seizure."""
    values, counts = np.unique(p, return_counts=True)
    return values, counts, np.bincount(np.searchsorted(values, p[y]), minlength=values.size)


def _areas(counts: Integers, positives: Integers) -> tuple[float, float]:
    negatives, n_positive = counts - positives, int(positives.sum())
    outscored = np.cumsum(negatives) - negatives / 2
    precision = np.cumsum(positives[::-1]) / np.cumsum(counts[::-1])
    return (
        ratio(float(positives @ outscored), n_positive * int(negatives.sum())),
        ratio(float(positives[::-1] @ precision), n_positive),
    )


def _bin_numbers(values: Floats, counts: Integers, n_bins: int, binning: Binning) -> Integers:
    """The bin of each distinct forecast, numbered without the empty ones."""
    places = values if binning == "uniform" else (np.cumsum(counts) - counts / 2) / counts.sum()
    # The allowance keeps 0.3, 0.6 and 0.7, which are not exact in binary, in their own tenth.
    bins = np.minimum(np.floor(places * n_bins + 1e-9), n_bins - 1)
    return np.cumsum(np.diff(bins, prepend=bins[0]) > 0)


def _calibration(
    values: Floats, counts: Integers, positives: Integers, bins: Integers
) -> dict[str, Any]:
    """The reliability table, and the Brier score's five parts after Stephenson et al. (2008)."""
    sizes, n = np.bincount(bins, counts), counts.sum()
    forecast = np.bincount(bins, counts * values) / sizes
    observed = np.bincount(bins, positives) / sizes
    base_rate, spread = positives.sum() / n, values - forecast[bins]
    sums = {
        "reliability": sizes @ (forecast - observed) ** 2,
        "resolution": sizes @ (observed - base_rate) ** 2,
        "uncertainty": n * base_rate * (1 - base_rate),
        "within_bin_variance": counts @ spread**2,
        "within_bin_covariance": 2 * positives @ spread,
        "calibration_error": sizes @ np.abs(forecast - observed),
    }
    table = map(ReliabilityBin, map(int, sizes), forecast.tolist(), observed.tolist())
    return {name: float(total / n) for name, total in sums.items()} | {"bins": tuple(table)}

"""A regression of the seizure rate on predictors, refitted as the history grows."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isqrt
from typing import Self

import numpy as np

from somnicta.core.arrays import Floats, Integers, Mask, equal_runs
from somnicta.core.time import HOUR, Ticks
from somnicta.risk.predictors import USUAL_RATE
from somnicta.risk.terms import Outlook, Term

_GROWTH = 1.025  # Of the history from one fit to the next: all fits cost 40 times the last.
_BASE_SPREAD = 2.0
_HALF_TRUST = 4  # Seizures at which the predictors' weights get half of their freedom.
_FREE_MARKERS = 2
_WHOLE_WINDOWS = 2000
_AFTERMATH_WINDOWS = 3
_SETTLED = 0.02  # A step this short, per weight and in variances, leaves next to nothing to gain.
_CHUNK = 4096
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True, eq=False)
class Windows:
    """Past windows and what happened in them.

    Attributes
    ----------
    times
        When each would have been forecast.
    seized
        Whether it held an onset.
    hours
        How much of it was recorded.
    """

    times: Ticks
    seized: Mask
    hours: Floats

    @classmethod
    def of(cls, outlook: Outlook) -> Self:
        """Back-to-back windows from the start of the record, without those wholly in gaps."""
        record = outlook.record
        times = np.arange(record.start, min(record.stop, outlook.last), outlook.window)
        starts, stops = times + outlook.lead, times + outlook.lead + outlook.window
        seized = np.searchsorted(record.onsets, stops) > np.searchsorted(record.onsets, starts)
        hours = record.recorded.overlap(starts, stops) / HOUR
        return cls(times[hours > 0], seized[hours > 0], hours[hours > 0])

    def over_by(self, times: Ticks, outlook: Outlook) -> Integers:
        """How many of the windows have ended by each time."""
        return np.searchsorted(self.times, times - outlook.lead - outlook.window, side="right")


def log_rates(
    outlook: Outlook, terms: Sequence[Term], markers: Sequence[Sequence[Term]], times: Ticks
) -> Floats:
    """The log of the hourly seizure rate in each time's window, fitted on earlier windows only."""
    model = _Model(outlook, terms, markers)
    # When to refit depends on the elapsed time alone, never on how much more is to come.
    unit = max(outlook.window, HOUR)
    age = (times - outlook.record.start) // unit
    rounds = np.arange(np.log1p(age.max()) / np.log(_GROWTH) + 2)
    refits = np.unique(np.append(0, np.ceil(_GROWTH**rounds))).astype(np.int64)
    due = refits[np.searchsorted(refits, age, side="right") - 1]
    result = np.empty(len(times))
    for turn, (first, last) in enumerate(zip(*equal_runs(due), strict=True)):
        # Many markers make a fit dear, and are held so tightly that their weights move slowly.
        if turn % max(isqrt(model.n_markers // _FREE_MARKERS), 1) == 0:
            model.refit(outlook.record.start + due[first] * unit)
        for start in range(first, last, _CHUNK):
            chunk = slice(start, min(start + _CHUNK, last))
            result[chunk] = model.predict(times[chunk])
    return result


class _Model:
    """The most probable weights of a complementary log-log regression under Gaussian priors."""

    def __init__(
        self, outlook: Outlook, terms: Sequence[Term], markers: Sequence[Sequence[Term]]
    ) -> None:
        base = Term.of(lambda times: np.ones((len(times), 1)), [_BASE_SPREAD], np.log(USUAL_RATE))
        groups = [[base, *terms], *markers]
        self._outlook = outlook
        self._terms = [term for group in groups for term in group]
        self._spreads = np.concatenate([term.spreads for term in self._terms])
        self._means = np.concatenate([term.means for term in self._terms])
        sizes = [sum(len(term.spreads) for term in group) for group in groups]
        self._marker = np.arange(len(groups)).repeat(sizes)
        self._windows, self._counts = _sampled(Windows.of(outlook))
        self._rows = self._predictors(self._windows.times)
        # A predictor takes part once it has had a value, so that a marker or a stage that turns
        # up later leaves every digit of the earlier forecasts as it was.
        self._debut = np.vstack([self._rows != 0, np.ones_like(self._spreads, bool)]).argmax(axis=0)
        self._debut[0] = -1
        self._active = self._debut < 0
        self._active_rows = self._rows.compress(self._active, axis=1)
        self._weights = np.where(self._active, self._means, 0)

    @property
    def n_markers(self) -> int:
        """The markers that had shown a value by the last fit."""
        return int(np.count_nonzero(np.unique(self._marker[self._active])))

    def predict(self, times: Ticks) -> Floats:
        rows = self._predictors(times).compress(self._active, axis=1)
        return np.asarray((rows * self._weights[self._active]).sum(axis=1))

    def refit(self, now: int) -> None:
        count = int(self._windows.over_by(np.array([now]), self._outlook)[0])
        seized, counts = self._windows.seized[:count], self._counts[:count]
        evidence = min(seized.sum(), counts[~seized].sum())
        active = self._debut < (count if evidence else 0)
        if (active != self._active).any():
            self._active, self._active_rows = active, self._rows.compress(active, axis=1)
        trust = np.full(len(active), evidence / (evidence + _HALF_TRUST))
        trust[0] = 1
        # Many markers share the freedom of a few, or else their noise would add up.
        share = np.where(self._marker > 0, _FREE_MARKERS / max(self.n_markers, _FREE_MARKERS), 1)
        self._weights[active] = _most_probable(
            self._active_rows[:count],
            _Outcomes(seized, np.log(self._windows.hours[:count]), counts),
            means=(trust * self._means)[active],
            precisions=1 / ((trust * self._spreads) ** 2 * share)[active],
            start=self._weights[active],
        )

    def _predictors(self, times: Ticks) -> Floats:
        return np.hstack([term.at(times) for term in self._terms])


@dataclass(frozen=True, eq=False)
class _Outcomes:
    seized: Mask
    log_hours: Floats
    counts: Floats

    def slopes(self, log_rates: Floats) -> tuple[Floats, Floats]:
        """The slope and the downward curvature of each window's log likelihood."""
        expected = np.exp(np.clip(log_rates + self.log_hours, -30, 5))
        slope, curvature = -expected, expected.copy()
        hit = expected[self.seized]
        slope[self.seized] = pull = hit / np.expm1(hit)
        curvature[self.seized] = np.maximum(pull * (hit + pull - 1), 0)
        return slope * self.counts, curvature * self.counts


def _most_probable(
    rows: Floats, outcomes: _Outcomes, *, means: Floats, precisions: Floats, start: Floats
) -> Floats:
    """Newton's method, with steps short enough that no window's rate leaps."""
    weights = start
    for _ in range(50):
        slope, curvature = outcomes.slopes(rows @ weights)
        # The curvature only steers the steps, so single precision will do.
        scaled = np.multiply(rows, np.sqrt(curvature)[:, None], dtype=np.float32)
        gradient = slope @ rows - precisions * (weights - means)
        step = np.linalg.solve(scaled.T @ scaled + np.diag(precisions), gradient)
        weights = weights + step / max(1, np.abs(rows @ step).max(initial=0) / 1.5)
        if step @ gradient < _SETTLED * len(weights):
            break
    return weights


def _sampled(windows: Windows) -> tuple[Windows, Floats]:
    """The windows with seizures and a sample of the rest, and how many each one stands for.

    Quiet windows thin out as they pile up, except soon after a seizure, where the rate changes
    fast. The sample follows the golden ratio, which falls in step with no time of day.
    """
    position = np.arange(1, len(windows.times) + 1)
    last_seizure = np.maximum.accumulate(np.where(windows.seized, position, 0))
    waited = np.maximum(position - last_seizure, 1)
    chance = np.minimum(np.maximum(_WHOLE_WINDOWS / position, _AFTERMATH_WINDOWS / waited), 1)
    kept = position * _GOLDEN % 1 < chance
    return Windows(windows.times[kept], windows.seized[kept], windows.hours[kept]), 1 / chance[kept]

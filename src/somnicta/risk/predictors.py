"""The predictors of the baseline forecast: the clock, past seizures, markers and sleep.

The terms and their spreads were chosen on the first 60% of twelve long records from responsive
neurostimulators.
"""

from functools import reduce
from operator import or_

import numpy as np

from somnicta.core.arrays import Floats
from somnicta.core.intervals import Intervals
from somnicta.core.time import DAY, HOUR, Ticks
from somnicta.risk.course import HOURS_PER_DAY, per_weight
from somnicta.risk.terms import (
    PERIODS,
    Outlook,
    Term,
    fading_mean,
    fading_sum,
    running_mean,
    sums_by_time_of_day,
)

USUAL_RATE = 0.25 / HOURS_PER_DAY
"""Seizures an hour, as assumed before anything is known of a patient."""

_CLOCK_SPREADS = np.array([0.6, 0.3, 0.17, 0.1, 0.07, 0.07])
_SEASON = 60 * HOURS_PER_DAY
_PROFILE_DAYS = 14


def clock_term(outlook: Outlook) -> Term:
    """The time of day."""

    def waves(times: Ticks) -> Floats:
        return outlook.day_waves(times, len(_CLOCK_SPREADS)).view(np.float64)

    return Term.of(waves, _CLOCK_SPREADS.repeat(2))


def history_terms(outlook: Outlook) -> list[Term]:
    """Past seizures: their recent rates, cycles and times of day, and the time since them."""
    # An hour counts once, so that one burst or a run of detections does not swamp the rest.
    counts = np.diff(np.searchsorted(outlook.record.onsets, outlook.hours), prepend=0)
    seized = (counts > 0).astype(np.float64)
    base = (1 + np.cumsum(seized)) / (1 / USUAL_RATE + np.cumsum(outlook.observed))
    surplus = seized - base * outlook.observed
    return [
        _recent_rates(outlook, seized, base),
        _seizure_cycles(outlook, surplus, base),
        _recent_clock(outlook, surplus, seized),
        _cluster_clock(outlook, seized),
        *(_waiting(outlook, back, spread) for back, spread in ((1, 0.4), (2, 0.3), (3, 0.2))),
    ]


def marker_terms(outlook: Outlook, times: Ticks, values: Floats) -> list[Term]:
    """A marker: its latest values, daily profile, averages and unrest, and its cycles' phases."""
    marker = _Marker(outlook, times, values)
    memories = np.array([2, 6, 24, 72, 240, 720])
    spreads = np.array([0.2, 0.2, 0.22, 0.22, 0.5, 0.5]) * outlook.relevance(memories)
    changes = np.abs(np.diff(marker.hourly, prepend=0))
    unrest = fading_mean((changes - running_mean(changes, marker.fresh)) * marker.fresh, 24)
    swings = outlook.swings(marker.hourly, turns=0.7) / (0.7 * PERIODS[:, None])
    swings /= np.sqrt(running_mean(np.abs(swings) ** 2, marker.fresh) + 0.002)

    def latest(times: Ticks) -> Floats:
        recent = np.column_stack([marker.at(times - lag * HOUR) for lag in range(3)])
        return np.hstack([recent, recent[:, :1] * outlook.day_waves(times, 1).view(np.float64)])

    return [
        Term.of(latest, np.array([0.3, 0.1, 0.1, 0.15, 0.15]) * outlook.relevance(2)),
        _daily_profile(outlook, marker.hourly),
        outlook.hourly(fading_mean(marker.hourly, memories), spreads),
        outlook.hourly(unrest[None], [0.8]),
        outlook.hourly(np.vstack([swings.real, swings.imag]), np.full(2 * len(PERIODS), 0.06)),
    ]


def sleep_terms(outlook: Outlook) -> list[Term]:
    """For each stage: whether the patient is in it, and its share of the last hour and day."""
    if not (hypnogram := outlook.record.hypnogram):
        return []
    # An epoch's stage is known for the length of one epoch from its end.
    lag = hypnogram.grid.origin(outlook.record.clock, "the seizures") + hypnogram.grid.step
    stages = [hypnogram.time_in(stage).shifted(lag) for stage in hypnogram.stage_set]
    staged = reduce(or_, stages, Intervals())
    return [term for stage in stages for term in _stage_terms(outlook, stage, staged)]


def _recent_rates(outlook: Outlook, seized: Floats, base: Floats) -> Term:
    memories = np.array([1.5, 6, 24, 72, 240, 720, 2160])
    spreads = np.array([0.7, 0.7, 0.25, 0.25, 0.25, 0.25, 0.25]) * outlook.relevance(memories)
    means = np.array([0, 0, 0.1, 0.1, 0.1, 0, 0]) * outlook.relevance(memories)
    seen, expected = fading_sum(seized, memories), base * fading_sum(outlook.observed, memories)
    return outlook.hourly(np.log((1 + seen) / (1 + expected)), spreads, means)


def _seizure_cycles(outlook: Outlook, surplus: Floats, base: Floats) -> Term:
    brief, lasting = (
        outlook.swings(surplus, turns) / np.sqrt(turns * PERIODS[:, None] * base / 2)
        for turns in (1, 2)
    )
    # The real part is high where past seizures lie whole periods back, so it should raise the risk.
    table = np.vstack([brief.real, brief.imag, lasting.real])
    spreads, means = np.repeat([[0.06, 0.06, 0.08], [0, 0, 0.03]], len(PERIODS), axis=1)
    return outlook.hourly(np.clip(table, -4, 4), spreads, means)


def _recent_clock(outlook: Outlook, surplus: Floats, seized: Floats) -> Term:
    """How much the last two months' seizures favoured this time of day, as habits drift."""
    emphasis = np.array([2, 1.5, 1])
    turns = outlook.record.wall(outlook.hours - HOUR // 2) % DAY / DAY
    waves = np.exp(-2j * np.pi * np.outer(np.arange(1, len(emphasis) + 1), turns))
    profile = (fading_sum(surplus * waves, _SEASON) / (4 + fading_sum(seized, _SEASON))).T

    def favour(times: Ticks) -> Floats:
        matches = profile[outlook.hour(times)] * outlook.day_waves(times, len(emphasis))
        return np.asarray((matches.real * emphasis).sum(axis=1, keepdims=True))

    return Term.of(favour, [0.15], 0.35)


def _cluster_clock(outlook: Outlook, seized: Floats) -> Term:
    """The time of day soon after a seizure, as followers need not keep the hours of leaders."""
    recent = np.minimum(fading_sum(seized, HOURS_PER_DAY), 1)
    recent -= running_mean(recent, outlook.observed)

    def waves(times: Ticks) -> Floats:
        clock = outlook.day_waves(times, 2).view(np.float64)
        return np.asarray(recent[outlook.hour(times), None] * clock)

    return Term.of(waves, np.full(4, 0.4))


def _daily_profile(outlook: Outlook, hourly: Floats) -> Term:
    """What a marker has lately been in the three hours of the day around the window."""
    profile = sums_by_time_of_day(hourly, _PROFILE_DAYS) / _PROFILE_DAYS

    def usual(times: Ticks) -> Floats:
        before = outlook.hour(times)[:, None] - 1
        wanted = outlook.hour(times + outlook.middle)[:, None] + np.arange(3)
        hours = before - (before - wanted) % HOURS_PER_DAY
        return np.where(hours >= 0, profile[np.maximum(hours, 0)], 0)

    return Term.of(usual, np.full(3, 0.4) * outlook.relevance(2))


def _waiting(outlook: Outlook, back: int, spread: float) -> Term:
    """Bumps along the log of the time since the `back`-th last seizure: clusters and respites."""
    record = outlook.record
    centres = 2.0 ** np.arange(-4 if back == 1 else 2, 10)  # Hours: from minutes to three weeks.
    centres = centres[centres >= min(outlook.window / HOUR, HOURS_PER_DAY)]
    onsets = np.append(np.full(back, record.start - 1000 * DAY), record.onsets)

    def bumps(times: Ticks) -> tuple[Floats, Floats]:
        last = onsets[np.searchsorted(onsets, times) - back]
        waited = np.log((times - last + outlook.middle) / HOUR)
        heights = np.exp(-0.5 * ((waited[:, None] - np.log(centres)) / 0.6) ** 2)
        return heights, record.recorded.overlap(last, times) / (times - last)

    heights, certainty = bumps(outlook.hours)
    usual = running_mean(heights.T, outlook.observed * certainty).T

    def departures(times: Ticks) -> Floats:
        # A later seizure may hide in a gap, so the wait counts only as far as it was recorded.
        heights, certainty = bumps(times)
        return np.asarray((heights - usual[outlook.hour(times)]) * certainty[:, None])

    return Term.of(departures, np.full(len(centres), spread))


class _Marker:
    """A marker in units of its own recent spread, which fades to 0 when its values stop."""

    def __init__(self, outlook: Outlook, times: Ticks, values: Floats) -> None:
        times, which = np.unique(times, return_inverse=True)
        values = np.bincount(which, values) / np.bincount(which)
        values -= values[0]  # A constant marker then gives exact zeros, not rounding noise.
        hours, size = np.searchsorted(outlook.hours, times), len(outlook.hours)
        counts = np.bincount(hours, minlength=size)[:size]
        means = per_weight(np.bincount(hours, values, size)[:size], counts)
        seen = (counts > 0) * 1.0
        weight = fading_sum(seen, _SEASON)
        self._outlook, self._times, self._values = outlook, times, values
        self._centre = per_weight(fading_sum(means, _SEASON), weight)
        distances = seen * np.abs(means - self._centre)
        self._spread = 1.25 * per_weight(fading_sum(distances, _SEASON), weight)
        self._spacing = np.maximum((times - times[0]) / np.maximum(np.arange(len(times)), 1), HOUR)
        self.fresh = self._latest(outlook.hours)[1]
        held = self.at(outlook.hours)
        self.hourly = np.where(counts > 0, self._scaled(means, outlook.hours), held)

    def at(self, times: Ticks) -> Floats:
        """The latest value at each time."""
        values, fresh = self._latest(times)
        return self._scaled(values, times) * fresh

    def _latest(self, times: Ticks) -> tuple[Floats, Floats]:
        """The latest value, and how fresh it is: 1 until the next is due, and then ever less."""
        last = np.searchsorted(self._times, times, side="right") - 1
        overdue = np.maximum((times - self._times[last]) / self._spacing[last] - 1, 0)
        return self._values[last], np.exp(-np.minimum(overdue, 50)) * (last >= 0)

    def _scaled(self, values: Floats, times: Ticks) -> Floats:
        hours = np.maximum(self._outlook.hour(times), 0)
        spread = np.where(self._spread[hours] > 0, self._spread[hours], np.inf)
        return np.arcsinh(np.clip((values - self._centre[hours]) / spread, -50, 50))


def _stage_terms(outlook: Outlook, stage: Intervals, staged: Intervals) -> list[Term]:
    hours = outlook.hours
    shares, covered = (each.overlap(hours - HOUR, hours) / HOUR for each in (stage, staged))
    # What this hour of the day usually holds stands in wherever nothing is staged, as it is ahead.
    usual = per_weight(sums_by_time_of_day(shares), sums_by_time_of_day(covered))
    filled = shares + (1 - covered) * usual
    overall = running_mean(shares, covered)
    past_day = fading_mean(filled - overall, HOURS_PER_DAY)

    def now(times: Ticks) -> Floats:
        hour = outlook.hour(times)
        expected = usual[np.maximum(hour + 1 - HOURS_PER_DAY, 0)]
        return (np.where(staged.contains(times), stage.contains(times), expected))[:, None]

    return [
        Term.of(now, outlook.relevance([0.5])),
        outlook.hourly(np.stack([filled, past_day]), outlook.relevance([1, 24]) * [0.4, 1]),
    ]

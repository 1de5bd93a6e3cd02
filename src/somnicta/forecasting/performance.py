"""The figures of a set of alarms, for one patient or pooled over several."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from somnicta.core.arrays import Floats, equal_runs
from somnicta.core.stages import UNKNOWN
from somnicta.core.time import HOUR, SECOND, duration_ticks
from somnicta.forecasting.confusion import (
    AlarmClassification,
    alarm_classification,
    lead_time_summary,
)
from somnicta.forecasting.estimates import SIGNIFICANCE, rate_interval, share_interval
from somnicta.forecasting.record import Outcome
from somnicta.forecasting.results import Result, ratio

_LEAST_STAGED = 0.5  # With less, the sleep state is mostly unknown and beating it means little.


class Verdict(StrEnum):
    """What a test against chance allows one to say."""

    BETTER = "better than chance"
    NOT_BETTER = "not better than chance"
    TOO_SHORT = "too short to tell"
    UNSTAGED = "too little staged to tell"
    NO_SEIZURES = "no seizures to score"


@dataclass(frozen=True, eq=False)
class StateFigures(Result):
    """The figures within one state.

    A seizure belongs to the state just before its onset, and an alarm to that in which it fired.
    A state may have hardly any interictal time, so its false alarms are per recorded hour.
    """

    state: str
    recorded_seconds: float
    n_seizures: int
    n_tp: int
    sensitivity: float
    n_alarms: int
    n_fp: int
    fp_per_hour: float
    time_in_warning: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Performance(Result):
    """What alarms achieve, measured on recorded time. An undefined figure is NaN.

    Attributes
    ----------
    n_seizures
        Seizures that are scored.
    n_unassessable
        Seizures left out because neither their onset nor the time to warn of them is recorded.
    n_clustered
        Seizures left out by the lead-seizure rule.
    n_repeated
        Rows left out because another has the same onset.
    n_alarms
        All alarms.
    n_tp, n_fp, n_fn, n_tn, n_opportunities, sensitivity, specificity, ppv, npv, forecasting_f1
        The confusion matrix, as in `AlarmClassification`.
    recorded_seconds, interictal_seconds
        Recorded time, and the part of it that is neither before nor just after a seizure.
    sensitivity_low, sensitivity_high
        A 95% interval, in which seizures close enough to share a warning count as one trial.
    alarm_precision
        The share of alarms whose warning holds a seizure.
    fp_per_hour
        All false alarms per interictal hour, or per recorded hour if the policy says so.
    fp_per_hour_low, fp_per_hour_high
        Its 95% interval.
    interictal_fp_per_hour
        Only the false alarms that fired in interictal time, per interictal hour.
    time_in_warning
        The share of recorded time under warning.
    lead_time_mean, lead_time_median, lead_time_min, lead_time_max
        Seconds from the earliest timely alarm to the onset, over the caught seizures.
    by_state
        The figures within each state, if states were given.
    """

    n_seizures: int
    n_unassessable: int
    n_clustered: int
    n_repeated: int
    n_alarms: int
    n_tp: int
    n_fp: int
    n_fn: int
    n_tn: int
    n_opportunities: int
    recorded_seconds: float
    interictal_seconds: float
    sensitivity: float
    sensitivity_low: float
    sensitivity_high: float
    specificity: float
    ppv: float
    npv: float
    forecasting_f1: float
    alarm_precision: float
    fp_per_hour: float
    fp_per_hour_low: float
    fp_per_hour_high: float
    interictal_fp_per_hour: float
    time_in_warning: float
    lead_time_mean: float
    lead_time_median: float
    lead_time_min: float
    lead_time_max: float
    by_state: tuple[StateFigures, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class ChanceTest(Result):
    """Alarms against one null hypothesis.

    Attributes
    ----------
    chance
        The name of the null.
    chance_sensitivity
        The share of seizures that chance catches.
    improvement_over_chance
        Sensitivity less chance sensitivity.
    p_value
        The probability that chance catches at least as many.
    smallest_p
        The smallest p-value that this null can give on this record.
    verdict
        "better than chance" or "not better than chance" at the 0.05 level, "too short to tell"
        where `smallest_p` is above that level, "too little staged to tell" where the ``"sleep"``
        null knows the state for under half of the recorded time, or "no seizures to score".
    """

    chance: str
    chance_sensitivity: float
    improvement_over_chance: float
    p_value: float
    smallest_p: float
    verdict: str


def performance(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """The fields of `Performance`, from counts and hours summed over patients."""
    matrix = _summed_matrix(outcomes)
    records = [outcome.record for outcome in outcomes]
    recorded = sum(record.recorded.total for record in records)
    interictal = sum(record.interictal.total for record in records)
    hours = sum(outcome.exposure_hours for outcome in outcomes)
    n_alarms = sum(outcome.alarms.size for outcome in outcomes)
    n_interictal = sum(int((each.interictal & ~each.useful).sum()) for each in outcomes)
    low, high = share_interval(matrix.sensitivity, _independent_trials(outcomes))
    rate_low, rate_high = rate_interval(matrix.fp, hours)
    leads = lead_time_summary(np.concatenate([lead_times(outcome) for outcome in outcomes]))
    del leads["n_caught"]
    return leads | {
        "n_seizures": matrix.tp + matrix.fn,
        "n_unassessable": sum(int((~record.assessable).sum()) for record in records),
        "n_clustered": sum(int((record.assessable & ~record.scored).sum()) for record in records),
        "n_repeated": sum(record.n_repeated for record in records),
        "n_alarms": n_alarms,
        "n_tp": matrix.tp,
        "n_fp": matrix.fp,
        "n_fn": matrix.fn,
        "n_tn": matrix.tn,
        "n_opportunities": matrix.n_opportunities,
        "recorded_seconds": recorded / SECOND,
        "interictal_seconds": interictal / SECOND,
        "sensitivity": matrix.sensitivity,
        "sensitivity_low": low,
        "sensitivity_high": high,
        "specificity": matrix.specificity,
        "ppv": matrix.ppv,
        "npv": matrix.npv,
        "forecasting_f1": matrix.f1,
        "alarm_precision": ratio(n_alarms - matrix.fp, n_alarms),
        "fp_per_hour": ratio(matrix.fp, hours),
        "fp_per_hour_low": rate_low,
        "fp_per_hour_high": rate_high,
        "interictal_fp_per_hour": ratio(n_interictal, interictal / HOUR),
        "time_in_warning": sum(outcome.warnings.total for outcome in outcomes) / recorded,
        "by_state": state_figures(outcomes),
    }


def chance_test(
    name: str, figures: Mapping[str, Any], expected: float, p_value: float, smallest_p: float
) -> dict[str, Any]:
    """The fields of `ChanceTest`, given those of `Performance` and the catches due to chance."""
    n_tp, n_seizures = figures["n_tp"], figures["n_seizures"]
    if not n_seizures:
        verdict, p_value, smallest_p = Verdict.NO_SEIZURES, math.nan, math.nan
    elif smallest_p > SIGNIFICANCE:
        verdict = Verdict.TOO_SHORT
    elif name == "sleep" and staged_share(figures["by_state"]) < _LEAST_STAGED:
        verdict = Verdict.UNSTAGED
    else:
        verdict = Verdict.BETTER if p_value <= SIGNIFICANCE else Verdict.NOT_BETTER
    return {
        "chance": name,
        "chance_sensitivity": ratio(expected, n_seizures),
        "improvement_over_chance": ratio(n_tp - expected, n_seizures),
        "p_value": p_value,
        "smallest_p": smallest_p,
        "verdict": verdict.value,
    }


def staged_share(states: Sequence[StateFigures]) -> float:
    """The share of recorded time whose state is known."""
    known = sum(own.recorded_seconds for own in states if own.state != UNKNOWN)
    return ratio(known, sum(own.recorded_seconds for own in states))


def lead_times(outcome: Outcome) -> Floats:
    """Seconds of notice of each scored seizure that was caught."""
    return outcome.leads[outcome.caught & outcome.record.scored]


def state_figures(outcomes: Sequence[Outcome]) -> tuple[StateFigures, ...]:
    """The figures of each state that has any time or seizure, summed over patients with states."""
    sums: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for outcome in outcomes:
        for name, counts in _state_counts(outcome):
            sums[name].update(counts)
    return tuple(
        StateFigures(
            state=name,
            recorded_seconds=own["time"] / SECOND,
            n_seizures=own["seizures"],
            n_tp=own["caught"],
            sensitivity=ratio(own["caught"], own["seizures"]),
            n_alarms=own["alarms"],
            n_fp=own["false"],
            fp_per_hour=ratio(own["false"], own["time"] / HOUR),
            time_in_warning=ratio(own["warned"], own["time"]),
        )
        for name, own in sorted(sums.items(), key=lambda item: item[0] == UNKNOWN)
        if own["time"] or own["seizures"]
    )


def _state_counts(outcome: Outcome) -> Iterator[tuple[str, dict[str, int]]]:
    """The ticks, seizures and alarms of each state."""
    if (states := outcome.record.states) is None:
        return
    before, at = states.before(outcome.record.targets), states.at(outcome.alarms)
    caught = outcome.caught[outcome.record.scored]
    for name, time in states.times.items():
        hits, false = caught[before == name], ~outcome.useful[at == name]
        ticks = {"time": time.total, "warned": (time & outcome.warnings).total}
        seizures = {"seizures": hits.size, "caught": int(hits.sum())}
        yield name, ticks | seizures | {"alarms": false.size, "false": int(false.sum())}


def _summed_matrix(outcomes: Sequence[Outcome]) -> AlarmClassification:
    counts = np.zeros(5, dtype=np.int64)
    for outcome in outcomes:
        n, interictal = outcome.record.targets.size, outcome.record.interictal.total / SECOND
        own = alarm_classification(outcome.n_tp, outcome.n_fp, n, interictal, outcome.policy.sop)
        counts += own.tp, own.fp, own.fn, own.tn, own.n_opportunities
    return AlarmClassification.of(*counts.tolist())


def _independent_trials(outcomes: Sequence[Outcome]) -> float:
    """Kish's effective number of seizures, if those within one `sop` are caught together."""
    sizes = []
    for outcome in outcomes:
        onsets = outcome.record.targets
        apart = np.diff(onsets, prepend=onsets[:1]) > duration_ticks(outcome.policy.sop)
        first, after = equal_runs(np.cumsum(apart))
        sizes.append(after - first)
    clusters = np.concatenate(sizes)
    return ratio(int(clusters.sum()) ** 2, int((clusters**2).sum()))

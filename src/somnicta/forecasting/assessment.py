"""Everything that there is to say about alarms or a forecast, for one patient or a cohort."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from itertools import product
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from somnicta.core.arrays import Floats
from somnicta.core.errors import SomnictaError, quoted, warn
from somnicta.core.events import Events
from somnicta.core.hypnogram import Hypnogram
from somnicta.core.intervals import Intervals
from somnicta.core.plain import number, text_table
from somnicta.core.series import Series
from somnicta.core.time import SECOND, Clock, Duration, Ticks, duration_ticks
from somnicta.forecasting import text
from somnicta.forecasting.cohort import CohortReport, pool
from somnicta.forecasting.curves import Curve
from somnicta.forecasting.evaluation import Trial, match_alarms, tested
from somnicta.forecasting.metrics import MetricsReport
from somnicta.forecasting.nulls import N_SHIFTS, ChanceName, Null
from somnicta.forecasting.patients import for_each, patient_names
from somnicta.forecasting.performance import ChanceTest
from somnicta.forecasting.policy import AlarmPolicy
from somnicta.forecasting.probability import (
    ProbabilityScores,
    are_probabilities,
    probability_scores,
    step_labels,
)
from somnicta.forecasting.results import Result
from somnicta.forecasting.states import StateLabels
from somnicta.forecasting.stream import Stream
from somnicta.forecasting.sweeps import Sweep, default_thresholds

if TYPE_CHECKING:
    import pandas as pd

Durations = Duration | Sequence[Duration] | None


class Baselines(Protocol):
    """A source of reference forecasts, such as `somnicta.risk.baseline_forecasts`."""

    def __call__(
        self,
        seizures: Ticks,
        recorded: Intervals,
        times: Ticks,
        *,
        clock: Clock,
        sph: int,
        sop: int,
        hypnogram: Hypnogram | None,
    ) -> Mapping[str, Floats]:
        """The probability of an onset in each time's step, by the name of the baseline."""


@dataclass(frozen=True, eq=False)
class Assessment(Result):
    """One patient's alarms or forecast, scored in every way that applies.

    Attributes
    ----------
    tests
        The report under each null, by its name.
    curve
        Sensitivity over all thresholds, for a forecast.
    probability
        Areas, Brier score and calibration, for a forecast.
    stream
        The forecast's scores in recorded time.
    windows
        If several horizons or occurrence periods were tried, the best report of each pair.
    """

    tests: Mapping[str, MetricsReport]
    curve: Curve | None = None
    probability: ProbabilityScores | None = None
    stream: Stream | None = field(default=None, repr=False)
    windows: Sweep | None = None

    @property
    def report(self) -> MetricsReport:
        """The report under the first null."""
        return next(iter(self.tests.values()))

    def seizure_table(self) -> "pd.DataFrame":
        """One row per seizure, as in `MetricsReport.seizure_table`."""
        return self.report.seizure_table()

    def alarm_table(self) -> "pd.DataFrame":
        """One row per alarm, as in `MetricsReport.alarm_table`."""
        return self.report.alarm_table()

    def to_dict(self) -> dict[str, Any]:
        """The report's figures, beside ``tests``, ``probability``, ``curve`` and ``windows``."""
        parts = {"probability": self.probability, "curve": self.curve, "windows": self.windows}
        extras = {name: part and part.to_dict() for name, part in parts.items()}
        return self.report.to_dict() | {"tests": _test_figures(self.tests)} | extras

    def __str__(self) -> str:
        report = self.report
        how = " (the best setting tried)" * (report.n_thresholds > 1)
        return text.paragraphs(
            self.windows and f"{self.windows}\nAll that follows is for the best of these.",
            self.probability,
            self.curve,
            self.stream and f"Alarms at a threshold of {report.policy.threshold:.6g}{how}:",
            report.describe(list(self.tests.values())),
        )


@dataclass(frozen=True, eq=False)
class Cohort(Result):
    """Several patients, each assessed on their own timeline and then pooled.

    Attributes
    ----------
    tests
        The pooled report under each null, by its name.
    patients
        Each patient's own assessment.
    """

    tests: Mapping[str, CohortReport]
    patients: Mapping[str, Assessment]

    @property
    def report(self) -> CohortReport:
        """The pooled report under the first null."""
        return next(iter(self.tests.values()))

    def seizure_table(self) -> "pd.DataFrame":
        """Every patient's `MetricsReport.seizure_table`, behind a ``patient`` column."""
        return text.stacked({name: own.seizure_table() for name, own in self.patients.items()})

    def alarm_table(self) -> "pd.DataFrame":
        """Every patient's `MetricsReport.alarm_table`, behind a ``patient`` column."""
        return text.stacked({name: own.alarm_table() for name, own in self.patients.items()})

    def to_dict(self) -> dict[str, Any]:
        """The pooled figures, with ``tests`` and each patient's assessment under ``patients``."""
        return self.report.to_dict() | super().to_dict() | {"tests": _test_figures(self.tests)}

    def __str__(self) -> str:
        scores = {name: own.probability for name, own in self.patients.items() if own.probability}
        return text.paragraphs(
            _probability_text(scores), self.report.describe(list(self.tests.values()))
        )


def assess(
    seizures: Any,
    *,
    alarms: Any = None,
    forecast: Any = None,
    recorded: Any = None,
    sph: Durations = None,
    sop: Durations = None,
    threshold: float | None = None,
    states: StateLabels | None = None,
    chance: ChanceName | Sequence[ChanceName] = "shift",
    baselines: Baselines | None = None,
    n_shifts: int = N_SHIFTS,
    seed: int = 0,
    **rules: Any,
) -> Assessment | Cohort:
    """Score alarms or a forecast in every way that applies, as ``somnicta score`` does.

    Parameters
    ----------
    seizures, alarms, recorded, states, n_shifts, seed
        As in `evaluate`. DataFrames may have a ``patient`` column.
    forecast
        In place of alarms, a DataFrame with ``time`` and ``probability`` or ``score``.
    sph, sop
        In seconds. For a forecast they default to 0 and to one step. Given lists, a forecast is
        tried with every pair and the best is taken, which the p-values account for.
    threshold
        Where a forecast fires. By default the best of a sweep, which the p-values account for.
    chance
        One null hypothesis, or several. The first chooses the threshold.
    baselines
        The source of forecasts against which to measure Brier skill, besides the base rate.
    **rules
        Further parameters of `AlarmPolicy`.

    Returns
    -------
    Assessment or Cohort
        A cohort if the tables name several patients. Both have ``report`` and ``tests``.
    """
    if (alarms is None) == (forecast is None):
        raise SomnictaError("Give either alarms (--alarms) or a forecast (--forecast).")
    names = [chance] if isinstance(chance, str) else list(chance) or ["shift"]
    nulls = [Null(name, n_shifts, seed) for name in dict.fromkeys(names)]
    plan = _Plan(_listed(sph), _listed(sop), threshold, rules, states, nulls, baselines)
    events = Events.of(seizures, "the seizures")
    spans = None if recorded is None else Events.of(recorded, "the recorded time")
    what = "the alarms" if forecast is None else "the forecast"
    output = Events.of(alarms, what) if forecast is None else Series.of(forecast, what)
    patients = patient_names({"the seizures": events, what: output}, spans)
    if len(patients) < 2:
        return plan.assess(output, events, spans)
    if states is not None:
        raise SomnictaError(
            f"Sleep states belong to one patient, but the tables name {quoted(patients)}. "
            f'Pick one, as with --where "patient={patients[0]}".'
        )

    def assess_patient(patient: str) -> Assessment:
        own_spans = None if spans is None else spans.for_patient(patient)
        return plan.assess(output.for_patient(patient), events.for_patient(patient), own_spans)

    each = for_each(patients, assess_patient)
    reports = ({name: own.tests[null.name] for name, own in each.items()} for null in nulls)
    return Cohort({pooled.chance: pooled for pooled in map(pool, reports)}, each)


@dataclass(frozen=True)
class _Plan:
    """The settings that all patients share."""

    horizons: Sequence[Duration]
    periods: Sequence[Duration]
    threshold: float | None
    rules: Mapping[str, Any]
    states: StateLabels | None
    nulls: Sequence[Null]
    baselines: Baselines | None

    def assess(self, output: Events | Series, seizures: Events, spans: Events | None) -> Assessment:
        if isinstance(output, Events):
            return self._assess_alarms(output, seizures, spans)
        return self._assess_forecast(output, seizures, spans)

    def _assess_alarms(self, alarms: Events, seizures: Events, spans: Events | None) -> Assessment:
        if len(self.horizons) != 1 or len(self.periods) != 1:
            raise SomnictaError(
                "Alarms need one prediction horizon and one occurrence period, such as "
                "--sph 5min --sop 30min."
            )
        if spans is None:
            raise SomnictaError("Alarms need the recorded time (--recorded or --duration).")
        firing = self.threshold, self.rules.get("refractory"), self.rules.get("firing_window")
        if firing != (None, None, None) or self.rules.get("rising_edge"):
            warn("Alarms are scored as given. The settings for firing apply only to a forecast.")
        policy = AlarmPolicy(self.horizons[0], self.periods[0], **self.rules)
        outcome, slots = match_alarms(alarms, seizures, policy, spans, self.states)
        return Assessment({null.name: tested(outcome, slots, null) for null in self.nulls})

    def _assess_forecast(
        self, series: Series, seizures: Events, spans: Events | None
    ) -> Assessment:
        trial = Trial.of(_scores(series), series.times, series.clock, seizures, spans, self.states)
        stream = trial.stream
        if spans is not None and stream.shortfall:
            warn(f"{stream.shortfall} To score only its own time, leave out the recorded time.")
        pairs = product(self.horizons or [0], self.periods or [stream.step / SECOND])
        policies = list(dict.fromkeys(AlarmPolicy(sph, sop, **self.rules) for sph, sop in pairs))
        given = self.threshold
        thresholds = default_thresholds(stream, policies[0]) if given is None else [given]
        outcomes = [each for own in policies for each in trial.at_thresholds(own, thresholds)]
        sweeps = [Sweep.of(outcomes, trial.slots, null) for null in self.nulls]
        chosen = outcomes.index(sweeps[0].best.outcome)
        tests = {sweep.reports[chosen].chance: sweep.reports[chosen] for sweep in sweeps}
        policy = outcomes[chosen].policy
        probability = self._score_steps(trial, policy, spans)
        windows = sweeps[0].best_per_window() if len(policies) > 1 else None
        return Assessment(tests, Curve.of(trial, policy), probability, stream, windows)

    def _score_steps(
        self, trial: Trial, policy: AlarmPolicy, spans: Events | None
    ) -> ProbabilityScores | None:
        stream, onsets = trial.stream, np.unique(trial.seizures.onsets)
        sph, sop = duration_ticks(policy.sph), duration_ticks(policy.sop)
        labels = step_labels(stream.times, onsets, policy)
        # A step that mostly falls in a gap is not known to be free of seizures.
        seen = labels | (2 * stream.recorded.overlap(*policy.warned(stream.times)) >= sop)
        if not seen.any():
            return None
        references: Mapping[str, Floats] = {}
        if self.baselines and are_probabilities(stream.scores[seen]):
            # The baselines learn from the time before the forecast, as the forecaster could.
            earlier = Intervals(np.min(onsets, initial=stream.times[0]), stream.times[0])
            history = stream.recorded | earlier if spans is None else spans.intervals
            hypnogram = self.states if isinstance(self.states, Hypnogram) else None
            references = self.baselines(
                onsets,
                history,
                stream.times[seen],
                clock=stream.clock,
                sph=sph,
                sop=sop,
                hypnogram=hypnogram,
            )
        return probability_scores(stream.scores[seen], labels[seen], references=references)


def _listed(durations: Durations) -> list[Duration]:
    if isinstance(durations, Sequence) and not isinstance(durations, str):
        return list(durations)
    return [] if durations is None else [durations]


def _scores(forecast: Series) -> Floats:
    names = {name.casefold(): name for name in forecast.columns}
    if "probability" in names:
        values = forecast.column(names["probability"])
        if (stray := values[(values < 0) | (values > 1)]).size:
            raise SomnictaError(
                f"The forecast gives a probability of {stray[0]:g}. Give values from 0 to 1, "
                'or call the column "score".'
            )
        return values
    if "score" not in names and len(names) != 1:
        raise SomnictaError(
            f'The forecast needs a "probability" or "score" column. It has: {quoted(names)}.'
        )
    return forecast.column(names.get("score", forecast.columns[0]))


def _test_figures(tests: Mapping[str, ChanceTest]) -> dict[str, dict[str, Any]]:
    keys = [each.name for each in fields(ChanceTest)]
    return {name: {key: getattr(test, key) for key in keys} for name, test in tests.items()}


def _probability_text(patients: Mapping[str, ProbabilityScores]) -> str:
    references = list(dict.fromkeys(name for own in patients.values() for name in own.brier_skill))
    skills = (f"Skill: {name.replace('_', ' ')}" for name in references)
    rows = [("Patient", "ROC area", "PR area", *skills)]
    for name, own in patients.items():
        own_skills = (number(own.brier_skill.get(each, np.nan), "+.3f") for each in references)
        rows.append((name, number(own.roc_auc), number(own.pr_auc), *own_skills))
    return text_table(rows) if patients else ""

"""Patients who were each scored on their own timeline, pooled."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import chdtrc

from somnicta.core.arrays import Floats
from somnicta.core.errors import SomnictaError, quoted
from somnicta.core.plain import number, text_table
from somnicta.forecasting import text
from somnicta.forecasting.estimates import SIGNIFICANCE, false_discovery_rates
from somnicta.forecasting.metrics import MetricsReport
from somnicta.forecasting.performance import ChanceTest, Performance, chance_test, performance

if TYPE_CHECKING:
    import pandas as pd

_RESAMPLES = 2000


@dataclass(frozen=True, eq=False, kw_only=True)
class CohortReport(ChanceTest, Performance):
    """The figures of `Performance` and `ChanceTest`, from counts and hours summed over patients.

    Intervals come from resampling whole patients, and are never narrower than they would be for
    one patient with all these counts.

    Attributes
    ----------
    improvement_low, improvement_high
        The 95% interval of the improvement over chance.
    n_patients
        All patients, with seizures or without.
    n_above_chance
        Patients who beat chance at a false discovery rate of 5%.
    q_values
        The false discovery rate at which each patient does. NaN for one without seizures.
    patients
        Each patient's own report.
    """

    improvement_low: float
    improvement_high: float
    n_patients: int
    n_above_chance: int
    q_values: Mapping[str, float]
    patients: Mapping[str, MetricsReport]

    @property
    def n_thresholds(self) -> int:
        """The most thresholds that were tried for any patient."""
        return max(report.n_thresholds for report in self.patients.values())

    def to_frame(self) -> "pd.DataFrame":
        """One row per patient, with the policy, the figures and the q-value."""
        return text.frame(
            [
                {"patient": name, **report.to_row(), "q_value": self.q_values[name]}
                for name, report in self.patients.items()
            ]
        )

    def describe(self, tests: Sequence[ChanceTest]) -> str:
        """The text of `str`, with a line for each of these tests."""
        rows = [["Patient", "Caught", "Sensitivity", "Chance", "In warning", "FP/h", "p", "q"]]
        for name, own in self.patients.items():
            figures = own.sensitivity, own.chance_sensitivity, own.time_in_warning, own.fp_per_hour
            numbers = map(number, (*figures, own.p_value, self.q_values[name]))
            rows.append([name, f"{own.n_tp} of {own.n_seizures}", *numbers])
        return text.paragraphs(
            text_table(rows),
            f"{self.n_above_chance} of {self.n_patients} patients are above chance at a false "
            "discovery rate of 5%. Pooled:",
            text.performance_text(self, [own.policy for own in self.patients.values()]),
            text.chance_text(tests, self.n_thresholds),
            text.states_text(self.by_state),
        )

    def __str__(self) -> str:
        return self.describe([self])


def pool(reports: Mapping[str, MetricsReport]) -> CohortReport:
    """Pool the reports of several patients, given by name. Their policies may differ.

    The p-value is that of the summed catches, each patient drawing from their own null. Where
    thresholds were chosen from sweeps, it is Fisher's combination of the patients' p-values.
    """
    patients = {str(name): report for name, report in reports.items()}
    everyone = list(patients.values())
    if len(nulls := {report.chance for report in everyone}) != 1:
        raise SomnictaError(f"Pooling needs reports under one null, but has [{quoted(nulls)}].")
    figures = performance([report.outcome for report in everyone])
    tested = [report for report in everyone if report.n_seizures]
    # A record too short for its null gives no reason to expect less than it caught.
    expected = [np.nan_to_num(own.draws.expected, nan=own.n_tp) for own in everyone]
    sensitivity, rate, improvement = _bootstrap(everyone, expected)
    for name, (low, high) in {"sensitivity": sensitivity, "fp_per_hour": rate}.items():
        figures[f"{name}_low"] = float(np.fmin(low, figures[f"{name}_low"]))
        figures[f"{name}_high"] = float(np.fmax(high, figures[f"{name}_high"]))
    q_values = false_discovery_rates([report.p_value for report in everyone])
    return CohortReport(
        **figures,
        **chance_test(nulls.pop(), figures, float(sum(expected)), *_pooled_p(tested)),
        improvement_low=improvement[0],
        improvement_high=improvement[1],
        n_patients=len(patients),
        n_above_chance=int(np.count_nonzero(q_values <= SIGNIFICANCE)),
        q_values=dict(zip(patients, q_values.tolist(), strict=True)),
        patients=patients,
    )


def _pooled_p(reports: Sequence[MetricsReport]) -> tuple[float, float]:
    """The p-value of all patients together, and the smallest that it could be."""
    if not reports:
        return math.nan, math.nan
    smallest = [report.smallest_p for report in reports]
    if any(report.n_thresholds > 1 for report in reports):
        return _fisher([report.p_value for report in reports]), _fisher(smallest)
    least, probabilities = zip(*(report.draws.distribution() for report in reports), strict=True)
    tail = float(reduce(np.convolve, probabilities)[max(-sum(least), 0) :].sum())
    return min(max(tail, math.prod(smallest)), 1.0), math.prod(smallest)


def _fisher(p_values: Sequence[float]) -> float:
    if not all(p_values):
        return 0.0
    return float(chdtrc(2 * len(p_values), -2 * sum(map(math.log, p_values))))


def _bootstrap(
    reports: Sequence[MetricsReport], expected: Sequence[float]
) -> list[tuple[float, float]]:
    """Intervals of sensitivity, the false-alarm rate and the improvement, over patients."""
    if len(reports) < 2:
        return [(math.nan, math.nan)] * 3
    counts = [(own.n_tp, own.n_seizures, own.n_fp, own.outcome.exposure_hours) for own in reports]
    random, n = np.random.default_rng(reports[0].seed), len(reports)
    picks = random.multinomial(n, np.full(n, 1 / n), size=_RESAMPLES)
    caught, seizures, false, hours, by_chance = (picks @ np.column_stack([counts, expected])).T
    pairs = (caught, seizures), (false, hours), (caught - by_chance, seizures)
    return [_middle(part[whole > 0] / whole[whole > 0]) for part, whole in pairs]


def _middle(values: Floats) -> tuple[float, float]:
    low, high = np.quantile(values, [0.025, 0.975]) if values.size else (math.nan, math.nan)
    return float(low), float(high)

"""The report on one patient's alarms."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from somnicta.core.arrays import Floats
from somnicta.forecasting import text
from somnicta.forecasting.nulls import Draws, Null
from somnicta.forecasting.performance import (
    ChanceTest,
    Performance,
    chance_test,
    lead_times,
    performance,
)
from somnicta.forecasting.policy import AlarmPolicy
from somnicta.forecasting.record import Outcome

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, kw_only=True)
class MetricsReport(ChanceTest, Performance):
    """The figures of `Performance` and `ChanceTest` for one patient, and how they were found.

    Attributes
    ----------
    policy
        The rules. Those for firing apply only to a stream: given alarms are taken as they are.
    seed, n_shifts
        How the null was sampled. One with fewer distinct shifts is taken in full.
    n_thresholds
        The number of thresholds or policies that were tried. The p-value accounts for them all.
    outcome
        Every alarm and seizure, matched.
    draws
        How each draw of the null compares with the alarms.
    """

    policy: AlarmPolicy
    seed: int
    n_shifts: int
    n_thresholds: int
    outcome: Outcome = field(repr=False)
    draws: Draws = field(repr=False)

    @classmethod
    def of(
        cls, outcome: Outcome, null: Null, draws: Draws, p_value: float, n_thresholds: int = 1
    ) -> Self:
        """The report on an outcome that has been compared with chance."""
        figures = performance([outcome])
        return cls(
            **figures,
            **chance_test(null.name, figures, draws.expected, p_value, draws.smallest_p),
            policy=outcome.policy,
            seed=int(null.seed),
            n_shifts=int(null.n_shifts),
            n_thresholds=n_thresholds,
            outcome=outcome,
            draws=draws,
        )

    @property
    def lead_times(self) -> Floats:
        """Seconds of notice of each caught seizure, in order of time."""
        return lead_times(self.outcome)

    def to_row(self) -> dict[str, Any]:
        """The policy and the figures as one flat row, without those by state."""
        figures = self.to_dict()
        del figures["by_state"]
        return {**figures.pop("policy"), **figures}

    def to_frame(self) -> "pd.DataFrame":
        """`to_row` as a table of one row."""
        return text.frame([self.to_row()])

    def seizure_table(self) -> "pd.DataFrame":
        """One row per seizure: ``onset``, ``assessable``, ``scored``, ``caught``, ``lead_time``.

        Lead times are in seconds. The ``state`` just before onset follows, if states were given.
        """
        outcome, record = self.outcome, self.outcome.record
        columns = {
            "onset": record.clock.show(record.onsets),
            "assessable": record.assessable,
            "scored": record.scored,
            "caught": outcome.caught,
            "lead_time": outcome.leads,
        }
        if record.states:
            columns["state"] = np.where(record.assessable, record.states.before(record.onsets), "")
        return text.frame(columns)

    def alarm_table(self) -> "pd.DataFrame":
        """One row per alarm.

        The columns are ``onset``, ``warning_start``, ``warning_end``, ``useful``, ``interictal``
        and, if states were given, ``state``.
        """
        outcome, record = self.outcome, self.outcome.record
        first, last = self.policy.warned(outcome.alarms)
        columns = {
            "onset": record.clock.show(outcome.alarms),
            "warning_start": record.clock.show(first),
            "warning_end": record.clock.show(last),
            "useful": outcome.useful,
            "interictal": outcome.interictal,
        }
        if record.states:
            columns["state"] = record.states.at(outcome.alarms)
        return text.frame(columns)

    def describe(self, tests: Sequence[ChanceTest]) -> str:
        """The text of `str`, with a line for each of these tests."""
        return text.paragraphs(
            text.performance_text(self, [self.policy]),
            text.chance_text(tests, self.n_thresholds),
            text.states_text(self.by_state),
        )

    def __str__(self) -> str:
        return self.describe([self])

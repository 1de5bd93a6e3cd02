"""Many thresholds or policies on the same data, with p-values that account for the choice."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from somnicta.core.arrays import Floats
from somnicta.core.errors import SomnictaError
from somnicta.core.plain import number, text_table
from somnicta.core.time import to_ticks
from somnicta.forecasting import text
from somnicta.forecasting.analytic import best_of
from somnicta.forecasting.evaluation import Trial
from somnicta.forecasting.metrics import MetricsReport
from somnicta.forecasting.nulls import N_SHIFTS, ChanceName, Draws, Null
from somnicta.forecasting.policy import AlarmPolicy
from somnicta.forecasting.record import Outcome
from somnicta.forecasting.results import Result
from somnicta.forecasting.rotation import Slots
from somnicta.forecasting.states import StateLabels
from somnicta.forecasting.stream import Stream

if TYPE_CHECKING:
    import pandas as pd

SWEEP_THRESHOLDS = 30


@dataclass(frozen=True, eq=False)
class Sweep(Result):
    """Reports on the same data under several policies.

    Attributes
    ----------
    reports
        One per policy, each equal to that of `evaluate_stream` but for its p-value: the
        probability that chance does as well under *any* of the policies.
    """

    reports: tuple[MetricsReport, ...]

    @classmethod
    def of(cls, outcomes: Sequence[Outcome], slots: Slots, null: Null) -> Self:
        """Compare all outcomes with the same draws of chance."""
        if not outcomes:
            raise SomnictaError("There is nothing to sweep. Give a threshold or a policy.")
        draws = [null.draws(outcome, slots) for outcome in outcomes]
        rows = zip(outcomes, draws, _adjusted(draws), strict=True)
        return cls(tuple(MetricsReport.of(o, null, d, p, len(draws)) for o, d, p in rows))

    @property
    def best(self) -> MetricsReport:
        """The report with the lowest p-value and, among equals, the greatest improvement."""
        p_values = [report.p_value for report in self.reports]
        shortfalls = [-report.improvement_over_chance for report in self.reports]
        return self.reports[int(np.lexsort((shortfalls, p_values))[0])]

    def best_per_window(self) -> Self:
        """The `best` report of each pair of horizon and occurrence period."""
        groups = defaultdict(list)
        for report in self.reports:
            groups[report.policy.sph, report.policy.sop].append(report)
        return type(self)(tuple(Sweep(tuple(group)).best for group in groups.values()))

    def to_frame(self) -> "pd.DataFrame":
        """One row per policy, with its settings and figures."""
        return text.frame([report.to_row() for report in self.reports])

    def __str__(self) -> str:
        rows = [["SPH", "SOP", "Threshold", "Sensitivity", "Chance", "In warning", "FP/h", "p"]]
        for report in self.reports:
            policy = report.policy
            settings = text.duration(policy.sph), text.duration(policy.sop)
            shares = report.sensitivity, report.chance_sensitivity, report.time_in_warning
            figures = map(number, (*shares, report.fp_per_hour, report.p_value))
            rows.append([*settings, f"{policy.threshold:.4g}", *figures])
        return text_table(rows, ">")


def sweep_thresholds(
    scores: ArrayLike,
    times: Any,
    seizures: Any,
    policy: AlarmPolicy,
    *,
    thresholds: Iterable[float] | None = None,
    recorded: Any = None,
    states: StateLabels | None = None,
    chance: ChanceName = "shift",
    n_shifts: int = N_SHIFTS,
    seed: int = 0,
) -> Sweep:
    """Score a stream at several thresholds.

    Parameters
    ----------
    thresholds
        By default up to 30 of the scores themselves, closer together among the highest.
    scores, times, seizures, policy, recorded, states, chance, n_shifts, seed
        As in `evaluate_stream`.
    """
    null = Null(chance, n_shifts, seed)
    trial = Trial.of(scores, *to_ticks(times), seizures, recorded, states)
    if thresholds is None:
        thresholds = default_thresholds(trial.stream, policy)
    return Sweep.of(list(trial.at_thresholds(policy, thresholds)), trial.slots, null)


def sweep_policies(
    scores: ArrayLike,
    times: Any,
    seizures: Any,
    policies: Iterable[AlarmPolicy],
    *,
    recorded: Any = None,
    states: StateLabels | None = None,
    chance: ChanceName = "shift",
    n_shifts: int = N_SHIFTS,
    seed: int = 0,
) -> Sweep:
    """Score a stream under several policies, such as a grid of horizons and occurrence periods.

    The other parameters are those of `evaluate_stream`.
    """
    null = Null(chance, n_shifts, seed)
    trial = Trial.of(scores, *to_ticks(times), seizures, recorded, states)
    return Sweep.of(list(trial.outcomes(policies)), trial.slots, null)


def default_thresholds(stream: Stream, policy: AlarmPolicy) -> list[float]:
    """The thresholds that a sweep tries unless it is given others."""
    return list(ranked_thresholds(stream.smoothed(policy).scores, SWEEP_THRESHOLDS))


def ranked_thresholds(scores: Floats, most: int) -> Floats:
    """Falling thresholds among the scores: all distinct ones, or at most so many chosen by rank.

    Ranks do not change when scores are rescaled, and do not look at the seizures.
    """
    falling = np.sort(scores)[::-1]
    if np.count_nonzero(np.diff(falling)) >= most:
        # Seizures are rare, so half of the thresholds crowd towards the highest scores.
        ranks = [space(1, falling.size, most // 2) for space in (np.linspace, np.geomspace)]
        falling = falling[np.rint(np.concatenate(ranks)).astype(np.int64) - 1]
    return np.unique(falling)[::-1]


def _adjusted(draws: Sequence[Draws]) -> list[float]:
    """The p-value of each policy against the best that chance does over all of them.

    This is the single-step minimum-p method of Westfall and Young. Policies that catch the same
    seizures cost little, which a Bonferroni factor would not allow for.
    """
    if any(each.weights is not None for each in draws):
        return [best_of(each.p_value, len(draws)) for each in draws]
    margins = np.array([each.margins for each in draws])
    margins = np.nan_to_num(margins[:, ~np.isnan(margins).all(axis=0)])
    merits = np.array([_merits(row) for row in margins])
    best = merits.max(axis=0)
    return [
        max(float(np.mean(best >= own)), each.p_value)
        for own, each in zip(merits[:, 0], draws, strict=True)
    ]


def _merits(margins: Floats) -> Floats:
    """How many draws each one beats, and as a fraction how far it stands out.

    Every policy has a top draw, so without the fraction no p-value could fall below the number
    of policies over the number of draws.
    """
    beaten = np.searchsorted(np.sort(margins), margins)
    z = (margins - margins.mean()) / (margins.std() or 1)
    return np.asarray(beaten + np.arctan(z) / np.pi)

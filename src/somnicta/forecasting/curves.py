"""Sensitivity against time in warning and against false alarms, over all thresholds."""

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from somnicta.core.arrays import Floats
from somnicta.core.errors import SomnictaError
from somnicta.core.plain import number, text_table
from somnicta.core.time import to_ticks
from somnicta.forecasting import text
from somnicta.forecasting.evaluation import Trial
from somnicta.forecasting.nulls import shift_expectation
from somnicta.forecasting.policy import AlarmPolicy
from somnicta.forecasting.record import Outcome
from somnicta.forecasting.results import Result, ratio
from somnicta.forecasting.rotation import Slots
from somnicta.forecasting.sweeps import SWEEP_THRESHOLDS, ranked_thresholds

if TYPE_CHECKING:
    import pandas as pd

_CURVE_THRESHOLDS = 100
_SHOWN_TIMES_IN_WARNING = (0.01, 0.05, 0.1, 0.2, 0.3, 0.5)


@dataclass(frozen=True, eq=False)
class OperatingPoint(Result):
    """One point of a `Curve`."""

    threshold: float
    sensitivity: float
    time_in_warning: float
    fp_per_hour: float
    chance_sensitivity: float


@dataclass(frozen=True, eq=False)
class Curve(Result):
    """What a stream achieves at each threshold. Each point equals `evaluate_stream` there.

    Attributes
    ----------
    area
        The area under sensitivity against time in warning, from (0, 0) to (1, 1).
    area_above_chance
        The area less that under the diagonal, one half.
    thresholds
        Scores of the stream, from the highest to the lowest.
    sensitivity, time_in_warning, fp_per_hour, chance_sensitivity
        The figures at each threshold, with chance under the ``"shift"`` null.
    """

    area: float
    area_above_chance: float
    thresholds: Floats
    sensitivity: Floats
    time_in_warning: Floats
    fp_per_hour: Floats
    chance_sensitivity: Floats

    @classmethod
    def of(cls, trial: Trial, policy: AlarmPolicy) -> Self:
        """Trace the curve of a stream."""
        thresholds = _thresholds(trial, policy)
        points = [_point(each, trial.slots) for each in trial.at_thresholds(policy, thresholds)]
        sensitivity, warned, rate, chance = np.array(points).T
        area = _area(warned, sensitivity)
        return cls(area, area - 0.5, thresholds, sensitivity, warned, rate, chance)

    def at(
        self,
        *,
        time_in_warning: float | None = None,
        fp_per_hour: float | None = None,
        sensitivity: float | None = None,
    ) -> OperatingPoint | None:
        """The best point within the given limits, or ``None`` if there is none.

        Parameters
        ----------
        time_in_warning, fp_per_hour
            Upper limits. The most sensitive point within them is best.
        sensitivity
            A lower limit. If it is given, the point with the least time in warning is best.
        """
        if time_in_warning is None and fp_per_hour is None and sensitivity is None:
            raise SomnictaError("Give a limit: time_in_warning, fp_per_hour or sensitivity.")
        allowed = ~np.isnan(self.sensitivity)
        if time_in_warning is not None:
            allowed &= self.time_in_warning <= time_in_warning
        if fp_per_hour is not None:
            allowed &= self.fp_per_hour <= fp_per_hour
        order = np.lexsort((self.time_in_warning, -self.sensitivity))
        if sensitivity is not None:
            allowed &= self.sensitivity >= sensitivity
            order = np.lexsort((-self.sensitivity, self.time_in_warning))
        if not allowed.any():
            return None
        best = order[allowed[order]][0]
        return OperatingPoint(*(float(column[best]) for column in self._columns().values()))

    def to_frame(self) -> "pd.DataFrame":
        """One row per threshold, with the fields of `OperatingPoint`."""
        return text.frame(self._columns())

    def __str__(self) -> str:
        rows = [["In warning", "Threshold", "Sensitivity", "Chance", "False alarms/h"]]
        points = (self.at(time_in_warning=limit) for limit in _SHOWN_TIMES_IN_WARNING)
        for point in dict.fromkeys(filter(None, points)):
            figures = map(number, (point.sensitivity, point.chance_sensitivity, point.fp_per_hour))
            rows.append([number(point.time_in_warning), f"{point.threshold:.6g}", *figures])
        title = f"Curve of sensitivity against time in warning: area {number(self.area)}"
        return f"{title} (chance 0.5)" + (f"\n{text_table(rows, '>')}" if rows[1:] else "")

    def _columns(self) -> dict[str, Floats]:
        names = [field.name for field in fields(OperatingPoint)]
        return {names[0]: self.thresholds} | {name: getattr(self, name) for name in names[1:]}


def sensitivity_curve(
    scores: ArrayLike, times: Any, seizures: Any, policy: AlarmPolicy, *, recorded: Any = None
) -> Curve:
    """Trace sensitivity against time in warning and against false alarms per hour.

    The thresholds are every distinct score or, if there are more than 100, scores chosen by rank
    and the highest score before each seizure. The parameters are those of `evaluate_stream`; the
    policy's own threshold plays no part.
    """
    return Curve.of(Trial.of(scores, *to_ticks(times), seizures, recorded, None), policy)


def _thresholds(trial: Trial, policy: AlarmPolicy) -> Floats:
    """Scores by rank, those of a default sweep, and those at which a seizure is first caught."""
    stream = trial.stream.smoothed(policy)
    first, last = policy.timely(trial.record(policy).targets)
    starts, stops = trial.slots.before(first), trial.slots.before(last + 1)
    peaks = [stream.scores[a:b].max() for a, b in zip(starts, stops, strict=True) if b > a]
    sources = (
        (stream.scores, SWEEP_THRESHOLDS),
        (stream.scores, _CURVE_THRESHOLDS),
        (np.array(peaks), _CURVE_THRESHOLDS),
    )
    return np.unique(np.concatenate([ranked_thresholds(*source) for source in sources]))[::-1]


def _point(outcome: Outcome, slots: Slots) -> tuple[float, ...]:
    n_seizures = outcome.record.targets.size
    return (
        ratio(outcome.n_tp, n_seizures),
        outcome.warnings.total / outcome.record.recorded.total,
        ratio(outcome.n_fp, outcome.exposure_hours),
        ratio(shift_expectation(outcome, slots), n_seizures),
    )


def _area(warned: Floats, sensitivity: Floats) -> float:
    # No upper envelope is taken: on a jagged curve it would give noise an area above one half.
    order = np.lexsort((sensitivity, warned))
    return float(np.trapezoid([0, *sensitivity[order], 1], [0, *warned[order], 1]))

"""The rules by which alarms fire and are judged."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Literal, get_args

from somnicta.core.errors import SomnictaError, quoted
from somnicta.core.time import SECOND, Duration, Ticks, duration_ticks
from somnicta.forecasting.results import Result

Denominator = Literal["interictal", "total"]


@dataclass(frozen=True, eq=False, init=False)
class AlarmPolicy(Result):
    """When an alarm fires, what it promises, and which seizures and hours count.

    An alarm at ``a`` promises a seizure in ``[a + sph, a + sph + sop]``, both ends included.
    Durations are given as seconds, timedeltas or text such as ``"30min"``, and kept as seconds.

    Parameters
    ----------
    sph
        Seizure prediction horizon: the least notice that is of use.
    sop
        Seizure occurrence period: how long a warning lasts.
    threshold
        A score at or above it fires an alarm.
    refractory
        The least time between two alarms of a stream. By default `sop`, so that a score that
        stays high keeps the warning on.
    rising_edge
        Fire only where the score crosses the threshold from below.
    firing_window
        Replace each score by its firing power before the threshold applies: the share of this
        much past time in which the score was at least `firing_cutoff`.
    firing_cutoff
        The score from which a sample adds to the firing power.
    lead_gap
        Score only lead seizures: those that begin at least this long after the last one ended.
    postictal
        Time after the end of a seizure that is not interictal. By default, `sop` from its onset.
    fp_denominator
        Whether false alarms are counted per ``"interictal"`` or per ``"total"`` recorded hour.
    """

    sph: float
    sop: float
    threshold: float
    refractory: float
    rising_edge: bool
    firing_window: float | None
    firing_cutoff: float
    lead_gap: float
    postictal: float | None
    fp_denominator: Denominator

    def __init__(
        self,
        sph: Duration,
        sop: Duration,
        threshold: float = 0.5,
        refractory: Duration | None = None,
        *,
        rising_edge: bool = False,
        firing_window: Duration | None = None,
        firing_cutoff: float = 0.5,
        lead_gap: Duration = 0,
        postictal: Duration | None = None,
        fp_denominator: Denominator = "interictal",
    ) -> None:
        if fp_denominator not in get_args(Denominator):
            raise SomnictaError(
                f'The false-alarm denominator is "{fp_denominator}". '
                f"Choose one of {quoted(get_args(Denominator))}."
            )
        if firing_window is not None:
            firing_window = duration_seconds(firing_window, "The firing window", positive=True)
        if postictal is not None:
            postictal = duration_seconds(postictal, "The postictal period")
        refractory = sop if refractory is None else refractory
        vars(self).update(
            sph=duration_seconds(sph, "The prediction horizon (sph)"),
            sop=duration_seconds(sop, "The occurrence period (sop)", positive=True),
            threshold=_finite(threshold, "The threshold"),
            refractory=duration_seconds(refractory, "The refractory time"),
            rising_edge=bool(rising_edge),
            firing_window=firing_window,
            firing_cutoff=_finite(firing_cutoff, "The firing cutoff"),
            lead_gap=duration_seconds(lead_gap, "The gap before a lead seizure"),
            postictal=postictal,
            fp_denominator=fp_denominator,
        )

    def warned(self, alarms: Ticks) -> tuple[Ticks, Ticks]:
        """The first and the last tick of each alarm's warning."""
        first = alarms + duration_ticks(self.sph)
        return first, first + duration_ticks(self.sop)

    def timely(self, onsets: Ticks) -> tuple[Ticks, Ticks]:
        """The first and the last tick at which an alarm catches each seizure."""
        last = onsets - duration_ticks(self.sph)
        return last - duration_ticks(self.sop), last


def duration_seconds(value: Duration, name: str, *, positive: bool = False) -> float:
    """A checked duration in seconds, rounded to whole ticks."""
    return duration_ticks(value, name, positive=positive) / SECOND


def _finite(value: object, name: str) -> float:
    if not isinstance(value, Real) or not math.isfinite(value):
        raise SomnictaError(f"{name} is {value!r}, but must be a finite number.")
    return float(value)

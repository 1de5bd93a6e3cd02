"""A forecaster's scores over time, and the one rule that turns them into alarms."""

from bisect import bisect_left
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from somnicta.core.arrays import Floats, Integers, Mask
from somnicta.core.errors import SomnictaError
from somnicta.core.intervals import Intervals
from somnicta.core.limits import check_span
from somnicta.core.rows import describe_time, one_timeline_remedy
from somnicta.core.time import DAY, Clock, Ticks, duration_ticks
from somnicta.forecasting.policy import AlarmPolicy

_ENOUGH_COVERAGE = 0.9
_BLOCK = 1 << 16  # Years of samples are read once, in parts that fit the processor's cache.


@dataclass(frozen=True, eq=False)
class Stream:
    """The scores that fall in recorded time, in order.

    Attributes
    ----------
    times
        When each score became known, in ticks.
    scores
        The scores, none of them NaN.
    recorded
        The time in which the forecaster ran.
    clock
        What the ticks count.
    step, shortest_step
        The median and the least time between scores, in ticks.
    """

    times: Ticks = field(repr=False)
    scores: Floats = field(repr=False)
    recorded: Intervals
    clock: Clock
    step: int
    shortest_step: int

    @classmethod
    def of(cls, scores: ArrayLike, times: Ticks, clock: Clock, recorded: Intervals | None) -> Self:
        """Sort the scores and find the recorded time, of which a NaN score takes its part away."""
        values = _checked_scores(scores, times)
        shortest, step = _steps(times)
        if shortest <= 0 and times.size > 1:
            order = np.argsort(times, kind="stable")
            times, values = times[order], values[order]
            _check_distinct(times, clock)
            shortest, step = _steps(times)
        if not step:
            if recorded is None:
                raise SomnictaError("One score shows no step. Give more, or the recorded time.")
            shortest = step = recorded.total
        check_span(int(times[-1] - times[0]), "The forecast")
        covered = _coverage(times, step)
        usable = np.isfinite(values)
        known = covered if recorded is None else recorded - _silences(recorded, covered, step)
        if not usable.all():
            known -= _lost(times, values, usable) & covered
        if recorded is not None:
            usable &= _inside(times, known)
        if not usable.all():
            times, values = times[usable], values[usable]
        if not times.size:
            raise SomnictaError(
                "No score lies in recorded time: all are NaN or outside it. "
                "Check that the forecast and the recorded time use the same clock."
            )
        return cls(times, values, known, clock, step, shortest)

    @property
    def shortfall(self) -> str:
        """A sentence of caution if much of the recorded time has no score, and otherwise none."""
        share = self.times.size * self.step / self.recorded.total
        if share >= _ENOUGH_COVERAGE:
            return ""
        return (
            f"The forecast covers only {share:.0%} of the recorded time, and seizures in the rest "
            "count as missed."
        )

    def smoothed(self, policy: AlarmPolicy) -> Self:
        """The scores to which the policy's threshold applies: these, or their firing power."""
        if policy.firing_window is None:
            return self
        window = duration_ticks(policy.firing_window)
        first = np.searchsorted(self.times, self.times - window, side="right")
        so_far = np.concatenate([[0], np.cumsum(self.scores >= policy.firing_cutoff)])
        # Missing samples count as silent, or else one sample after a gap would have full power.
        samples = np.maximum(np.arange(1, first.size + 1) - first, -(-window // self.step))
        return replace(self, scores=(so_far[1:] - so_far[first]) / samples)

    def ready(self, policy: AlarmPolicy) -> Mask:
        """Whether each score fires, unless the last alarm is too recent."""
        ready = self.scores >= policy.threshold
        if policy.rising_edge:
            # A dropout shorter than a warning does not make a new edge.
            brief = self.step + max(duration_ticks(policy.sop), self.step // 2)
            ready[1:] &= ~(ready[:-1] & (np.diff(self.times) <= brief))
        return ready

    def fired(self, policy: AlarmPolicy) -> Integers:
        """The index of each score that reaches the threshold when the last alarm is old enough."""
        ready, refractory = self.ready(policy), duration_ticks(policy.refractory)
        if refractory <= self.shortest_step:
            return np.flatnonzero(ready)
        return self._spaced(ready, refractory)

    def _spaced(self, ready: Mask, refractory: int) -> Integers:
        # Each alarm decides where the next may fall, so this cannot be vectorised. Searching
        # bytes, and bisecting a few samples, keeps the cost to one short step per alarm.
        find, times, count = ready.tobytes().find, self.times.data, ready.size
        reach = -(-refractory // self.shortest_step)
        fired, index = [], find(1)
        while index >= 0:
            fired.append(index)
            free, beyond = times[index] + refractory, index + reach
            if beyond > count or times[beyond - 1] >= free:
                beyond = bisect_left(times, free, index, min(beyond, count))
            index = find(1, beyond)
        return np.array(fired, dtype=np.int64)


def _checked_scores(scores: ArrayLike, times: Ticks) -> Floats:
    try:
        values = np.asarray(np.ma.filled(scores, np.nan), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise SomnictaError(f"The scores must be numbers: {error}.") from error
    if values.ndim != 1 or values.shape != times.shape:
        raise SomnictaError(
            f"The scores have the shape {values.shape} and their times {times.shape}. "
            "Give one score per time."
        )
    if not values.size:
        raise SomnictaError("The forecast has no scores.")
    return values


def _steps(times: Ticks) -> tuple[int, int]:
    """The least and the median step, or zeros if there is none."""
    if times.size < 2:
        return 0, 0
    # A step that most share is the median, which saves sorting in all but jittered streams.
    usual = int(times[times.size // 2] - times[times.size // 2 - 1])
    others = _steps_outside(times, usual, usual)
    shortest = int(np.min(times[others + 1] - times[others], initial=usual))
    return shortest, usual if 2 * others.size < times.size - 1 else round(np.median(np.diff(times)))


def _steps_outside(times: Ticks, least: int, most: int) -> Integers:
    """The samples after which the step is out of this range."""
    found = []
    for first in range(0, times.size, _BLOCK):
        steps = np.diff(times[first : first + _BLOCK + 1])
        found.append(first + np.flatnonzero((steps < least) | (steps > most)))
    return np.concatenate(found)


def _check_distinct(times: Ticks, clock: Clock) -> None:
    repeated = times[1:][times[1:] == times[:-1]]
    if repeated.size:
        raise SomnictaError(
            f"The forecast has several scores at {describe_time(repeated[0], clock)}. "
            f"{one_timeline_remedy(clock)}"
        )


def _coverage(times: Ticks, step: int) -> Intervals:
    """The time that the samples cover, where more than one and a half steps make a gap."""
    last = _steps_outside(times, 0, 3 * step // 2)
    return Intervals(times[np.append(0, last + 1)], times[np.append(last, -1)] + step)


def _silences(recorded: Intervals, covered: Intervals, step: int) -> Intervals:
    """Long recorded stretches without a score, such as the months that trained the forecaster."""
    silent = (recorded | covered).span - covered
    long = recorded.overlap(silent.starts, silent.stops) > max(DAY, 3 * step // 2)
    return Intervals(silent.starts[long], silent.stops[long])


def _lost(times: Ticks, values: Floats, usable: Mask) -> Intervals:
    """The time from each NaN score to the next sample."""
    if np.isinf(values).any():
        raise SomnictaError("One of the scores is infinite. Give a number, or NaN for no score.")
    missing = np.flatnonzero(~usable)
    return Intervals(times[missing], np.append(times, np.iinfo(np.int64).max)[missing + 1])


def _inside(times: Ticks, recorded: Intervals) -> Mask:
    """`Intervals.contains` with closed ends, quicker for many sorted times."""
    edges = np.searchsorted(times, np.column_stack([recorded.starts, recorded.stops + 1]).ravel())
    lengths = np.diff(edges, prepend=0, append=times.size)
    return np.repeat(np.arange(lengths.size) % 2 == 1, lengths)

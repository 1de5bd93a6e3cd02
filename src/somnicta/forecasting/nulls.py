"""What chance alone would catch, under each null hypothesis."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Literal

import numpy as np

from somnicta.core.arrays import Floats, Integers
from somnicta.core.errors import SomnictaError, quoted
from somnicta.core.intervals import Intervals
from somnicta.core.time import duration_ticks
from somnicta.forecasting.analytic import binomial, random_predictor_sensitivity
from somnicta.forecasting.confusion import any_within
from somnicta.forecasting.daily import Calendar
from somnicta.forecasting.record import Outcome
from somnicta.forecasting.refiring import RefiringCircle
from somnicta.forecasting.results import ratio
from somnicta.forecasting.rotation import Circle, Samples, Slots, in_blocks
from somnicta.forecasting.within_states import Clusters

ChanceName = Literal["shift", "daily", "sleep", "surrogate", "schelter", "snyder"]

N_SHIFTS = 1000
MAX_SHIFTS = 1_000_000
_FINE_TURN = 1 << 50


@dataclass(frozen=True, eq=False)
class Draws:
    """How chance compares with the real alarms.

    Attributes
    ----------
    expected
        The mean number of seizures that chance catches.
    margins
        How many more seizures than the real alarms each draw catches. Of sampled draws the first
        is the record itself, and one with nothing to compare is NaN.
    weights
        The probability of each margin for a null in closed form, and ``None`` for sampled draws.
    """

    expected: float
    margins: Floats
    weights: Floats | None = None

    @property
    def p_value(self) -> float:
        """The probability that chance does at least as well."""
        if self.weights is not None:
            return min(float(self.weights[self.margins >= 0].sum()), 1.0)
        return int(np.count_nonzero(self.margins >= 0)) / self._count

    @property
    def smallest_p(self) -> float:
        """The p-value of alarms that beat every draw."""
        return 1 / self._count if self.weights is None else 0.0

    def distribution(self) -> tuple[int, Floats]:
        """The least margin, and the probability of it and of each greater one."""
        margins = self.margins[~np.isnan(self.margins)].astype(np.int64)
        least = int(margins.min())
        counts = np.bincount(margins - least, self.weights)
        return least, counts / counts.sum()

    @property
    def _count(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.margins)))


@dataclass(frozen=True)
class Null:
    """A null hypothesis, and how to sample it. Equal settings give equal shifts."""

    name: ChanceName
    n_shifts: int
    seed: int

    def __post_init__(self) -> None:
        if self.name not in _NULLS:
            raise SomnictaError(f'There is no chance "{self.name}". Choose from {quoted(_NULLS)}.')
        if not (isinstance(self.n_shifts, Integral) and 1 <= self.n_shifts <= MAX_SHIFTS):
            raise SomnictaError(
                f"The number of shifts is {self.n_shifts}, but must be from 1 to {MAX_SHIFTS:,}."
            )
        check_seed(self.seed)

    def draws(self, outcome: Outcome, slots: Slots) -> Draws:
        """Compare the alarms, which fired at some of the slots, with chance."""
        return _NULLS[self.name](outcome, slots, self)

    def turns(self, length: int) -> Integers:
        """No turn, then every other turn of a circle if they are few, or else random ones."""
        if length <= self.n_shifts + 1:
            return np.arange(length)
        random = np.random.default_rng(self.seed)
        return np.append(0, np.sort(random.integers(length, size=self.n_shifts)))


def check_seed(seed: object) -> None:
    """Refuse a seed that would fail, or would not repeat its draws."""
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise SomnictaError(f"The seed is {seed}, but must be whole and at least 0.")


def _shift(outcome: Outcome, slots: Slots, null: Null) -> Draws:
    """The alarms turn through recorded time."""
    circle = _cautious_circle(outcome, slots)
    # A stream's circle needs no caution, so it need not be built a second time.
    expected = (
        circle.expected() if isinstance(slots, Samples) else shift_expectation(outcome, slots)
    )
    return _sampled(outcome, expected, circle.catches(null.turns(slots.count)))


def shift_expectation(outcome: Outcome, slots: Slots) -> float:
    """The mean number of seizures that the alarms catch as they turn through recorded time."""
    return _recorded_circle(outcome, slots.evident).expected()


def _surrogate(outcome: Outcome, slots: Slots, null: Null) -> Draws:
    """The intervals between seizures are shuffled, and laid out from a random start."""
    circle = _cautious_circle(outcome, slots)
    intervals = np.diff(circle.starts, append=circle.starts[:1] + circle.length)
    random = np.random.default_rng(null.seed)
    catches = []
    for origins in in_blocks(random.integers(slots.count, size=null.n_shifts + 1), intervals.size):
        shuffled = random.permuted(np.tile(intervals[:, None], origins.size), axis=0)
        catches.append(circle.catches_from(origins + np.cumsum(shuffled, axis=0)))
    return _sampled(outcome, shift_expectation(outcome, slots), np.concatenate(catches))


def _daily(outcome: Outcome, slots: Slots, null: Null) -> Draws:
    """The alarms turn by whole days."""
    primed = outcome.alarms
    if isinstance(slots, Samples) and _rests(outcome, slots):
        primed = slots.stream.times[slots.ready(outcome.policy)]
    calendar = Calendar.of(outcome, primed, slots.step)
    margins, shares = (part[1:] for part in calendar.compare(null.turns(calendar.days)))
    expected = outcome.n_tp + ratio(int(margins.sum()), float(shares.sum()))
    return Draws(
        float(np.clip(expected, 0, outcome.record.targets.size)),
        np.append(0.0, np.where(shares > 0, margins, np.nan)),
    )


def _sleep(outcome: Outcome, slots: Slots, null: Null) -> Draws:
    """The warnings turn within each state's joined time."""
    if (states := outcome.record.states) is None:
        raise SomnictaError('The chance "sleep" needs sleep states. Give them (--hypnogram).')
    parts = null.turns(_FINE_TURN) / _FINE_TURN
    # A forecaster may know the state of a seizure's own epoch or only that of the one before.
    # Either would look like skill if judged by the other, so it must beat the harder of the two.
    views = (Clusters.of(outcome, slots, view) for view in (states, states.concurrent))
    catches = max((clusters.catches(parts) for clusters in views), key=lambda each: each[1:].sum())
    expected = np.clip(catches[1:].mean(), 0, outcome.record.targets.size)
    return _sampled(outcome, float(expected), np.rint(catches).astype(np.int64))


def _schelter(outcome: Outcome, _slots: Slots, _null: Null) -> Draws:
    """Random alarms fire at the false-alarm rate."""
    rate = ratio(outcome.n_fp, outcome.exposure_hours)
    if math.isnan(rate):
        return Draws(math.nan, np.zeros(1))
    return _binomial(outcome, random_predictor_sensitivity(rate, outcome.policy.sop))


def _snyder(outcome: Outcome, _slots: Slots, _null: Null) -> Draws:
    """Random warnings are on for the same share of the time."""
    return _binomial(outcome, outcome.warnings.total / outcome.record.recorded.total)


def _recorded_circle(outcome: Outcome, slots: Slots) -> Circle:
    policy = outcome.policy
    fired = slots.before(outcome.alarms) if outcome.samples is None else outcome.samples
    first, last = policy.timely(outcome.record.targets)
    starts, stops = slots.before(first), slots.before(last + 1)
    circle = slots.count, Intervals(fired, fired + 1), starts, stops - starts
    refractory = duration_ticks(policy.refractory)
    present = stops - slots.before(first - refractory)
    gapped = (stops > starts) & (present < (last - first + refractory) // slots.step)
    if isinstance(slots, Samples) and _rests(outcome, slots) and gapped.any():
        return RefiringCircle(*circle, slots.stream.times, slots.ready(policy), refractory, gapped)
    return Circle(*circle)


def _cautious_circle(outcome: Outcome, slots: Slots) -> Circle:
    """The circle for p-values, where what a restart's alarm catches is caught in every draw."""
    circle = _recorded_circle(outcome, slots)
    if isinstance(slots, Samples):
        return circle
    restarts = slots.at_restarts(duration_ticks(outcome.policy.sop))
    pinned = any_within(restarts, *outcome.policy.timely(outcome.record.targets))
    return replace(circle, widths=np.where(pinned, circle.length, circle.widths))


def _rests(outcome: Outcome, slots: Samples) -> bool:
    """Whether the refractory time may have held back any alarm."""
    return outcome.alarms.size > 0 and duration_ticks(outcome.policy.refractory) > slots.step


def _sampled(outcome: Outcome, expected: float, catches: Integers) -> Draws:
    return Draws(expected, np.append(0.0, catches[1:] - outcome.n_tp))


def _binomial(outcome: Outcome, chance: float) -> Draws:
    n = outcome.record.targets.size
    return Draws(n * chance, np.arange(n + 1.0) - outcome.n_tp, binomial(n, chance))


_NULLS: dict[ChanceName, Callable[[Outcome, Slots, Null], Draws]] = {
    "shift": _shift,
    "daily": _daily,
    "sleep": _sleep,
    "surrogate": _surrogate,
    "schelter": _schelter,
    "snyder": _snyder,
}

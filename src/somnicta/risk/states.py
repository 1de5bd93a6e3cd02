"""The seizure rate in each sleep state, and whether the states differ by more than chance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betaincinv

from somnicta.core.arrays import Floats, Integers
from somnicta.core.hypnogram import Hypnogram
from somnicta.core.intervals import Intervals
from somnicta.core.plain import number, plain, text_table
from somnicta.core.stages import AWAKE, UNKNOWN
from somnicta.core.time import DAY, HOUR, Ticks
from somnicta.forecasting.estimates import SIGNIFICANCE, rate_interval, surrogate_p
from somnicta.forecasting.nulls import check_seed
from somnicta.forecasting.states import States
from somnicta.risk.record import Record

_SURROGATES = 1999
_CLUSTER_GAP = 12 * HOUR
_DAYS_PER_CLUSTER = 2
_BATCH = 1_000_000


@dataclass(frozen=True)
class StateRate:
    """The seizures that arose from one state.

    Attributes
    ----------
    state
        The stage. ``UNKNOWN`` is all recorded time that has none.
    hours
        Recorded time in the state.
    n_seizures
        Seizures whose last whole epoch before onset was in the state.
    per_hour, per_hour_interval
        Their rate, and its exact 95% Poisson interval.
    ratio, ratio_interval
        That rate over the reference state's, and its exact 95% interval. Both intervals take the
        seizures as independent, so they are too narrow where seizures cluster.
    """

    state: str
    hours: float
    n_seizures: int
    per_hour: float
    per_hour_interval: tuple[float, float]
    ratio: float
    ratio_interval: tuple[float, float]


@dataclass(frozen=True)
class StateRisk:
    """Seizures by sleep state.

    Attributes
    ----------
    rates
        One for each stage, and for ``UNKNOWN`` last.
    reference
        The state that the ratios refer to: ``AWAKE``, or else the commonest.
    p_value
        The chance that the staged states' rates differ as much when each cluster of seizures is
        moved, whole, to a random staged time. NaN without two states and a seizure in them.
    n_clusters
        How many clusters were moved.
    """

    rates: tuple[StateRate, ...]
    reference: str
    p_value: float
    n_clusters: int

    def to_dict(self) -> dict[str, Any]:
        """The figures as data that is valid JSON."""
        figures: dict[str, Any] = plain(self)
        return figures

    def __str__(self) -> str:
        versus = f"vs {self.reference}"
        header = ("state", "hours", "seizures", "per hour", "95% interval", versus, "95% interval")
        rows = [
            (
                *(rate.state, f"{rate.hours:.1f}", rate.n_seizures),
                *(number(rate.per_hour, ".3g"), _between(rate.per_hour_interval, ".3g")),
                *(number(rate.ratio, ".2f"), _between(rate.ratio_interval, ".2f")),
            )
            for rate in self.rates
        ]
        if math.isnan(self.p_value):
            verdict = "Comparing the states takes two of them, and a seizure in staged time."
        else:
            finding = "differs" if self.p_value <= SIGNIFICANCE else "does not clearly differ"
            verdict = (
                f"The rate {finding} between states: p = {self.p_value:.2g}, "
                f"with the seizures moved in {self.n_clusters} clusters.\n"
                "Go by this test, as the intervals take every seizure as independent."
            )
        return f"{text_table([header, *rows])}\n{verdict}"


def seizures_by_state(
    seizures: Any, hypnogram: Hypnogram, recorded: Any = None, *, seed: int = 0
) -> StateRisk:
    """Compare one patient's seizure rates between sleep states.

    A seizure spoils the epoch that holds its onset, so it counts for the epoch before that.

    Parameters
    ----------
    seizures
        Onsets in seconds or as datetimes, or a DataFrame with ``onset``.
    hypnogram
        The patient's sleep, staged offline or causally.
    recorded
        The (start, end) pairs of the time in which a seizure would have been noticed. By default,
        all the time that the inputs span.
    seed
        Seed of the test's random moves.

    Returns
    -------
    StateRisk
    """
    return states_in(Record.of(seizures, recorded, None, hypnogram), hypnogram, seed)


def states_in(record: Record, hypnogram: Hypnogram, seed: int) -> StateRisk:
    """`seizures_by_state` for a record."""
    check_seed(seed)
    states = States.of(hypnogram, record.recorded, record.clock)
    hours = {name: time.total / HOUR for name, time in states.times.items() if name != UNKNOWN}
    reference = AWAKE if hours.get(AWAKE) else max(hours, key=hours.__getitem__)
    staged = [states.leading[name] for name in hours if states.leading[name]]
    hours[UNKNOWN] = states.times[UNKNOWN].total / HOUR
    before = states.before(record.onsets)
    counts = {name: int((before == name).sum()) for name in hours}
    rates = tuple(
        _rate(name, counts[name], hours[name], counts[reference], hours[reference], reference)
        for name in hours
    )
    return StateRisk(rates, reference, *_test(record.onsets[before != UNKNOWN], staged, seed))


def _rate(
    state: str, count: int, hours: float, base_count: int, base_hours: float, reference: str
) -> StateRate:
    undefined = (math.nan, math.nan)
    if not hours:
        return StateRate(state, hours, count, math.nan, undefined, math.nan, undefined)
    ratio = count / base_count * base_hours / hours if base_count else math.nan
    # Given the two states' total, one state's count is binomial (Clopper and Pearson's interval).
    low = float(betaincinv(count, base_count + 1, 0.025)) if count else 0.0
    high = float(betaincinv(count + 1, base_count, 0.975)) if base_count else 1.0
    odds = (low / (1 - low), high / (1 - high) if base_count else math.inf)
    bounds = (odds[0] * base_hours / hours, odds[1] * base_hours / hours)
    interval = undefined if state == reference else bounds
    return StateRate(
        state, hours, count, count / hours, rate_interval(count, hours), ratio, interval
    )


def _test(onsets: Ticks, states: Sequence[Intervals], seed: int) -> tuple[float, int]:
    """The p-value of the differences between states, and the number of clusters behind it."""
    if len(states) < 2 or not onsets.size:
        return math.nan, 0
    starts = np.concatenate([state.starts for state in states])
    staged = Intervals(starts, np.concatenate([state.stops for state in states]))
    order = np.argsort(starts)
    edges = staged.elapsed(starts[order])
    codes = np.arange(len(states)).repeat([len(state) for state in states])[order]
    expected = len(onsets) * np.array([state.total for state in states]) / staged.total

    def unevenness(positions: Ticks) -> Floats:
        """Half the likelihood-ratio statistic of each row of positions in joined staged time."""
        found = codes[np.searchsorted(edges, positions, side="right") - 1]
        counts = np.stack([(found == code).sum(axis=1) for code in range(len(states))], axis=1)
        return np.asarray((counts * np.log(np.maximum(counts, 1) / expected)).sum(axis=1))

    positions = staged.elapsed(onsets)
    clusters = _clusters(positions, staged.total)
    count = int(clusters[-1]) + 1
    batches = np.array_split(np.arange(_SURROGATES), 1 + _SURROGATES * len(onsets) // _BATCH)
    rng = np.random.default_rng(seed)
    moves = (rng.integers(staged.total, size=(len(batch), count)) for batch in batches)
    null = [unevenness((positions + move[:, clusters]) % staged.total) for move in moves]
    return float(surrogate_p(unevenness(positions[None])[0], np.concatenate(null))), count


def _clusters(positions: Ticks, total: int) -> Integers:
    """The cluster of each seizure. One ends after 12 quiet hours, or sooner if those are rare.

    Moving all seizures as one would be a weak test, as every move by whole days fits sleep again.
    """
    gaps = np.diff(positions, prepend=positions[0])
    wanted = min(total // (_DAYS_PER_CLUSTER * DAY), len(gaps) // 4)
    return np.cumsum(gaps > min(_CLUSTER_GAP, np.sort(gaps)[-1 - wanted]))


def _between(interval: tuple[float, float], spec: str) -> str:
    low, high = interval
    if math.isnan(low):
        return ""
    return f"over {low:{spec}}" if math.isinf(high) else f"{low:{spec}} to {high:{spec}}"

"""Clustered seizures that follow the clock, multi-day cycles and sleep, with a marker signal."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from somnicta.core.arrays import Floats
from somnicta.core.errors import SomnictaError
from somnicta.core.grid import Grid
from somnicta.core.hypnogram import Hypnogram
from somnicta.core.intervals import Intervals
from somnicta.core.limits import check_span
from somnicta.core.time import DAY, HOUR, MINUTE, SECOND, Duration, duration_ticks

if TYPE_CHECKING:
    import pandas as pd

_RESOLUTION = 5 * MINUTE
_MEAN_GAP = DAY
_MOST_SEIZURES = 1_000_000
_SPIKES_PER_HOUR = 40
_MARKER_NOISE = 0.3
_MARKER_MEMORY_HOURS = 12


@dataclass(frozen=True, eq=False)
class SimulatedSeizures:
    """A simulated patient's record. All times are seconds from a midnight.

    Attributes
    ----------
    onsets
        The onsets of the seizures that fell in recorded time.
    recorded
        The start and the end of each recorded stretch, one per row.
    marker_times
        The end of each wholly recorded hour, which is when its count becomes known.
    marker
        Interictal spikes counted in those hours.
    """

    onsets: Floats
    recorded: Floats
    marker_times: Floats
    marker: Floats

    @property
    def signal(self) -> "pd.DataFrame":
        """The marker as a signal table, with the columns ``time`` and ``spikes``."""
        import pandas as pd

        return pd.DataFrame({"time": self.marker_times, "spikes": self.marker})


def simulate_seizures(
    days: float,
    *,
    per_day: float = 1.0,
    daily: float = 0.0,
    peak_hour: float = 6.0,
    cycles: Mapping[float, float] | None = None,
    clustering: float = 0.3,
    cluster_delay: Duration = "3h",
    hypnogram: Hypnogram | None = None,
    state_risk: Mapping[str, float] | None = None,
    missing: float = 0.0,
    seed: int = 0,
) -> SimulatedSeizures:
    """Simulate a patient's seizures and hourly spike counts.

    The seizure rate is proportional to ``exp(depth * cos(phase))`` of each cycle, times the risk
    of the sleep state. The spike counts follow the same cycles at half the depth, under noise
    that lingers for hours.

    Parameters
    ----------
    days
        Length of the record, gaps included.
    per_day
        Mean number of seizures a day, those in clusters included.
    daily
        Depth of the 24-hour cycle. At 1, the rate at the peak is 7.4 times that at the trough.
    peak_hour
        Hour at which the 24-hour cycle peaks. Second 0 is midnight.
    cycles
        The depth of each multi-day cycle, by its period in days. The phases are random.
    clustering
        Share of the seizures that an earlier one sets off, from 0 to below 1.
    cluster_delay
        Mean time from a seizure to one that it sets off.
    hypnogram
        The patient's sleep, from the same second 0.
    state_risk
        Relative seizure rate by stage. Other stages, and time outside the hypnogram, have 1.
    missing
        Share of the time to lose, on average, to gaps of about a day each.
    seed
        Seed of the random numbers.

    Returns
    -------
    SimulatedSeizures
    """
    span = duration_ticks(days * DAY / SECOND, "The length of the record", positive=True)
    check_span(span, "The record")
    if not (0 <= clustering < 1 and 0 <= missing < 1):
        raise SomnictaError(
            f"clustering is {clustering} and missing is {missing}. Both must be from 0 to below 1."
        )
    if not 0 <= per_day * days <= _MOST_SEIZURES:
        raise SomnictaError(f"per_day is {per_day}. Ask for 0 to {_MOST_SEIZURES:,} seizures.")
    if min(cycles or [1]) <= 0:
        raise SomnictaError("A cycle's period must be above 0 days.")
    rng = np.random.default_rng(seed)
    step = hypnogram.grid.step if hypnogram else _RESOLUTION
    edges = np.append(np.arange(0, span, step), span)
    middles = (edges[:-1] + edges[1:]) / 2
    rhythm = daily * np.cos(2 * np.pi * (middles - peak_hour * HOUR) / DAY)
    for period, depth in (cycles or {}).items():
        rhythm += depth * np.cos(2 * np.pi * (middles / (period * DAY) + rng.random()))
    risk = np.exp(rhythm) * _state_factors(hypnogram, state_risk or {}, Grid(len(middles), step))
    delay = duration_ticks(cluster_delay, "The cluster delay", positive=True) / span
    # Time runs faster where risk is high, so followers obey the cycles just as leaders do.
    elapsed = np.append(0, np.cumsum(risk * np.diff(edges)))
    positions = _clustered_positions(per_day * days, clustering, delay, rng)
    onsets = np.interp(positions * elapsed[-1], elapsed, edges).astype(np.int64)
    recorded = _recorded_time(span, missing, rng)
    hours = np.arange(HOUR, span + 1, HOUR)
    spikes = _spike_counts(np.interp(hours - HOUR / 2, middles, rhythm) / 2, rng)
    whole = recorded.overlap(hours - HOUR, hours) == HOUR
    return SimulatedSeizures(
        onsets=onsets[recorded.contains(onsets)] / SECOND,
        recorded=np.column_stack([recorded.starts, recorded.stops]) / SECOND,
        marker_times=hours[whole] / SECOND,
        marker=spikes[whole],
    )


def _state_factors(hypnogram: Hypnogram | None, risks: Mapping[str, float], grid: Grid) -> Floats:
    factors = np.ones(grid.count)
    if hypnogram is None:
        if risks:
            raise SomnictaError("state_risk needs the patient's sleep. Give a hypnogram too.")
        return factors
    stages = hypnogram.stages_on(grid)
    for stage, risk in risks.items():
        if risk < 0:
            raise SomnictaError(f'The risk in "{stage}" is {risk}, but must be at least 0.')
        factors[stages == stage] = risk
    return factors


def _clustered_positions(
    expected: float, clustering: float, delay: float, rng: np.random.Generator
) -> Floats:
    """A Hawkes process from 0 to 1, in which each event sets off `clustering` more on average."""
    generations = [rng.random(rng.poisson(expected * (1 - clustering)))]
    while generations[-1].size:
        parents = np.repeat(generations[-1], rng.poisson(clustering, generations[-1].size))
        children = parents + rng.exponential(delay, parents.size)
        generations.append(children[children < 1])
    return np.sort(np.concatenate(generations))


def _recorded_time(span: int, missing: float, rng: np.random.Generator) -> Intervals:
    # Gaps may overlap, so that n of them leave exp(-n * length / span) of the time.
    count = rng.poisson(-np.log1p(-missing) * span / _MEAN_GAP)
    starts = rng.integers(0, span, count) // SECOND * SECOND
    lengths = rng.exponential(_MEAN_GAP / SECOND, count).astype(np.int64) * SECOND
    return Intervals([0], [span]) - Intervals(starts, starts + lengths)


def _spike_counts(log_level: Floats, rng: np.random.Generator) -> Floats:
    memory = np.exp(-np.arange(8 * _MARKER_MEMORY_HOURS) / _MARKER_MEMORY_HOURS)
    shocks = rng.normal(scale=_MARKER_NOISE, size=log_level.size + memory.size)
    noise = np.convolve(shocks, memory / np.linalg.norm(memory), "valid")[1:]
    return rng.poisson(_SPIKES_PER_HOUR * np.exp(log_level + noise)).astype(np.float64)

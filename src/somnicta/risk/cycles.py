"""Daily and multi-day cycles of seizures and markers, and the locking of seizures to them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from somnicta.core.arrays import Floats
from somnicta.core.errors import SomnictaError
from somnicta.core.limits import check_span
from somnicta.core.plain import number, plain, text_table
from somnicta.core.time import DAY, HOUR, MINUTE, Duration, Ticks, duration_ticks
from somnicta.forecasting.estimates import SIGNIFICANCE
from somnicta.forecasting.text import counted
from somnicta.risk.course import HOURS_PER_DAY, Course
from somnicta.risk.leaders import leader_chances
from somnicta.risk.locking import PhaseLocking, locking_p_value, phase_locking
from somnicta.risk.periodogram import FEWEST_TURNS, SHORTEST_DAYS, Periodogram, search_periods
from somnicta.risk.record import Record

SEIZURES = "seizures"
LONGEST = "50d"

_PHASE_BINS = 12
_FEWEST_SEIZURES = 3
_HALF_HOUR = HOUR // 2


@dataclass(frozen=True)
class Cycle:
    """A period of the seizures or of a marker.

    Attributes
    ----------
    source
        ``"seizures"``, or the marker's column.
    period_days
        The period, which is 1 for the time of day.
    p_value
        The chance that inputs with no cycle give so clear a one, at any period and in any source.
    locking
        How the seizures lie in this cycle, or ``None`` if they are too few to say.
    """

    source: str
    period_days: float
    p_value: float
    locking: PhaseLocking | None


@dataclass(frozen=True)
class CycleReport:
    """The cycles in one patient's record.

    Attributes
    ----------
    n_seizures
        Seizures in recorded time.
    recorded_days
        Recorded time.
    time_of_day
        How the seizures lie in the day, significant or not. ``None`` if the record is too short,
        or if the onsets give no time of day.
    cycles
        The cycles with a p-value of at most 0.05.
    candidates
        The other peaks of the periodograms, and the daily cycles that fell short. Seizures can
        lock to a marker's swings even where those are too irregular to count as a cycle.
    periodograms
        One for each source that covers enough days.
    dated
        Whether the time of day is known. If not, second 0 stands for midnight.
    """

    n_seizures: int
    recorded_days: float
    time_of_day: PhaseLocking | None
    cycles: tuple[Cycle, ...]
    candidates: tuple[Cycle, ...]
    periodograms: tuple[Periodogram, ...] = field(repr=False)
    dated: bool

    def to_dict(self) -> dict[str, Any]:
        """The figures as data that is valid JSON. Of each periodogram, only the peaks are kept."""
        figures: dict[str, Any] = plain(replace(self, periodograms=()))
        del figures["periodograms"]
        return figures | {"peaks": {each.source: list(each.peaks) for each in self.periodograms}}

    def __str__(self) -> str:
        seizures = counted(self.n_seizures, "seizure").capitalize()
        parts = [f"{seizures} in {self.recorded_days:.1f} recorded days."]
        if self.cycles:
            parts.append(f"Cycles\n{self._table(self.cycles)}")
        elif self.candidates or self.periodograms:
            parts.append("No cycle stands out from chance.")
        if others := [each for each in self.candidates if _is_telling(each)]:
            parts.append(f"Other peaks, which may be chance\n{self._table(others)}")
        notes = [f"Searched {self._range(each)} in {each.source}." for each in self.periodograms]
        if not self.periodograms:
            days = 1.5 * SHORTEST_DAYS * FEWEST_TURNS
            notes.append(f"Too little to tell multi-day cycles: they need {days:g} days or more.")
        if self.time_of_day is None:
            notes.append("The onsets are too few, or too coarse, to test the time of day.")
        elif not self.dated:
            notes.append("Times of day take second 0 for midnight.")
        return "\n\n".join([*parts, "\n".join(notes)])

    @staticmethod
    def _range(periodogram: Periodogram) -> str:
        return f"periods of {periodogram.periods[0]:.0f} to {periodogram.periods[-1]:.0f} days"

    @staticmethod
    def _table(cycles: Sequence[Cycle]) -> str:
        header = ("in", "period", "p", "locking", "p of locking", "most seizures")
        return text_table([header, *map(_row, cycles)], "<>>>><")


def find_cycles(
    seizures: Any, recorded: Any = None, *, signal: Any = None, longest: Duration = LONGEST
) -> CycleReport:
    """Find one patient's daily and multi-day cycles, and how the seizures lock to them.

    The tests allow for clusters of seizures, for gaps, and for the search over periods and
    sources. Phases use the whole record, so they describe it and are no forecast.

    Parameters
    ----------
    seizures
        Onsets in seconds or as datetimes, or a DataFrame with ``onset``.
    recorded
        The (start, end) pairs of the time in which a seizure would have been noticed. By default,
        all the time that the inputs span.
    signal
        A DataFrame with ``time`` and one numeric column per marker.
    longest
        The longest period to seek. It is cut to a quarter of the record.

    Returns
    -------
    CycleReport
    """
    return cycles_in(Record.of(seizures, recorded, signal, None), longest)


def cycles_in(record: Record, longest: Duration) -> CycleReport:
    """`find_cycles` for a record."""
    longest_days = duration_ticks(longest, "The longest period") / DAY
    if longest_days < 1.5 * SHORTEST_DAYS:
        raise SomnictaError(
            f'The longest period is {longest}. Give 3 days or more, with a unit as in "90d".'
        )
    hours = _Hours(record)
    sources = list(hours.markers())
    if len(record.onsets) >= _FEWEST_SEIZURES:
        sources.insert(0, (SEIZURES, hours.seizures))
    families, periodograms = [], []
    for source, course in sources:
        if daily := hours.daily_cycle(source, course):
            families.append([daily])
        slow = (hours.leaders if source == SEIZURES else course).without_profile(hours.hour_of_day)
        if found := search_periods(source, slow, longest_days):
            periodogram, peaks = found
            periodograms.append(periodogram)
            families.append([hours.cycle(source, slow, *peak) for peak in peaks.items()])
    tested = _allowing_for_each_other(families)
    own_days = (each for each in tested if (each.source, each.period_days) == (SEIZURES, 1))
    return CycleReport(
        n_seizures=len(record.onsets),
        recorded_days=record.recorded.total / DAY,
        time_of_day=next((each.locking for each in own_days), None),
        cycles=tuple(each for each in tested if each.p_value <= SIGNIFICANCE),
        candidates=tuple(each for each in tested if each.p_value > SIGNIFICANCE),
        periodograms=tuple(periodograms),
        dated=record.dated,
    )


class _Hours:
    """A record laid out on the whole hours of its local clock."""

    def __init__(self, record: Record) -> None:
        ends = [record.start, record.stop, *(record.signal.times[[0, -1]] if record.signal else ())]
        first, last = min(ends), max(ends)
        check_span(last - first, "The signal with the recorded time")
        first -= record.wall(np.array([first]))[0] % HOUR
        self.record = record
        self.edges: Ticks = np.arange(first, last + HOUR + 1, HOUR)
        self.hour_of_day = record.wall(self.edges[:-1]) % DAY // HOUR
        self.seizures = Course.of_seizures(record.onsets, record.recorded, self.edges)
        # A burst is one piece of evidence for a cycle, however many seizures it holds.
        worth = leader_chances(record.onsets, record.recorded.total)
        self.leaders = Course.of_seizures(record.onsets, record.recorded, self.edges, worth)
        self.residuals = self.seizures.without_profile(self.hour_of_day)

    def markers(self) -> Iterator[tuple[str, Course]]:
        if signal := self.record.signal:
            for column, values in zip(signal.columns, signal.values.T, strict=True):
                name = f"{column} (signal)" if column == SEIZURES else column
                yield name, Course.of_marker(signal.times, values, self.edges)

    def daily_cycle(self, source: str, course: Course) -> Cycle | None:
        phases = 2 * np.pi * (self.hour_of_day + 0.5) / HOURS_PER_DAY
        if (p_value := locking_p_value(course, phases, 1)) is None:
            return None
        if source != SEIZURES:
            return Cycle(source, 1.0, p_value, None)
        times = self.record.wall(self.record.onsets) % DAY
        # A diary of dates puts every onset at one time, which says nothing about the seizures.
        if np.ptp(times % _HALF_HOUR) == 0 and np.ptp(times) <= HOUR:
            return None
        angles = 2 * np.pi * times / DAY
        locking = phase_locking(angles, phases, self.seizures.weights, p_value, HOURS_PER_DAY)
        return Cycle(source, 1.0, p_value, locking)

    def cycle(self, source: str, course: Course, period: float, p_value: float) -> Cycle:
        if source == SEIZURES:
            # A phase that could wander would chase the very seizures that it is to be set against.
            phases, weights, chance = course.steady_phases(period), course.weights, p_value
        else:
            phases, weights = course.phases(period), self.seizures.weights * course.near(period)
            shared = Course(self.residuals.totals * (weights > 0), weights)
            if (tested := locking_p_value(shared, phases, period)) is None:
                return Cycle(source, period, p_value, None)
            chance = tested
        hours = (self.record.onsets - self.edges[0]) // HOUR
        angles = phases[hours[weights[hours] > 0]]
        if len(angles) < _FEWEST_SEIZURES:
            return Cycle(source, period, p_value, None)
        locking = phase_locking(angles, phases, weights, chance, _PHASE_BINS)
        return Cycle(source, period, p_value, locking)


def _allowing_for_each_other(families: Sequence[Sequence[Cycle]]) -> list[Cycle]:
    """The cycles, with p-values that allow for every search and every test of locking."""
    least = np.array([min((each.p_value for each in family), default=1) for family in families])
    cycles = []
    for position, family in enumerate(families):
        for cycle in family:
            p_values = np.where(np.arange(len(least)) == position, cycle.p_value, least)
            cycles.append(replace(cycle, p_value=float(_holm(p_values)[position])))
    return list(_with_adjusted_locking(cycles))


def _with_adjusted_locking(cycles: Sequence[Cycle]) -> Iterator[Cycle]:
    """Locking to markers is one family of tests. The seizures' own cycles need no second test."""
    tests = [each.locking.p_value for each in cycles if each.locking and each.source != SEIZURES]
    adjusted = iter(_holm(np.array(tests)).tolist())
    for cycle in cycles:
        if cycle.locking is None:
            yield cycle
        else:
            p_value = cycle.p_value if cycle.source == SEIZURES else next(adjusted)
            yield replace(cycle, locking=replace(cycle.locking, p_value=p_value))


def _holm(p_values: Floats) -> Floats:
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)]


def _is_telling(cycle: Cycle) -> bool:
    """Whether a row says anything: a marker's peak still has a locking of its own to show."""
    return cycle.source != SEIZURES or cycle.period_days == 1 or cycle.p_value < 1


def _row(cycle: Cycle) -> tuple[str, ...]:
    period = "24 h" if cycle.period_days == 1 else f"{cycle.period_days:.1f} d"
    head = (cycle.source, period, _chance(cycle.p_value))
    if (locking := cycle.locking) is None:
        return (*head, "", "", "")
    turn = locking.phase / math.tau
    if cycle.period_days == 1:
        minutes = round(turn * DAY / MINUTE) % (DAY // MINUTE)
        when = f"at {minutes // 60:02}:{minutes % 60:02}"
    elif cycle.source == SEIZURES:
        when = ""
    else:
        side = "after" if turn < 0.5 else "before"
        when = f"{min(turn, 1 - turn) * cycle.period_days:.1f} d {side} the peak"
    return (*head, number(locking.strength, ".2f"), _chance(locking.p_value), when)


def _chance(p_value: float) -> str:
    return "<0.001" if p_value < 0.001 else number(p_value)

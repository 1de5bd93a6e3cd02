"""Sleep statistics of a hypnogram: of one night, or of each sleep period and day of a record."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import compress
from typing import Any

import numpy as np

from somnicta.core.arrays import Integers, Mask, equal_runs, true_runs
from somnicta.core.errors import SomnictaError, quoted
from somnicta.core.grid import Grid
from somnicta.core.hypnogram import Hypnogram
from somnicta.core.plain import number, plain, text_table
from somnicta.core.stages import STAGES, stage_name
from somnicta.core.time import DAY, HOUR, SECOND, Duration, duration_ticks, moment_ticks
from somnicta.sleep.architecture import SleepStatistics, Stretch

_LONGEST_NIGHT = 16 * 60  # Minutes, as are the next four.
_LEAST_SLEEP = 10  # A spell with less sleep is a doze or a staging error.
_SPELL_BREAK = 10
_PERIOD_WAKE = 90
_PERIOD_BREAK = 240
_TOTALS = ("total_recording_minutes", "total_sleep_minutes", "unknown_share", "confidence")
_KNOWN_SLEEP = {*STAGES[1:], "NREM", "LIGHT", "DEEP", "SLEEP", "ASLEEP"}


@dataclass(frozen=True)
class SleepPeriod:
    """A night or a nap, from sleep onset to the final awakening.

    Attributes
    ----------
    onset, time
        When it begins: in seconds, and as a date and time if the record has a clock.
    statistics
        Its figures. Bedtime is not known, so there is no sleep latency. Nor is there any other
        latency if the period begins right after ten or more unscored minutes.
    """

    onset: float
    time: datetime | None
    statistics: SleepStatistics


@dataclass(frozen=True)
class Day:
    """One day of a record: noon to noon, or 24 hours from second 0 where there is no clock.

    A fall in confidence or a rise in ``UNKNOWN`` over the days shows that the signal has drifted.

    Attributes
    ----------
    onset, time
        When its first epoch begins: in seconds, and as a date and time if there is a clock.
    minutes, total_sleep_minutes
        How much of the day the record spans, and how much of that is sleep.
    unknown_share, missing_share
        The share of its epochs that are ``UNKNOWN``, and that are so for want of signal.
    confidence
        The mean probability of the likeliest stage.
    """

    onset: float
    time: datetime | None
    minutes: float
    total_sleep_minutes: float
    unknown_share: float
    missing_share: float
    confidence: float


@dataclass(frozen=True)
class SleepSummary:
    """What `summarize` finds.

    Attributes
    ----------
    overall
        The figures of the whole record. If it is not `one_night`, those that need a bedtime or
        a single sleep onset are NaN.
    one_night
        Whether the record was taken as one time in bed.
    sleep_stages
        The stages that were counted as sleep.
    periods, days
        Each sleep period and each day.
    """

    overall: SleepStatistics
    one_night: bool
    sleep_stages: tuple[str, ...]
    periods: tuple[SleepPeriod, ...]
    days: tuple[Day, ...]

    def to_dict(self) -> dict[str, Any]:
        """The figures as data that is valid JSON, with those of `overall` at the top level."""
        figures = plain(self)
        for period in figures["periods"]:
            period |= period.pop("statistics")
        return dict(figures.pop("overall") | figures)

    def __str__(self) -> str:
        if self.one_night:
            return str(self.overall)
        totals, stages = self.overall.figure_table(_TOTALS), self.overall.stage_tables()
        return "\n\n".join([totals, self._period_table(), self._day_table(), stages])

    def _period_table(self) -> str:
        if not self.periods:
            return f"No sleep period: no spell holds {_LEAST_SLEEP} min of sleep."
        header = ["Sleep period", "Length", "Sleep", "Efficiency %", "WASO", "REM latency"]
        rows = [[*header, *(f"{stage} %" for stage in self.sleep_stages), "UNKNOWN %"]]
        for period in self.periods:
            its = period.statistics
            figures = [its.sleep_period_minutes, its.total_sleep_minutes]
            figures += [100 * its.sleep_efficiency, its.waso_minutes, its.rem_latency_minutes]
            figures += [100 * its.stages[stage].share_of_sleep for stage in self.sleep_stages]
            rows.append(_row(period, [*figures, 100 * its.unknown_share]))
        return (
            f"{text_table(rows)}\n"
            "Times in minutes. A period runs from sleep onset to the final awakening.\n"
            "Efficiency is sleep / scored time in it, and WASO is the wake in it.\n"
            "REM latency counts from sleep onset. Stage shares are of its sleep."
        )

    def _day_table(self) -> str:
        rows = [["Day from", "Hours", "Sleep hours", "Confidence %", "UNKNOWN %", "No signal %"]]
        for day in self.days:
            shares = [100 * day.confidence, 100 * day.unknown_share, 100 * day.missing_share]
            rows.append(_row(day, [day.minutes / 60, day.total_sleep_minutes / 60, *shares]))
        return (
            f"{text_table(rows)}\n"
            "UNKNOWN includes no signal. If the rest rises or confidence falls, suspect drift."
        )


def summarize(
    hypnogram: Hypnogram,
    *,
    lights_out: Duration | None = None,
    lights_on: Duration | None = None,
    wake: Iterable[str] = (),
) -> SleepSummary:
    """Compute sleep statistics as the AASM scoring manual defines them.

    A record that spans up to 16 hours is taken as one time in bed. A longer one is described by
    its sleep periods, which end with 90 minutes of wake or 4 hours without sleep.

    Parameters
    ----------
    hypnogram
        Stages of any stage set and epoch length.
    lights_out, lights_on
        Seconds from the start of the recording, to describe only that time in bed. The defaults
        are the first and the last scored epoch.
    wake
        Stages of your own that are not sleep. ``AWAKE`` and any name with "wake" in it never are.
    """
    record = _coded(hypnogram, [wake] if isinstance(wake, str) else list(wake))
    start = _epoch_at(lights_out, hypnogram.grid, "Lights out", 0)
    stop = _epoch_at(lights_on, hypnogram.grid, "Lights on", len(hypnogram))
    scored = record.scored[start:stop]
    if not scored.any():
        raise SomnictaError("No epoch is scored between lights out and lights on. Check both.")
    # Scorers leave the time out of bed unscored, so it is no part of the night.
    first = int(scored.argmax()) if lights_out is None else start
    last = stop - int(scored[::-1].argmax()) if lights_on is None else stop
    in_bed = record[first:last]
    one_night = (last - first) * record.minutes <= _LONGEST_NIGHT
    periods = tuple(
        SleepPeriod(*_when(hypnogram.grid, first + onset), _period_figures(in_bed, onset, end))
        for onset, end in _sleep_periods(in_bed)
    )
    overall = replace(in_bed.statistics(), unknown_share=float(np.mean(~scored)))
    return SleepSummary(
        overall=overall if one_night else _totals(overall, periods),
        one_night=one_night,
        sleep_stages=tuple(compress(record.names, record.sleep)),
        periods=periods,
        days=_days(hypnogram, record, start, stop),
    )


def _coded(hypnogram: Hypnogram, wake: list[str]) -> Stretch:
    names, named = hypnogram.stage_set, {stage_name(stage) for stage in wake}
    codes = np.full(len(hypnogram), len(names))
    for code, name in enumerate(names):
        codes[hypnogram.stages == name] = code
    if not (codes < len(names)).any():
        raise SomnictaError("The hypnogram has no scored epoch, so there is nothing to summarize.")
    if absent := named.difference(names, STAGES):
        raise SomnictaError(
            f"The hypnogram has no stage {quoted(absent)}. It has: {quoted(names)}."
        )
    sleep = tuple(name not in named and "wake" not in name.casefold() for name in names)
    if all(sleep) and not any(name.upper() in _KNOWN_SLEEP for name in names):
        raise SomnictaError(f"Cannot tell which of {quoted(names)} is wake. Name it with --wake.")
    return Stretch(codes, hypnogram.confidence, names, sleep, hypnogram.epoch / 60)


def _epoch_at(time: Duration | None, grid: Grid, name: str, default: int) -> int:
    if time is None:
        return default
    return min(max(round((duration_ticks(time, name) - grid.first) / grid.step), 0), grid.count)


def _sleep_periods(record: Stretch) -> list[tuple[int, int]]:
    """The first epoch of each period, and the one after its last."""
    asleep = record.asleep
    slept = np.append(0, np.cumsum(asleep)) * record.minutes
    waked = np.append(0, np.cumsum(record.scored & ~asleep)) * record.minutes
    starts, stops = true_runs(asleep)
    starts, stops = _join(starts, stops, (starts[1:] - stops[:-1]) * record.minutes >= _SPELL_BREAK)
    real = slept[stops] - slept[starts] >= _LEAST_SLEEP
    starts, stops = starts[real], stops[real]
    apart = waked[starts[1:]] - waked[stops[:-1]] >= _PERIOD_WAKE
    starts, stops = _join(
        starts, stops, apart | ((starts[1:] - stops[:-1]) * record.minutes >= _PERIOD_BREAK)
    )
    return list(zip(starts.tolist(), stops.tolist(), strict=True))


def _join(starts: Integers, stops: Integers, apart: Mask) -> tuple[Integers, Integers]:
    """Runs, each joined to the next unless they are apart."""
    return np.append(starts[:1], starts[1:][apart]), np.append(stops[:-1][apart], stops[-1:])


def _period_figures(record: Stretch, onset: int, end: int) -> SleepStatistics:
    figures = replace(record[onset:end].statistics(), sleep_latency_minutes=math.nan)
    before = record[max(onset - math.ceil(_SPELL_BREAK / record.minutes), 0) : onset]
    # Sleep that is found under way after a gap began at no known time.
    return _without_latencies(figures) if onset and not before.scored.any() else figures


def _without_latencies(figures: SleepStatistics) -> SleepStatistics:
    stages = {name: replace(its, latency_minutes=math.nan) for name, its in figures.stages.items()}
    return replace(
        figures, sleep_latency_minutes=math.nan, rem_latency_minutes=math.nan, stages=stages
    )


def _totals(whole: SleepStatistics, periods: tuple[SleepPeriod, ...]) -> SleepStatistics:
    """The figures of a long record, in which the days between sleep periods are not in bed."""
    nights = [period.statistics for period in periods]
    return replace(
        _without_latencies(whole),
        sleep_efficiency=math.nan,
        waso_minutes=math.nan,
        sleep_period_minutes=sum(night.sleep_period_minutes for night in nights),
        wake_within_sleep_minutes=sum(night.wake_within_sleep_minutes for night in nights),
        n_awakenings=sum(night.n_awakenings for night in nights),
    )


def _days(hypnogram: Hypnogram, record: Stretch, first: int, last: int) -> tuple[Day, ...]:
    grid, times = hypnogram.grid, hypnogram.grid.onsets[first:last]
    if grid.start:
        origin, clock = moment_ticks(grid.start)
        times = clock.wall(origin + times) - 12 * HOUR
    days = []
    for start, stop in (np.transpose(equal_runs(times // DAY)) + first).tolist():
        day, reasons = record[start:stop], hypnogram.reasons
        days.append(
            Day(
                *_when(grid, start),
                minutes=(stop - start) * day.minutes,
                total_sleep_minutes=int(day.asleep.sum()) * day.minutes,
                unknown_share=float(np.mean(~day.scored)),
                missing_share=math.nan
                if reasons is None
                else float(np.mean(reasons[start:stop] == "missing")),
                confidence=day.mean_confidence,
            )
        )
    return tuple(days)


def _when(grid: Grid, epoch: int) -> tuple[float, datetime | None]:
    onset = grid.first + epoch * grid.step
    if grid.start is None:
        return onset / SECOND, None
    origin, clock = moment_ticks(grid.start)
    return onset / SECOND, clock.moment(origin + onset)


def _row(span: SleepPeriod | Day, figures: list[float]) -> list[str]:
    label = f"{span.time:%Y-%m-%d %H:%M}" if span.time else f"hour {span.onset / 3600:.1f}"
    return [label, *(number(figure, ".1f") for figure in figures)]

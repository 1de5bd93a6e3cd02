"""Baseline forecasts, which use only what was known when each was made."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from somnicta.core.arrays import Floats
from somnicta.core.errors import SomnictaError, quoted, warn
from somnicta.core.hypnogram import Hypnogram
from somnicta.core.intervals import Intervals
from somnicta.core.limits import check_span
from somnicta.core.time import DAY, HOUR, MINUTE, Clock, Duration, Ticks, duration_ticks
from somnicta.risk.hazard import Windows, log_rates
from somnicta.risk.predictors import (
    USUAL_RATE,
    clock_term,
    history_terms,
    marker_terms,
    sleep_terms,
)
from somnicta.risk.record import Record
from somnicta.risk.terms import Outlook, Term

if TYPE_CHECKING:
    import pandas as pd

Method = Literal["combined", "time-of-day", "moving-average"]

MAX_STEPS = 5_000_000

_AVERAGED = 90 * DAY
_SHORTEST_WINDOW = MINUTE
_LEAST, _MOST = 1e-9, 0.999


def forecast_seizures(
    seizures: Any,
    recorded: Any = None,
    *,
    step: Duration,
    signal: Any = None,
    hypnogram: Hypnogram | None = None,
    method: Method = "combined",
    ahead: Duration = 0,
) -> "pd.DataFrame":
    """For each step, the probability of at least one onset in ``[time, time + step)``.

    Each forecast uses only what was known at its ``time``, so cutting off the inputs leaves every
    earlier one unchanged. Steps lie on a grid from the start of recorded time, and those wholly
    in a gap are left out. Patients, if the inputs name any, are forecast each on their own.

    Parameters
    ----------
    seizures
        Onsets in seconds or as datetimes, or a DataFrame with ``onset`` and perhaps ``patient``.
    recorded
        The (start, end) pairs of the time in which a seizure would have been noticed. By default,
        all the time that the inputs span.
    step
        Seconds, or a text such as ``"1h"``.
    signal
        A DataFrame with ``time`` and one numeric column per marker. A row is used from its own
        time on, so stamp an hour's count with the end of that hour.
    hypnogram
        Sleep that was staged causally. An epoch is used from its end on.
    method
        ``"combined"`` weighs the time of day, past seizures, cycles, markers and sleep.
        ``"time-of-day"`` uses the clock alone, and ``"moving-average"`` the last 90 days' rate.
    ahead
        How far to go on past the end of recorded time.

    Returns
    -------
    pandas.DataFrame
        ``time`` and ``probability``, after ``patient`` if the inputs name patients.
    """
    import pandas as pd

    if method not in _METHODS:
        raise SomnictaError(f'There is no method "{method}". There are: {quoted(_METHODS)}.')
    length = duration_ticks(step, "The step", positive=True)
    beyond = duration_ticks(ahead, "The time ahead")
    require_causal(hypnogram, "The hypnogram")
    if method != "combined" and (signal is not None or hypnogram is not None):
        warn(f'The "{method}" forecast draws on neither a signal nor a hypnogram.')
    frames = []
    for patient, record in Record.per_patient(seizures, recorded, signal, hypnogram).items():
        times = _steps(record, length, beyond)
        columns = {} if patient is None else {"patient": patient}
        probabilities = _forecast(record, method, times, 0, length)
        frames.append(
            pd.DataFrame(columns | {"time": record.clock.show(times), "probability": probabilities})
        )
    return pd.concat(frames, ignore_index=True)


def baseline_forecasts(
    seizures: Ticks,
    recorded: Intervals,
    times: Ticks,
    *,
    clock: Clock,
    sph: int,
    sop: int,
    hypnogram: Hypnogram | None = None,
) -> dict[str, Floats]:
    """Every baseline at the times of another forecast, for `somnicta.forecasting.assess`.

    Parameters
    ----------
    seizures, recorded
        One patient's onsets and recorded time, in ticks, those before the forecast included.
    times
        When the forecasts are made, in ticks, ascending.
    clock
        What the ticks count.
    sph, sop
        Each probability is that of an onset in ``[time + sph, time + sph + sop)``, in ticks.
    hypnogram
        The patient's sleep. It is used only if it was staged causally.

    Returns
    -------
    dict
        One probability per time under ``moving_average``, ``time_of_day`` and ``combined``.
    """
    keys = {method: method.replace("-", "_") for method in _METHODS}
    if not len(times) or not recorded:
        return {key: _chance(USUAL_RATE + np.zeros(len(times)), sop) for key in keys.values()}
    onsets = np.unique(seizures[recorded.contains(seizures, closed=True)])
    record = Record(onsets, recorded, clock)
    if hypnogram and hypnogram.causal:
        record = replace(record, hypnogram=hypnogram)
    # A baseline hardly moves within a quarter of its window, so dense times share a forecast.
    cells = (times - record.start) // max(min(sop, HOUR) // 4, 1)
    _, firsts, which, _ = np.unique_all(cells)
    made = np.maximum(times[firsts], record.start)
    return {key: _forecast(record, method, made, sph, sop)[which] for method, key in keys.items()}


def require_causal(hypnogram: Hypnogram | None, name: str) -> None:
    """Refuse a hypnogram that would let a forecast see ahead."""
    if hypnogram is not None and not hypnogram.causal:
        raise SomnictaError(
            f"{name} was not staged causally, so its stages draw on later signal and would leak "
            "the future into the forecast. Stage the recording again with --causal (causal=True)."
        )


def _steps(record: Record, step: int, ahead: int) -> Ticks:
    end = record.stop + ahead
    check_span(end - record.start, "The forecast")
    if (count := -((record.start - end) // step)) > MAX_STEPS:
        raise SomnictaError(
            f"The forecast would have {count:,} steps, and the limit is {MAX_STEPS:,}. "
            'Give a longer step, with a unit as in "1h".'
        )
    times = np.arange(record.start, end, step)
    wanted = record.recorded | Intervals([record.stop], [end])
    return times[wanted.overlap(times, times + step) > 0]


def _forecast(record: Record, method: Method, times: Ticks, lead: int, window: int) -> Floats:
    # A table's own change of offset dates from its next row, which may be a seizure yet to come.
    record = replace(record, clock=Clock(record.clock.kind, record.clock.zone))
    outlook = Outlook(record, lead, max(window, _SHORTEST_WINDOW), int(times[-1]))
    return _chance(_METHODS[method](outlook, times), window)


def _chance(hourly_rates: Floats, window: int) -> Floats:
    return np.clip(-np.expm1(-hourly_rates * (window / HOUR)), _LEAST, _MOST)


def _moving_average(outlook: Outlook, times: Ticks) -> Floats:
    """The hourly rate that gives the share of the last 90 days' windows that held a seizure."""
    windows, length = Windows.of(outlook), outlook.window / HOUR
    seized = np.append(0, np.cumsum(windows.seized))
    seen = np.append(0, np.cumsum(np.maximum(windows.hours / length, windows.seized)))
    last, first = (windows.over_by(times - back, outlook) for back in (0, _AVERAGED))
    # One more day at the rate of the whole past keeps a short or quiet stretch away from zero.
    extra = max(DAY / outlook.window, 1)
    overall = (seized[last] + extra * -np.expm1(-USUAL_RATE * length)) / (seen[last] + extra)
    share = (seized[last] - seized[first] + extra * overall) / (seen[last] - seen[first] + extra)
    return np.asarray(-np.log1p(-np.minimum(share, _MOST)) / length)


def _time_of_day(outlook: Outlook, times: Ticks) -> Floats:
    return np.exp(log_rates(outlook, [clock_term(outlook)], [], times))


def _combined(outlook: Outlook, times: Ticks) -> Floats:
    terms = [clock_term(outlook), *history_terms(outlook), *sleep_terms(outlook)]
    return np.exp(log_rates(outlook, terms, list(_markers(outlook)), times))


def _markers(outlook: Outlook) -> Iterator[list[Term]]:
    if signal := outlook.record.signal:
        for values in signal.values.T:
            if (known := np.isfinite(values) & (signal.times >= outlook.record.start)).any():
                yield marker_terms(outlook, signal.times[known], values[known])


_METHODS: dict[Method, Callable[[Outlook, Ticks], Floats]] = {
    "moving-average": _moving_average,
    "time-of-day": _time_of_day,
    "combined": _combined,
}

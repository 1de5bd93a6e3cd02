"""All that is known about one patient, on one clock."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from somnicta.core.errors import SomnictaError, quoted, warn
from somnicta.core.events import Events
from somnicta.core.hypnogram import Hypnogram
from somnicta.core.intervals import Intervals
from somnicta.core.limits import check_span
from somnicta.core.series import Series
from somnicta.core.time import HOUR, Clock, Ticks, common_clock, moment_ticks
from somnicta.forecasting.patients import for_each, patient_names

MAX_SIGNAL_COLUMNS = 32


@dataclass(frozen=True, eq=False)
class Record:
    """A patient's seizures, recorded time, markers and sleep.

    Attributes
    ----------
    onsets
        The onsets that lie in recorded time, sorted, each once.
    recorded
        The time in which a seizure would have been noticed.
    clock
        What the ticks count.
    signal
        Markers, in order of time.
    hypnogram
        Sleep stages.
    """

    onsets: Ticks
    recorded: Intervals
    clock: Clock
    signal: Series | None = None
    hypnogram: Hypnogram | None = None

    @classmethod
    def of(cls, seizures: Any, recorded: Any, signal: Any, hypnogram: Hypnogram | None) -> "Record":
        """The record in users' inputs, which must be those of one patient."""
        records = cls.per_patient(seizures, recorded, signal, hypnogram)
        if len(records) > 1:
            raise SomnictaError(
                f"The inputs hold the patients {quoted(records)}. Give one patient at a time."
            )
        return next(iter(records.values()))

    @classmethod
    def per_patient(
        cls, seizures: Any, recorded: Any, signal: Any, hypnogram: Hypnogram | None
    ) -> dict[str | None, "Record"]:
        """The record of each patient whom the inputs name, or one under ``None``."""
        events = Events.of(seizures, "the seizures")
        spans = None if recorded is None else Events.of(recorded, "the recorded time")
        series = None if signal is None else Series.of(signal)
        if not (patients := patient_names({"the seizures": events, "the signal": series}, spans)):
            return {None: cls._joined(events, spans, series, hypnogram)}
        if hypnogram and len(patients) > 1:
            raise SomnictaError(
                f"A hypnogram is one patient's, but there are the patients {quoted(patients)}. "
                "Give only that patient's rows."
            )

        def own(patient: str) -> "Record":
            own_spans = None if spans is None else spans.for_patient(patient)
            own_series = None if series is None else series.for_patient(patient)
            return cls._joined(events.for_patient(patient), own_spans, own_series, hypnogram)

        return dict(for_each(patients, own).items())

    @property
    def start(self) -> int:
        """The first recorded tick."""
        return int(self.recorded.starts[0])

    @property
    def stop(self) -> int:
        """The tick after the last recorded one."""
        return int(self.recorded.stops[-1])

    @property
    def dated(self) -> bool:
        """Whether `wall` gives the true time of day, rather than the time since second 0."""
        return self.clock.kind != "seconds" or bool(self.hypnogram and self.hypnogram.start)

    def wall(self, times: Ticks) -> Ticks:
        """Times on the local wall clock."""
        if self.clock.kind == "seconds" and self.hypnogram and self.hypnogram.start:
            origin, clock = moment_ticks(self.hypnogram.start)
            return clock.wall(times + origin)
        return self.clock.wall(times)

    @classmethod
    def _joined(
        cls,
        seizures: Events,
        spans: Events | None,
        signal: Series | None,
        hypnogram: Hypnogram | None,
    ) -> Self:
        clocks = {
            "the recorded time": None if spans is None else spans.clock,
            "the signal": None if signal is None else signal.clock,
            "the seizures": seizures.clock,
        }
        if hypnogram and hypnogram.start and not any(clocks.values()):
            clocks["the hypnogram"] = moment_ticks(hypnogram.start)[1]
        clock, onsets = common_clock(clocks), np.unique(seizures.onsets)
        signal = _in_order(signal) if signal else None
        recorded = _implied(onsets, clock, signal, hypnogram) if spans is None else spans.intervals
        if not recorded:
            raise SomnictaError("There is no recorded time. Give its starts and ends (--recorded).")
        check_span(recorded.span.total, "The record")
        inside = recorded.contains(onsets, closed=True)
        if not inside.all():
            warn(f"{(~inside).sum()} of {len(onsets)} seizures are left out: not in recorded time.")
        return cls(onsets[inside], recorded, clock, signal, hypnogram)


def _in_order(signal: Series) -> Series:
    if len(signal.columns) > MAX_SIGNAL_COLUMNS:
        raise SomnictaError(
            f"The signal has {len(signal.columns)} columns, and the limit is "
            f"{MAX_SIGNAL_COLUMNS}. Keep the markers that matter."
        )
    order = np.argsort(signal.times, kind="stable")
    check_span(int(np.ptp(signal.times)), "The signal")
    return replace(signal, times=signal.times[order], values=signal.values[order], patients=None)


def _implied(
    onsets: Ticks, clock: Clock, signal: Series | None, hypnogram: Hypnogram | None
) -> Intervals:
    """All the time from the first entry of any input to the last.

    Nothing later may move the start or open a gap, or else it would change earlier forecasts.
    """
    ends = [] if signal is None else [(int(signal.times[0]), int(signal.times[-1]) + 1)]
    if hypnogram:
        first = hypnogram.grid.origin(clock, "the seizures") + hypnogram.grid.first
        ends.append((first, first + len(hypnogram) * hypnogram.grid.step))
    if onsets.size:
        ends.append((int(onsets[0]), int(onsets[-1]) + 1))
    if not ends:
        return Intervals()
    starts, stops = zip(*ends, strict=True)
    start = min(starts)
    if onsets.size and starts.index(start) == len(ends) - 1:
        start -= int(clock.wall(onsets[:1])[0]) % HOUR  # Steps then begin on the hour.
    return Intervals([start], [max(stops)])

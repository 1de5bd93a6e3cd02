"""Whatever is known about a patient, and every analysis that it allows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from somnicta.core.arrays import Singles
from somnicta.core.errors import SomnictaError
from somnicta.core.events import Events
from somnicta.core.features import fault_reasons
from somnicta.core.grid import Grid
from somnicta.core.hypnogram import Hypnogram
from somnicta.core.recording import Recording
from somnicta.core.stages import UNKNOWN
from somnicta.core.time import Clock
from somnicta.features.extraction import extract
from somnicta.features.recipe import Epochs
from somnicta.forecasting import Assessment, Cohort, assess
from somnicta.report.staging import shown_channel
from somnicta.risk import CycleReport, StateRisk, baseline_forecasts
from somnicta.risk.cycles import LONGEST, cycles_in
from somnicta.risk.record import Record
from somnicta.risk.states import states_in
from somnicta.sleep.comparison import Agreement, agreement
from somnicta.sleep.screening import without_noise
from somnicta.sleep.statistics import SleepSummary, summarize


@dataclass(frozen=True, eq=False, kw_only=True)
class Study:
    """The inputs of a report. Give those that there are; each analysis runs on first use.

    Parameters
    ----------
    recording
        The signal, of which the first EEG channel is shown.
    hypnogram
        The patient's sleep.
    reference
        Labels with which to compare the hypnogram.
    seizures
        Onsets in seconds or as datetimes, or a DataFrame with ``onset`` and perhaps ``patient``.
    recorded
        The (start, end) pairs of the time in which a seizure would have been noticed.
    signal
        A DataFrame with ``time`` and one column per marker, in which to seek cycles.
    stimulation
        A frequency in Hz, or a schedule of (onset, duration, frequency).
    forecast, alarms
        One or neither, as in `somnicta.forecasting.assess`.
    scoring
        Further arguments of `somnicta.forecasting.assess`, such as ``sph`` and ``sop``. By
        default it tests against chance, the clock and, given a hypnogram, the sleep state.
    wake
        Stages of your own that are not sleep.
    """

    recording: Recording | None = None
    hypnogram: Hypnogram | None = None
    reference: Hypnogram | None = None
    seizures: Any = None
    recorded: Any = None
    signal: Any = None
    stimulation: Any = None
    forecast: Any = None
    alarms: Any = None
    scoring: Mapping[str, Any] = field(default_factory=dict)
    wake: Sequence[str] = ()

    def __post_init__(self) -> None:
        inputs = self.recording, self.hypnogram, self.seizures, self.forecast, self.alarms
        if all(given is None for given in inputs):
            raise SomnictaError(
                "There is nothing to report on. Give a recording, a hypnogram (--hypnogram), "
                "seizures (--seizures) or a forecast (--forecast)."
            )
        if self.hypnogram is not None and not self.hypnogram:
            raise SomnictaError("The hypnogram has no epochs. Leave it out.")
        if self.reference is not None and self.hypnogram is None:
            raise SomnictaError("A reference needs a hypnogram to compare with (--hypnogram).")
        if self.signal is not None and self.seizures is None:
            raise SomnictaError("A signal serves to find cycles of seizures. Give --seizures too.")

    @cached_property
    def epochs(self) -> Counter[str]:
        """The epochs by why they are of no use, and the usable ones under an empty text.

        They are the hypnogram's or, without one, the 30 s epochs of the channel that is shown.
        """
        if (hypnogram := self.hypnogram) is not None:
            reasons = np.array("") if hypnogram.reasons is None else hypnogram.reasons
            named = np.where(reasons == "", "not scored", reasons)
            return Counter(np.where(hypnogram.stages == UNKNOWN, named, "").tolist())
        if self.recording is None:
            return Counter()
        channel = self.recording.select(shown_channel(self.recording).name)
        table = extract(channel, _NoFeatures(), stimulation=self.stimulation)
        return Counter(fault_reasons(without_noise(table, causal=False).faults[0]).tolist())

    @cached_property
    def sleep(self) -> SleepSummary | None:
        """The sleep statistics, if any epoch has a stage."""
        return summarize(self._staged, wake=self.wake) if self._staged else None

    @cached_property
    def agreement(self) -> Agreement | None:
        """The hypnogram against the reference."""
        if self.reference is None or self.hypnogram is None:
            return None
        return agreement(self.reference, self.hypnogram, names=("the reference", "the hypnogram"))

    @cached_property
    def assessment(self) -> Assessment | Cohort | None:
        """The forecast or the alarms, scored against the seizures."""
        if self.seizures is None or (self.forecast is None and self.alarms is None):
            return None
        nulls = ["shift", "daily", *["sleep"] * bool(self._staged)]
        options: dict[str, Any] = {"chance": nulls, "states": self._staged}
        options |= {"baselines": baseline_forecasts, "recorded": self.recorded, **self.scoring}
        return assess(self.seizures, alarms=self.alarms, forecast=self.forecast, **options)

    @cached_property
    def records(self) -> dict[str | None, Record]:
        """Each patient's seizures and recorded time."""
        if self.seizures is None:
            return {}
        return Record.per_patient(self.seizures, self.watched, self.signal, self.hypnogram)

    @cached_property
    def cycles(self) -> dict[str | None, CycleReport]:
        """Each patient's cycles."""
        return {patient: cycles_in(record, LONGEST) for patient, record in self.records.items()}

    @cached_property
    def state_risk(self) -> StateRisk | None:
        """The seizure rate in each sleep state."""
        if not (self._staged and self.records):
            return None
        (record,) = self.records.values()
        return states_in(record, self._staged, self.scoring.get("seed", 0))

    @cached_property
    def watched(self) -> Any:
        """The recorded time: as given, or else that of a forecast or recording, or ``None``.

        Either stands in only if it spans all the seizures, and a recording yields to a hypnogram.
        """
        if self.recorded is not None:
            return self.recorded
        if self.assessment and (forecast_time := _forecast_time(self.assessment)):
            return forecast_time
        if self.recording is None or self.hypnogram is not None:
            return None
        seizures = Events.of(self.seizures, "the seizures")
        origin = Grid(0, 1, start=self.recording.start).origin(seizures.clock, "the seizures")
        time = self.recording.recorded.shifted(origin)
        spanned = time.span.contains(seizures.onsets, closed=True).all()
        return Events(time.starts, time.lengths, seizures.clock or Clock()) if spanned else None

    @property
    def _staged(self) -> Hypnogram | None:
        return self.hypnogram if self.hypnogram is not None and self.epochs[""] else None


def _forecast_time(result: Assessment | Cohort) -> Events | None:
    each = result.patients if isinstance(result, Cohort) else {"": result}
    records = [own.report.outcome.record for own in each.values()]
    if not all((r.assessable | r.recorded.span.contains(r.onsets)).all() for r in records):
        return None
    starts = np.concatenate([record.recorded.starts for record in records])
    lengths = np.concatenate([record.recorded.lengths for record in records])
    names = np.repeat(list(each), [len(record.recorded) for record in records])
    return Events(starts, lengths, records[0].clock, names if len(each) > 1 else None)


class _NoFeatures:
    """A recipe under which extraction does no more than check the signal."""

    columns: tuple[str, ...] = ()
    minimum_fs = 1.0

    def compute(self, epochs: Epochs) -> Singles:
        return epochs.samples[:, :0]

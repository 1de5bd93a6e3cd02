"""Seizure detections scored by event and by time, under the SzCORE rules (Dan et al. 2024)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from somnicta.core.arrays import Floats, Mask, index_ranges
from somnicta.core.errors import SomnictaError
from somnicta.core.events import Events
from somnicta.core.intervals import Intervals
from somnicta.core.plain import number, text_table
from somnicta.core.time import DAY, SECOND, Duration, Ticks, common_clock, duration_ticks
from somnicta.forecasting import text
from somnicta.forecasting.patients import for_each, patient_names
from somnicta.forecasting.policy import duration_seconds
from somnicta.forecasting.record import check_recorded, recorded_time
from somnicta.forecasting.results import Result, ratio

if TYPE_CHECKING:
    import pandas as pd

MAX_EVENTS = 10_000_000


@dataclass(frozen=True, eq=False, init=False)
class DetectionRules(Result):
    """How events are matched. The defaults are those of SzCORE, and durations are in seconds.

    Parameters
    ----------
    before, after
        How long before a seizure's onset, and after its end, a detection still counts.
    merge_gap
        Events less than this far apart are one.
    longest
        Events are cut into pieces of at most this length, each of which counts.
    min_overlap
        The detected time must exceed this share of the seizure's own length.
    """

    before: float
    after: float
    merge_gap: float
    longest: float
    min_overlap: float

    def __init__(
        self,
        *,
        before: Duration = 30,
        after: Duration = 60,
        merge_gap: Duration = 90,
        longest: Duration = 300,
        min_overlap: float = 0,
    ) -> None:
        if not 0 <= min_overlap < 1:
            raise SomnictaError(f"The least overlap is {min_overlap}, but must be 0 or a share.")
        vars(self).update(
            before=duration_seconds(before, "The tolerance before a seizure"),
            after=duration_seconds(after, "The tolerance after a seizure"),
            merge_gap=duration_seconds(merge_gap, "The gap within an event"),
            longest=duration_seconds(longest, "The longest event", positive=True),
            min_overlap=float(min_overlap),
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class DetectionReport(Result):
    """Detections against seizures, pooled if there are several patients. Undefined is NaN.

    Attributes
    ----------
    n_seizures, n_detections
        Events after merging and cutting.
    n_unassessable
        Seizures left out because no part of them is recorded.
    n_tp, n_fn, n_fp
        Seizures detected and missed, and detections of no seizure.
    sensitivity, precision, f1, fp_per_day
        The event scores. False detections are per 24 recorded hours.
    latency_mean, latency_median
        Seconds from the onset of a seizure, taken whole, to its first detection. Negative if early.
    sample_sensitivity, sample_precision, sample_f1, sample_fp_seconds_per_day
        The scores by time, with no tolerance, merging or cutting. Undefined for onsets alone.
    recorded_seconds
        Recorded time.
    rules
        How events were matched.
    patients
        Each patient's own report, if there are several.
    latencies
        The latency of each detected seizure, in seconds.
    """

    n_seizures: int
    n_unassessable: int
    n_detections: int
    n_tp: int
    n_fp: int
    n_fn: int
    sensitivity: float
    precision: float
    f1: float
    fp_per_day: float
    latency_mean: float
    latency_median: float
    sample_sensitivity: float
    sample_precision: float
    sample_f1: float
    sample_fp_seconds_per_day: float
    recorded_seconds: float
    rules: DetectionRules
    patients: Mapping[str, "DetectionReport"] = field(default_factory=dict)
    latencies: Floats = field(repr=False)

    def to_frame(self) -> "pd.DataFrame":
        """One row of figures, or one per patient."""
        if self.patients:
            return text.stacked({name: own.to_frame() for name, own in self.patients.items()})
        return text.frame([self.to_dict()]).drop(columns=["rules", "patients"])

    def __str__(self) -> str:
        aside = f", {self.n_unassessable} more not assessable" if self.n_unassessable else ""
        latency = {"median": self.latency_median, "mean": self.latency_mean}
        summary = [
            ("Recorded", text.duration(self.recorded_seconds)),
            ("Seizures", f"{self.n_tp} of {self.n_seizures} detected{aside}"),
            ("Detections", f"{self.n_detections}, of which {self.n_fp} false"),
            ("Latency in seconds", text.named_numbers(latency, ".1f")),
        ]
        by_time = map(number, (self.sample_sensitivity, self.sample_precision, self.sample_f1))
        scores = [
            ("", "Sensitivity", "Precision", "F1", "False per day"),
            *((name, *own._event_scores()) for name, own in self.patients.items()),
            ("By event", *self._event_scores()),
            ("By time", *by_time, number(self.sample_fp_seconds_per_day, ".0f") + " s"),
        ]
        return text.paragraphs(text_table(summary, "<"), text_table(scores))

    def _event_scores(self) -> list[str]:
        return [*map(number, (self.sensitivity, self.precision, self.f1)), f"{self.fp_per_day:.2f}"]


@dataclass(frozen=True)
class _Match:
    """One patient's events, and ticks of time, that agree and that do not."""

    n_seizures: int
    n_unassessable: int
    n_detections: int
    n_tp: int
    n_fp: int
    seizing: int
    detected: int
    both: int
    recorded: int
    latencies: Floats


def score_detections(
    seizures: Any, detections: Any, *, recorded: Any, rules: DetectionRules | None = None
) -> DetectionReport:
    """Score a seizure detector, by event and by time.

    Parameters
    ----------
    seizures, detections, recorded
        (start, end) pairs in seconds or as datetimes, in any order, or DataFrames with ``onset``,
        ``duration`` and perhaps ``patient``. An event with no duration is an instant.
    rules
        How events are matched. By default as in SzCORE.
    """
    rules = rules or DetectionRules()
    truth, found = Events.of(seizures, "the seizures"), Events.of(detections, "the detections")
    spans = Events.of(recorded, "the recorded time")
    patients = patient_names({"the seizures": truth, "the detections": found}, spans)
    if len(patients) < 2:
        return _report([_match(truth, found, spans, rules)], rules)

    def match_patient(name: str) -> _Match:
        own = truth.for_patient(name), found.for_patient(name), spans.for_patient(name)
        return _match(*own, rules)

    matches = for_each(patients, match_patient)
    each = {name: _report([match], rules) for name, match in matches.items()}
    return replace(_report(list(matches.values()), rules), patients=each)


def _match(truth: Events, found: Events, spans: Events, rules: DetectionRules) -> _Match:
    inputs = {"the seizures": truth, "the detections": found, "the recorded time": spans}
    clock = common_clock({name: part.clock for name, part in inputs.items()})
    recorded = recorded_time(spans)
    check_recorded(found.onsets, found.ends, recorded, clock, "detections")
    seizures, detections = (_merged(events, recorded, rules) for events in (truth, found))
    starts, stops = _pieces(seizures, rules)
    early, late = starts - duration_ticks(rules.before), stops + duration_ticks(rules.after)
    hit = detections.overlap(early, late) > rules.min_overlap * (stops - starts)
    excused = Intervals(early[hit], late[hit])
    false = excused.overlap(*_pieces(detections, rules)) == 0
    detected = np.unique(np.searchsorted(seizures.starts, starts[hit], side="right") - 1)
    onsets = seizures.starts[detected]
    watched_from = onsets - duration_ticks(rules.before)
    seizing, flagged = truth.intervals & recorded, found.intervals & recorded
    return _Match(
        n_seizures=hit.size,
        n_unassessable=int(np.count_nonzero(~_seen(truth, recorded))),
        n_detections=false.size,
        n_tp=int(hit.sum()),
        n_fp=int(false.sum()),
        seizing=seizing.total,
        detected=flagged.total,
        both=(seizing & flagged).total,
        recorded=recorded.total,
        latencies=(detections.at_elapsed(detections.elapsed(watched_from)) - onsets) / SECOND,
    )


def _seen(events: Events, recorded: Intervals) -> Mask:
    """Whether any of each event is recorded. An instant at the end of a span is."""
    instant = (events.durations == 0) & recorded.contains(events.onsets, closed=True)
    return np.asarray(instant | (recorded.overlap(events.onsets, events.ends) > 0))


def _merged(events: Events, recorded: Intervals, rules: DetectionRules) -> Intervals:
    """The recorded parts of the events, with short gaps between them filled."""
    instants = events.onsets[(events.durations == 0) & _seen(events, recorded)]
    time = (events.intervals & recorded) | Intervals(instants, instants + 1)
    near = time.starts[1:] - time.stops[:-1] < duration_ticks(rules.merge_gap)
    return time | Intervals(time.stops[:-1][near], time.starts[1:][near])


def _pieces(events: Intervals, rules: DetectionRules) -> tuple[Ticks, Ticks]:
    longest = duration_ticks(rules.longest)
    counts = -(-events.lengths // longest)
    if counts.sum() > MAX_EVENTS:
        raise SomnictaError(
            f"Cutting events at {rules.longest:g} s makes {counts.sum():,} of them, and the limit "
            f"is {MAX_EVENTS:,}. Allow longer events."
        )
    owners, numbers = index_ranges(np.zeros_like(counts), counts)
    starts = events.starts[owners] + numbers * longest
    return starts, np.minimum(starts + longest, events.stops[owners])


def _report(matches: Sequence[_Match], rules: DetectionRules) -> DetectionReport:
    def total(name: str) -> Any:
        return sum(getattr(match, name) for match in matches)

    n, tp, fp = total("n_seizures"), total("n_tp"), total("n_fp")
    seizing, detected, both = total("seizing"), total("detected"), total("both")
    if (n and not seizing) or (total("n_detections") and not detected):
        seizing = detected = both = math.nan  # Onsets alone have no time to compare.
    days = total("recorded") / DAY
    latencies = np.concatenate([match.latencies for match in matches])
    known = latencies if latencies.size else np.array([np.nan])
    return DetectionReport(
        n_seizures=n,
        n_unassessable=total("n_unassessable"),
        n_detections=total("n_detections"),
        n_tp=tp,
        n_fp=fp,
        n_fn=n - tp,
        sensitivity=ratio(tp, n),
        precision=ratio(tp, tp + fp),
        f1=ratio(2 * tp, tp + fp + n),
        fp_per_day=fp / days,
        latency_mean=float(known.mean()),
        latency_median=float(np.median(known)),
        sample_sensitivity=ratio(both, seizing),
        sample_precision=ratio(both, detected),
        sample_f1=ratio(2 * both, seizing + detected),
        sample_fp_seconds_per_day=(detected - both) / SECOND / days,
        recorded_seconds=total("recorded") / SECOND,
        rules=rules,
        latencies=latencies,
    )

"""``somnicta score-detection``."""

from pathlib import Path

from somnicta.cli.options import NO_TABLE_FLAGS, TableFlags
from somnicta.cli.recorded import recorded_spans
from somnicta.cli.terminal import show
from somnicta.core.errors import SomnictaError
from somnicta.forecasting import DetectionRules, score_detections
from somnicta.io.events import read_events


def score_detection(
    *,
    seizures: Path,
    detections: Path,
    recorded: Path | None = None,
    duration: str | None = None,
    before: str = "30s",
    after: str = "60s",
    merge_gap: str = "90s",
    longest: str = "5min",
    min_overlap: float = 0,
    json: bool = False,
    tables: TableFlags = NO_TABLE_FLAGS,
) -> None:
    """Score seizure detections under the SzCORE rules, by event and by time.

    With a patient column, each patient is scored on their own timeline and the results are pooled.

    Parameters
    ----------
    seizures
        Table of seizures: onset, duration and perhaps patient.
    detections
        Table of detections, in the same form.
    recorded
        Table of the spans in which the detector ran.
    duration
        In place of --recorded: one unbroken span from second 0, such as 3600 or 24h.
    before
        How long before a seizure a detection still counts.
    after
        How long after a seizure a detection still counts.
    merge_gap
        Events less than this far apart are one.
    longest
        Longer events are cut into pieces of this length.
    min_overlap
        The detected time must exceed this share of a seizure's length.
    json
        Print the figures as JSON.
    """
    rules = DetectionRules(
        before=before, after=after, merge_gap=merge_gap, longest=longest, min_overlap=min_overlap
    )
    truth = read_events(seizures, tables)
    spans = recorded_spans(recorded, duration, truth, tables)
    if spans is None:
        raise SomnictaError("Give the recorded time, with --recorded or --duration.")
    report = score_detections(truth, read_events(detections, tables), recorded=spans, rules=rules)
    show(str(report), report.to_dict(), as_json=json)

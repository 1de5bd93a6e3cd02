"""``somnicta report``."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

from somnicta.cli.history import read_signal
from somnicta.cli.options import NO_TABLE_FLAGS, TableFlags
from somnicta.cli.recorded import recorded_spans
from somnicta.cli.recording_options import NO_RECORDING_FLAGS, RecordingFlags
from somnicta.cli.scoring_options import NO_RULE_FLAGS, Repeated, RuleFlags
from somnicta.cli.sources import read_seizures, read_stimulation, schedule_path
from somnicta.cli.terminal import note, show
from somnicta.core.errors import SomnictaError
from somnicta.core.events import Events
from somnicta.forecasting.nulls import ChanceName
from somnicta.io.events import read_events, read_forecast
from somnicta.io.files import check_output
from somnicta.io.hypnograms import read_hypnogram
from somnicta.report.page import TITLE, write_report
from somnicta.report.sentences import findings
from somnicta.report.study import Study

_NO_DEFAULT = Parameter(show_default=False)
_SCORING = Parameter(group=Group("Scoring", sort_key=4))


def report(
    recording: Annotated[tuple[Path, ...], _NO_DEFAULT] = (),
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    hypnogram: Path | None = None,
    reference: Path | None = None,
    seizures: Path | None = None,
    recorded: Path | None = None,
    duration: str | None = None,
    signal: Path | None = None,
    signal_delay: str | None = None,
    stimulation: str | None = None,
    wake: Repeated = (),
    title: str = TITLE,
    forecast: Annotated[Path | None, _SCORING] = None,
    alarms: Annotated[Path | None, _SCORING] = None,
    sph: Annotated[Repeated, _SCORING] = (),
    sop: Annotated[Repeated, _SCORING] = (),
    threshold: Annotated[float | None, _SCORING] = None,
    chance: Annotated[tuple[ChanceName, ...], _SCORING, _NO_DEFAULT] = (),
    rules: RuleFlags = NO_RULE_FLAGS,
    recordings: RecordingFlags = NO_RECORDING_FLAGS,
    tables: TableFlags = NO_TABLE_FLAGS,
) -> None:
    """Write the findings as one HTML page, from whichever inputs are given.

    The page needs no network, and shows no date and no identifier from a recording's header.

    Parameters
    ----------
    recording
        Files or a folder, which form one timeline.
    output
        The page to write, ending in .html.
    hypnogram
        The patient's sleep.
    reference
        Labels with which to compare the hypnogram.
    seizures
        Table of seizures: onset, and perhaps duration and patient.
    recorded
        Table of the spans in which a seizure would have been noticed.
    duration
        In place of --recorded: one unbroken span from second 0.
    signal
        Table with a time column and one column per marker, in which to seek cycles.
    signal_delay
        How long after its time a row of the signal became known.
    stimulation
        The stimulation frequency in Hz, or a schedule with onset, duration and frequency.
    wake
        A stage of your own that is not sleep. Repeat for more.
    title
        The page's heading.
    forecast
        Table of time, and probability or score.
    alarms
        Table of alarms, in place of a forecast. They need --sph, --sop and the recorded time.
    sph
        Prediction horizon. 0 for a forecast by default.
    sop
        Occurrence period. One step of a forecast by default. Repeat either to try every pair.
    threshold
        The score from which a forecast fires. By default the best is chosen.
    chance
        A null hypothesis, as in score. By default shift, daily and, with a hypnogram, sleep.
    """
    single = {"hypnogram": hypnogram, "reference": reference, "seizures": seizures}
    single |= {"recorded": recorded, "signal": signal, "stimulation": schedule_path(stimulation)}
    single |= {"forecast": forecast, "alarms": alarms}
    files = {"recording": recording} | {role: (path,) for role, path in single.items() if path}
    check_output(output, [*recording, *single.values()])
    if output.suffix.lower() not in (".html", ".htm"):
        raise SomnictaError(f"Cannot write the report as {output}. End the name in .html.")
    events = read_seizures(seizures, tables)
    scoring: dict[str, Any] = {"sph": sph, "sop": sop, "threshold": threshold, **rules.keywords}
    study = Study(
        recording=recordings.read(recording, tables.timezone) if recording else None,
        hypnogram=read_hypnogram(hypnogram, tables) if hypnogram else None,
        reference=read_hypnogram(reference, tables) if reference else None,
        seizures=events,
        recorded=recorded_spans(recorded, duration, events or Events.of(()), tables),
        signal=read_signal(signal, signal_delay, seizures, tables) if signal else None,
        stimulation=read_stimulation(stimulation, tables),
        forecast=read_forecast(forecast, tables) if forecast else None,
        alarms=read_events(alarms, tables) if alarms else None,
        scoring=scoring | ({"chance": chance} if chance else {}),
        wake=wake,
    )
    frequency = None if single["stimulation"] else stimulation
    flags = {"duration": duration, "signal_delay": signal_delay, "stimulation": frequency}
    flags |= asdict(recordings) | asdict(tables) | {"start_date": tables.start_date and "withheld"}
    settings = dict(_given(flags | {"wake": wake}))
    write_report(study, output, title=title, files=files, settings=settings)
    show("\n".join(finding.headline for finding in findings(study)))
    note(f"Wrote {output}.")


def _given(flags: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in flags.items():
        if value:
            yield name.replace("_", " "), "; ".join(value) if isinstance(value, tuple) else value

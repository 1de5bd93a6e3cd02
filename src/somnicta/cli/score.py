"""``somnicta score``."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter

from somnicta import report, risk
from somnicta.cli.options import NO_TABLE_FLAGS, TableFlags
from somnicta.cli.recorded import recorded_spans
from somnicta.cli.scoring_options import NO_RULE_FLAGS, Repeated, RuleFlags
from somnicta.cli.terminal import show
from somnicta.core.errors import SomnictaError
from somnicta.forecasting import assess
from somnicta.forecasting.nulls import ChanceName
from somnicta.io.events import read_events, read_forecast
from somnicta.io.files import check_output
from somnicta.io.hypnograms import read_hypnogram
from somnicta.io.tables.writing import check_table_name, write_table

_OUTPUT = Parameter(group=Group("Output", sort_key=6))


def score(
    *,
    seizures: Path,
    alarms: Path | None = None,
    forecast: Path | None = None,
    recorded: Path | None = None,
    duration: str | None = None,
    sph: Repeated = (),
    sop: Repeated = (),
    threshold: float | None = None,
    chance: tuple[ChanceName, ...] = ("shift",),
    hypnogram: Path | None = None,
    rules: RuleFlags = NO_RULE_FLAGS,
    json: Annotated[bool, _OUTPUT] = False,
    plot: Annotated[Path | None, _OUTPUT] = None,
    seizure_table: Annotated[Path | None, _OUTPUT] = None,
    alarm_table: Annotated[Path | None, _OUTPUT] = None,
    tables: TableFlags = NO_TABLE_FLAGS,
) -> None:
    """Score seizure alarms or a forecast against chance.

    Durations are seconds, or have a unit as in 30min. With a patient column, each patient is
    scored on their own timeline and the results are pooled.

    Parameters
    ----------
    seizures
        Table of seizures: onset, and perhaps duration and patient.
    alarms
        Table of alarms, which are taken as given.
    forecast
        Table of time, and probability or score.
    recorded
        Table of the spans in which the forecaster ran. A forecast's own times are the default.
    duration
        In place of --recorded: one unbroken span from second 0.
    sph
        Prediction horizon: from an alarm to the start of its warning. 0 for a forecast by default.
    sop
        Occurrence period: the length of a warning. One step of a forecast by default. Repeat
        --sph or --sop to try a forecast with every pair.
    threshold
        The score from which a forecast fires. By default the best is chosen, and the p-value
        accounts for the choice.
    chance
        The null hypothesis; repeat it for several. shift: is it better than chance? daily: than
        a clock? sleep: than knowing the state? surrogate shuffles the intervals between seizures;
        schelter and snyder are random predictors, which assume no clusters.
    hypnogram
        Sleep stages, for figures per state and for --chance sleep.
    json
        Print the figures as JSON.
    plot
        Draw the result in this file: PNG, PDF or SVG.
    seizure_table
        Write a row per seizure to this file.
    alarm_table
        Write a row per alarm to this file.
    """
    inputs = seizures, alarms, forecast, recorded, hypnogram
    _check_outputs(plot, [path for path in (seizure_table, alarm_table) if path], inputs)
    events = read_events(seizures, tables)
    result = assess(
        events,
        alarms=read_events(alarms, tables) if alarms else None,
        forecast=read_forecast(forecast, tables) if forecast else None,
        recorded=recorded_spans(recorded, duration, events, tables),
        sph=sph,
        sop=sop,
        threshold=threshold,
        states=read_hypnogram(hypnogram, tables) if hypnogram else None,
        chance=chance,
        baselines=risk.baseline_forecasts if forecast else None,
        **rules.keywords,
    )
    if plot:
        report.save_figure(report.forecast_figure(result), plot)
    if seizure_table:
        write_table(result.seizure_table(), seizure_table)
    if alarm_table:
        write_table(result.alarm_table(), alarm_table)
    show(str(result), result.to_dict(), as_json=json)


def _check_outputs(
    plot: Path | None, tables: Sequence[Path], inputs: Sequence[Path | None]
) -> None:
    """Refuse any output that would fail before another is written."""
    for output in (plot, *tables):
        check_output(output, inputs)
    if plot:
        report.check_figure_name(plot)
    for table in tables:
        check_table_name(table)
    if len({table.resolve() for table in tables}) < len(tables):
        raise SomnictaError(f"Both tables would be written to {tables[0]}. Give two names.")

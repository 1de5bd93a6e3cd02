"""The figures and tables that back up a report's findings."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from somnicta.core.plain import number
from somnicta.core.time import DAY, SECOND, describe_duration
from somnicta.forecasting import Assessment, Cohort
from somnicta.report import rhythms, skill, staging, style
from somnicta.report.raster import draw_raster, plot_raster
from somnicta.report.sentences import was_tested
from somnicta.report.study import Study
from somnicta.report.time_axis import LONGEST_IN_HOURS
from somnicta.report.timeline import plot_timeline
from somnicta.report.wording import NULLS, cycle_name, listed, minutes, percent, rounded
from somnicta.risk import CycleReport
from somnicta.risk.cycles import SEIZURES
from somnicta.sleep.statistics import SleepSummary

_MOST_ROWS = 20
_MOST_PANELS = 2  # Of periodograms, and of multi-day phases. The findings name every cycle.


@dataclass(frozen=True)
class Picture:
    """A figure, and what it shows."""

    title: str
    drawn: Figure | Axes
    caption: str = ""

    @property
    def wide(self) -> bool:
        """Whether it needs the whole width of the page."""
        return style.figure_of(self.drawn).get_figwidth() >= style.WIDE


@dataclass(frozen=True)
class Table:
    """Rows of text, each led by its name."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    caption: str = ""
    wide: bool = False

    @property
    def long(self) -> bool:
        """Whether it is folded away until the reader asks for it."""
        return len(self.rows) > _MOST_ROWS


Block = Picture | Table


def sections(study: Study) -> dict[str, list[Block]]:
    """The blocks under each heading that has any."""
    parts = {
        "Overview": _overview(study),
        "Sleep" if study.hypnogram else "Signal": _sleep(study),
        "Seizures": _seizures(study),
        "Forecaster": _forecaster(study.assessment) if study.assessment else (),
    }
    return {heading: blocks for heading, part in parts.items() if (blocks := list(part))}


def _overview(study: Study) -> Iterator[Block]:
    title, hypnogram = "Day by day", study.hypnogram
    caption = "Each row is 24 hours. Days are numbered, since a date could identify the patient."
    if len(study.records) == 1:
        (record,) = study.records.values()
        yield Picture(title, draw_raster(record, study.stimulation), caption)
    elif hypnogram and _is_long(len(hypnogram) * hypnogram.epoch):
        drawn = plot_raster(hypnogram, recorded=study.recorded, stimulation=study.stimulation)
        yield Picture(title, drawn, caption)


def _sleep(study: Study) -> Iterator[Block]:
    recording, hypnogram, summary = study.recording, study.hypnogram, study.sleep
    if not hypnogram:
        if recording is not None:
            yield Picture("Spectrogram", staging.plot_spectrogram(recording))
        return
    if recording is not None:
        caption = "Over the time that both the hypnogram and the recording cover."
        yield Picture("Stages and signal", staging.staging_figure(hypnogram, recording), caption)
    elif summary and summary.periods and _is_long(len(hypnogram) * hypnogram.epoch):
        night = max(summary.periods, key=lambda period: period.statistics.total_sleep_minutes)
        stop = night.onset + 60 * night.statistics.sleep_period_minutes
        drawn = staging.staging_figure(hypnogram, start=night.onset, stop=stop)
        yield Picture("The period with the most sleep", drawn)
    else:
        yield Picture("Stages", staging.staging_figure(hypnogram))
    if study.agreement:
        caption = "Counts of epochs. UNKNOWN counts as wrong."
        yield Picture("Against the reference", staging.plot_confusion(study.agreement), caption)
    if summary:
        yield from _sleep_tables(summary)


def _sleep_tables(summary: SleepSummary) -> Iterator[Table]:
    stages = [
        (name, minutes(own.minutes), percent(own.share_of_sleep), f"{own.n_bouts:,}")
        for name, own in summary.overall.stages.items()
    ]
    header = "Stage", "Time", "Of sleep", "Bouts"
    yield Table("Time in each stage", header, stages, "A bout is an unbroken run of a stage.")
    if summary.one_night:
        return
    days = [
        (
            place,
            *map(minutes, (day.minutes, day.total_sleep_minutes)),
            *map(percent, (day.missing_share, day.unknown_share, day.confidence)),
        )
        for place, day in enumerate(summary.days, 1)
    ]
    header_of_days = "Day", "Length", "Sleep", "No signal", "UNKNOWN", "Confidence"
    caption = "If confidence falls, or UNKNOWN rises where there is signal, suspect drift."
    yield Table("Each day of the hypnogram", header_of_days, days, caption, wide=True)


def _seizures(study: Study) -> Iterator[Block]:
    if len(study.records) > 1:
        yield _patients(study)
        return
    for report in study.cycles.values():
        if report.n_seizures:
            yield from _cycles(report)
    if (risk := study.state_risk) and any(rate.n_seizures for rate in risk.rates[:-1]):
        caption = (
            "By the last whole epoch before each onset. The 95% intervals take seizures as "
            "independent, so they are too narrow where seizures cluster."
        )
        yield Picture("By sleep state", rhythms.plot_state_rates(risk), caption)


def _patients(study: Study) -> Table:
    rows = []
    for patient, report in study.cycles.items():
        own = [cycle_name(cycle) for cycle in report.cycles if cycle.source == SEIZURES]
        absent = "none found" if was_tested(report) else "too little to test"
        time = describe_duration(report.recorded_days * DAY / SECOND)
        rows.append((patient, time, f"{report.n_seizures:,}", listed(own) or absent))
    caption = "Each patient's cycles are tested at 5%, so in a large cohort a few will be chance."
    return Table(
        "Each patient", ("Patient", "Recorded", "Seizures", "Cycles"), rows, caption, wide=True
    )


def _cycles(report: CycleReport) -> Iterator[Picture]:
    for cycle in (*report.cycles, *report.candidates):
        if cycle.locking and cycle.locking is report.time_of_day:
            caption = "Seizures per recorded day, for each hour."
            caption += " No clock was given, so second 0 stands for midnight." * (not report.dated)
            yield Picture("By time of day", rhythms.plot_phase(cycle), caption)
    for spectrum in report.periodograms[:_MOST_PANELS]:
        drawn = rhythms.plot_periodogram(report, source=spectrum.source)
        caption = "Only a filled dot marks a peak that beats chance, given the search over periods."
        yield Picture(f"Periods in {spectrum.source}", drawn, caption)
    slow = [cycle for cycle in report.cycles if cycle.period_days > 1 and cycle.locking]
    for cycle in slow[:_MOST_PANELS]:
        caption = "Phases come from the whole record, so they describe it and are no forecast."
        yield Picture(f"By phase in {cycle.source}", rhythms.plot_phase(cycle), caption)


def _forecaster(result: Assessment | Cohort) -> Iterator[Block]:
    if isinstance(result, Cohort):
        caption = "Sensitivity with its 95% interval, beside each patient's own chance level."
        yield Picture("Each patient", skill.plot_cohort(result), caption)
    else:
        yield Picture("Warnings and seizures", plot_timeline(result))
    if result.report.n_seizures:
        rivals = " ".join(f"{NULLS[name].name}: {NULLS[name].agent}." for name in result.tests)
        yield Picture("Against its rivals", skill.plot_chance(result), rivals)
    if result.report.n_tp:
        caption = "From the earliest alarm that caught a seizure to its onset."
        yield Picture("Notice given", skill.plot_lead_times(result), caption)
    if isinstance(result, Assessment) and result.curve and result.report.n_seizures:
        caption = "Each point of the curve is one threshold."
        yield Picture("The cost in warning time", skill.plot_sensitivity(result), caption)
        drawn = skill.plot_sensitivity(result, against="fp_per_hour")
        yield Picture("The cost in false alarms", drawn, caption)
    if isinstance(result, Assessment) and result.windows:
        caption = "Each cell is at its threshold of lowest p. All else is for the best cell."
        yield Picture("By horizon and period", skill.plot_policy_map(result.windows), caption)
    if isinstance(result, Assessment) and (scores := result.probability) and scores.bins:
        caption = "A calibrated forecast lies on the diagonal. The bars are 95% intervals."
        yield Picture("Reliability", skill.plot_reliability(result), caption)
    if isinstance(result, Assessment) and result.probability:
        caption = "Skill above 0 means less error than that baseline. It carries no test."
        yield Table("Step by step", (), list(_step_rows(result)), caption)
    caption = "In brackets: 95% intervals. PPV sets seizures caught against false alarms."
    yield Table("Alarms", (), list(_alarm_rows(result)), caption)
    if isinstance(result, Assessment) and result.report.by_state:
        yield _by_state(result)


def _alarm_rows(result: Assessment | Cohort) -> Iterable[tuple[str, str]]:
    own = result.report
    sensitivity = map(percent, (own.sensitivity, own.sensitivity_low, own.sensitivity_high))
    rate = map(rounded, (own.fp_per_hour, own.fp_per_hour_low, own.fp_per_hour_high))
    return {
        "Sensitivity": "{} ({} to {})".format(*sensitivity) if own.n_seizures else "n/a",
        "False alarms per hour": "{} ({} to {})".format(*rate),
        "Time in warning": percent(own.time_in_warning),
        "Alarms that were useful": percent(own.alarm_precision),
        "Median notice": minutes(own.lead_time_median / 60),
        "TP, FP, FN, TN": f"{own.n_tp}, {own.n_fp}, {own.n_fn}, {own.n_tn}",
        "Specificity": percent(own.specificity),
        "PPV, NPV": f"{percent(own.ppv)}, {percent(own.npv)}",
    }.items()


def _step_rows(result: Assessment) -> Iterator[tuple[str, str]]:
    if scores := result.probability:
        yield "Steps", f"{scores.n_steps:,}"
        yield "Steps with a seizure", percent(scores.base_rate)
        yield "Area under the ROC curve", number(scores.roc_auc)
        yield "Average precision", number(scores.pr_auc)
        yield "Brier score", rounded(scores.brier)
        for name, value in scores.brier_skill.items():
            yield f"Brier skill: {name.replace('_', ' ')}", number(value, "+z.3f")


def _by_state(result: Assessment) -> Table:
    rows = [
        (own.state, f"{own.n_tp} of {own.n_seizures}", own.n_fp, percent(own.time_in_warning))
        for own in result.report.by_state
        if own.recorded_seconds
    ]
    caption = "A seizure counts for the state before it, and an alarm for that in which it fired."
    return Table("By sleep state", ("State", "Caught", "False alarms", "Warned"), rows, caption)


def _is_long(seconds: float) -> bool:
    return seconds * SECOND > LONGEST_IN_HOURS

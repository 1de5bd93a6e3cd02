"""The findings with which a report opens. None says more than its test can show."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from somnicta.core.events import Events
from somnicta.core.stages import UNKNOWN
from somnicta.core.time import DAY, SECOND, describe_duration
from somnicta.forecasting import Assessment, Cohort
from somnicta.forecasting.estimates import SIGNIFICANCE
from somnicta.forecasting.performance import Verdict, staged_share
from somnicta.forecasting.text import counted
from somnicta.report.staging import shown_channel
from somnicta.report.study import Study
from somnicta.report.wording import (
    NULLS,
    cycle_name,
    listed,
    minutes,
    p_value,
    percent,
    rounded,
    sentences,
)
from somnicta.risk import Cycle, CycleReport, StateRisk
from somnicta.risk.cycles import SEIZURES
from somnicta.sleep.statistics import SleepSummary

_WHOLE_DAY = 22 * 60  # Staged minutes that make a day count towards the usual sleep.


@dataclass(frozen=True)
class Finding:
    """One result in plain words.

    Attributes
    ----------
    topic
        What it is about.
    headline
        The result, in one sentence.
    detail
        The figures behind it, and what limits it.
    answer
        For a test of a forecaster: ``"Yes"``, ``"Not shown"`` or ``"Cannot tell"``.
    """

    topic: str
    headline: str
    detail: str = ""
    answer: str = ""

    def __str__(self) -> str:
        return sentences(self.headline, self.detail)


def findings(study: Study) -> list[Finding]:
    """What was recorded, how the patient slept, what the forecaster beat and when seizures came."""
    parts = _recorded, _sleep, _agreement, _seizures, _forecaster, _timing
    return [finding for part in parts for finding in part(study)]


def _recorded(study: Study) -> Iterator[Finding]:
    recording, hypnogram, signal = study.recording, study.hypnogram, ""
    if recording is not None:
        length = describe_duration(recording.recorded.total / SECOND)
        gaps = counted(len(recording.recorded) - 1, "gap")
        signal = f"The recording covers {length}, with {gaps}."
    if hypnogram is not None:
        span = describe_duration(len(hypnogram) * hypnogram.epoch)
        usable, lost = _usable(study, hypnogram.epoch)
        headline = f"The hypnogram spans {span}, and {usable} is usable."
        yield Finding("Record", headline, sentences(lost, signal))
    elif recording is not None and study.epochs:
        usable, lost = _usable(study, 30)
        checked = f'Channel "{shown_channel(recording).name}" was checked, in 30 s epochs.'
        headline = (
            f"The signal spans {describe_duration(recording.duration)}, and {usable} is usable."
        )
        yield Finding("Record", headline, sentences(signal, checked, lost))
    elif recording is not None:
        yield Finding("Record", signal, "That is too short to check.")


def _usable(study: Study, epoch: float) -> tuple[str, str]:
    """How much is usable, and a sentence on the rest."""
    counts = study.epochs
    time = {why: describe_duration(count * epoch) for why, count in counts.most_common()}
    lost = [f"{why} ({length})" for why, length in time.items() if why]
    if not lost:
        return "all of it", ""
    usable = f"{time['']} ({percent(counts[''] / counts.total())})" if counts[""] else "none of it"
    return usable, f"Left out: {listed(lost)}."


def _sleep(study: Study) -> Iterator[Finding]:
    if (summary := study.sleep) is None:
        return
    overall = summary.overall
    model = math.isfinite(overall.confidence) and (
        f"The stages are a model's, with a mean confidence of {percent(overall.confidence)}."
    )
    if not overall.total_sleep_minutes:
        yield Finding("Sleep", "No epoch is staged as sleep.", sentences(model))
        return
    shares = {stage: overall.stages[stage].share_of_sleep for stage in summary.sleep_stages}
    mix = f"Sleep was {listed([f'{percent(share)} {stage}' for stage, share in shares.items()])}."
    headline, course = _night(summary) if summary.one_night else _days(summary)
    yield Finding("Sleep", headline, sentences(course, len(shares) > 1 and mix, model))


def _night(summary: SleepSummary) -> tuple[str, str]:
    night = summary.overall
    slept, share = minutes(night.total_sleep_minutes), percent(night.sleep_efficiency)
    latency, woke = minutes(night.sleep_latency_minutes), counted(night.n_awakenings, "awakening")
    awake = f", lasting {minutes(night.wake_within_sleep_minutes)} in all" * bool(
        night.n_awakenings
    )
    return (
        f"The patient slept {slept}, which is {share} of the staged time.",
        f"Sleep began {latency} after the first staged epoch, and had {woke}{awake}.",
    )


def _days(summary: SleepSummary) -> tuple[str, str]:
    whole = [day for day in summary.days if day.minutes * (1 - day.unknown_share) >= _WHOLE_DAY]
    if len(whole) < 3:
        total, periods = summary.overall.total_sleep_minutes, len(summary.periods)
        return f"The patient slept {minutes(total)} in {counted(periods, 'sleep period')}.", ""
    slept = [day.total_sleep_minutes for day in whole]
    return (
        f"The patient slept {minutes(median(slept))} on a typical day.",
        f"That is the median of the {len(whole):,} days with 22 staged hours or more, which range "
        f"from {minutes(min(slept))} to {minutes(max(slept))}.",
    )


def _agreement(study: Study) -> Iterator[Finding]:
    if result := study.agreement:
        yield Finding(
            "Staging",
            f"The stages match the reference in {percent(result.accuracy)} of epochs.",
            f"Cohen's kappa is {rounded(result.kappa)} over {counted(result.n_epochs, 'epoch')}. "
            "If a model was trained on these, expect less on others.",
        )


def _seizures(study: Study) -> Iterator[Finding]:
    if not (records := study.records):
        return
    count = sum(len(record.onsets) for record in records.values())
    time = sum(record.recorded.total for record in records.values())
    whose = f" of {len(records):,} patients" * (len(records) > 1)
    length = describe_duration(time / SECOND)
    spanned = study.watched is None
    when = f"the {length} that the inputs span" if spanned else f"{length} of recorded time"
    headline = f"{counted(count, 'seizure').capitalize()}{whose} fell in {when}."
    others = len(Events.of(study.seizures)) - count
    detail = sentences(
        count and time >= DAY and f"That is {rounded(count * DAY / time)} a day.",
        others and f"Left out, as repeated or outside recorded time: {others:,} more.",
        spanned and "That counts any gap as free of seizures. Give the gaps with --recorded.",
    )
    yield Finding("Seizures", headline, detail)


def _timing(study: Study) -> Iterator[Finding]:
    reports = list(study.cycles.values())
    if len(reports) == 1 and reports[0].n_seizures:
        yield _cycles(reports[0])
        if study.state_risk:
            yield _states(study.state_risk)


def was_tested(report: CycleReport) -> bool:
    """Whether the record allowed a test of any cycle."""
    return bool(report.cycles or report.candidates or report.periodograms)


def _cycles(report: CycleReport) -> Finding:
    if not was_tested(report):
        return Finding("Cycles", "The record is too short, or too sparse, to test for cycles.")
    own = [cycle for cycle in report.cycles if cycle.source == SEIZURES]
    names = [f"{cycle_name(cycle)} ({p_value(cycle.p_value)})" for cycle in own]
    details = [_marker_cycle(cycle) for cycle in report.cycles if cycle.source != SEIZURES]
    if report.dated and (daily := next((c.locking for c in own if c.period_days == 1), None)):
        details.insert(0, f"They centre on {round(daily.phase / math.tau * 24) % 24:02}:00.")
    if not report.periodograms:
        details.append("There is too little to test for cycles of several days.")
    if report.time_of_day is None:
        details.append("The onsets are too few, or too coarse, to test the time of day.")
    headline = f"Seizures follow {listed(names)}." if own else "Seizures show no clear cycle."
    return Finding("Cycles", headline, sentences(*details))


def _marker_cycle(cycle: Cycle) -> str:
    found = f'The marker "{cycle.source}" follows {cycle_name(cycle)} ({p_value(cycle.p_value)})'
    if cycle.locking and cycle.locking.p_value <= SIGNIFICANCE:
        return f"{found}, to which seizures lock ({p_value(cycle.locking.p_value)})."
    return f"{found}."


def _states(risk: StateRisk) -> Finding:
    if math.isnan(risk.p_value):
        return Finding("States", "Too little is staged to compare seizures between sleep states.")
    rates = [rate for rate in risk.rates if rate.state != UNKNOWN and rate.hours]
    counts = [
        f"{rate.n_seizures:,} in {minutes(60 * rate.hours)} of {rate.state}" for rate in rates
    ]
    detail, test = f"By the stage before onset, there were {listed(counts)}.", p_value(risk.p_value)
    if risk.p_value > SIGNIFICANCE:
        return Finding(
            "States", f"The seizure rate does not clearly vary with sleep ({test}).", detail
        )
    # The highest lower bound, since one seizure in a brief state gives a high rate by luck.
    top = max(rates, key=lambda rate: rate.per_hour_interval[0]).state
    return Finding(
        "States", f"The seizure rate varies with sleep ({test}), and is high in {top}.", detail
    )


def _forecaster(study: Study) -> Iterator[Finding]:
    if (result := study.assessment) is None:
        if study.forecast is not None or study.alarms is not None:
            remedy = "Scoring it needs the seizures (--seizures)."
            yield Finding("Forecaster", "The forecaster was not scored.", remedy)
        return
    yield _performance(result)
    if result.report.n_seizures:
        yield from (_test(result, name) for name in result.tests)


def _performance(result: Assessment | Cohort) -> Finding:
    report = result.report
    warned = f"with {percent(report.time_in_warning)} of the time under warning"
    caught = f"caught {report.n_tp:,} of {counted(report.n_seizures, 'seizure')}"
    alarms = counted(report.n_alarms, "alarm")
    false = f", {report.n_fp:,} of them false" * bool(report.n_alarms)
    left_out = report.n_unassessable + report.n_clustered
    detail = sentences(
        f"It raised {alarms} in {describe_duration(report.recorded_seconds)}{false}.",
        isinstance(result, Assessment)
        and f"A warning begins {describe_duration(result.report.policy.sph)} after its alarm and "
        f"lasts {describe_duration(result.report.policy.sop)}.",
        report.n_tp and f"The median notice was {describe_duration(report.lead_time_median)}.",
        isinstance(result, Assessment) and result.stream and result.stream.shortfall,
        left_out and f"Seizures not scored, being unrecorded or in clusters: {left_out:,}.",
        report.n_thresholds > 1
        and "The best of several settings was chosen on these data, which flatters the "
        "sensitivity. The p-values allow for that.",
        isinstance(result, Cohort)
        and f"Patients who beat chance on their own: {result.report.n_above_chance} of "
        f"{result.report.n_patients}, at a false discovery rate of 5%.",
    )
    outcome = caught if report.n_seizures else "had no seizure to catch"
    return Finding("Forecaster", f"The forecaster {outcome}, {warned}.", detail)


def _test(result: Assessment | Cohort, name: str) -> Finding:
    test, words = result.tests[name], NULLS[name]
    topic, unsure = f"Beats {words.rival}?", f"whether it beats {words.rival}."
    if test.verdict == Verdict.TOO_SHORT:
        least = f"Even a perfect forecaster could reach no less than {p_value(test.smallest_p)}."
        return Finding(topic, f"The record is too short to tell {unsure}", least, "Cannot tell")
    if test.verdict == Verdict.UNSTAGED:
        staged = percent(staged_share(test.by_state))
        share = f"The sleep state is known for {staged} of the forecaster's time."
        return Finding(topic, f"Too little is staged to tell {unsure}", share, "Cannot tell")
    detail = (
        f"It catches {percent(test.sensitivity)} of seizures, against "
        f"{percent(test.chance_sensitivity)} for {words.agent} ({p_value(test.p_value)})."
    )
    if test.verdict == Verdict.BETTER:
        return Finding(topic, f"It does better than {words.rival}.", detail, "Yes")
    return Finding(topic, f"It is not shown to do better than {words.rival}.", detail, "Not shown")

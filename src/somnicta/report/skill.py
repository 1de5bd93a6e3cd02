"""Figures of how well a forecaster does, each with what chance would do."""

from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from somnicta.core.errors import SomnictaError
from somnicta.core.time import describe_duration
from somnicta.forecasting import (
    Assessment,
    Cohort,
    CohortReport,
    Curve,
    MetricsReport,
    ProbabilityScores,
    Sweep,
)
from somnicta.forecasting.estimates import SIGNIFICANCE, share_interval
from somnicta.forecasting.performance import Verdict
from somnicta.report import style
from somnicta.report.timeline import plot_timeline
from somnicta.report.wording import NULLS, p_value

_NO_SEIZURES = "No seizures to score"
_MOST_NAMES = 130


def forecast_figure(result: Assessment | Cohort) -> Figure:
    """The timeline of one patient, or each patient of a cohort, over the figures that apply."""
    names = ["chance", "leads"]
    if isinstance(result, Assessment) and result.curve:
        calibrated = result.probability and result.probability.bins
        names += ["warning", "false", *["reliability"] * bool(calibrated)]
    rows = [names[:2], names[2:]] if names[2:] else [names]
    windows = result.windows if isinstance(result, Assessment) else None
    rows += [["windows"]] * bool(windows)
    top = _cohort_height(result.report) if isinstance(result, Cohort) else 2.7 if rows[1:] else 1.7
    heights = [top, 2.4, 3.1, 2.8][: len(rows) + 1]
    figure = style.new_figure(style.WIDE + 1, sum(heights))
    parts = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    ax = {
        name: part.add_subplot(1, len(row), place)
        for part, row in zip(parts[1:], rows, strict=True)
        for place, name in enumerate(row, 1)
    }
    plot_chance(result, ax["chance"])
    plot_lead_times(result, ax["leads"])
    if isinstance(result, Cohort):
        plot_cohort(result, parts[0].add_subplot())
        return figure
    plot_timeline(result, parts[0].add_subplot())
    if result.curve:
        plot_sensitivity(result, ax["warning"])
        plot_sensitivity(result, ax["false"], against="fp_per_hour")
    if "reliability" in ax:
        plot_reliability(result, ax["reliability"])
    if windows:
        plot_policy_map(windows, ax["windows"])
    return figure


def plot_chance(result: Assessment | Cohort, ax: Axes | None = None) -> Axes:
    """Sensitivity with its 95% interval, over the sensitivity of each null that was tested."""
    ax, report = style.prepared(ax), result.report
    if not report.n_seizures:
        return style.remark(ax, _NO_SEIZURES)
    tests = list(result.tests.values())
    shares = np.array([report.sensitivity, *(test.chance_sensitivity for test in tests)])
    rows = np.arange(len(shares))
    ax.barh(rows, np.nan_to_num(shares), 0.55, color=[style.BLUE, *["#B9C0C8"] * len(tests)])
    ax.plot([report.sensitivity_low, report.sensitivity_high], [0, 0], "|-", color=style.INK, lw=1)
    labels = [f"Forecaster\n{report.n_tp} of {report.n_seizures}"]
    for test in tests:
        told = test.verdict in (Verdict.BETTER, Verdict.NOT_BETTER)
        outcome = p_value(test.p_value) if told else test.verdict
        labels.append(f"{NULLS[test.chance].name}\n{outcome}")
    ax.set(yticks=rows, yticklabels=labels, ylim=(len(rows) - 0.4, -0.6), xlim=(0, 1))
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="x", color=style.PALE)
    style.percent_axis(ax.xaxis, "Seizures caught")
    return ax


def plot_sensitivity(
    result: Assessment | Curve,
    ax: Axes | None = None,
    *,
    against: Literal["time_in_warning", "fp_per_hour"] = "time_in_warning",
) -> Axes:
    """Sensitivity at every threshold, beside that of the same alarms shifted at random.

    Parameters
    ----------
    result
        A curve, or the assessment of a forecast, whose threshold is then marked.
    ax
        Where to draw.
    against
        The cost to set it against: time in warning, or false alarms per hour.
    """
    curve = result.curve if isinstance(result, Assessment) else result
    if curve is None:
        raise SomnictaError("Alarms have no thresholds to draw a curve over. Assess a forecast.")
    if against not in ("time_in_warning", "fp_per_hour"):
        raise SomnictaError(f'There is no cost "{against}". Give time_in_warning or fp_per_hour.')
    ax, cost = style.prepared(ax), getattr(curve, against)
    if not np.isfinite(curve.sensitivity + cost).any():
        reason = "No interictal time" if np.isfinite(curve.sensitivity).any() else _NO_SEIZURES
        return style.remark(ax, reason)
    order = np.lexsort((curve.sensitivity, cost))
    dots: dict[str, Any] = {"marker": "." if len(order) < 20 else "", "clip_on": False}
    ax.plot(cost[order], curve.sensitivity[order], color=style.BLUE, label="Forecast", **dots)
    chance = curve.chance_sensitivity[order]
    ax.plot(cost[order], chance, "--", color=style.GREY, linewidth=1.1, label="Chance", **dots)
    hour = "hour"
    if isinstance(result, Assessment):
        report = result.report
        point = getattr(report, against), report.sensitivity
        ax.plot(*point, "o", color=style.ORANGE, mec="white", label="Threshold", clip_on=False)
        hour = "interictal hour" if report.policy.fp_denominator == "interictal" else "hour"
    style.percent_axis(ax.yaxis, "Seizures caught")
    if against == "time_in_warning":
        style.percent_axis(ax.xaxis, "Time in warning")
    else:
        ax.set_xlabel(f"False alarms per {hour}")
    ax.set(ylim=(0, 1), xlim=(0, 1 if against == "time_in_warning" else None))
    ax.grid(color=style.PALE)
    style.legend_above(ax)
    return ax


def plot_policy_map(sweep: Sweep, ax: Axes | None = None) -> Axes:
    """Improvement over chance for each prediction horizon and occurrence period of a sweep.

    A star marks a p-value of at most 0.05, which accounts for the whole sweep. Where several
    thresholds share a cell, the best is shown.
    """
    ax = style.prepared(ax, (5.2, 3.5))
    cells = sweep.best_per_window().reports
    best = {(own.policy.sph, own.policy.sop): own for own in cells if own.n_seizures}
    if not best:
        return style.remark(ax, _NO_SEIZURES)
    horizons, periods = (sorted(set(values)) for values in zip(*best, strict=True))
    points = np.full((len(horizons), len(periods)), np.nan)
    for (sph, sop), report in best.items():
        points[horizons.index(sph), periods.index(sop)] = 100 * report.improvement_over_chance
    reach = max(float(np.nan_to_num(np.abs(points)).max()), 10)
    image = ax.imshow(points, "RdBu", vmin=-reach, vmax=reach, origin="lower", aspect="auto")
    for (sph, sop), report in best.items():
        row, column = horizons.index(sph), periods.index(sop)
        value, star = points[row, column], "*" * (report.verdict == Verdict.BETTER)
        label = f"{value:+z.0f}{star}" if len(periods) <= 9 and np.isfinite(value) else star
        colour = "white" if abs(value) > 0.6 * reach else style.INK
        ax.text(column, row, label, ha="center", va="center", color=colour, size=style.SMALL)
    ax.set_xticks(range(len(periods)), map(describe_duration, periods))
    ax.set_yticks(range(len(horizons)), map(describe_duration, horizons))
    ax.set(xlabel="Occurrence period (SOP)", ylabel="Prediction horizon (SPH)")
    ax.tick_params(length=0)
    ax.tick_params(axis="x", rotation=90 * (len(periods) > 6))
    ax.spines[:].set_visible(False)
    style.colour_bar(ax, image, "Sensitivity above chance (points)")
    ax.set_title("* better than chance", loc="left", color=style.GREY, size=style.SMALL)
    return ax


def plot_lead_times(
    result: Assessment | Cohort | MetricsReport | CohortReport, ax: Axes | None = None
) -> Axes:
    """How much notice each caught seizure had, over all the notice that a warning can give."""
    ax = style.prepared(ax)
    report = result.report if isinstance(result, Assessment | Cohort) else result
    each = list(report.patients.values()) if isinstance(report, CohortReport) else [report]
    leads = np.concatenate([own.lead_times for own in each])
    if not leads.size:
        return style.remark(ax, "No seizure was caught")
    least = min(own.policy.sph for own in each)
    most = max(own.policy.sph + own.policy.sop for own in each)
    unit, seconds = ("h", 3600) if most > 3 * 3600 else ("min", 60) if most > 120 else ("s", 1)
    edges = np.linspace(least, most, 13) / seconds
    ax.hist(leads / seconds, edges.tolist(), color=style.BLUE, rwidth=0.9)
    label = f"Median, {describe_duration(report.lead_time_median)}"
    ax.axvline(report.lead_time_median / seconds, color=style.ORANGE, linestyle="--", label=label)
    ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    ax.set(xlim=(0, None), xlabel=f"Lead time ({unit})", ylabel="Seizures caught")
    style.legend_above(ax)
    return ax


def plot_reliability(result: Assessment | ProbabilityScores, ax: Axes | None = None) -> Axes:
    """How often a seizure came against how likely the forecast said it was, in bins of steps.

    The bars are 95% intervals that take the steps as independent.
    """
    scores = result.probability if isinstance(result, Assessment) else result
    if scores is None or not scores.bins:
        raise SomnictaError("A reliability diagram needs a forecast of probabilities from 0 to 1.")
    ax = style.prepared(ax)
    said, seen = np.array([(each.forecast, each.observed) for each in scores.bins]).T
    low, high = np.array([share_interval(each.observed, each.n_steps) for each in scores.bins]).T
    top = min(1.08 * max(said.max(), high.max()), 1)
    ax.vlines(said, low, high, color=style.BLUE, linewidth=0.9, alpha=0.5)
    ax.plot(said, seen, "o", color=style.BLUE, ms=4.5, label="Bin of steps", clip_on=False)
    ax.plot([0, top], [0, top], "--", color=style.GREY, linewidth=1.1, label="Calibrated")
    ax.set(xlim=(0, top), ylim=(0, top))
    for axis, label in ((ax.xaxis, "Forecast probability"), (ax.yaxis, "Steps with a seizure")):
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        style.percent_axis(axis, label)
    ax.grid(color=style.PALE)
    style.legend_above(ax)
    return ax


def plot_cohort(result: Cohort | CohortReport, ax: Axes | None = None) -> Axes:
    """Each patient's sensitivity, with its 95% interval and their own chance level.

    Patients are ranked by improvement over chance, and those without seizures are left out.
    """
    cohort = result.report if isinstance(result, Cohort) else result
    ax = style.prepared(ax, (style.WIDE, _cohort_height(cohort)))
    scored = {name: own for name, own in cohort.patients.items() if own.n_seizures}
    if not scored:
        return style.remark(ax, _NO_SEIZURES)
    names = sorted(scored, key=lambda name: -np.nan_to_num(scored[name].improvement_over_chance))
    keys = "sensitivity", "sensitivity_low", "sensitivity_high", "chance_sensitivity"
    caught, low, high, chance = (np.array([getattr(scored[n], key) for n in names]) for key in keys)
    rows = np.arange(len(names))
    above = np.array([cohort.q_values[name] for name in names]) <= SIGNIFICANCE
    ax.hlines(rows, low, high, color=style.BLUE, linewidth=1, alpha=0.4)
    for own, fill, label in (
        (above, style.BLUE, "Above chance (false discovery rate 5%)"),
        (~above, "white", "Not above chance"),
    ):
        ax.plot(caught[own], rows[own], "o", color=style.BLUE, mfc=fill, label=label, ms=5.5)
    ax.plot(chance, rows, "|", color=style.ORANGE, ms=9, mew=1.8, label="Chance")
    labels = [f"{style.literal(n)} ({scored[n].n_tp} of {scored[n].n_seizures})" for n in names]
    named = len(names) * (len(names) <= _MOST_NAMES)
    ax.set_yticks(rows[:named], labels[:named])
    ax.set(xlim=(-0.015, 1.015), ylim=(len(names) - 0.3, -0.7), ylabel="Patient")
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="x", color=style.PALE)
    style.percent_axis(ax.xaxis, "Seizures caught")
    style.legend_above(ax)
    return ax


def _cohort_height(cohort: CohortReport) -> float:
    return 1.2 + 0.17 * min(cohort.n_patients, _MOST_NAMES)

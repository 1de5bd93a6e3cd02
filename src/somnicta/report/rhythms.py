"""Figures of when seizures come: their periods, their phases and their sleep states."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.projections.polar import PolarAxes
from matplotlib.ticker import MaxNLocator, NullLocator

from somnicta.core.errors import SomnictaError, quoted
from somnicta.core.stages import UNKNOWN
from somnicta.report import style
from somnicta.report.wording import p_value, rounded
from somnicta.risk import Cycle, CycleReport, StateRisk

_ROUND_PERIODS = (2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100, 200, 365, 1000)


def plot_periodogram(
    report: CycleReport, ax: Axes | None = None, *, source: str | None = None
) -> Axes:
    """The power at each multi-day period over its background, with the cycles that beat chance.

    Parameters
    ----------
    report
        What `somnicta.risk.find_cycles` found.
    ax
        Where to draw.
    source
        ``"seizures"`` or a marker's column. The default is the first that has a periodogram.
    """
    spectra = {each.source: each for each in report.periodograms}
    if source is not None and source not in spectra:
        raise SomnictaError(f'There is no periodogram of "{source}". There are: {quoted(spectra)}.')
    ax = style.prepared(ax)
    if not spectra:
        return style.remark(ax, "Too little to tell multi-day cycles")
    spectrum = spectra[source or next(iter(spectra))]
    periods, power = spectrum.periods, spectrum.power
    ax.fill_between(periods, power, color=style.BLUE, alpha=0.12, linewidth=0)
    ax.plot(periods, power, color=style.BLUE, linewidth=1.2, label="Power")
    ax.plot(periods, spectrum.background, "--", color=style.GREY, linewidth=1.1, label="Background")
    own = (each.period_days for each in report.cycles if each.source == spectrum.source)
    if found := sorted(period for period in own if period > 1):
        label = f"Cycle{'s' * (len(found) > 1)}: {', '.join(f'{each:.1f}' for each in found)} d"
        ax.plot(found, np.interp(found, periods, power), "o", color=style.ORANGE, label=label)
    elif peaks := [
        c for c in report.candidates if c.source == spectrum.source and c.period_days > 1
    ]:
        best = min(peaks, key=lambda peak: peak.p_value)
        top = best.period_days, np.interp(best.period_days, periods, power)
        label = f"May be chance ({p_value(best.p_value)})"
        ax.plot(*top, "o", color=style.GREY, mfc="white", label=label)
    ax.set(xscale="log", xlabel="Period (days)")
    ax.set_xticks(_ROUND_PERIODS, map(str, _ROUND_PERIODS))
    ax.xaxis.set_minor_locator(NullLocator())
    ax.set(xlim=(periods[0], periods[-1]), ylim=(0, None))
    ax.set_ylabel(f"Relative power of {style.literal(spectrum.source)}")
    style.legend_above(ax, columns=3 if len(found) == 1 else 2)
    return ax


def plot_phase(cycle: Cycle, ax: Axes | None = None) -> Axes:
    """The seizure rate at each phase of a cycle, and the phase that seizures prefer.

    Parameters
    ----------
    cycle
        One of a `somnicta.risk.CycleReport`'s ``cycles`` or ``candidates``.
    ax
        Where to draw. Polar axes, which are the default, give a dial, and others a bar chart.
    """
    if (locking := cycle.locking) is None:
        raise SomnictaError("Too few seizures lie in this cycle to draw their phases.")
    ax = style.prepared(ax, polar=True)
    daily, width = cycle.period_days == 1, math.tau / len(locking.rates)
    rates = np.nan_to_num(locking.rates) * 24
    phases = width * (np.arange(len(rates)) + 0.5)
    ax.bar(phases, rates, width * 0.92, color=style.BLUE, alpha=0.85, label="Seizures per day")
    label = f"Preferred phase (locking {locking.strength:.2f})"
    ax.axvline(locking.phase, color=style.ORANGE, linewidth=1.8, label=label)
    hours = [f"{hour:02}:00" for hour in range(0, 24, 6)]
    ax.set_xticks(
        np.arange(4) * math.tau / 4, hours if daily else ["Peak", "Falling", "Trough", "Rising"]
    )
    cycle_name = f"{cycle.period_days:.1f}-day cycle of {style.literal(cycle.source)}"
    ax.set(xlim=(0, math.tau), xlabel="Time of day" if daily else f"Phase in the {cycle_name}")
    ax.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10], prune="lower"))
    ax.grid(color=style.PALE)
    if isinstance(ax, PolarAxes):
        ax.set_theta_zero_location("N")
        ax.set_theta_direction(-1)
        # The scale goes opposite the bars, and between two labels of phase.
        ax.set_rlabel_position(math.degrees(locking.phase + math.pi) % 360 // 90 * 90 + 45)
        ax.tick_params(axis="x", pad=7)
        ax.spines["polar"].set_color(style.PALE)
    style.legend_above(ax, columns=2)
    return ax


def plot_state_rates(risk: StateRisk, ax: Axes | None = None) -> Axes:
    """The seizure rate in each sleep state, with its 95% Poisson interval."""
    ax = style.prepared(ax)
    rates = [rate for rate in risk.rates if rate.hours and rate.state != UNKNOWN]
    colours = style.stage_colours(rate.state for rate in rates)
    rows = np.arange(len(rates))
    for row, rate in enumerate(rates):
        ax.plot(rate.per_hour_interval, [row, row], color=style.GREY, linewidth=1.2)
        ax.plot(
            rate.per_hour, row, "o", mfc=colours[rate.state], mec=style.INK, ms=9, clip_on=False
        )
    labels = [f"{style.literal(r.state)}\n{r.n_seizures} in {rounded(r.hours)} h" for r in rates]
    ax.set(yticks=rows, yticklabels=labels, ylim=(len(rows) - 0.4, -0.6), xlim=(0, None))
    ax.set_xlabel("Seizures per hour")
    ax.xaxis.set_major_locator(MaxNLocator(5))
    ax.tick_params(axis="y", length=0, pad=9)
    ax.grid(axis="x", color=style.PALE)
    return ax

"""A forecaster's scores, warnings, hits and misses over time."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.ticker import MaxNLocator

from somnicta.core.intervals import Intervals
from somnicta.core.time import Ticks
from somnicta.forecasting import Assessment, MetricsReport
from somnicta.forecasting.record import Outcome
from somnicta.forecasting.stream import Stream
from somnicta.report import style
from somnicta.report.time_axis import TimeAxis, stepped

_SCORES = (0.12, 0.8)  # The part of the height that the scores take. Events lie above and below.


def plot_timeline(result: Assessment | MetricsReport, ax: Axes | None = None) -> Axes:
    """Warnings, alarms and the seizures caught and missed, with the scores of a forecast.

    Where a column holds many scores, it spans the lowest to the highest.

    Parameters
    ----------
    result
        What `somnicta.forecasting.assess`, `evaluate` or `evaluate_stream` found for one patient.
    ax
        Where to draw.
    """
    outcome = (result.report if isinstance(result, Assessment) else result).outcome
    stream = result.stream if isinstance(result, Assessment) else None
    ax = style.prepared(ax, (style.WIDE, 2.9 if stream else 1.7))
    record = outcome.record
    ends = [record.recorded.starts[0], record.recorded.stops[-1]]
    ends += record.onsets[record.assessable].tolist()
    time = TimeAxis(int(min(ends)), int(max(ends)), record.clock)
    _draw_events(ax, outcome, time, (0.94, 0.86, 0.04) if stream else (0.8, 0.55, 0.15))
    _shade(ax, outcome.warnings, time, style.AMBER, "Warning")
    _shade(ax, record.recorded.span - record.recorded, time, style.PALE, "Gap")
    if stream:
        _draw_scores(ax, stream.smoothed(outcome.policy), outcome, time)
    else:
        ax.set(ylim=(0, 1), yticks=[0.8, 0.55, 0.15], yticklabels=["Caught", "Missed", "Alarms"])
    time.label(ax)
    style.legend_above(ax, columns=8)
    return ax


def _draw_events(ax: Axes, outcome: Outcome, time: TimeAxis, lanes: tuple[float, ...]) -> None:
    record, (hits, misses, alarms) = outcome.record, lanes
    size = 6 if record.onsets.size < 200 else 3.5

    def mark(ticks: Ticks, height: float, marker: str, label: str, **look: Any) -> None:
        if ticks.size:
            edges = time.edges()
            # One mark serves for all that fall in the same column.
            x = time.x(ticks[np.unique(edges.searchsorted(ticks), return_index=True)[1]])
            look |= {"transform": ax.get_xaxis_transform(), "clip_on": False}
            ax.plot(x, np.full(len(x), height), marker, label=label, **look)

    caught, missed = (
        record.onsets[record.scored & own] for own in (outcome.caught, ~outcome.caught)
    )
    unscored = record.onsets[~record.scored]
    unscored = unscored[(unscored >= time.start) & (unscored <= time.stop)]
    mark(caught, hits, "v", f"Caught ({len(caught)})", color=style.BLUE, ms=size, mew=0)
    mark(missed, misses, "x", f"Missed ({len(missed)})", color=style.ORANGE, ms=size - 1, mew=1.2)
    mark(unscored, misses, "o", "Not scored", color=style.GREY, ms=size - 2, mfc="none")
    mark(outcome.alarms[~outcome.useful], alarms, "|", "False alarm", color=style.GREY, ms=5)
    mark(outcome.alarms[outcome.useful], alarms, "|", "Useful alarm", color=style.BLUE, ms=11)


def _shade(ax: Axes, spans: Intervals, time: TimeAxis, colour: str, label: str) -> None:
    """Shade each column as deeply as the spans fill it, but so that a short one still shows."""
    if not spans:
        return
    edges = time.edges()
    filled = spans.overlap(edges[:-1], edges[1:]) / np.diff(edges)
    depth = np.where(filled > 0, 0.25 + 0.35 * filled, 0)[None]
    left, right = time.x([time.start, time.stop])
    pixels = np.dstack([np.broadcast_to(to_rgb(colour), (*depth.shape, 3)), depth])
    ax.imshow(pixels, extent=(left, right, 0, 1), aspect="auto", transform=ax.get_xaxis_transform())
    ax.fill([], [], color=colour, alpha=0.6, linewidth=0, label=label)


def _draw_scores(ax: Axes, stream: Stream, outcome: Outcome, time: TimeAxis) -> None:
    edges, threshold = time.edges(stream.step), outcome.policy.threshold
    columns = np.clip(edges.searchsorted(stream.times, "right") - 1, 0, len(edges) - 2)
    used, firsts = np.unique(columns, return_index=True)
    lows, highs = np.full((2, len(edges) - 1), np.nan)
    lows[used] = np.minimum.reduceat(stream.scores, firsts)
    highs[used] = np.maximum.reduceat(stream.scores, firsts)
    x = time.x(edges)
    if len(used) == len(columns):
        ax.step(x, stepped(highs), where="post", color=style.INK, lw=0.6)
    else:
        ax.fill_between(x, stepped(lows), stepped(highs), step="post", color=style.GREY, lw=0.6)
    ax.axhline(threshold, color=style.GREY, linewidth=0.9, linestyle="--", label="Threshold")
    low, high = min(stream.scores.min(), threshold), max(stream.scores.max(), threshold)
    if 0 <= low <= high / 10:
        low = 0
    scale = (high - low or 1) / (_SCORES[1] - _SCORES[0])
    ticks = MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(low, high)
    ax.set_yticks([tick for tick in ticks if low <= tick <= high] or [low])
    ax.set_ylim(low - _SCORES[0] * scale, low + (1 - _SCORES[0]) * scale)
    ax.set_ylabel("Firing power" if outcome.policy.firing_window else "Forecast")

"""Figures of staged sleep: the hypnogram, the spectrogram, probabilities and agreement."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from somnicta.core.arrays import Floats
from somnicta.core.channels import eeg_channels
from somnicta.core.errors import SomnictaError
from somnicta.core.grid import Grid
from somnicta.core.hypnogram import Hypnogram
from somnicta.core.recording import Channel, Recording
from somnicta.core.stages import AWAKE, UNKNOWN
from somnicta.core.time import SECOND, Clock, Duration, Ticks, duration_ticks, moment_ticks
from somnicta.features.spectra import frequencies, hann, segment_power
from somnicta.report import style
from somnicta.report.time_axis import TimeAxis, stepped
from somnicta.sleep.comparison import Agreement

_STRIP = (style.WIDE, 2.2)
_SPECTRUM_SECONDS, _WINDOW_SECONDS = 30, 4
_HIGHEST_FREQUENCY = 30
_BAR = 0.36  # Half the height of a stage's bar, in rows.


def staging_figure(
    hypnogram: Hypnogram,
    recording: Recording | None = None,
    *,
    start: Duration | None = None,
    stop: Duration | None = None,
) -> Figure:
    """The hypnogram over the spectrogram and the stage probabilities, as far as there are any.

    Parameters
    ----------
    hypnogram
        The stages.
    recording
        The signal, which is joined by time. Only the time that both cover is shown.
    start, stop
        The stretch to show, in seconds from the hypnogram's second 0.
    """
    first = None if start is None else duration_ticks(start, "The start")
    last = None if stop is None else duration_ticks(stop, "The stop")
    view = _View.of(hypnogram.grid, recording, first, last)
    heights = [1.9, *[1.9] * (recording is not None), *[1.1] * bool(hypnogram.probabilities)]
    figure = style.new_figure(style.WIDE, sum(heights) + 0.4)
    panels = figure.subplots(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    _draw_stages(style.prepared(panels[0]), hypnogram, view)
    if recording is not None:
        _draw_spectra(style.prepared(panels[1]), shown_channel(recording), view)
    if hypnogram.probabilities:
        _draw_probabilities(style.prepared(panels[-1]), hypnogram, view)
    for panel in [panel for panel in panels if panel.axison][:-1]:
        panel.set_xlabel("")
        panel.tick_params(labelbottom=False)
    return figure


def plot_hypnogram(hypnogram: Hypnogram, ax: Axes | None = None) -> Axes:
    """The stage of each epoch. In a long record, a bar's height is the stage's share of the time.

    Parameters
    ----------
    hypnogram
        The stages.
    ax
        Where to draw. Like every ``plot_`` function, this one makes a figure of its own if there
        are no axes, and returns the axes.
    """
    return _draw_stages(style.prepared(ax, _STRIP), hypnogram, _View.of(hypnogram.grid))


def plot_probabilities(hypnogram: Hypnogram, ax: Axes | None = None) -> Axes:
    """The probability of each stage over time, stacked."""
    if not hypnogram.probabilities:
        raise SomnictaError("The hypnogram has no probabilities. Give one that a model staged.")
    ax = _draw_probabilities(style.prepared(ax, _STRIP), hypnogram, _View.of(hypnogram.grid))
    style.legend_above(ax, columns=6)
    return ax


def plot_spectrogram(
    recording: Recording, ax: Axes | None = None, *, channel: str | None = None
) -> Axes:
    """The power of one channel up to 30 Hz, by default of the first EEG channel.

    Each of at most 1,500 columns shows its first 30 s, so a year costs no more than a night.
    """
    step = _SPECTRUM_SECONDS * SECOND
    count = max(round(recording.duration / _SPECTRUM_SECONDS), 1)
    view = _View.of(Grid(count, step, start=recording.start))
    return _draw_spectra(style.prepared(ax, _STRIP), shown_channel(recording, channel), view)


def plot_confusion(agreement: Agreement, ax: Axes | None = None) -> Axes:
    """The epochs of each pair of stages, shaded by their share of the reference's stage."""
    ax = style.prepared(ax)
    columns = (*agreement.stages, *[UNKNOWN] * bool(agreement.n_unknown))
    counts = agreement.confusion[:, : len(columns)]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    image = ax.imshow(shares * 100, cmap="Blues", vmin=0, vmax=100, aspect="auto")
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > 0.55 else style.INK if count else style.GREY
        ax.text(column, row, f"{count}", ha="center", va="center", color=colour, size=style.SMALL)
    ax.set_xticks(range(len(columns)), map(style.literal, columns))
    if len(columns) * max(map(len, columns)) > 32:
        ax.tick_params(axis="x", rotation=45 if len(columns) < 8 else 90)
    ax.set_yticks(range(len(counts)), map(style.literal, agreement.stages))
    ax.set(xlabel="Stage given", ylabel="Stage in the reference")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    style.colour_bar(ax, image, "Share of the row (%)")
    return ax


@dataclass(frozen=True)
class _View:
    """Some epochs of a grid, in columns.

    Attributes
    ----------
    time
        The axis.
    x
        The edges of the columns on it.
    epochs
        The first epoch of each column, and the one after the last.
    onsets
        When each column begins, in ticks from the start of the recording.
    """

    time: TimeAxis
    x: Floats
    epochs: Ticks
    onsets: Ticks

    @classmethod
    def of(
        cls,
        grid: Grid,
        recording: Recording | None = None,
        start: int | None = None,
        stop: int | None = None,
    ) -> Self:
        low = grid.first if start is None else start
        high = grid.first + grid.count * grid.step if stop is None else stop
        lag = 0
        if recording is not None:
            lag = grid.lag(Grid(0, 1, start=recording.start), ("the hypnogram", recording.name))
            low, high = max(low, lag), min(high, lag + round(recording.duration * SECOND))
        first = max((low - grid.first) // grid.step, 0)
        last = min(-((grid.first - high) // grid.step), grid.count)
        if first >= last:
            where = "the time to show" if recording is None else recording.name
            raise SomnictaError(f"No epoch of the hypnogram lies within {where}. Check the times.")
        origin, clock = moment_ticks(grid.start) if grid.start else (0, Clock())
        zero = origin + grid.first
        time = TimeAxis(zero + first * grid.step, zero + last * grid.step, clock)
        edges = time.edges(grid.step)
        return cls(time, time.x(edges), (edges - zero) // grid.step, edges[:-1] - origin - lag)

    def means(self, values: Floats) -> Floats:
        """The mean over each column's epochs, at each edge."""
        sums = np.add.reduceat(values[: self.epochs[-1]], self.epochs[:-1])
        return stepped(sums / np.diff(self.epochs))


def _draw_stages(ax: Axes, hypnogram: Hypnogram, view: _View) -> Axes:
    # Sleep laboratories draw REM between wake and light sleep.
    stages = sorted(hypnogram.stage_set, key=lambda stage: (stage != AWAKE, stage != "REM"))
    shown = hypnogram.stages[view.epochs[0] : view.epochs[-1]]
    colours = style.stage_colours(stages + [UNKNOWN] * (UNKNOWN in shown))
    path = np.full(len(view.x), np.nan)
    for row, (stage, colour) in enumerate(colours.items()):
        share = view.means((hypnogram.stages == stage).astype(np.float64))
        half = _BAR * share
        ax.fill_between(view.x, row - half, row + half, step="post", color=colour, linewidth=0)
        path[(share == 1) & (stage != UNKNOWN)] = row
    if len(shown) < len(view.x):
        ax.step(view.x, path, where="post", color=style.GREY, linewidth=0.35, zorder=0.8)
    ax.set_yticks(range(len(colours)), map(style.literal, colours))
    ax.set_ylim(len(colours) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    view.time.label(ax)
    return ax


def _draw_probabilities(ax: Axes, hypnogram: Hypnogram, view: _View) -> Axes:
    colours = style.stage_colours(hypnogram.stage_set)
    stages = [stage for stage in colours if stage in hypnogram.probabilities]
    ax.stackplot(
        view.x,
        [view.means(np.nan_to_num(hypnogram.probabilities[stage])) for stage in stages],
        labels=[style.literal(stage) for stage in stages],
        colors=[colours[stage] for stage in stages],
        step="post",
        linewidth=0,
    )
    ax.set(ylim=(0, 1), yticks=[0, 0.5, 1], ylabel="Probability")
    view.time.label(ax)
    return ax


def _draw_spectra(ax: Axes, channel: Channel, view: _View) -> Axes:
    length = max(round(_WINDOW_SECONDS * channel.fs), 2)
    hertz = frequencies(length, channel.fs)
    hertz = hertz[hertz <= _HIGHEST_FREQUENCY]
    density = np.array([_density(channel, onset, length, len(hertz)) for onset in view.onsets])
    decibels = 10 * np.log10(np.where(density > 0, density, np.nan)).T
    seen = decibels[np.isfinite(decibels)]
    if not seen.size:
        return style.remark(ax, f"{style.literal(channel.name)} is flat, missing or too short")
    low, high = np.percentile(seen, [3, 99])
    half = hertz[1] / 2
    right = view.x[0] + (view.x[1] - view.x[0]) * len(view.onsets)
    extent = (view.x[0], right, -half, hertz[-1] + half)
    image = ax.imshow(
        decibels, "magma", vmin=low, vmax=high, extent=extent, origin="lower", aspect="auto"
    )
    ax.set(ylim=(0, hertz[-1]), ylabel=f"{style.literal(channel.name)}\nFrequency (Hz)")
    style.colour_bar(ax, image, "dB re 1 µV²/Hz" if channel.unit == "uV" else "Power (dB)")
    view.time.label(ax)
    return ax


def _density(channel: Channel, onset: int, length: int, bins: int) -> Floats:
    """Welch's estimate from the 30 s after an onset, NaN if they hold no whole window."""
    first = channel.index(onset)
    samples = channel.read(first, first + length * _SPECTRUM_SECONDS // _WINDOW_SECONDS)
    known = np.isfinite(samples)
    if known.any():
        centred = np.where(known, samples - samples[known].mean(), np.nan).astype(np.float32)
        power = segment_power(centred[None], length, length // 2, bins=bins)[0]
        if (whole := np.isfinite(power[:, 0])).any():
            scale = 2 * length**2 / (channel.fs * float(np.square(hann(length)).sum()))
            return np.asarray(power[whole].mean(axis=0, dtype=np.float64) * scale)
    return np.full(bins, np.nan)


def shown_channel(recording: Recording, name: str | None = None) -> Channel:
    """The named channel, or else the first that was chosen or that looks like EEG."""
    names = [name] if name else recording.channels if recording.chosen else eeg_channels(recording)
    return recording.channel(names[0])

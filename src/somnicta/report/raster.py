"""Weeks of a patient's life at a glance: one row per day."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from somnicta.core.arrays import Integers, Mask
from somnicta.core.hypnogram import Hypnogram
from somnicta.core.intervals import Intervals
from somnicta.core.rows import covering_grid
from somnicta.core.stages import UNKNOWN
from somnicta.core.time import DAY, HOUR, MINUTE, Ticks
from somnicta.features.schedule import Schedule
from somnicta.report import style
from somnicta.risk.record import Record

_CELL = 2 * MINUTE
_PER_DAY = DAY // _CELL
_MOST_SHARP_DAYS = 150
_STIMULATION = "#00795C"
_BLANK, _GAP, _UNSTAGED = 0, 1, 2  # Codes of cells. Those of the stages follow.


def plot_raster(
    hypnogram: Hypnogram | None,
    ax: Axes | None = None,
    *,
    seizures: Any = (),
    recorded: Any = None,
    stimulation: Any = None,
) -> Axes:
    """Sleep by day and hour, with seizures, gaps and stimulation.

    Rows run from noon to noon on the local clock, so that a night is unbroken. With no clock,
    they run for 24 hours from second 0.

    Parameters
    ----------
    hypnogram
        The stages, or ``None`` to show only the rest.
    ax
        Where to draw.
    seizures
        Onsets in seconds or as datetimes, or a DataFrame with ``onset``.
    recorded
        The (start, end) pairs of recorded time. Epochs that are ``UNKNOWN`` for want of signal
        show as gaps too.
    stimulation
        A schedule of (onset, duration, frequency).
    """
    return draw_raster(Record.of(seizures, recorded, None, hypnogram), stimulation, ax)


def draw_raster(record: Record, stimulation: Any, ax: Axes | None = None) -> Axes:
    """`plot_raster` for a record."""
    times = np.arange(record.start, record.stop, _CELL)
    noon = 12 * HOUR * record.dated
    wall = record.wall(times) - noon
    zero = wall[0] // DAY * DAY
    cells, days = (wall - zero) // _CELL, int((wall.max() - zero) // DAY) + 1
    ax = style.prepared(ax, (style.WIDE, float(np.clip(1.3 + 0.11 * days, 2, 7.5))))
    codes, key = _coded(record, times)
    # A row is three strips, the lowest of which shows stimulation.
    image = np.full((3, days * _PER_DAY), _BLANK, dtype=np.int16)
    image[:, cells] = codes
    image[2, cells[_stimulated(record, stimulation, times)]] = len(key)
    key.append(Patch(color=_STIMULATION, label="Stimulation"))
    palette = (to_rgba_array([patch.get_facecolor() for patch in key]) * 255).astype(np.uint8)
    rows = image.reshape(3, days, _PER_DAY).swapaxes(0, 1).reshape(-1, _PER_DAY)
    extent = (0, 24, days + 0.5, 0.5)
    # Once a strip is thinner than a pixel, only smoothing keeps it visible.
    smoothing = "nearest" if days <= _MOST_SHARP_DAYS else "hanning"
    ax.imshow(palette[rows], extent=extent, aspect="auto", interpolation=smoothing)
    shown = np.bincount(image.ravel(), minlength=len(key))
    handles: list[Artist] = [key[n] for n in [*range(3, len(key)), _UNSTAGED, _GAP] if shown[n]]
    if record.onsets.size:
        day, time = np.divmod(record.wall(record.onsets) - noon - zero, DAY)
        size = 6.5 if len(day) < 200 else 4
        (marks,) = ax.plot(time / HOUR, day + 1, "kv", label="Seizure", clip_on=False)
        marks.set(markersize=size, markeredgecolor="white", markeredgewidth=size / 10)
        handles.append(marks)
    _label(ax, days, dated=record.dated)
    style.legend_above(ax, handles, columns=9)
    return ax


def _coded(record: Record, times: Ticks) -> tuple[Integers, list[Patch]]:
    """What each cell shows, and the entry of the legend for each code."""
    hypnogram = record.hypnogram
    colours = style.stage_colours([*(hypnogram.stage_set if hypnogram else ()), UNKNOWN])
    unstaged = colours.pop(UNKNOWN)
    key = [
        Patch(color="white"),
        Patch(facecolor="white", edgecolor=style.GREY, linewidth=0.6, label="Gap"),
        Patch(color=unstaged, label=UNKNOWN)
        if hypnogram
        else Patch(color="#CFE3F3", label="Recorded"),
        *(Patch(color=colour, label=style.literal(stage)) for stage, colour in colours.items()),
    ]
    codes = np.full(len(times), _UNSTAGED)
    if hypnogram:
        grid = hypnogram.grid
        epochs = (times - grid.origin(record.clock) - grid.first) // grid.step
        inside = np.flatnonzero((epochs >= 0) & (epochs < grid.count))
        stages = hypnogram.stages[epochs[inside]]
        for code, stage in enumerate(colours, _UNSTAGED + 1):
            codes[inside[stages == stage]] = code
        if hypnogram.reasons is not None:
            codes[inside[hypnogram.reasons[epochs[inside]] == "missing"]] = _GAP
    codes[record.recorded.overlap(times, times + _CELL) == 0] = _GAP
    return codes, key


def _stimulated(record: Record, stimulation: Any, times: Ticks) -> Mask:
    whole = covering_grid(record.start, record.stop, _CELL, record.clock, None, "The record")
    grid = record.hypnogram.grid if record.hypnogram else whole
    schedule = Schedule.of(stimulation, grid)
    on = Intervals(schedule.starts, schedule.stops) if schedule else Intervals()
    return on.shifted(grid.origin(record.clock)).overlap(times, times + _CELL) > 0


def _label(ax: Axes, days: int, *, dated: bool) -> None:
    hours = range(0, 25, 3)
    ax.set_xticks(hours, [f"{(hour + 12) % 24:02}:00" if dated else f"{hour}" for hour in hours])
    ax.yaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    ax.set(xlim=(0, 24), ylim=(days + 0.5, 0.5), ylabel="Day")
    ax.set_xlabel("Time of day" if dated else "Time within each 24 hours (h)")

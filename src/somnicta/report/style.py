"""The look that all figures share. Nothing here touches pyplot or Matplotlib's settings."""

from collections.abc import Iterable, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from somnicta.core.errors import SomnictaError
from somnicta.core.stages import AWAKE, UNKNOWN
from somnicta.io.files import PathLike, atomic_path

# Hues lie on the blue-orange axis and differ in lightness, so they survive colour blindness.
INK, GREY, PALE = "#1F2933", "#6B7580", "#E4E7EB"
BLUE, ORANGE, AMBER = "#0B63A8", "#C9500A", "#F5C65D"
WIDE, SQUARE = 9.0, (4.4, 3.5)
TEXT, SMALL = 9.5, 8.5
DOTS_PER_INCH = 160

_STAGE_COLOURS = {
    AWAKE: "#F2DC9B",
    "N1": "#9FD0F0",
    **dict.fromkeys(["N2", "NREM", "LIGHT", "SLEEP"], "#3C8DCB"),
    **dict.fromkeys(["N3", "DEEP"], "#12356B"),
    "REM": "#DD6B20",
    UNKNOWN: "#A5A9AE",
}
_SPARE_COLOURS = ("#882255", "#44AA99", "#999933", "#332288", "#CC6677", "#117733", "#AA4499")
_LONGEST_LABEL = 24


def stage_colours(stages: Iterable[str]) -> dict[str, str]:
    """A colour for each stage. The usual stages always get the same one."""
    colours: dict[str, str] = {}
    spare = cycle(_SPARE_COLOURS)
    for stage in stages:
        usual = _STAGE_COLOURS.get(stage.upper())
        colours[stage] = usual if usual and usual not in colours.values() else next(spare)
    return colours


def new_figure(width: float, height: float) -> Figure:
    """An empty figure of so many inches, which lays itself out."""
    return Figure((width, height), layout=ConstrainedLayoutEngine(w_pad=0.08, h_pad=0.08))


def prepared(ax: Axes | None, size: tuple[float, float] = SQUARE, *, polar: bool = False) -> Axes:
    """The axes, or those of a new figure, with a light frame."""
    ax = ax or new_figure(*size).add_subplot(polar=polar)
    for side, spine in ax.spines.items():
        spine.set(visible=side not in ("top", "right"), color=GREY, linewidth=0.7)
    ax.tick_params(which="both", color=GREY, labelcolor=INK, labelsize=SMALL, width=0.7)
    for axis in (ax.xaxis, ax.yaxis):
        axis.label.set(color=INK, fontsize=TEXT)
    ax.set_axisbelow(True)
    return ax


def literal(text: str) -> str:
    """A user's text, shortened, and safe from being read as mathematics."""
    shown = "".join(letter if letter.isprintable() else " " for letter in text)
    if len(shown) > _LONGEST_LABEL:
        half = _LONGEST_LABEL // 2
        shown = f"{shown[:half]}…{shown[1 - half :]}"
    # A legend drops a label that begins with an underscore.
    return "\N{HAIR SPACE}" * shown.startswith("_") + shown.replace("$", r"\$")


def legend_above(ax: Axes, handles: Sequence[Artist] = (), columns: int = 3) -> None:
    """A legend where it hides nothing. By default it lists what was drawn with a label."""
    dial = ax.name == "polar"
    ax.legend(
        handles=handles or None,
        loc="lower center" if dial else "lower left",
        bbox_to_anchor=(0.5, 1.14) if dial else (0, 1.03),
        ncols=columns,
        frameon=False,
        fontsize=SMALL,
        labelcolor=INK,
        borderaxespad=0,
        borderpad=0,
        columnspacing=1.2,
        handlelength=1.4,
        handletextpad=0.4,
    )


def percent_axis(axis: Any, label: str) -> None:
    """Show shares from 0 to 1 as percentages."""
    axis.set_major_formatter(lambda share, _: f"{100 * share:g}")
    axis.set_label_text(f"{label} (%)")


def colour_bar(ax: Axes, image: Any, label: str) -> None:
    """A colour scale beside the axes, which takes no width from them."""
    inches = ax.bbox.width / ax.figure.dpi
    bar = ax.figure.colorbar(image, cax=ax.inset_axes((1 + 0.1 / inches, 0, 0.11 / inches, 1)))
    prepared(bar.ax).set_ylabel(label, fontsize=SMALL)
    bar.ax.spines["outline"].set_visible(False)


def remark(ax: Axes, text: str) -> Axes:
    """Say why there is nothing to draw."""
    ax.text(0.5, 0.5, text, transform=ax.transAxes, ha="center", color=GREY, fontsize=TEXT)
    ax.set_axis_off()
    return ax


def figure_of(drawn: Figure | Axes) -> Figure:
    """The figure itself, or the one that holds the axes."""
    figure: Any = drawn.figure
    whole: Figure = figure.figure  # Axes may lie in a subfigure.
    return whole


def check_figure_name(path: PathLike) -> None:
    """Refuse a file name whose ending is no picture format."""
    if Path(path).suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise SomnictaError(f"Cannot draw a figure as {path}. End the name in .png, .pdf or .svg.")


def save_figure(figure: Figure | Axes, path: PathLike) -> None:
    """Write a figure, whole or not at all, in the format that the file's ending names.

    Parameters
    ----------
    figure
        A figure, or axes in it.
    path
        Ends in ``.png``, ``.pdf``, ``.svg`` or another ending that Matplotlib knows.
    """
    check_figure_name(path)
    with atomic_path(path) as scratch:
        figure_of(figure).savefig(scratch, dpi=DOTS_PER_INCH)

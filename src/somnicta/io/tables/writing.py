"""Writing a table as CSV or TSV that a spreadsheet opens safely and our reader reads back."""

import gzip
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from somnicta.core.errors import SomnictaError
from somnicta.core.grid import Grid
from somnicta.core.time import MINUTE, SECOND, Clock, Ticks, moment_ticks, to_ticks
from somnicta.io.files import PathLike, atomic_path
from somnicta.io.tables.formats import TEXT_SUFFIXES, is_packed, suffix_of

if TYPE_CHECKING:
    import pandas as pd

_BLOCK = 20_000
_FORMULA_SIGNS = ("=", "+", "-", "@")


@dataclass(frozen=True)
class Times:
    """A column of times, to be written as seconds or as ISO dates and times."""

    ticks: Ticks
    clock: Clock | None

    def __len__(self) -> int:
        return len(self.ticks)


def write_table(columns: "Mapping[str, Any] | pd.DataFrame", path: PathLike) -> None:
    """Write named columns. The file appears whole or not at all.

    Parameters
    ----------
    columns
        A DataFrame, or arrays and `Times` of one length. A missing value is an empty cell.
    path
        Ends in ``.csv`` or ``.tsv``, with ``.gz`` after it to compress.
    """
    check_table_name(path)
    separator = "," if suffix_of(path) == ".csv" else "\t"
    named = {str(name): _column(values) for name, values in columns.items()}
    count = max(map(len, named.values()), default=0)
    with (
        atomic_path(path) as scratch,
        gzip.GzipFile(scratch, "wb", 4, mtime=0) if is_packed(path) else scratch.open("wb") as file,
    ):
        file.write((separator.join(map(_inert, named)) + "\n").encode())
        for first in range(0, count, _BLOCK):
            block = [_cells(values, slice(first, first + _BLOCK)) for values in named.values()]
            file.write(("\n".join(map(separator.join, zip(*block, strict=True))) + "\n").encode())


def check_table_name(path: PathLike) -> None:
    """Refuse a name that promises another format than text."""
    if suffix_of(path) not in ("", *TEXT_SUFFIXES):
        raise SomnictaError(f"Cannot write a table as {path}. End the name in .csv or .tsv.")


def clock_columns(grid: Grid) -> dict[str, Any]:
    """The ``time`` of each epoch if that is known, and the ``timezone`` if it has a name."""
    if grid.start is None:
        return {}
    origin, clock = moment_ticks(grid.start)
    columns: dict[str, Any] = {"time": Times(origin + grid.onsets, clock)}
    if name := getattr(clock.zone, "key", None):
        columns["timezone"] = np.broadcast_to(np.array(name), grid.count)
    return columns


def _column(values: Any) -> Times | NDArray[Any]:
    if isinstance(values, Times):
        return values.ticks / SECOND if values.clock in (None, Clock()) else values
    if getattr(getattr(values, "dtype", None), "kind", "") == "M":
        known = np.asarray(values == values)  # NaT is unequal to itself.
        cells = np.full(len(known), "", dtype=object)
        cells[known] = _iso(*to_ticks(values[known]))
        return cells
    array = np.asarray(values)
    return array / np.timedelta64(1, "s") if array.dtype.kind == "m" else array


def _cells(column: Times | NDArray[Any], rows: slice) -> list[str]:
    if isinstance(column, Times):
        return _iso(column.ticks[rows], column.clock)
    values = column[rows]
    if values.dtype.kind == "f":
        return _decimals(values)
    if values.dtype.kind in "iub":
        return list(map(str, values.tolist()))
    items = values.tolist()
    cells = {item: _cell(item) for item in set(items)}
    return list(map(cells.__getitem__, items))


def _decimals(values: NDArray[np.floating[Any]]) -> list[str]:
    """Numbers with as many digits as bring them back exactly."""
    if (np.abs(values) < 2**53).all() and (values == np.rint(values)).all():
        return list(map(str, values.astype(np.int64).tolist()))
    cells = list(map("%.9g".__mod__ if values.dtype == np.float32 else repr, values.tolist()))
    for row in np.flatnonzero(np.isnan(values)).tolist():
        cells[row] = ""
    return cells


def _cell(item: object) -> str:
    if isinstance(item, str):
        return _inert(item)
    text = str(item)
    if item is None or text in ("nan", "NaT", "<NA>"):
        return ""
    return text if isinstance(item, int | float | np.number) else _inert(text)


def _inert(text: str) -> str:
    """Text that no spreadsheet runs as a formula, whichever separator it assumes."""
    if text.lstrip().startswith(_FORMULA_SIGNS):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if set(text) & set(',;\t"\r\n') else text


def _iso(ticks: Ticks, clock: Clock | None) -> list[str]:
    wall = clock.wall(ticks) if clock else ticks
    unit: Any = "us" if (wall % 1000).any() else "ms" if (wall % SECOND).any() else "s"
    cells: list[str] = np.datetime_as_string(wall.astype("datetime64[us]"), unit=unit).tolist()
    if clock is None or clock.zone is None:
        return cells
    minutes = ((wall - ticks) // MINUTE).tolist()
    offsets = {
        m: f"{'-' if m < 0 else '+'}{abs(m) // 60:02}:{abs(m) % 60:02}" for m in set(minutes)
    }
    return list(map(str.__add__, cells, map(offsets.__getitem__, minutes)))

"""Finding the header among titles, export details and units."""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass
from statistics import median_low

from somnicta.core.stages import known_stage
from somnicta.io.options import TableOptions
from somnicta.io.tables.roles import KNOWN_NAMES, UNITS, chosen_columns, name_and_unit

HEAD_ROWS = 120
"""How many rows from the top are searched for the header."""

Row = Sequence[str]

_VALUE = re.compile(r"[-+\d.,:/ ]*\d[-+\d.,:/ TZ]*(?:[eE][-+]?\d+|[AP]M)?")
_UNIT = re.compile(r"\[.*\]|\(.*\)|[ymdhs]+[-:/.][-:/. ymdhs]+|-|units?|text|a\.?u\.?|[muµ]v.?")


@dataclass(frozen=True)
class Layout:
    """Where a table begins.

    Attributes
    ----------
    header
        The headings, or nothing if there are none.
    first
        The index of the first row below them.
    merit
        Larger for a more convincing way to read the same file.
    """

    header: Row
    first: int
    merit: tuple[int, ...]


def expected_names(options: TableOptions) -> Set[str]:
    """The headings by which a header row gives itself away."""
    chosen = (name for names in chosen_columns(options).values() for name in names)
    return KNOWN_NAMES | {name_and_unit(name)[0] for name in chosen if not is_value(name)}


def find_layout(rows: Sequence[Row], expected: Set[str]) -> Layout:
    """The layout of a table that begins with these rows."""
    filled = {index: cells for index, row in enumerate(rows) if (cells := _filled(row))}
    if not filled:
        return Layout((), len(rows), ())
    widths = [len(cells) for cells in filled.values()]
    width = median_low(widths[len(widths) // 2 :])
    named = [
        (count, len(cells) >= width, len(rows[index]), index)
        for index, cells in filled.items()
        if (count := _count_names(cells, expected))
    ]
    if not named:
        return _by_shape(rows, {i: row for i, row in filled.items() if len(row) >= width}, width)
    *merit, index = max(named)
    # Files joined end to end repeat their header.
    return Layout(rows[index], rows.index(rows[index]) + 1, tuple(merit))


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number, a date or a time."""
    return len(cell) < 64 and bool(_VALUE.fullmatch(cell))


def units_in(row: Row) -> list[str] | None:
    """The unit of each column if this row gives units, and otherwise ``None``."""
    cells = [cell.casefold() for cell in _filled(row)]
    if len(row) < 2 and not any(cell.startswith(("[", "(")) for cell in cells):
        return None
    if not cells or not all(cell in UNITS or _UNIT.fullmatch(cell) for cell in cells):
        return None
    return [name_and_unit(f"[{cell.strip(' []()-')}]")[1] for cell in row]


def _filled(row: Row) -> list[str]:
    return [text for cell in row if (text := cell.strip())]


def _count_names(cells: Row, expected: Set[str]) -> int:
    words = [cell for cell in cells if not is_value(cell)]
    count = len({name_and_unit(word)[0] for word in words} & expected)
    # One known word beside values is a detail or a row of data, unless it heads a spectrum.
    spectrum = len(cells) > 4 and words == cells[:1]
    return count if count > 1 or len(words) == len(cells) or spectrum else 0


def _by_shape(rows: Sequence[Row], full: dict[int, list[str]], width: int) -> Layout:
    """With no familiar heading, the header is the full row of words above the first values."""
    indices = list(full)
    data = next(
        (n for n, row in enumerate(full.values()) if any(map(_is_data, row))), int(width > 1)
    )
    if not data:
        return Layout((), indices[0], (0, width))
    header = indices[data - 1]
    above = header and units_in(rows[header]) is not None and header - 1 in full
    return Layout(rows[header - above], header - above + 1, (0, width))


def _is_data(cell: str) -> bool:
    return is_value(cell) or known_stage(cell) is not None

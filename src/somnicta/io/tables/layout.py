"""Finding the header among titles, export details and units."""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass
from statistics import median_high

from somnicta.core.stages import known_stage
from somnicta.io.options import TableOptions
from somnicta.io.tables.roles import KNOWN_NAMES, UNITS, chosen_columns, name_and_unit

HEAD_ROWS = 120
"""How many rows from the top are searched for the header."""

Row = Sequence[str]

_VALUE = re.compile(r"[-+\d.,:/ ]*\d[-+\d.,:/ TZ]*(?:[eE][-+]?\d+|[AP]M)?")
_UNIT = re.compile(r"\[.*\]|\(.*\)|[ymdhs]+[-:/.][-:/. ymdhs]+|-|units?|text|a\.?u\.?|[muµ]v.?")
_OWN_STAGE = re.compile(r"a?sleep|s|(light|deep|quiet|active)( sleep)?|drowsy", re.IGNORECASE)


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
    width = median_high(widths[len(widths) // 2 :])
    # The heading of an index is often blank.
    full = {i: cells for i, cells in filled.items() if len(cells) + (not rows[i][0]) >= width}
    named = [
        (count, index in full, not any(map(is_value, cells)), len(rows[index]), index)
        for index, cells in filled.items()
        if (count := _count_names(cells, expected))
    ]
    if not named:
        return _by_shape(rows, full, width)
    *merit, index = max(named)
    # Files joined end to end repeat their header.
    return Layout(rows[index], rows.index(rows[index]) + 1, tuple(merit))


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number, a date or a time."""
    return len(cell) < 64 and bool(_VALUE.fullmatch(cell))


def units_in(row: Row) -> list[str] | None:
    """The unit of each column if this row gives units, and otherwise ``None``."""
    cells = [cell.casefold() for cell in _filled(row)]
    bracketed = [cell for cell in cells if cell.startswith(("[", "("))]
    listed = len(row) > 1 and all(cell in UNITS or _UNIT.fullmatch(cell) for cell in cells)
    if not cells or any(map(is_value, cells)) or not (listed or 2 * len(bracketed) > len(cells)):
        return None
    return [name_and_unit(f"[{cell.strip(' []()-')}]")[1] for cell in row]


def _filled(row: Row) -> list[str]:
    return [text for cell in row if (text := cell.strip())]


def _count_names(cells: Row, expected: Set[str]) -> int:
    words = [cell for cell in cells if not is_value(cell)]
    names = {name_and_unit(word)[0]: word for word in words}
    count = sum(name in expected and known_stage(word) is None for name, word in names.items())
    # One known word beside values is a detail or a row of data, unless it heads a spectrum.
    spectrum = len(cells) > 4 and words == cells[:1]
    return count if count > 1 or len(words) == len(cells) or spectrum else 0


def _by_shape(rows: Sequence[Row], full: dict[int, list[str]], width: int) -> Layout:
    """With no familiar heading, the header is the full row of words above the first values."""
    indices, cells = list(full), list(full.values())
    data = next((n for n, row in enumerate(cells) if any(map(_is_data, row))), int(width > 1))
    if not data or (width == 1 and not _are_titles(cells[:data], cells[data:])):
        return Layout((), indices[0], (0, width))
    header = indices[data - 1]
    if units_in(rows[header]) is not None and header - 1 in full:
        header -= 1
    return Layout(rows[header], header + 1, (0, width))


def _are_titles(above: list[list[str]], below: list[list[str]]) -> bool:
    """In a single column, words above the first known label may be labels of the user's own."""
    if len({row[0] for row in above}) < len(above) or above[-1] in below:
        return False
    return is_value(below[0][0]) or " " in above[-1][0] or all(_is_data(row[0]) for row in below)


def _is_data(cell: str) -> bool:
    return is_value(cell) or known_stage(cell) is not None or bool(_OWN_STAGE.fullmatch(cell))

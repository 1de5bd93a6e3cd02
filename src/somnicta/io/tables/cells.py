"""A table as a block of text cells, before any cell is given a meaning."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.dtypes import StringDType

from somnicta.core.arrays import Integers
from somnicta.core.errors import SomnictaError
from somnicta.core.limits import MAX_CELLS

Texts = np.ndarray[tuple[int, ...], Any]
"""An array of texts, each of its own length."""

MAX_COLUMNS = 20_000
TEXT = StringDType()


class CellError(Exception):
    """A cell that cannot be read. `problem` completes a sentence that names the cell."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row, self.problem = int(row), problem


@dataclass(frozen=True)
class Cells:
    """What a file holds from its header down.

    Attributes
    ----------
    header
        The headings as typed, or nothing if there are none.
    body
        Shape (rows, columns), without spaces around any cell.
    lines
        The line of the file on which each row stands.
    continental
        Whether semicolons part the cells, as they do where the decimal mark is a comma.
    """

    header: Sequence[str]
    body: Texts
    lines: Integers
    continental: bool = False


def empty_body(rows: int, width: int, name: str) -> Texts:
    """Room for the cells of a table that is within the limits."""
    check_shape(rows, width, name)
    return np.empty((rows, width), dtype=TEXT)


def check_shape(rows: int, width: int, name: str) -> None:
    """Refuse a table with too many columns or cells."""
    if width > MAX_COLUMNS or rows * width > MAX_CELLS:
        raise SomnictaError(
            f"{name} has {rows:,} rows of {width:,} columns, and the limits are {MAX_COLUMNS:,} "
            f"columns and {MAX_CELLS:,} cells. Delete stray cells, or split it."
        )


def fitted(row: list[str], width: int, line: int, name: str) -> list[str]:
    """A row padded or cut to the width of the table. Only empty cells may be cut."""
    if any(cell.strip() for cell in row[width:]) and not row[0].startswith("#"):
        raise SomnictaError(
            f"{name}, line {line} has {len(row)} cells, but the table has {width} columns. "
            "Put quotes around any cell that holds the separator, and give each column a heading."
        )
    return (row + [""] * (width - len(row)))[:width]


def as_texts(cells: Iterable[str]) -> Texts:
    """Texts as an array."""
    return np.array(list(cells), dtype=TEXT)


def distinct(cells: Sequence[str]) -> tuple[list[str], Integers]:
    """The different texts in order of appearance, and which of them each cell holds."""
    places = {text: index for index, text in enumerate(dict.fromkeys(cells))}
    return list(places), np.fromiter(map(places.__getitem__, cells), np.int64, len(cells))

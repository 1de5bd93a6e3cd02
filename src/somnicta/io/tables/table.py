"""A table whose columns are found by role and read by type."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from somnicta.core.arrays import Floats, Integers, Labels, Mask
from somnicta.core.errors import SomnictaError, quoted
from somnicta.core.frames import is_bookkeeping
from somnicta.io.options import DecimalMark, TableOptions
from somnicta.io.tables.cells import CellError, Texts, distinct
from somnicta.io.tables.dates import has_date, is_time_of_day
from somnicta.io.tables.numbers import MISSING, decimal_mark, parse_numbers
from somnicta.io.tables.roles import SYNONYMS, chosen_columns, name_and_unit

MAX_TEXT_LENGTH = 1000
MAX_TEXT_BYTES = 500_000_000

_DEFUSED = re.compile(r"^'(?=[-=+@])")
_NUMERIC = re.compile(r"\W*(?:\d[\d\W]*(?:e\W?\d+)?|inf(?:inity)?|true|false)", re.IGNORECASE)
_SAMPLE_ROWS = 200


@dataclass(frozen=True, eq=False)
class Table:
    """The rows of a file, without its titles, units, blank rows and totals.

    Attributes
    ----------
    name
        What messages call the table.
    header
        The heading of each column. Without a header row they are ``"1"``, ``"2"`` and so on.
    units
        The unit that each column states, or an empty text.
    body
        The text of the cells, of shape (rows, columns).
    lines
        The line of the file on which each row stands.
    options
        What the user has said about the table.
    continental
        Whether semicolons part the cells.
    """

    name: str
    header: tuple[str, ...]
    units: tuple[str, ...] = field(repr=False)
    body: Texts = field(repr=False)
    lines: Integers = field(repr=False)
    options: TableOptions = field(repr=False)
    continental: bool = field(repr=False)

    def __len__(self) -> int:
        return len(self.body)

    def find(self, *wanted: str) -> str | None:
        """The first column that plays one of these roles, or has one of these names."""
        chosen = filter(None, map(self.chosen, wanted))
        usual = (
            self._by_name.get(name)
            for role in wanted
            if not self.denies(role)
            for name in SYNONYMS.get(role, (name_and_unit(role)[0],))
        )
        return next(chosen, None) or next(filter(None, usual), None)

    def chosen(self, role: str) -> str | None:
        """The column that the user has named for a role, if this table has it."""
        return next(filter(None, map(self.headed, self._chosen.get(role, ()))), None)

    def denies(self, role: str) -> bool:
        """Whether the user has said that no column plays a role."""
        return "" in self._chosen.get(role, ())

    def headed(self, heading: str) -> str | None:
        """The column with this heading, whatever its letter case or unit."""
        if heading in self._places:
            return heading
        name = name_and_unit(heading)[0]
        return next((h for h, own in self._names.items() if name and own == name), None)

    def require(self, *wanted: str) -> str:
        """As `find`, but a table without such a column is an error."""
        if column := self.find(*wanted):
            return column
        remedy = f" Name it with --column {wanted[0]}=NAME." if wanted[0] in SYNONYMS else ""
        raise SomnictaError(
            f'{self.name} has no "{wanted[0]}" column. It has: {quoted(self.header)}.{remedy}'
        )

    def unit(self, column: str) -> str:
        """The unit that a column states, or an empty text."""
        return self.units[self._places[column]]

    def cells(self, column: str) -> Texts:
        """The cells of a column."""
        return self.body[:, self._places[column]]

    def first(self, column: str) -> str:
        """The first cell of a column that is not missing, or an empty text."""
        return next((cell for cell in self.cells(column) if cell.lower() not in MISSING), "")

    def given(self, column: str) -> Mask:
        """Whether each cell of a column holds a value."""
        cells = self.cells(column)
        given = np.ones(len(cells), dtype=bool)
        # No word for "missing" begins with a digit, and nearly every value does.
        words = np.flatnonzero(~np.strings.isdigit(cells.astype("U1")))
        texts, which = distinct(cells[words].tolist())
        given[words] = np.array([text.lower() not in MISSING for text in texts], dtype=bool)[which]
        return given

    def categories(self, column: str) -> tuple[list[str], Integers]:
        """The different texts in a column, and which of them each row holds."""
        raw, rows = distinct(self.cells(column).tolist())
        texts, which = distinct([clean_text(text) for text in raw])
        longest = max(texts, key=len, default="")
        # An array of labels takes the room of its longest in every row.
        if len(longest) > MAX_TEXT_LENGTH or 4 * len(longest) * len(self) > MAX_TEXT_BYTES:
            row = int(np.argmax(which[rows] == texts.index(longest)))
            raise self.error(column, row, "is too long for a name. Shorten it.")
        return texts, which[rows]

    def texts(self, column: str) -> Labels:
        """The text of each cell of a column."""
        texts, which = self.categories(column)
        return np.array(texts, dtype=np.str_)[which]

    def numbers(self, column: str) -> Floats:
        """The numbers in a column, NaN where missing."""
        return self.numbers_in(self.cells(column), column)

    def numbers_in(self, cells: Texts, column: str) -> Floats:
        """As `numbers`, for a column's cells after some change to their text."""
        with self.reading(column):
            return parse_numbers(
                cells,
                stated=self.options.decimal,
                hint=self._decimal_hint,
                continental=self.continental,
            )

    def measurements(self, *besides: str | None) -> tuple[tuple[str, ...], Floats]:
        """The names and values of the columns of numbers, bookkeeping and those given aside."""
        skipped = {
            *besides,
            *map(self.find, ("onset", "time", "date", "epoch", "patient", "event")),
        }
        skipped |= {h for h, name in self._names.items() if is_bookkeeping(name)}
        columns = tuple(
            column for column in self.header if column not in skipped and self.is_numeric(column)
        )
        if not columns:
            raise SomnictaError(
                f"{self.name} has no column of measurements. It has: {quoted(self.header)}."
            )
        values = np.empty((len(self), len(columns)))
        for index, column in enumerate(columns):
            values[:, index] = self.numbers(column)
        return columns, values

    def take(self, rows: Mask | Integers) -> Self:
        """The table with only some rows."""
        if rows.dtype == bool and rows.all():
            return self
        return replace(self, body=self.body[rows], lines=self.lines[rows])

    def error(self, column: str, row: int, problem: str) -> SomnictaError:
        """An error about one cell. `problem` completes the sentence that names it."""
        cell = self.cells(column)[row]
        shown = cell if len(cell) <= 60 else cell[:57] + "..."
        return SomnictaError(
            f'{self.name}, line {self.lines[row]}: "{shown}" in column "{column}" {problem}'
        )

    def refuse(self, column: str, wrong: Mask, problem: str) -> None:
        """Raise an `error` about the first of the wrong rows, if there is one."""
        if wrong.any():
            raise self.error(column, int(np.argmax(wrong)), problem)

    @contextmanager
    def reading(self, column: str) -> Iterator[None]:
        """Give any `CellError` in the block the name of the file, the line and the column."""
        try:
            yield
        except CellError as error:
            raise self.error(column, error.row, error.problem) from None

    def is_numeric(self, column: str) -> bool:
        """Whether most values are numbers. A stray word among them is an error, found later."""
        sample = self._sample[:, self._places[column]].tolist()
        cells = [cell for cell in sample if cell.lower() not in MISSING] or [self.first(column)]
        numbers = [cell for cell in cells if _NUMERIC.fullmatch(cell)]
        if 2 * len(numbers) < len(cells):
            return False
        return not (has_date(numbers[0]) or is_time_of_day(numbers[0]))

    @cached_property
    def _sample(self) -> Texts:
        return self.body[:: max(len(self) // _SAMPLE_ROWS, 1)]

    @cached_property
    def _decimal_hint(self) -> DecimalMark | None:
        return decimal_mark(self._sample)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {heading: index for index, heading in enumerate(self.header)}

    @cached_property
    def _names(self) -> dict[str, str]:
        return {heading: name_and_unit(heading)[0] for heading in self.header}

    @cached_property
    def _chosen(self) -> dict[str, list[str]]:
        return chosen_columns(self.options)

    @cached_property
    def _by_name(self) -> dict[str, str]:
        """Columns by their plain names. One that the user has given a role plays no other."""
        taken = set(map(self.chosen, self._chosen))
        return {name: h for h, name in reversed(self._names.items()) if h not in taken}


def clean_text(text: str) -> str:
    """A cell's text in one form, without the apostrophe that keeps it from being a formula."""
    return _DEFUSED.sub("", unicodedata.normalize("NFC", text).strip())

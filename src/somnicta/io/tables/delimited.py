"""The cells of a CSV or TSV file."""

import csv
import re
from collections.abc import Iterator, Set
from itertools import islice, repeat

import numpy as np

from somnicta.core.arrays import Integers
from somnicta.core.errors import SomnictaError
from somnicta.io.tables.cells import MAX_COLUMNS, Cells, check_shape, empty_body, fitted
from somnicta.io.tables.layout import HEAD_ROWS, Layout, find_layout

MAX_LINES = 15_000_000
MAX_LINE_LENGTH = 50 * MAX_COLUMNS

_SEPARATORS = "\t;,|"
_DECLARATION = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_INVISIBLE = ("\0", "\x1a", "\ufeff", "\u200b")  # Padding, an old end mark, zero widths.
_BINARY = re.compile(r"[\x01-\x08]")
_BLOCK_CELLS = 50_000
# Short rows are padded, which must not turn a small file into a huge table.
_FREE_CELLS, _CELLS_PER_CHARACTER = 1_000_000, 4

_Block = tuple[list[str], Integers]
"""The cells of some rows end to end, and the line of each row."""


def delimited_cells(text: str, expected: Set[str], name: str) -> Cells:
    """The cells of a text, given the headings that mark its header."""
    lines = _lines(text, name)
    separator, layout, start = _choose_separator(lines[:HEAD_ROWS], expected, name)
    if separator == " ":
        separator, lines = "\t", ["\t".join(line.split()) for line in lines]
    rows = _head(lines[start:HEAD_ROWS], separator, name)[0]
    width = len(layout.header) or max(map(len, rows), default=0)
    if (len(lines) - start) * width > _FREE_CELLS + _CELLS_PER_CHARACTER * len(text):
        raise SomnictaError(
            f"{name} has {width:,} columns, but its rows stop far short of them. "
            "Delete the columns that are not used."
        )
    body = empty_body(len(lines) - start, width, name)
    numbers, count = np.empty(len(body), dtype=np.int64), 0
    quoted = '"' in text
    blocks = _quoted_blocks if quoted else _plain_blocks
    for cells, block in blocks(lines, start, separator, width, name) if width else ():
        body.reshape(-1)[count * width : (count + len(block)) * width] = cells
        numbers[count : count + len(block)] = block
        count += len(block)
    return Cells(layout.header, body[:count], numbers[:count], continental=separator == ";")


def _lines(text: str, name: str) -> list[str]:
    for character in _INVISIBLE:
        text = text.replace(character, "")
    if _BINARY.search(text, 0, 4096):
        raise SomnictaError(f"{name} is not text. Save it as CSV, TSV or xlsx, and name it so.")
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > MAX_LINES:
        raise SomnictaError(f"{name} has more than the limit of {MAX_LINES:,} lines. Split it.")
    lines = text.rstrip().split("\n")
    if max(map(len, lines)) > MAX_LINE_LENGTH:
        raise SomnictaError(
            f"{name} has a line of over {MAX_LINE_LENGTH:,} characters, so it is no table. "
            "Give a CSV, TSV or xlsx file."
        )
    return ["" if line.startswith("```") else line for line in lines] if "```" in text else lines


def _choose_separator(head: list[str], expected: Set[str], name: str) -> tuple[str, Layout, int]:
    """The separator that shows the best header, the layout, and the first line of the body."""
    if declared := _DECLARATION.fullmatch(head[0]):
        head, separators = ["", *head[1:]], declared[1]
    else:
        # The first stands also for a file of one column.
        present = [mark for mark in _SEPARATORS[1:] if any(mark in line for line in head)]
        separators = "".join([_SEPARATORS[0], *present])
    readings = []
    for separator in separators:
        rows, starts = _head(head, separator, name)
        layout = find_layout(rows, expected)
        readings.append((separator, layout, starts[layout.first]))
    # A header that another separator divides is no single heading, as in ",probability".
    divided = {start for _, layout, start in readings if len(layout.header) > 1}
    readings = [r for r in readings if len(r[1].header) != 1 or r[2] not in divided]
    best = max(readings, key=lambda reading: reading[1].merit)
    if best[1].merit == (0, 1):
        # Labels and dates hold spaces too, so only several known headings prove that they part.
        spaced = find_layout([line.split()[:MAX_COLUMNS] for line in head], expected)
        if spaced.merit[0] > max(len(spaced.header) / 2, 1):
            return " ", spaced, spaced.first
    return best


def _head(lines: list[str], separator: str, name: str) -> tuple[list[list[str]], list[int]]:
    """The rows in some lines, and the line on which each begins, then the line after the last."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, starts = [], [0]
    try:
        for row in reader:
            check_shape(1, len(row), name)
            rows.append(row)
            starts.append(reader.line_num)
    except csv.Error:
        # A very long line under the wrong separator is one oversized cell.
        return [], [0]
    return rows, starts


def _plain_blocks(
    lines: list[str], start: int, separator: str, width: int, name: str
) -> Iterator[_Block]:
    """Without quotes, a block of even rows splits in one call, several times as fast as `csv`."""
    size = max(_BLOCK_CELLS // width, 1)
    for first in range(start, len(lines), size):
        block = lines[first : first + size]
        counts = np.fromiter(map(str.count, block, repeat(separator)), np.int64, len(block))
        for index in np.flatnonzero(counts != width - 1).tolist():
            row = fitted(block[index].split(separator), width, first + index + 1, name)
            block[index] = separator.join(row)
        yield _split(separator.join(block), separator), first + 1 + np.arange(len(block))


def _split(text: str, separator: str) -> list[str]:
    edges = (f" {separator}", f"{separator} ", *{"\t"}.difference(separator))
    padded = not text.isascii() or text != text.strip(" ") or any(e in text for e in edges)
    return list(map(str.strip, text.split(separator))) if padded else text.split(separator)


def _quoted_blocks(
    lines: list[str], start: int, separator: str, width: int, name: str
) -> Iterator[_Block]:
    source = map(str.rstrip, islice(lines, start, None), repeat(" "))
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    cells: list[str] = []
    numbers: list[int] = []
    line = start + 1
    try:
        for row in reader:
            cells += map(str.strip, row if len(row) == width else fitted(row, width, line, name))
            numbers.append(line)
            line = start + reader.line_num + 1
            if len(cells) >= _BLOCK_CELLS:
                yield cells, np.array(numbers, dtype=np.int64)
                cells, numbers = [], []
    except csv.Error as error:
        raise SomnictaError(
            f"{name}, line {line} has a quote out of place ({error}). Close or remove it."
        ) from error
    yield cells, np.array(numbers, dtype=np.int64)

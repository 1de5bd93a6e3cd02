"""The cells of an xlsx workbook."""

import re
import zipfile
import zlib
from collections.abc import Set
from datetime import timedelta
from functools import reduce

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from somnicta.core.errors import SomnictaError, quoted
from somnicta.io.files import PathLike
from somnicta.io.tables.cells import Cells, empty_body
from somnicta.io.tables.layout import HEAD_ROWS, find_layout
from somnicta.io.text import check_file, check_size, unpacked_limit

MAX_SHEET_CELLS = 10_000_000

# A cell that is only formatted closes itself, and takes no room.
_FILLED_CELL = re.compile(rb"""[<:]c\s[^<>]*?\br=["']([A-Za-z]+)(\d{1,12})["'][^<>]*(?<!/)>""")
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)


def workbook_cells(path: PathLike, expected: Set[str], sheet: str | None) -> Cells:
    """The cells of the named sheet, or of the only one that holds a table."""
    check_file(path)
    try:
        _check_extent(path)
        with CalamineWorkbook.from_path(path) as book:
            sheets = {
                name: _sheet_cells(book, name, expected, str(path))
                for name in _sheet_names(book, sheet, path)
            }
    except _DAMAGE as error:
        raise SomnictaError(
            f"{path} is no readable workbook ({error}). Save it again as xlsx or CSV."
        ) from error
    filled = [name for name, (cells, _) in sheets.items() if len(cells.body)] or list(sheets)[:1]
    tables = [name for name in filled if sheets[name][1]] or filled
    if len(tables) != 1:
        raise SomnictaError(f"{path} has the sheets {quoted(tables)}. Pick one with --sheet.")
    return sheets[tables[0]][0]


def _check_extent(path: PathLike) -> None:
    """Refuse a bomb, or a far stray cell: a sheet is held as one dense block up to its last."""
    with zipfile.ZipFile(path) as archive:
        check_size(sum(part.file_size for part in archive.infolist()), unpacked_limit(path), path)
        area = sum(_area(archive.read(part)) for part in archive.infolist())
    if area > MAX_SHEET_CELLS:
        raise SomnictaError(
            f"{path} spans {area:,} cells, and the limit for a workbook is {MAX_SHEET_CELLS:,}. "
            "Delete stray cells, or save it as CSV."
        )


def _area(xml: bytes) -> int:
    columns, rows = set(), 0
    for cell in _FILLED_CELL.finditer(xml):
        columns.add(cell[1][:8].upper())
        rows = max(rows, int(cell[2]))
    numbers = (reduce(lambda total, letter: 26 * total + letter - 64, name, 0) for name in columns)
    return rows * max(numbers, default=0)


def _sheet_names(book: CalamineWorkbook, sheet: str | None, path: PathLike) -> list[str]:
    shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if sheet is None:
        return shown
    named = [name for name in book.sheet_names if name.casefold() == sheet.casefold()]
    if not named and len(shown) > 1:
        raise SomnictaError(f'{path} has no sheet "{sheet}". It has: {quoted(shown)}.')
    return named or shown


def _sheet_cells(
    book: CalamineWorkbook, sheet: str, expected: Set[str], name: str
) -> tuple[Cells, bool]:
    """A sheet's cells, and whether it has a familiar heading."""
    content = book.get_sheet_by_name(sheet, load_merged_cells=False)
    rows = content.to_python()
    layout = find_layout([list(map(_text, row)) for row in rows[:HEAD_ROWS]], expected)
    body = empty_body(len(rows) - layout.first, len(rows[0]) if rows else 0, name)
    body.reshape(-1)[:] = [_text(value) for row in rows[layout.first :] for value in row]
    lines = (content.start or (0, 0))[0] + layout.first + 1 + np.arange(len(body))
    return Cells(layout.header, body, lines), layout.merit[:1] > (0,)


def _text(value: object) -> str:
    """A typed cell as text that cannot be read in two ways."""
    if isinstance(value, timedelta):
        return f"{value.total_seconds()} s"
    if isinstance(value, float):
        text = repr(value).removesuffix(".0")
        # With a fourth decimal, 1.234 cannot be taken for a thousand and more.
        return text + "0" if text[-4:-3] == "." else text
    return " ".join(str(value).strip().splitlines())

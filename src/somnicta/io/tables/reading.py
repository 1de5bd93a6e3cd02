"""From a file to a `Table`."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace

import numpy as np

from somnicta.core.arrays import Mask
from somnicta.core.errors import SomnictaError, quoted, warn
from somnicta.io.files import PathLike
from somnicta.io.options import DEFAULT_OPTIONS, TableOptions, by_key
from somnicta.io.tables.cells import Cells, as_texts
from somnicta.io.tables.dates import has_date
from somnicta.io.tables.delimited import delimited_cells
from somnicta.io.tables.formats import WORKBOOK_SUFFIXES, suffix_of
from somnicta.io.tables.layout import expected_names, is_value, units_in
from somnicta.io.tables.roles import name_and_unit
from somnicta.io.tables.table import Table, clean_text
from somnicta.io.text import read_text

_SUMMARY = re.compile(r"(grand )?(totals?|sum|summe|gesamt|mean|average):?", re.IGNORECASE)
_OTHER_FORMATS = re.compile(
    r"\.(xlsb?|ods|numbers|[eb]df|mat|np[yz]|parquet|pdf|docx?|zip|json|xml)"
)
_LONGEST_HEADING = 200


def read_table(
    path: PathLike, options: TableOptions = DEFAULT_OPTIONS, headings: Iterable[str] = ()
) -> Table:
    """Read a CSV, TSV or xlsx file, as text that is typed column by column on request.

    Parameters
    ----------
    path
        A text file may be gzipped, and have any usual separator and encoding.
    options
        What the file cannot say about itself.
    headings
        Names, in lower case, that mark the header row of this kind of table, besides the usual.
    """
    cells = _read_cells(path, options, {*expected_names(options), *headings})
    if not cells.body.shape[1]:
        raise SomnictaError(f"{path} is empty. Export it again.")
    header = _headings(cells.header, cells.body.shape[1])
    units = [name_and_unit(heading)[1] for heading in header]
    data = _data_rows(cells)
    if cells.header and data.any():
        top = int(np.argmax(data))
        if stated := units_in(cells.body[top].tolist()):
            units, data[top] = [own or unit for own, unit in zip(units, stated, strict=True)], False
    table = Table(
        str(path), header, tuple(units), cells.body, cells.lines, options, cells.continental
    )
    return _filtered(_with_named_index(table.take(data)))


def _read_cells(path: PathLike, options: TableOptions, expected: Set[str]) -> Cells:
    suffix = suffix_of(path)
    if _OTHER_FORMATS.fullmatch(suffix):
        raise SomnictaError(f"{path} is no CSV, TSV or xlsx table. Save it as one of those.")
    if suffix in WORKBOOK_SUFFIXES:
        from somnicta.io.tables.workbook import workbook_cells

        return workbook_cells(path, expected, options.sheet)
    return delimited_cells(read_text(path, options.encoding), expected, str(path))


def _headings(typed: Sequence[str], width: int) -> tuple[str, ...]:
    """A different heading for each column."""
    if not typed:
        return tuple(str(number + 1) for number in range(width))
    seen: Counter[str] = Counter()
    headings = []
    for index, cell in enumerate(typed):
        heading = clean_text(cell.removeprefix("# ")[:_LONGEST_HEADING]) or f"Unnamed: {index}"
        headings.append(f"{heading}.{seen[heading]}" if seen[heading] else heading)
        seen[heading] += 1
    return tuple(headings)


def _with_named_index(table: Table) -> Table:
    """The table with a heading for an index of dates and times, which pandas leaves blank."""
    index = table.header[0]
    if index == "Unnamed: 0" and not table.find("time") and has_date(table.first(index)):
        return replace(table, header=("time", *table.header[1:]))
    return table


def _data_rows(cells: Cells) -> Mask:
    """Which rows are not blank, a comment, the header again or a total at the foot."""
    leads = cells.body[:, 0]
    data: Mask = leads.astype("U2") != "# "
    blank = np.flatnonzero(leads == "")
    data[blank] = (cells.body[blank] != "").any(axis=1)
    if cells.header:
        again = np.flatnonzero(leads == cells.header[0].strip())
        data[again] &= (cells.body[again] != as_texts(map(str.strip, cells.header))).any(axis=1)
    elif cells.body.shape[1] == 1:
        data &= ~np.strings.startswith(leads, "#") | (leads == "#N/A")
    for row in np.flatnonzero(data)[:-4:-1]:
        words = [cell for cell in cells.body[row] if cell]
        if not _SUMMARY.fullmatch(words[0]):
            break
        data[row] = False
    return data


def _filtered(table: Table) -> Table:
    for heading, values in by_key(table.options.where, "--where").items():
        column = table.headed(heading) or table.find(heading)
        if column is None:
            warn(f'{table.name} has no column "{heading}", so --where keeps all of its rows.')
            continue
        texts, which = table.categories(column)
        wanted = set(map(_comparable, values))
        kept = np.array([_comparable(text) in wanted for text in texts], dtype=bool)
        if texts and not kept.any():
            warn(f"No row of {table.name} has {column} {quoted(values)}. It has: {quoted(texts)}.")
        table = table.take(kept[which])
    return table


def _comparable(text: str) -> str:
    return text.removesuffix(".0") if is_value(text) else text.casefold()

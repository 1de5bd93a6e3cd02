"""``somnicta compare``."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from somnicta.cli.options import NO_TABLE_FLAGS, TableFlags
from somnicta.cli.terminal import show
from somnicta.core.errors import SomnictaError, quoted
from somnicta.io.hypnograms import read_hypnogram
from somnicta.io.options import by_key
from somnicta.io.tables.reading import read_table
from somnicta.sleep.comparison import agreement


def compare(
    reference: Path,
    other: Path,
    /,
    *,
    merge: Literal[2, 3, 4] | None = None,
    other_column: str | None = None,
    json: bool = False,
    tables: TableFlags = NO_TABLE_FLAGS,
) -> None:
    """Measure the agreement of two hypnograms.

    Epochs are joined by time. Those that the reference leaves UNKNOWN are skipped, and the
    other's UNKNOWN counts as wrong.

    Parameters
    ----------
    reference
        The hypnogram taken as true.
    other
        The hypnogram to judge.
    merge
        Compare on 4 stages (wake, light, deep, REM), 3 (wake, NREM, REM) or 2 (wake, sleep).
    other_column
        The column that holds the other's stages, as for two scorers in one table.
    json
        Print the figures as JSON.
    """
    its_tables = _staged_by(other_column, other, tables) if other_column else tables
    pair = read_hypnogram(reference, tables), read_hypnogram(other, its_tables)
    result = agreement(*pair, merge=merge, names=(str(reference), str(other)))
    show(str(result), result.to_dict(), as_json=json)


def _staged_by(column: str, path: Path, tables: TableFlags) -> TableFlags:
    """The flags that read a table's stages from this column."""
    table = read_table(path, tables)
    # The reader would fall back on the usual names, and so compare a scorer with themselves.
    if table.headed(column) is None:
        raise SomnictaError(f'{path} has no column "{column}". It has: {quoted(table.header)}.')
    roles = by_key(tables.columns, "--column") | {"stage": [column]}
    pairs = (f"{role}={name}" for role, names in roles.items() for name in names)
    return replace(tables, columns=tuple(pairs))

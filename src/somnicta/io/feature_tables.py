"""Reading and writing tables of one row of features per epoch."""

from typing import Any

from somnicta.core.features import FeatureTable
from somnicta.core.rows import feature_rows
from somnicta.core.time import SECOND
from somnicta.io.files import PathLike
from somnicta.io.hypnograms.tabular import epoch_onsets, row_stages
from somnicta.io.options import DEFAULT_OPTIONS, TableOptions
from somnicta.io.tables.reading import read_table
from somnicta.io.tables.times import second_zero
from somnicta.io.tables.writing import clock_columns, write_table


def read_feature_table(path: PathLike, options: TableOptions = DEFAULT_OPTIONS) -> FeatureTable:
    """Read a table with ``onset``, columns of numbers and perhaps ``stage``.

    Parameters
    ----------
    path
        A CSV, TSV or xlsx file. Gaps, and rows that lack a value, become missing epochs.
    options
        What the file cannot say about itself.
    """
    table = read_table(path, options)
    table.require("onset", "time", "date", "epoch")
    onsets, clock = epoch_onsets(table)
    return feature_rows(
        onsets,
        clock,
        *table.measurements(table.find("stage")),
        stages=row_stages(table),
        start=second_zero(table, onsets, clock),
        name=table.name,
    )


def write_feature_table(table: FeatureTable, path: PathLike) -> None:
    """Write ``onset``, ``stage`` if labelled, the features, and ``time`` if known."""
    columns: dict[str, Any] = {"onset": table.grid.onsets / SECOND}
    if table.stages is not None:
        columns["stage"] = table.stages
    write_table(columns | table.named_columns() | clock_columns(table.grid), path)

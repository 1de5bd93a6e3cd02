"""The one reader and writer of tables: CSV, TSV and workbooks as people save them."""

from typing import TYPE_CHECKING

from somnicta._lazy import lazy_names

if TYPE_CHECKING:
    from somnicta.io.options import TableOptions as TableOptions
    from somnicta.io.tables.formats import is_table as is_table
    from somnicta.io.tables.reading import read_table as read_table
    from somnicta.io.tables.table import Table as Table
    from somnicta.io.tables.writing import Times as Times
    from somnicta.io.tables.writing import write_table as write_table

__all__, __getattr__ = lazy_names(
    "somnicta.io",
    {
        "Table": "tables.table",
        "TableOptions": "options",
        "Times": "tables.writing",
        "is_table": "tables.formats",
        "read_table": "tables.reading",
        "write_table": "tables.writing",
    },
)

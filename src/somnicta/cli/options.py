"""The flags of every command that reads a table."""

from dataclasses import dataclass
from typing import Annotated

from cyclopts import Group, Parameter

from somnicta.io.options import Coding, DateOrder, DecimalMark, TableOptions, TimeUnit


@Parameter(name="*", group=Group("Reading tables", sort_key=9), show_default=False)
@dataclass(frozen=True, kw_only=True)
class TableFlags(TableOptions):
    """`TableOptions`, from the command line.

    Attributes
    ----------
    columns
        ROLE=NAME: the column that holds the onset, end, duration, date, stage, patient,
        probability, score or frequency.
    where
        COLUMN=VALUE: read only these rows.
    labels
        LABEL=STAGE: what a label or a code means.
    coding
        What integer stages mean. aasm: 0 wake, 1-3 N1-N3, 4 REM. rk: 0 wake, 1-4 stages 1-4,
        5 REM. ucddb: 0 wake, 1 REM, 2-5 stages 1-4.
    epoch
        Length of an epoch. By default what the times show, or else 30 s.
    date_order
        Whether the day or the month comes first in 01/02/2024.
    start_date
        Date of the first row, where rows give only a time of day.
    timezone
        Zone of times that name none, such as Europe/Paris.
    time_unit
        Unit of times that are plain numbers. serial is a spreadsheet's count of days.
    decimal
        The decimal mark, for numbers such as 1,234.
    encoding
        Encoding of a file that is neither Unicode nor Western, such as cp1251.
    sheet
        The sheet of a workbook.
    """

    columns: Annotated[tuple[str, ...], Parameter(name="--column")] = ()
    where: tuple[str, ...] = ()
    labels: Annotated[tuple[str, ...], Parameter(name="--rename")] = ()
    coding: Coding | None = None
    epoch: str | None = None
    date_order: DateOrder | None = None
    start_date: str | None = None
    timezone: str | None = None
    time_unit: TimeUnit | None = None
    decimal: DecimalMark | None = None
    encoding: str | None = None
    sheet: str | None = None


NO_TABLE_FLAGS = TableFlags()

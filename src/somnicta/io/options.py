"""What a table cannot say about itself, and its reader must be told."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any, Literal

from somnicta.core.errors import SomnictaError
from somnicta.core.time import Duration

Pairs = Mapping[Any, str | Sequence[str]] | Sequence[str]
"""A mapping, or texts of the form ``"key=value"``."""

Coding = Literal["aasm", "rk", "ucddb"]
DateOrder = Literal["dmy", "mdy"]
DecimalMark = Literal["point", "comma"]
TimeUnit = Literal["us", "ms", "s", "min", "h", "d", "serial"]


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """How to read a table. Most tables need none of these.

    Attributes
    ----------
    columns
        Which column plays a role, as in ``{"onset": "Beginn"}``. A table without that column is
        read by the usual names. ``{"patient": "subject+run"}`` joins two columns, and
        ``{"end": ""}`` says that no column plays the role.
    where
        Keep only the rows with a value in a column, as in ``{"night": "2"}``.
    labels
        The stage that a label or a code stands for, as in ``{"Wakker": "AWAKE"}``.
    coding
        What integer stages mean. ``"aasm"``: 0 wake, 1 to 3 N1 to N3, 4 REM. ``"rk"``: 0 wake,
        1 to 4 stages 1 to 4, 5 REM. ``"ucddb"``: 0 wake, 1 REM, 2 to 5 stages 1 to 4.
    epoch
        Length of an epoch, in seconds. By default it is what the times show, or else 30 s.
    date_order
        Whether the day or the month comes first in a date such as 01/02/2024.
    start_date
        The date of the first row, such as ``"2024-01-31"``, where rows give only a time of day.
    timezone
        The zone of times that name none, such as ``"Europe/Paris"``.
    time_unit
        The unit of times that are plain numbers, where the header names none. The default is
        seconds; ``"serial"`` is a spreadsheet's count of days.
    decimal
        The decimal mark, for numbers such as 1,234.
    encoding
        The encoding of a file that is neither Unicode nor Western, such as ``"cp1251"``.
    sheet
        The sheet of a workbook, where several hold data.
    """

    columns: Pairs = ()
    where: Pairs = ()
    labels: Pairs = ()
    coding: Coding | None = None
    epoch: Duration | None = None
    date_order: DateOrder | None = None
    start_date: str | None = None
    timezone: str | tzinfo | None = None
    time_unit: TimeUnit | None = None
    decimal: DecimalMark | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        choices: dict[str, Any] = {"coding": Coding, "date_order": DateOrder}
        choices |= {"time_unit": TimeUnit, "decimal": DecimalMark}
        for option, kind in choices.items():
            if (value := getattr(self, option)) not in (None, *kind.__args__):
                allowed = ", ".join(kind.__args__)
                raise SomnictaError(f'The option {option} is "{value}". Use one of: {allowed}.')


DEFAULT_OPTIONS = TableOptions()


def by_key(pairs: Pairs, flag: str) -> dict[str, list[str]]:
    """The values that an option gives to each key. `flag` is what messages call the option."""
    if isinstance(pairs, Mapping):
        return {
            str(key): list(map(str, value)) if isinstance(value, list | tuple) else [str(value)]
            for key, value in pairs.items()
        }
    values: dict[str, list[str]] = {}
    for pair in [pairs] if isinstance(pairs, str) else pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise SomnictaError(f'{flag} is "{pair}". Give it as KEY=VALUE.')
        values.setdefault(key.strip(), []).append(value.strip())
    return values

"""Results as plain data and plain text."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from datetime import date
from typing import Any


def plain(value: Any) -> Any:
    """A value as data that is valid JSON: an undefined number is ``None``, a date is ISO text."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    return plain(value.tolist()) if hasattr(value, "tolist") else value


def number(value: float, spec: str = ".3f") -> str:
    """A number in the given format, or ``n/a`` if it is undefined."""
    return format(value, spec) if math.isfinite(value) else "n/a"


def text_table(rows: Iterable[Sequence[object]], align: str = "<>") -> str:
    """Rows in aligned columns. `align` has a ``<`` or ``>`` per column, and its last repeats."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    specs = [f"{align[min(n, len(align) - 1)]}{width}" for n, width in enumerate(widths)]
    return "\n".join("  ".join(map(format, row, specs)).rstrip() for row in cells)

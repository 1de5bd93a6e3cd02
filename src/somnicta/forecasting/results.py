"""What all results share: the rule for undefined ratios, and the ways out to dicts and JSON."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from somnicta.core.plain import plain


def ratio(part: float, whole: float) -> float:
    """`part` over `whole`, and NaN rather than 0 where there is no whole."""
    return part / whole if whole else math.nan


@dataclass(frozen=True, eq=False)
class Result:
    """An immutable set of figures. Two are equal if their figures are, undefined ones included."""

    def to_dict(self) -> dict[str, Any]:
        """The figures by name. An undefined one is NaN."""
        shown = (field.name for field in fields(self) if field.repr)
        return {name: _exported(getattr(self, name)) for name in shown}

    def to_json(self) -> str:
        """The figures as JSON. An undefined one is ``null``."""
        return json.dumps(plain(self.to_dict()), indent=2, allow_nan=False)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self.to_json() == other.to_json()

    def __hash__(self) -> int:
        return hash(self.to_json())


def _exported(value: Any) -> Any:
    if isinstance(value, Result):
        return value.to_dict()
    if isinstance(value, Mapping):
        return {key: _exported(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [_exported(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray) else value

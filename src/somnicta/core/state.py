"""Fitted state as plain data: JSON values and named arrays, with no pickle.

A frozen dataclass marked `storable` may hold numbers, texts, ``None``, numeric arrays, tuples
of these and other storable values. Its kind and field names are part of the model format.
"""

from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from somnicta.core.errors import SomnictaError

Arrays = dict[str, NDArray[Any]]
_Class = TypeVar("_Class", bound=type)
_KINDS: dict[str, type] = {}


def storable(kind: str) -> Callable[[_Class], _Class]:
    """Let a dataclass be stored under the name `kind`."""

    def register(cls: _Class) -> _Class:
        _KINDS[kind] = cls
        return cls

    return register


def flatten(value: Any, arrays: Arrays) -> Any:
    """A value as JSON data, with its arrays moved into `arrays` and referred to by name."""
    if isinstance(value, np.ndarray):
        name = str(len(arrays))
        arrays[name] = value
        return {"array": name}
    if isinstance(value, tuple | list):
        return [flatten(item, arrays) for item in value]
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    kind = {cls: kind for kind, cls in _KINDS.items()}[type(value)]
    state = {field.name: flatten(getattr(value, field.name), arrays) for field in fields(value)}
    return {"kind": kind, "state": state}


def restore(data: Any, arrays: Mapping[str, NDArray[Any]]) -> Any:
    """The value that `flatten` took apart."""
    if isinstance(data, list):
        return tuple(restore(item, arrays) for item in data)
    if not isinstance(data, dict):
        return data
    if "array" in data:
        return arrays[data["array"]]
    if data["kind"] not in _KINDS:
        raise SomnictaError(f'it holds a part of the unknown kind "{data["kind"]}"')
    state = {name: restore(item, arrays) for name, item in data["state"].items()}
    return _KINDS[data["kind"]](**state)

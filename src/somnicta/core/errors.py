"""The error and the warning that Somnicta raises, and wording that they share."""

import warnings
from collections.abc import Iterable
from importlib import import_module
from types import ModuleType


class SomnictaError(ValueError):
    """Input that cannot be used. The message names the value and the remedy."""


class SomnictaWarning(UserWarning):
    """Something about the input that does not stop the work but bears on the result."""


def warn(message: str) -> None:
    """Issue a `SomnictaWarning`."""
    warnings.warn(message, SomnictaWarning, stacklevel=3)


def quoted(names: Iterable[object], most: int = 12) -> str:
    """Names as ``"a", "b", "c"``, cut short after `most` of them."""
    listed = [f'"{name}"' for name in names]
    rest = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise SomnictaError(
            f'{purpose} needs the "{extra}" extra. Install it with: pip install "somnicta[{extra}]"'
        ) from error

"""The named ways to train a stager."""

from somnicta.core.errors import SomnictaError, quoted
from somnicta.sleep import published
from somnicta.sleep.default import DEFAULT
from somnicta.sleep.model import Method

METHODS = {"default": DEFAULT, **published.METHODS}


def method_named(name: str) -> Method:
    """The method of that name."""
    if name not in METHODS:
        raise SomnictaError(f'There is no method "{name}". Choose from: {quoted(METHODS)}.')
    return METHODS[name]

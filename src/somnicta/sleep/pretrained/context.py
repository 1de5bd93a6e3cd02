"""What surrounds a row: its near neighbours, and the patient's baseline over hours."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from somnicta.core.arrays import Floats, Integers

BASELINE_ROWS = 960
"""How far a baseline reaches back and, offline, ahead: 8 h, so days are never mixed up."""

PRIOR_ROWS = 8.0
"""A baseline counts for half when it rests on this many rows."""

_Real = TypeVar("_Real", bound=np.floating[Any])


def baseline_sums(values: Floats, *, causal: bool) -> Floats:
    """For each row, the sum of the rows within reach of its baseline."""
    totals = np.cumsum(values, axis=0)
    last = np.minimum(np.arange(len(values)) + (0 if causal else BASELINE_ROWS), len(values) - 1)
    sums: Floats = totals[last]
    sums[BASELINE_ROWS + 1 :] -= totals[: -BASELINE_ROWS - 1]
    return sums


def neighbours(rows: NDArray[_Real], runs: Integers, lag: int) -> NDArray[_Real]:
    """For each row, the one `lag` rows earlier, or zeros if that lies in another run."""
    if lag < 0:
        return neighbours(rows[::-1], runs[::-1], -lag)[::-1]
    if lag == 0:
        return rows
    earlier = np.zeros_like(rows)
    earlier[lag:] = rows[:-lag]
    earlier[lag:][runs[lag:] != runs[:-lag]] = 0
    return earlier


def run_numbers(usable: NDArray[np.bool_]) -> Integers:
    """A number that the rows of each usable run share, and that no other row has."""
    return 2 * np.cumsum(~usable) + usable

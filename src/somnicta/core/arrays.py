"""Array types, and the run-length arithmetic that several packages need."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]
Labels = NDArray[np.str_]


def true_runs(mask: Mask) -> tuple[Integers, Integers]:
    """The first index of each run of true values, and the index after its last."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[::2], edges[1::2]


def equal_runs(values: NDArray[Any]) -> tuple[Integers, Integers]:
    """The first index of each run of equal values, and the index after its last."""
    changes = np.flatnonzero(values[1:] != values[:-1]) + 1
    edges = np.concatenate([[0], changes, [len(values)]]) if len(values) else changes
    return edges[:-1], edges[1:]


def index_ranges(starts: Integers, stops: Integers) -> tuple[Integers, Integers]:
    """For every index in each of the half-open ranges: the number of its range, and the index."""
    lengths = stops - starts
    owners = np.repeat(np.arange(lengths.size), lengths)
    return owners, np.arange(owners.size) + (stops - np.cumsum(lengths))[owners]


def softmax(scores: NDArray[np.floating[Any]]) -> Floats:
    """Probabilities along the last axis, from their logs up to a constant."""
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True), dtype=np.float64)
    probabilities: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return probabilities

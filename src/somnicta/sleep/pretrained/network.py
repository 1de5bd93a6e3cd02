"""A small residual convolutional network over epochs, run with NumPy.

It reads the rows twice. A first guess at each row's stage, from that row alone, gives the
patient's own baseline for each stage. The second reading sees how far each row lies from those
baselines, which undoes much of a montage's colouring without assuming any mix of stages.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from somnicta.core.arrays import Floats, Mask, softmax
from somnicta.core.state import storable
from somnicta.sleep.pretrained.context import (
    BASELINE_ROWS,
    PRIOR_ROWS,
    baseline_sums,
    neighbours,
    run_numbers,
)

LIMIT = 6.0
"""Inputs are cut off at this many standard deviations."""

Reals = NDArray[np.floating[Any]]


@storable("dense-layer")
@dataclass(frozen=True, eq=False)
class Dense:
    """An affine layer, with weights of shape (inputs, outputs)."""

    weights: Reals
    bias: Reals

    def __call__(self, rows: Reals) -> Reals:
        """The layer's output, at the precision of `rows`."""
        output: Reals = rows @ self.weights.astype(rows.dtype)
        output += self.bias.astype(rows.dtype)
        return output


@storable("perceptron")
@dataclass(frozen=True, eq=False)
class Perceptron:
    """Two layers with a rectifier between them."""

    hidden: Dense
    output: Dense

    def __call__(self, rows: Reals) -> Reals:
        """The output for each row."""
        return self.output(np.maximum(self.hidden(rows), 0))


@storable("scalp-network")
@dataclass(frozen=True, eq=False)
class Network:
    """One trained network.

    Attributes
    ----------
    encoder, guess
        Describe a row by itself, and guess its stage from that.
    merger
        Joins that description to the row's distances from the baselines.
    blocks, lags
        The residual blocks, and how many rows back each looks. A negative lag looks ahead.
    output
        Gives the log odds of the stages.
    """

    encoder: Perceptron
    guess: Dense
    merger: Perceptron
    blocks: tuple[Perceptron, ...]
    lags: tuple[tuple[int, ...], ...]
    output: Dense

    @property
    def causal(self) -> bool:
        """Whether it sees no later row."""
        return min(map(min, self.lags)) >= 0

    @property
    def reach(self) -> int:
        """How many rows back or ahead can sway a row."""
        return BASELINE_ROWS + sum(map(max, self.lags))

    def probabilities(self, shapes: Reals, positions: Floats, usable: Mask) -> Floats:
        """The probability of each stage, of shape (rows, stages).

        Parameters
        ----------
        shapes
            The whitened measures without their level. Their precision is that of the work.
        positions
            The whitened measures with their level, of which only differences count.
        usable
            Which rows to trust.
        """
        described = np.maximum(self.encoder(shapes.clip(-LIMIT, LIMIT)), 0)
        # Beside a baseline for each stage there is one of all rows.
        weights = np.column_stack([softmax(self.guess(described)), usable]) * usable[:, None]
        compared = _against_baselines(positions, weights, causal=self.causal)
        state = self.merger(np.hstack([described, *compared], dtype=shapes.dtype))
        runs = run_numbers(usable)
        for block, lags in zip(self.blocks, self.lags, strict=True):
            normal = _normalised(state)
            state += block(np.hstack([neighbours(normal, runs, lag) for lag in lags]))
        return softmax(self.output(_normalised(state)))


def _against_baselines(positions: Floats, weights: Floats, *, causal: bool) -> list[Floats]:
    """Each row less each baseline, shrunk by how little that rests on; and the shrinkage."""
    counts = baseline_sums(weights, causal=causal)
    differences = counts[:, :, None] * positions[:, None]
    differences -= baseline_sums(weights[:, :, None] * positions[:, None], causal=causal)
    differences /= counts[:, :, None] + PRIOR_ROWS
    differences.clip(-LIMIT, LIMIT, out=differences)
    return [differences.reshape(len(positions), -1), counts / (counts + PRIOR_ROWS)]


def _normalised(rows: Reals) -> Reals:
    """Each row brought to mean 0 and variance 1."""
    rows = rows - np.einsum("rw->r", rows)[:, None] / rows.shape[1]
    mean_square = np.einsum("rw,rw->r", rows, rows)[:, None] / rows.shape[1]
    return np.asarray(rows / np.sqrt(mean_square + 1e-5))

"""A small residual convolutional network over epochs, run with NumPy.

It reads the rows twice. A first guess at each row's stage, from that row alone, gives the
patient's own baseline for each stage. The second reading sees how far each row lies from those
baselines, which undoes much of a montage's colouring without assuming any mix of stages.
"""

from dataclasses import dataclass

import numpy as np

from somnicta.core.arrays import Floats, Integers, Mask, softmax
from somnicta.core.state import storable
from somnicta.sleep.densities import Reals

BASELINE_ROWS = 960
"""How far a baseline reaches back and, offline, ahead: 8 h, so days are never mixed up."""

PRIOR_ROWS = 8.0
"""A baseline counts for half when it rests on this many rows."""

FEW_ROWS = 30.0
"""The network is told how the rows within reach compare with this number."""

LIMIT = 6.0
"""Inputs are cut off at this many standard deviations."""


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

    def describe(self, shapes: Reals, positions: Floats, usable: Mask, *, timed: bool) -> Reals:
        """What the network makes of each row in its context, from which `output` gives the odds.

        Parameters
        ----------
        shapes
            The whitened measures without their level. Their precision is that of the work.
        positions
            The whitened measures with their level, of which only differences count.
        usable
            Which rows to trust.
        timed
            Whether the rows are in order of time. If not, each is its own baseline.
        """
        described = np.maximum(self.encoder(shapes.clip(-LIMIT, LIMIT)), 0)
        # Beside a baseline for each stage there is one of all rows.
        weights = np.column_stack([softmax(self.guess(described)), usable]) * usable[:, None]
        reach = BASELINE_ROWS if timed else 0
        compared = _against_baselines(positions, weights, (reach, 0 if self.causal else reach))
        state = self.merger(np.hstack([described, *compared], dtype=shapes.dtype))
        runs = run_numbers(usable)
        for block, lags in zip(self.blocks, self.lags, strict=True):
            normal = _normalised(state)
            state += block(np.hstack([_neighbours(normal, runs, lag) for lag in lags]))
        return _normalised(state)


def _against_baselines(positions: Floats, weights: Floats, reach: tuple[int, int]) -> list[Floats]:
    """Each row less each baseline, shrunk by how little that rests on; and the mix of stages."""
    counts = _window_sum(weights, *reach)
    differences = counts[:, :, None] * positions[:, None]
    differences -= _window_sum(weights[:, :, None] * positions[:, None], *reach)
    differences /= counts[:, :, None] + PRIOR_ROWS
    differences.clip(-LIMIT, LIMIT, out=differences)
    stages, total = counts[:, :-1] + 0.5, counts[:, -1:]
    shares = stages / stages.sum(axis=1, keepdims=True)
    return [differences.reshape(len(positions), -1), np.log(shares) + 2, total / (total + FEW_ROWS)]


def _window_sum(values: Floats, before: int, after: int) -> Floats:
    """Each row's sum over so many rows before and after it."""
    totals = np.cumsum(values, axis=0)
    sums: Floats = totals[np.minimum(np.arange(len(values)) + after, len(values) - 1)]
    sums[before + 1 :] -= totals[: -before - 1]
    return sums


def _normalised(rows: Reals) -> Reals:
    """Each row brought to mean 0 and variance 1."""
    rows = rows - np.einsum("rw->r", rows)[:, None] / rows.shape[1]
    mean_square = np.einsum("rw,rw->r", rows, rows)[:, None] / rows.shape[1]
    return np.asarray(rows / np.sqrt(mean_square + 1e-5))


def _neighbours(rows: Reals, runs: Integers, lag: int) -> Reals:
    """For each row, the one `lag` rows earlier, or zeros if that lies in another run."""
    if lag < 0:
        return _neighbours(rows[::-1], runs[::-1], -lag)[::-1]
    if lag == 0:
        return rows
    earlier = np.zeros_like(rows)
    earlier[lag:] = rows[:-lag]
    earlier[lag:][runs[lag:] != runs[:-lag]] = 0
    return earlier


def run_numbers(usable: Mask) -> Integers:
    """A number that the rows of each usable run share, and that no other row has."""
    return 2 * np.cumsum(~usable) + usable

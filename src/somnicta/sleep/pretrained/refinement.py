"""A second opinion, from what the stages look like in the recording itself.

The networks know only what all sleepers share. A discriminant fitted to their confident epochs
also learns this sleeper's spindles, alpha and muscle, from features that the networks never saw.
"""

import numpy as np

from somnicta.core.arrays import Floats, Mask, softmax
from somnicta.sleep.context import overlapping_blocks, run_means

_BLOCK, _MARGIN = 1440, 480  # Rows that share a discriminant, and rows beyond that inform it.
_WEIGHT = 0.15
_TEMPER = 0.8  # The two opinions rest on one signal, so their sum would be too sure.
_FEW_ROWS = 200  # The discriminant counts for half when it rests on so many.
_RIDGE = 0.03
_BOUND = 4.0  # Standard deviations.
_STRONGEST = 25.0  # The most log odds that the discriminant can hold against a stage.


def refine(odds: Floats, features: Floats, usable: Mask) -> Floats:
    """Log odds of shape (rows, stages), revised by features that are finite in usable rows."""
    refined = odds.copy()
    for own, wide, inner in overlapping_blocks(len(odds), _BLOCK, _MARGIN):
        if count := usable[wide].sum():
            trust = count / (count + _FEW_ROWS)
            second = _self_taught(odds[wide], features[wide], usable[wide])[inner]
            refined[own] += trust * (_TEMPER * (odds[own] + _WEIGHT * second) - odds[own])
    return refined


def _self_taught(odds: Floats, features: Floats, usable: Mask) -> Floats:
    known = features[usable]
    rows = (features - known.mean(axis=0)) / (known.std(axis=0) + 0.01)
    rows = np.where(usable[:, None], rows.clip(-_BOUND, _BOUND), 0)
    rows = np.hstack([rows, run_means(rows, usable, ((1, 1),))])
    # Squaring the probabilities leaves the teaching to the confident epochs.
    shares, taught = softmax(2 * odds[usable]) + 1e-12, rows[usable]
    counts = shares.sum(axis=0)
    means = taught.T @ shares / counts
    within = (taught.T @ taught - means * counts @ means.T) / len(taught)
    weights = np.linalg.solve(within + _RIDGE * np.eye(len(within)), means)
    scores = rows @ weights - (means * weights).sum(axis=0) / 2
    return np.asarray(scores - scores.max(axis=1, keepdims=True)).clip(min=-_STRONGEST)

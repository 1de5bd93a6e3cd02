"""Choosing the epochs that are most worth an expert's check."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from somnicta.core.arrays import Floats, Integers, Mask
from somnicta.core.errors import SomnictaError
from somnicta.core.hypnogram import Hypnogram

_NEARBY = 5  # Epochs. An expert who checks one epoch sees these on either side too.
_CROWDING = 3.0  # How much less a kind of doubt would be worth once it filled the whole list.


def epochs_to_review(hypnogram: Hypnogram, count: int) -> Integers:
    """The epochs most likely to be wrong, spread over time and over the kinds of doubt.

    An epoch is worth less if a neighbour is more doubtful, or if many others are torn
    between the same two stages, so that the labels gained teach a model as much as they can.

    Parameters
    ----------
    hypnogram
        A model's output, with probabilities. ``UNKNOWN`` epochs are never chosen.
    count
        How many epochs to choose, at most.

    Returns
    -------
    numpy.ndarray
        The indices of the epochs, in order of time.
    """
    if count < 0:
        raise SomnictaError(f"Cannot list {count} epochs for review. Give a count of 0 or more.")
    if not hypnogram.probabilities:
        raise SomnictaError("The hypnogram has no probabilities to go by. Give a model's output.")
    probabilities = np.column_stack(list(hypnogram.probabilities.values()))
    staged = np.flatnonzero(np.isfinite(probabilities).all(axis=1))
    rivals = np.sort(np.argsort(probabilities[staged], axis=1)[:, -2:], axis=1)
    doubts = rivals[:, 0] * probabilities.shape[1] + rivals[:, -1]
    risk = np.nan_to_num(1 - hypnogram.confidence)
    worth = np.where(_highest_nearby(risk), risk, risk / 2)[staged]
    for doubt in np.unique(doubts):
        alike = np.flatnonzero(doubts == doubt)
        ranked = alike[np.argsort(-worth[alike], kind="stable")]
        worth[ranked] /= 1 + (_CROWDING - 1) * np.arange(alike.size) / max(count, 1)
    return np.sort(staged[np.argsort(-worth, kind="stable")[:count]])


def _highest_nearby(risk: Floats) -> Mask:
    windows = sliding_window_view(np.pad(risk, (_NEARBY, _NEARBY + 1)), 2 * _NEARBY + 1)[:-1]
    return np.asarray(windows.argmax(axis=1) == _NEARBY)

"""Splitting labelled epochs for validation, by recording or by block of time."""

from dataclasses import replace

import numpy as np

from somnicta.core.arrays import Integers
from somnicta.sleep.emission import UNLABELLED, TrainingSet

_BLOCK = 40  # Epochs. Long enough that few have a neighbour in another fold.


def recording_folds(training: TrainingSet, most: int) -> tuple[Integers, ...]:
    """For each recording, the fold of each epoch. A recording lies in one fold."""
    return tuple(np.full(len(codes), index % most) for index, codes in enumerate(training.codes))


def blocked_folds(training: TrainingSet, count: int) -> tuple[Integers, ...]:
    """For each recording, the fold of each epoch. Blocks of labelled epochs take turns."""
    ranks = [np.cumsum(codes >= 0) - 1 for codes in training.codes]
    return tuple(rank // np.clip(rank[-1] // (2 * count), 1, _BLOCK) % count for rank in ranks)


def without_fold(training: TrainingSet, folds: tuple[Integers, ...], fold: int) -> TrainingSet:
    """The training set with the labels of one fold hidden."""
    pairs = zip(training.codes, folds, strict=True)
    return replace(training, codes=tuple(np.where(of == fold, UNLABELLED, c) for c, of in pairs))

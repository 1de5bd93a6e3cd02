"""Estimating how well a stager will do on epochs that it was not trained on."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from somnicta.core.hypnogram import Hypnogram
from somnicta.core.plain import number
from somnicta.core.progress import Progress
from somnicta.sleep.comparison import Agreement, agreement
from somnicta.sleep.emission import TrainingSet
from somnicta.sleep.folds import blocked_folds, recording_folds, without_fold
from somnicta.sleep.model import Model
from somnicta.sleep.staging import stage_table

_MOST_FOLDS = 12  # Beyond this many recordings, several are left out at once.


@dataclass(frozen=True)
class Validation:
    """Agreement with labels that were hidden during training.

    Attributes
    ----------
    scheme
        How the labels were split.
    optimistic
        Whether training and test epochs share a recording, which flatters the result.
    agreement
        The figures, over all folds together.
    """

    scheme: str
    optimistic: bool
    agreement: Agreement

    def __str__(self) -> str:
        figures = self.agreement
        text = (
            f"Estimated by {self.scheme}: accuracy {number(figures.accuracy)}, "
            f"kappa {number(figures.kappa)}, macro F1 {number(figures.macro_f1)}."
        )
        caveat = "\nThis is optimistic: the blocks share one recording. Expect less on another."
        return text + caveat * self.optimistic


def cross_validate(
    training: TrainingSet, fit: Callable[[TrainingSet], Model], progress: Progress | None = None
) -> Validation | None:
    """Leave out each recording or, of only one, blocks of time. ``None`` if labels are too few."""
    count = min(len(training.tables), _MOST_FOLDS)
    if count > 1:
        folds = recording_folds(training, count)
        scheme = "leave-one-recording-out validation"
        if count < len(training.tables):
            scheme = f"validation over {count} folds of whole recordings"
    else:
        count, folds, scheme = 4, blocked_folds(training, 4), "blocked validation"
    truth, staged = [], []
    for fold in range(count):
        rest = without_fold(training, folds, fold)
        if _can_train(rest):
            model = fit(rest)
            for table, codes, known in zip(
                training.tables, training.codes, rest.codes, strict=True
            ):
                if (hidden := codes != known).any():
                    timed = replace(table, timed=True)
                    staged += stage_table(model, timed, causal=False).stages[hidden].tolist()
                    truth += np.array(training.stages)[codes[hidden]].tolist()
        if progress:
            progress(fold + 1, count)
    if not truth:
        return None
    figures = agreement(Hypnogram.from_stages(truth), Hypnogram.from_stages(staged))
    return Validation(scheme, len(training.tables) == 1, figures)


def _can_train(training: TrainingSet) -> bool:
    """Whether each channel has usable epochs of two stages."""
    return bool((training.seen.sum(axis=1) > 1).all())

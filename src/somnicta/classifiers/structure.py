"""The published classifier of the differences between epochs."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin

from somnicta.classifiers import inputs
from somnicta.core.arrays import Floats, softmax
from somnicta.core.errors import SomnictaError, quoted, warn
from somnicta.core.stages import STAGES, UNKNOWN
from somnicta.sleep.drift import Template
from somnicta.sleep.published.scorer import Design
from somnicta.sleep.published.structure import Structure


@dataclass(eq=False, repr=False)
class SleepStructureClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Stages each epoch by its differences to other epochs, so that a common shift is harmless.

    The features are first reduced to four axes, as in `KDEBayesianModel`, and only a fixed
    sample of the pairs is used, so that time grows linearly with the epochs.

    Parameters
    ----------
    states
        The stages that may be fitted.
    reference
        With ``"training"``, a batch that has clearly drifted is carried back, and each epoch is
        compared with training epochs. With the published ``"batch"`` it is compared with the
        rest of its batch, which must then hold the usual mix of stages.

    Attributes
    ----------
    STATES
        Those of `states` that were fitted. They are the columns of `scores`.
    """

    states: Sequence[Any] = STAGES
    _: KW_ONLY
    reference: Literal["training", "batch"] = "training"

    def fit(self, x: ArrayLike, y: ArrayLike) -> Self:
        """Fit to rows of shape (epochs, features) and their labels."""
        inputs.check_option("reference", self.reference, ["training", "batch"])
        rows, labels, kept = inputs.training_rows(self, x, y)
        self.classes_, codes = np.unique(labels[kept], return_inverse=True)
        self.STATES = self._fitted_states()
        self.scorer_, _ = Design("gaussian").fit(rows[kept], codes, len(self.classes_))
        self.template_ = Template.fit(rows[kept], codes, logs=False)
        self.structure_ = Structure.fit(
            self.scorer_.projection(rows[kept]), codes, len(self.classes_)
        )
        return self

    def scores(self, x: ArrayLike) -> pd.DataFrame:
        """The probability of each stage for each epoch of one recording, NaN for an outlier."""
        return pd.DataFrame(self._scores(x), columns=self.classes_)[self.STATES]

    def predict_proba(self, x: ArrayLike) -> Floats:
        """The `scores` in the order of ``classes_``, with equal probabilities for an outlier."""
        return inputs.without_nan(self._scores(x))

    def predict(self, x: ArrayLike) -> inputs.Classes:
        """The most probable stage of each epoch, and ``UNKNOWN`` for an outlier."""
        return inputs.best_labels(self._scores(x), self.classes_)

    def _fitted_states(self) -> list[Any]:
        states, trained = list(self.states), self.classes_.tolist()
        if UNKNOWN in states or not set(trained) <= set(states):
            raise SomnictaError(
                f"The labels are {quoted(trained)}, but states is {quoted(states)}. "
                f"It must list every label, and not {UNKNOWN}."
            )
        if absent := [state for state in states if state not in trained]:
            warn(f"No training epoch is {quoted(absent)}, so no epoch will be staged as that.")
        return [state for state in dict.fromkeys(states) if state in trained]

    def _scores(self, x: ArrayLike) -> Floats:
        rows = inputs.fitted_rows(self, x)
        if len(rows) < 2:
            raise SomnictaError(f"Structure needs at least 2 epochs, and there are {len(rows)}.")
        carried = self.template_.match(rows)(rows)
        usable = ~self.scorer_.judge(carried).outlier
        if self.reference == "training":
            logs = self.structure_.against_training(self.scorer_.projection(carried[usable]))
        else:
            logs = self.structure_.against_batch(self.scorer_.projection(rows[usable]))
        scores = np.full((len(rows), len(self.classes_)), np.nan)
        scores[usable] = softmax(logs)
        return scores

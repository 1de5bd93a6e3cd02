"""The Gaussian classifier of several channels' features side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from somnicta.classifiers.base import EpochClassifier
from somnicta.classifiers.inputs import Timeline, check_option
from somnicta.core.arrays import Floats, Integers, Mask
from somnicta.core.errors import SomnictaError, quoted
from somnicta.sleep.published.rejection import FloorRule
from somnicta.sleep.published.scorer import Design, Family


@dataclass(eq=False, repr=False, kw_only=True)
class MultiChannelMVGaussBayesClassifier(EpochClassifier):
    """One Gaussian for each stage over all columns, with no transform and no smoothing.

    A signal of shape (channels, samples) gives each channel's features, one after another.

    Parameters
    ----------
    covariance
        ``"full"``, or the published ``"diagonal"``: naive Bayes, which is overconfident because
        the features repeat each other.
    priors
        ``"equal"``, the published ``"frequency"`` of the training labels, or a weight for each
        stage, by name or in sorted order. The other parameters are those of `KDEBayesianModel`.

    Attributes
    ----------
    class_prior_
        The prior of each of ``classes_``.
    """

    covariance: Literal["full", "diagonal"] = "full"
    priors: Literal["equal", "frequency"] | Mapping[Any, float] | Sequence[float] = "equal"

    _published = EpochClassifier._published | {"covariance": "diagonal", "priors": "frequency"}

    def extract_features_bulk(
        self,
        list_of_signals: Sequence[ArrayLike],
        fsamp_list: ArrayLike,
        return_names: bool = False,
        *,
        checked: bool = False,
        stimulation: float | None = None,
    ) -> tuple[Floats, Any]:
        """As `KDEBayesianModel.extract_features_bulk`, but every rate must be the model's `fs`."""
        if others := np.setdiff1d(fsamp_list, [self.fs]).tolist():
            raise SomnictaError(
                f"An epoch is sampled at {others[0]:g} Hz, but the model's fs is {self.fs:g} Hz. "
                f"Make the model with fs={others[0]:g}."
            )
        return super().extract_features_bulk(
            list_of_signals, fsamp_list, return_names, checked=checked, stimulation=stimulation
        )

    def _design(self, rule: FloorRule) -> Design:
        check_option("covariance", self.covariance, ["full", "diagonal"])
        family: Family = "gaussian" if self.covariance == "full" else "naive-bayes"
        return Design(family, None, self.regularize, rule)

    def _fit_decoding(self, rows: Floats, codes: Integers, timeline: Timeline | None) -> None:
        if isinstance(self.priors, str):
            check_option("priors", self.priors, ["equal", "frequency"])
            weights = np.bincount(codes) ** float(self.priors == "frequency")
        elif isinstance(self.priors, Mapping):
            weights = np.array([self.priors.get(stage, np.nan) for stage in self.classes_])
        else:
            weights = np.array(self.priors, dtype=np.float64)
        if weights.shape != self.classes_.shape or not (np.isfinite(weights) & (weights > 0)).all():
            raise SomnictaError(
                f"priors is {self.priors}. Give a weight above 0 for each of "
                f"{quoted(self.classes_)}."
            )
        self.class_prior_ = weights / weights.sum()

    def _decode(self, probabilities: Floats, accepted: Mask, timeline: Timeline | None) -> Floats:
        joint = probabilities * self.class_prior_
        return np.asarray(joint / joint.sum(axis=1, keepdims=True))

    def _names(self, n_channels: int) -> list[str]:
        prefixes = [f"{n + 1}/" for n in range(n_channels)] if n_channels > 1 else [""]
        return [prefix + name for prefix in prefixes for name in self.feature_names]

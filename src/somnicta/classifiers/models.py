"""The kernel density and Gaussian classifiers, offline and causal."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, get_args

import numpy as np
import pandas as pd

from somnicta.classifiers.base import EpochClassifier
from somnicta.classifiers.inputs import Timeline, check_option
from somnicta.classifiers.markov import Decoding, SleepStageProbabilityMarkovChainFilter
from somnicta.core.arrays import Floats, Integers, Mask, softmax
from somnicta.core.errors import SomnictaError, quoted
from somnicta.core.stages import STAGES
from somnicta.sleep.published.markov import Chain
from somnicta.sleep.published.rejection import FloorRule
from somnicta.sleep.published.scorer import Design, Family
from somnicta.sleep.published.selection import Selector, Steps
from somnicta.sleep.published.smoothing import average_neighbours, lean_on_neighbours

Smoothing = Literal["prior", "average"]


@dataclass(eq=False, repr=False, kw_only=True)
class KDEBayesianModel(EpochClassifier):
    """Stages one channel by a kernel density for each stage, over transformed spectral features.

    Parameters
    ----------
    fbands
        The frequency bands of the features, as [low, high] in Hz.
    segm_size
        Length of an epoch in seconds.
    fs
        The rate in Hz at which the features are defined, and which `extract_features` expects.
    bands_to_erase
        Bands in Hz that the features ignore, such as those of stimulation.
    nfft
        Length of the Fourier transform at `fs`. ``None`` is the length of a 10 s segment.
    log_lik_floor, log_lik_quantile, log_lik_margin
        A row is ``UNKNOWN`` if its best log-likelihood is below the floor. ``"auto"`` puts it the
        margin, in nats, below that quantile of the training rows, and also watches the features
        that the transform discards. ``"quantile"`` is the published rule, a number is the floor
        itself, and ``None`` rejects nothing.
    regularize
        Whether covariances are shrunk towards the pooled one, and kernels are widened.
    window_smooth_n, window_std
        Length and SD, in epochs, of the Gaussian smoothing window. Length 1 does not smooth.
    smoothing
        ``"prior"`` lets the neighbours settle a doubtful epoch. ``"average"`` is the published
        forward and backward mean, which erases an event of one epoch.
    cat_bias
        A factor on the smoothed score of each stage that it names.
    selector
        ``"discriminant"`` keeps the features and axes that separate the stages. ``"svr"`` is the
        published regression on the stage's alphabetical index, with duplicated rows.
    Selector2
        Whether an L1-penalised classifier then keeps only the four best axes.
    standardize
        Whether each feature is first scaled to mean 0 and variance 1.
    n_jobs
        Processes for ``selector="svr"``.

    Attributes
    ----------
    classes_
        The stages, sorted.
    log_lik_floor_
        The floor in use.
    train_max_log_lik_
        The best log-likelihood of each training row, without its own kernel.
    """

    window_smooth_n: int = 3
    window_std: float = 1
    smoothing: Smoothing = "prior"
    cat_bias: Mapping[Any, float] | None = None
    selector: Selector = "discriminant"
    Selector2: bool = True
    standardize: bool = True
    n_jobs: int | None = 10

    _family: ClassVar[Family] = "kde"
    _z_score: ClassVar[bool] = True
    _published = EpochClassifier._published | {"selector": "svr", "smoothing": "average"}

    def _design(self, rule: FloorRule) -> Design:
        check_option("selector", self.selector, get_args(Selector))
        steps = Steps(self.selector, self.standardize, self._z_score, self.Selector2, self.n_jobs)
        return Design(self._family, steps, self.regularize, rule)

    def _fit_decoding(self, rows: Floats, codes: Integers, timeline: Timeline | None) -> None:
        # There is nothing to learn, but a wrong setting should fail here and not at first use.
        self._window()
        self._bias()

    def _decode(self, probabilities: Floats, accepted: Mask, timeline: Timeline | None) -> Floats:
        if timeline is None:
            return self._biased(probabilities)
        usable = timeline.spread(accepted, False)
        return self._along_runs(timeline.spread(probabilities, 1.0), usable)[timeline.places]

    def _along_runs(self, probabilities: Floats, usable: Mask) -> Floats:
        if self.smoothing == "average":
            return self._biased(average_neighbours(probabilities, usable, *self._window()))
        causal = not self._looks_ahead()
        leaned = lean_on_neighbours(probabilities, usable, *self._window(), causal=causal)
        return self._biased(leaned)

    def _biased(self, probabilities: Floats) -> Floats:
        weights = np.maximum(probabilities, np.finfo(float).tiny) * self._bias()
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def _window(self) -> tuple[int, float]:
        check_option("smoothing", self.smoothing, get_args(Smoothing))
        whole = self.window_smooth_n >= 1 and self.window_smooth_n % 1 == 0
        if not (whole and self.window_std > 0):
            raise SomnictaError(
                f"window_smooth_n is {self.window_smooth_n} and window_std is {self.window_std}. "
                "The first must be a whole number from 1, and the second above 0."
            )
        return int(self.window_smooth_n), self.window_std

    def _bias(self) -> Floats:
        factors = self.cat_bias or {}
        # A usual stage may be named though it was not trained, so that one setting serves all.
        if strangers := [name for name in factors if name not in (*self.classes_, *STAGES)]:
            raise SomnictaError(
                f"cat_bias names {quoted(strangers)}, but the stages are {quoted(self.classes_)}."
            )
        bias = np.array([factors.get(stage, 1) for stage in self.classes_], dtype=np.float64)
        if not (np.isfinite(bias).all() and bias.min() >= 0 and bias.any()):
            raise SomnictaError(f"cat_bias is {factors}. Give factors of at least 0, not all 0.")
        return bias


class KDEBayesianModelNC(KDEBayesianModel):
    """`KDEBayesianModel` without the z-score of the rotated axes."""

    _z_score = False


class MVGaussBayesianModel(KDEBayesianModel):
    """`KDEBayesianModel` with one multivariate Gaussian for each stage."""

    _family = "gaussian"


@dataclass(eq=False, repr=False, kw_only=True)
class KDEBayesianCausalModel(KDEBayesianModel):
    """`KDEBayesianModel` with a Markov filter, whose scores depend on no later epoch.

    The smoothing window has only its earlier half. Transitions are counted from the training
    labels if `fit` is given their times, on a prior that knows only that stages last.

    Parameters
    ----------
    decoding
        ``"forward"`` or ``"stay-or-switch"``, as in `SleepStageProbabilityMarkovChainFilter`.
        The other parameters are those of `KDEBayesianModel`.
    """

    decoding: Decoding = "forward"

    _published = KDEBayesianModel._published | {"decoding": "stay-or-switch"}

    @property
    def MarkovFilter(self) -> SleepStageProbabilityMarkovChainFilter:
        """The fitted filter."""
        return self._filter

    def _fit_decoding(self, rows: Floats, codes: Integers, timeline: Timeline | None) -> None:
        super()._fit_decoding(rows, codes, timeline)
        self._filter = SleepStageProbabilityMarkovChainFilter(self.decoding)
        if self.decoding == "forward":
            chain = Chain.neutral(len(self.classes_))
            counted = chain if timeline is None else chain.updated(timeline.spread(codes))
            self.MarkovFilter.set_transitions(self.classes_, counted.transitions)
        else:
            probabilities = softmax(self.log_density(self.scorer_.projection(rows)))
            scores = super()._along_runs(probabilities, np.ones(len(rows), dtype=bool))
            self.MarkovFilter.fit(pd.DataFrame(scores, columns=self.classes_), self.classes_[codes])

    def _along_runs(self, probabilities: Floats, usable: Mask) -> Floats:
        return self.MarkovFilter.filter_runs(super()._along_runs(probabilities, usable), usable)

    def _looks_ahead(self) -> bool:
        return self.smoothing == "average" and self.window_smooth_n > 1


class MVGaussBayesianCausalModel(KDEBayesianCausalModel):
    """`KDEBayesianCausalModel` with one multivariate Gaussian for each stage."""

    _family = "gaussian"

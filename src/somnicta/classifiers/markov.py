"""The published Markov filter of stage probabilities."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, Self, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from somnicta.classifiers.inputs import Classes, Timeline, check_option, checked_labels
from somnicta.core.arrays import Floats, Integers, Mask, true_runs
from somnicta.core.errors import SomnictaError, quoted
from somnicta.core.stages import AWAKE, STAGES
from somnicta.sleep.comparison import cohen_kappa
from somnicta.sleep.published.markov import (
    PUBLISHED_TRANSITIONS,
    Chain,
    other_stages,
    roc_stability,
)
from somnicta.sleep.published.methods import TEMPER

Decoding = Literal["forward", "stay-or-switch"]
Scores = pd.DataFrame | ArrayLike

_SEARCHED = {"forward": (0.2, 0.995), "stay-or-switch": (0.2, 0.9)}


class SleepStageProbabilityMarkovChainFilter:
    """Filters stage probabilities through a Markov chain, using no later epoch.

    A new filter holds the published chain of AWAKE, N1, N2, N3 and REM. No method changes its
    arguments.

    Parameters
    ----------
    decoding
        ``"forward"`` is the forward pass of a hidden Markov model, in which any change of stage
        is possible; `fit` counts transitions. ``"stay-or-switch"`` is the published greedy rule;
        `fit` takes each stage's stability from an ROC threshold.

    Attributes
    ----------
    STATES
        The stages, in the order of every vector and matrix.
    stability
        The probability that each stage continues, as last fitted or set. It is 1 before that.
    removed_classes
        The stages that were removed.
    """

    def __init__(self, decoding: Decoding = "forward") -> None:
        check_option("decoding", decoding, get_args(Decoding))
        self.decoding = decoding
        self.set_transitions(STAGES, PUBLISHED_TRANSITIONS)

    @property
    def tmat(self) -> Floats:
        """The probability of going from the row's stage to the column's."""
        return self._chain.transitions

    @tmat.setter
    def tmat(self, transitions: ArrayLike) -> None:
        self._chain = Chain.of(self._checked(transitions, "transitions", 2))

    @property
    def change_prob(self) -> Floats:
        """The probability of leaving each stage."""
        return 1 - self._chain.stay

    @property
    def prob_change_to(self) -> Floats:
        """Where each stage leads when it changes."""
        return self._chain.destinations.copy()

    def set_transitions(self, states: ArrayLike, transitions: ArrayLike) -> None:
        """Start afresh from a chain of your own stages."""
        self.STATES: Classes = np.array(states)
        self.tmat = transitions
        self._base = self._chain
        self.stability = np.ones(len(self.STATES))
        self.removed_classes: list[str] = []

    def fit(self, scores: Scores, y: ArrayLike, start_time: ArrayLike | None = None) -> Self:
        """Start from the published chain, remove the stages absent from `y`, and adapt the rest.

        Parameters
        ----------
        scores
            The probability of each stage for each epoch.
        y
            The epochs' labels, in order of time, from AWAKE, N1, N2, N3 and REM.
        start_time
            When each epoch starts, in seconds, so that no transition is counted across a gap or
            between recordings. An epoch lasts the median step.
        """
        labels = checked_labels(y, len(np.asarray(scores)))
        if strangers := sorted(set(labels.tolist()) - set(STAGES)):
            raise SomnictaError(
                f"The filter knows {quoted(STAGES)}, not {quoted(strangers)}. "
                "Rename them, or give your own chain to set_transitions."
            )
        self.set_transitions(STAGES, PUBLISHED_TRANSITIONS)
        for stage in sorted(set(STAGES) - set(labels.tolist())):
            self.remove_class(stage)
        probabilities, codes = self._probabilities(scores), self._codes(labels)
        if self.decoding == "stay-or-switch":
            known = np.isfinite(probabilities).all(axis=1)
            columns = enumerate(probabilities[known].T)
            self.weight_probabilities([roc_stability(p, codes[known] == k) for k, p in columns])
            return self
        if start_time is not None:
            codes = Timeline.of(start_time, len(codes)).spread(codes)
        self._base = self._chain = self._chain.updated(codes)
        self.stability = self._chain.stay.copy()
        return self

    def fit_optimize(
        self, scores: Scores, y: ArrayLike, Niter: int = 200, popsize: int = 10
    ) -> Self:
        """`fit`, then search for the stabilities that give the highest Cohen's kappa.

        Differential evolution tries `Niter` candidates, `popsize` for each stage in a generation.
        The fitted chain stays unless one beats it. Give scores that were held out from the
        classifier's training, or the search will trust them too much.
        """
        from scipy.optimize import Bounds, differential_evolution

        self.fit(scores, y)
        probabilities, codes = self._probabilities(scores), self._codes(np.ravel(y))
        tried: list[tuple[float, Floats]] = []

        def loss(stability: Floats) -> float:
            if len(tried) > Niter:
                return math.inf
            decoded = self._filter(replace(self._chain, stay=stability), probabilities, None)
            tried.append((-cohen_kappa(codes, decoded.argmax(axis=1)), stability.copy()))
            return tried[-1][0]

        loss(self._chain.stay)
        if Niter > 0 and len(self.STATES) > 1:
            bounds = Bounds(*np.outer(_SEARCHED[self.decoding], np.ones(len(self.STATES))))
            generations = Niter // (popsize * len(self.STATES))
            differential_evolution(
                loss, bounds, maxiter=generations, popsize=popsize, tol=0, polish=False, rng=1
            )
            self.weight_probabilities(min(tried, key=lambda candidate: candidate[0])[1])
        return self

    def predict(self, scores: Scores, state: str | ArrayLike | None = None) -> pd.DataFrame:
        """The filtered probabilities of consecutive epochs, as a new frame.

        Parameters
        ----------
        scores
            The probability of each stage for each epoch. A row of NaN is no evidence.
        state
            The stage before the first epoch or, to carry on from an earlier call, that call's
            last row. By default any stage can come first, or AWAKE with ``"stay-or-switch"``.
        """
        before = None if state is None else self._belief(state)
        return self._frame(self._filter(self._chain, self._probabilities(scores), before), scores)

    def smooth(self, scores: Scores) -> pd.DataFrame:
        """The offline counterpart of `predict`, which also uses the epochs that follow."""
        logs = _logs(self._probabilities(scores))
        return self._frame(self._chain.decoder().smooth(logs, np.ones(len(logs), bool)), scores)

    def filter_runs(self, probabilities: Floats, usable: Mask) -> Floats:
        """Filter each run of usable rows of a classifier's smoothed scores by itself."""
        if self.decoding == "forward":
            # Tempering allows for repeated evidence, and a run's first epoch repeats none.
            temper = np.where(np.append(False, usable[:-1]), TEMPER, 1)[:, None]
            return self._chain.decoder().filter(temper * _logs(probabilities), usable)
        filtered = probabilities.copy()
        for run, (first, last) in enumerate(zip(*true_runs(usable), strict=True)):
            before = probabilities[first] if run else None
            filtered[first:last] = self._filter(self._chain, probabilities[first:last], before)
        return filtered

    def remove_class(self, class_name: str) -> None:
        """Remove a stage. With forward decoding, paths through it lead straight on."""
        index, bypass = self.get_state_idx(class_name), self.decoding == "forward"
        self._chain = self._chain.without(index, bypass=bypass)
        self._base = self._base.without(index, bypass=bypass)
        self.STATES = np.delete(self.STATES, index)
        self.stability = np.delete(self.stability, index)
        self.removed_classes.append(class_name)

    def weight_probabilities(self, stability: ArrayLike) -> None:
        """Set the probability that each stage continues. Its changes keep their proportions."""
        stay = self._checked(stability, "stability")
        if stay.max() > 1:
            raise SomnictaError(f"A stability is {stay.max():g}, but must be from 0 to 1.")
        self._chain, self.stability = replace(self._chain, stay=stay), stay.copy()

    def correct_certainty(self, certainty: Mapping[str, float]) -> None:
        """Multiply the odds that a stage continues by a factor, for each stage named."""
        factors = np.ones(len(self.STATES))
        factors[[self.get_state_idx(state) for state in certainty]] = list(certainty.values())
        stay = self._chain.stay * self._checked(factors, "certainty")
        total = np.maximum(stay + self.change_prob, np.finfo(float).tiny)
        self._chain = replace(self._chain, stay=stay / total)

    def reset_probabilities(self) -> None:
        """Undo `weight_probabilities` and `correct_certainty`."""
        self._chain = self._base

    def get_state_idx(self, state: str) -> int:
        """The position of a stage in `STATES`."""
        states = self.STATES.tolist()
        if state not in states:
            raise _NoSuchState(f'The filter has no stage "{state}". It has: {quoted(states)}.')
        return int(states.index(state))

    def get_state_priors(self, state: str) -> Floats:
        """The probability of each stage after this one."""
        return np.asarray(self.tmat[self.get_state_idx(state)])

    def get_state_change_prior(self, state: str) -> float:
        """The probability of leaving a stage."""
        return float(self.change_prob[self.get_state_idx(state)])

    def get_prob_to_change(self, state: str, x_prob: ArrayLike) -> float:
        """The probability, from one epoch's scores alone, that it is not of this stage."""
        return float(1 - self._vector(x_prob)[self.get_state_idx(state)])

    def get_state_change_posterior(self, state: str, x_prob: ArrayLike) -> float:
        """The probability of having left a stage, given the next epoch's scores."""
        return self._chain.change_posterior(self.get_state_idx(state), self._vector(x_prob))

    def get_changing_state_priors(self, state: str) -> Floats:
        """Where a stage leads if it changes."""
        return np.asarray(self.prob_change_to[self.get_state_idx(state)])

    def get_changing_state_probabilities(self, state: str, x_prob: ArrayLike) -> Floats:
        """One epoch's scores, given that it is not of this stage."""
        return other_stages(self.get_state_idx(state), self._vector(x_prob))

    def get_changing_state_posteriors(self, state: str, x_prob: ArrayLike) -> Floats:
        """Where a stage has led if it changed, given the next epoch's scores."""
        return self._chain.destination_posterior(self.get_state_idx(state), self._vector(x_prob))

    def _filter(self, chain: Chain, probabilities: Floats, before: Floats | None) -> Floats:
        if self.decoding == "forward":
            usable = np.ones(len(probabilities), dtype=bool)
            return chain.decoder().filter(_logs(probabilities), usable, before)
        start = (self.STATES == AWAKE if before is None else before).argmax()
        return chain.stay_or_switch(probabilities, int(start))

    def _codes(self, labels: Classes) -> Integers:
        return np.asarray(pd.Index(self.STATES).get_indexer(pd.Index(labels)), dtype=np.int64)

    def _belief(self, state: Any) -> Floats:
        if isinstance(state, str):
            return np.asarray(np.eye(len(self.STATES))[self.get_state_idx(state)])
        return self._vector(state)

    def _vector(self, values: Any) -> Floats:
        named = isinstance(values, pd.Series) and set(values.index) >= set(self.STATES)
        return self._checked(values[self.STATES] if named else values, "the probabilities")

    def _checked(self, values: ArrayLike, name: str, dimensions: int = 1) -> Floats:
        array = np.array(values, dtype=np.float64)
        if array.shape != self.STATES.shape * dimensions or not (0 <= array.min() < math.inf):
            raise SomnictaError(
                f"Cannot use {array.tolist()} as {name}. "
                f"Give a number of at least 0 for each of {quoted(self.STATES)}."
            )
        return array

    def _probabilities(self, scores: Scores) -> Floats:
        """The columns of the filter's stages, with rows that sum to 1 or are NaN."""
        if isinstance(scores, pd.DataFrame):
            if set(scores.columns) - set(self.removed_classes) != set(self.STATES):
                raise SomnictaError(
                    f"The scores are of {quoted(scores.columns)}, but the filter has "
                    f"{quoted(self.STATES)}. Fit it, or remove the stages that are not scored."
                )
            scores = scores[self.STATES]
        values = np.array(scores, dtype=np.float64)
        if values.shape[1:] != self.STATES.shape or (values < -1e-6).any():
            raise SomnictaError(
                f"The scores have shape {values.shape}. "
                f"Give a column of probabilities for each of {quoted(self.STATES)}."
            )
        totals = values.sum(axis=1, keepdims=True)
        return np.asarray(values / np.where((totals > 0) & (totals < math.inf), totals, np.nan))

    def _frame(self, probabilities: Floats, like: Scores) -> pd.DataFrame:
        frame = pd.DataFrame(probabilities, columns=self.STATES)
        if isinstance(like, pd.DataFrame):
            return frame.set_axis(like.index).reindex(columns=like.columns, fill_value=0.0)
        return frame


class _NoSuchState(SomnictaError, IndexError):
    """A stage that the filter lacks, which callers of the published one catch as `IndexError`."""


def _logs(probabilities: Floats) -> Floats:
    return np.log(np.maximum(np.nan_to_num(probabilities, nan=1.0), np.finfo(float).tiny))

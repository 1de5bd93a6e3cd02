"""Chains of sleep stages: the published one, those counted from labels, and the published rule."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from somnicta.core.arrays import Floats, Integers, Mask
from somnicta.sleep.decoder import Decoder, count_transitions

PUBLISHED_TRANSITIONS = np.array(
    [
        [0.961, 0.038, 0.001, 0.000, 0.000],
        [0.097, 0.215, 0.634, 0.000, 0.054],
        [0.020, 0.001, 0.846, 0.060, 0.073],
        [0.005, 0.001, 0.105, 0.880, 0.009],
        [0.017, 0.003, 0.061, 0.000, 0.918],
    ]
)
"""From the row's stage to the column's, in the order AWAKE, N1, N2, N3, REM."""

_USUAL_STAY = 0.85
_PRIOR_EPOCHS = 10  # How many counted transitions from each stage a prior chain is worth.
_RAREST = 0.002  # Every change of stage can happen.


@dataclass(frozen=True, eq=False)
class Chain:
    """A Markov chain, kept in a form that no change of the one part can spoil for the other.

    Attributes
    ----------
    stay
        The probability that each stage continues.
    destinations
        Where each stage leads when it does change: rows that sum to 1, with a zero diagonal.
    """

    stay: Floats
    destinations: Floats

    @classmethod
    def of(cls, transitions: Floats) -> Self:
        """The chain of a transition matrix, whose rows need not sum to 1."""
        return cls(np.diag(transitions) / transitions.sum(axis=1), _elsewhere(transitions))

    @classmethod
    def neutral(cls, n_stages: int) -> Self:
        """A chain that knows only that stages last, and so nothing of their names."""
        return cls(np.full(n_stages, _USUAL_STAY), _elsewhere(np.ones((n_stages, n_stages))))

    @property
    def transitions(self) -> Floats:
        """The transition matrix."""
        stay = np.where(self.destinations.any(axis=1), self.stay, 1.0)
        return np.asarray(np.diag(stay) + (1 - stay)[:, None] * self.destinations)

    def without(self, stage: int, *, bypass: bool) -> Self:
        """The chain with one stage less. With `bypass`, paths through it become direct."""
        leads = self.destinations + bypass * np.outer(
            self.destinations[:, stage], self.destinations[stage]
        )
        kept = np.delete(np.arange(len(self.stay)), stage)
        return replace(self, stay=self.stay[kept], destinations=_elsewhere(leads[kept][:, kept]))

    def updated(self, codes: Integers) -> Self:
        """The chain counted from consecutive labels, with this one as the prior."""
        return self.of(count_transitions(codes, len(self.stay), _PRIOR_EPOCHS * self.transitions))

    def decoder(self, temper: float = 1.0) -> Decoder:
        """A decoder that can start in any stage and make any change."""
        possible = np.maximum(self.transitions, _RAREST)
        start = np.full(len(self.stay), 1 / len(self.stay))
        return Decoder(possible / possible.sum(axis=1, keepdims=True), start, temper)

    def change_posterior(self, stage: int, probabilities: Floats) -> float:
        """The probability of leaving a stage, given one epoch's probabilities."""
        doubt = 1 - probabilities[stage]
        leave, remain = (1 - self.stay[stage]) * doubt, self.stay[stage] * (1 - doubt)
        return float(leave / (leave + remain) if leave + remain > 0 else doubt)

    def destination_posterior(self, stage: int, probabilities: Floats) -> Floats:
        """Where a stage leads if it changes. The epoch decides alone if the chain forbids it."""
        joint = self.destinations[stage] * probabilities
        return joint / joint.sum() if joint.sum() > 0 else other_stages(stage, probabilities)

    def stay_or_switch(self, probabilities: Floats, stage: int) -> Floats:
        """The published greedy decoding, which carries one stage from each epoch to the next."""
        decoded = np.full_like(probabilities, np.nan)
        for row in np.flatnonzero(np.isfinite(probabilities).all(axis=1)):
            change = self.change_posterior(stage, probabilities[row])
            onward = self.destination_posterior(stage, probabilities[row])
            decoded[row] = min(change, 1 - change) * onward
            if change > 0.5:
                left, stage = stage, int(onward.argmax())
                decoded[row, left] = decoded[row, stage]
            decoded[row, stage] = max(change, 1 - change)
        return decoded


def other_stages(stage: int, probabilities: Floats) -> Floats:
    """Probabilities given that the stage is not this one. They are equal if none has any."""
    return np.asarray(_elsewhere(np.tile(probabilities, (len(probabilities), 1)))[stage])


def roc_stability(scores: Floats, positive: Mask) -> float:
    """The published stability: 1 less the threshold furthest from the ROC curve's worst corner."""
    thresholds = np.unique(scores)[::-1]
    true_rate = 1 - np.searchsorted(np.sort(scores[positive]), thresholds) / positive.sum()
    specificity = np.searchsorted(np.sort(scores[~positive]), thresholds) / max(sum(~positive), 1)
    return float(np.clip(1 - thresholds[np.argmax(specificity**2 + true_rate**2)], 0, 1))


def _elsewhere(weights: Floats) -> Floats:
    """Rows without their diagonal entry, scaled to sum to 1. An empty row becomes uniform."""
    others = 1 - np.eye(len(weights))
    leads = np.where((weights * others).any(axis=1, keepdims=True), weights * others, others)
    totals = leads.sum(axis=1, keepdims=True)
    return np.asarray(leads / np.where(totals > 0, totals, 1))

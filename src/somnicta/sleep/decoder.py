"""Sequence decoding with a hidden Markov model, offline or causal."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from somnicta.core.arrays import Floats, Integers, Mask, softmax
from somnicta.core.state import storable

_BLOCK = 8192  # Epochs scanned at once, which bounds memory.
_LEAST_WEIGHT = 1e-30  # No stage is ever impossible, so a path always exists.


@storable("markov-decoder")
@dataclass(frozen=True, eq=False)
class Decoder:
    """Joins the evidence of neighbouring epochs through the stages' transitions.

    Attributes
    ----------
    transitions
        Shape (stages, stages): the probability of going from the row's stage to the column's.
    start
        The probability of each stage at the start of a run of usable epochs.
    temper
        The power to which likelihoods are raised. Below 1 it allows for neighbouring epochs
        repeating each other's evidence.
    sharpen
        The power to which the decoded probabilities are raised to calibrate them.
    """

    transitions: Floats
    start: Floats
    temper: float = 1.0
    sharpen: float = 1.0

    @classmethod
    def independent(cls, n_stages: int) -> Self:
        """A decoder that leaves each epoch to its own evidence, with equal priors."""
        return cls(np.full((n_stages, n_stages), 1 / n_stages), np.full(n_stages, 1 / n_stages))

    def smooth(self, log_likelihood: Floats, usable: Mask) -> Floats:
        """The probability of each stage given the whole run of usable epochs around it."""
        weights = self._weights(log_likelihood, usable)
        linked = _links(usable)
        forward = _forward(weights, linked, self.transitions, self.start, self.start)
        # Run backwards, the same recursion gives each epoch's weight times what follows it.
        flat = np.ones_like(self.start)
        reverse = _forward(weights[::-1], _links(usable[::-1]), self.transitions.T, flat, flat)
        return self.calibrate(forward * reverse[::-1] / weights)

    def filter(self, log_likelihood: Floats, usable: Mask, before: Floats | None = None) -> Floats:
        """The probability of each stage given the run so far, not yet calibrated.

        `before` carries a run on from an earlier call: it is the last row returned then.
        """
        prior = self.start if before is None else before @ self.transitions
        weights = self._weights(log_likelihood, usable)
        return _forward(weights, _links(usable), self.transitions, self.start, prior)

    def decode(self, log_likelihood: Floats, usable: Mask, *, causal: bool) -> Floats:
        """Calibrated probabilities of shape (epochs, stages). Unusable rows mean nothing."""
        if causal:
            return self.calibrate(self.filter(log_likelihood, usable))
        return self.smooth(log_likelihood, usable)

    def calibrate(self, probabilities: Floats) -> Floats:
        """Probabilities raised to the power `sharpen` and scaled to sum to 1."""
        return softmax(self.sharpen * np.log(np.maximum(probabilities, np.finfo(float).tiny)))

    def _weights(self, log_likelihood: Floats, usable: Mask) -> Floats:
        tempered = self.temper * np.where(usable[:, None], log_likelihood, 0.0)
        return np.maximum(softmax(tempered), _LEAST_WEIGHT)


def count_transitions(codes: Integers, n_stages: int, prior: Floats) -> Floats:
    """Transition probabilities from consecutive labelled epochs, on top of `prior` counts.

    A negative code is unlabelled, and breaks the sequence.
    """
    pairs = (codes[:-1] >= 0) & (codes[1:] >= 0)
    cells = codes[:-1][pairs] * n_stages + codes[1:][pairs]
    counts = np.bincount(cells, minlength=n_stages**2).reshape(n_stages, n_stages) + prior
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def _links(usable: Mask) -> Mask:
    """Whether each epoch continues the run of the one before."""
    linked = usable.copy()
    linked[1:] &= usable[:-1]
    return linked


def _forward(
    weights: Floats, linked: Mask, transitions: Floats, start: Floats, prior: Floats
) -> Floats:
    """The normalised forward recursion, which begins from `prior` and restarts from `start`."""
    states = np.empty_like(weights)
    for first in range(0, len(weights), _BLOCK):
        block = slice(first, first + _BLOCK)
        steps = np.where(linked[block, None, None], transitions, start) * weights[block, None, :]
        states[block] = _scan((prior if linked[first] else start) * weights[first], steps[1:])
        prior = states[block][-1] @ transitions
    return states


def _scan(initial: Floats, steps: Floats) -> Floats:
    """`initial` and its product with each leading run of `steps`, normalised.

    Multiplying the steps in pairs halves the problem, so the work stays linear while Python
    loops only a logarithmic number of times.
    """
    states = np.empty((len(steps) + 1, initial.size))
    states[0] = initial
    if len(steps) > 1:
        pairs = steps[:-1:2] @ steps[1::2]
        states[::2] = _scan(initial, pairs / np.einsum("nij->n", pairs)[:, None, None])
    states[1::2] = np.einsum("ni,nij->nj", states[:-1:2], steps[::2])
    return np.asarray(states / np.einsum("ni->n", states)[:, None])

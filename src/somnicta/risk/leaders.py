"""Telling the seizures that arose on their own from those that an earlier one set off."""

import numpy as np

from somnicta.core.arrays import Floats
from somnicta.core.time import HOUR, Ticks

# Mean hours from a seizure to a follower. Longer delays would explain away a short cycle.
_DELAYS = np.array([0.1, 1, 4])
_ROUNDS = 30


def leader_chances(onsets: Ticks, recorded: int) -> Floats:
    """The probability that each of the sorted onsets, in `recorded` ticks, follows from no other.

    The seizures are fitted as a steady rate plus a fading rise after each (a Hawkes process), by
    expectation and maximisation. Where they do not cluster, every probability is close to 1.
    """
    if len(onsets) < 2:
        return np.ones(len(onsets))
    scaled = (onsets - onsets[0]) / HOUR / _DELAYS[:, None]
    earlier = np.exp(np.logaddexp.accumulate(scaled, axis=1)[:, :-1] - scaled[:, 1:])
    rises = np.pad(earlier, ((0, 0), (1, 0))) / _DELAYS[:, None]
    # The hourly rate that each cause would give at each onset, were it the cause of them all.
    causes = np.vstack([np.full(len(onsets), len(onsets) * HOUR / recorded), rises])
    shares = np.full((len(causes), 1), 1 / len(causes))
    for _ in range(_ROUNDS):
        chances = shares * causes / (shares * causes).sum(axis=0)
        shares = chances.mean(axis=1, keepdims=True)
    return np.asarray(chances[0])

from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from somnicta.sleep.decoder import Decoder, count_transitions

DECODER = Decoder(
    np.array([[0.8, 0.15, 0.05], [0.1, 0.7, 0.2], [0.3, 0.1, 0.6]]), np.array([0.5, 0.3, 0.2])
)


def enumerated(log_likelihood):
    """Posteriors from the sum over every path."""
    totals = np.zeros_like(log_likelihood)
    steps = np.arange(len(log_likelihood))
    for path in map(np.array, product(range(3), repeat=len(steps))):
        prior = DECODER.start[path[0]] * DECODER.transitions[path[:-1], path[1:]].prod()
        totals[steps, path] += prior * np.exp(log_likelihood[steps, path].sum())
    return totals / totals.sum(axis=1, keepdims=True)


@given(st.integers(1, 6), st.integers(0, 99))
def test_posteriors_equal_the_sum_over_all_paths(length, seed):
    evidence = np.random.default_rng(seed).normal(size=(length, 3))
    usable = np.ones(length, dtype=bool)
    np.testing.assert_allclose(DECODER.smooth(evidence, usable), enumerated(evidence))
    np.testing.assert_allclose(DECODER.filter(evidence, usable)[-1], enumerated(evidence)[-1])


def test_decoding_does_not_cross_a_gap():
    evidence = np.random.default_rng(0).normal(size=(9, 3))
    evidence[4] = np.nan
    smoothed = DECODER.smooth(evidence, np.arange(9) != 4)
    np.testing.assert_allclose(smoothed[:4], enumerated(evidence[:4]))
    np.testing.assert_allclose(smoothed[5:], enumerated(evidence[5:]))


def test_a_long_run_of_extreme_evidence_filters_the_same_in_two_parts():
    evidence = np.random.default_rng(1).normal(scale=500, size=(20_000, 3))
    usable = np.ones(20_000, dtype=bool)
    head = DECODER.filter(evidence[:777], usable[:777])
    tail = DECODER.filter(evidence[777:], usable[777:], before=head[-1])
    np.testing.assert_allclose(np.vstack([head, tail]), DECODER.filter(evidence, usable), atol=1e-9)


def test_transitions_are_not_counted_across_unlabelled_epochs():
    counted = count_transitions(np.array([0, 0, -1, 1, 1, 0]), 2, np.zeros((2, 2)))
    assert counted.tolist() == [[1, 0], [0.5, 0.5]]

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from classifiers.synthetic import accuracy, bouts

from somnicta import SomnictaError
from somnicta.classifiers import SleepStageProbabilityMarkovChainFilter as Filter
from somnicta.core.arrays import softmax
from somnicta.core.stages import STAGES

ROWS = pd.DataFrame(
    [[0.6, 0.1, 0.1, 0.1, 0.1], [0.01, 0.6, 0.29, 0.05, 0.05], [0.05, 0.05, 0.8, 0.05, 0.05]],
    columns=STAGES,
)
DECODINGS = ["forward", "stay-or-switch"]


def scores_of(labels, apart=2.0):
    states = np.unique(labels)
    noise = np.random.default_rng(0).normal(size=(len(labels), len(states)))
    return pd.DataFrame(
        softmax(apart * (apart * (labels[:, None] == states) + noise)), None, states
    )


def test_stay_or_switch_gives_the_known_values():
    expected = [
        [0.973658, 0.025667, 0.000675, 0, 0],
        [0.196792, 0.800705, 0.002503, 0, 0],
        [0.000134, 0.014002, 0.985790, 0, 0.000075],
    ]
    filtered = Filter("stay-or-switch").predict(ROWS).to_numpy()
    assert filtered == pytest.approx(np.array(expected), abs=1e-6)


def test_the_steps_of_the_published_rule_have_known_values():
    chain, row = Filter(), ROWS.iloc[0].to_numpy().copy()
    assert chain.get_state_idx("N3") == 3
    assert chain.get_state_priors("AWAKE") == pytest.approx([0.961, 0.038, 0.001, 0, 0])
    assert chain.get_state_change_prior("N1") == pytest.approx(0.785)
    assert chain.get_prob_to_change("AWAKE", row) == pytest.approx(0.4)
    assert chain.get_state_change_posterior("AWAKE", row) == pytest.approx(0.026342, abs=1e-6)
    assert chain.get_changing_state_priors("AWAKE") == pytest.approx([0, 38 / 39, 1 / 39, 0, 0])
    assert chain.get_changing_state_probabilities("AWAKE", row) == pytest.approx([0] + [0.25] * 4)
    assert chain.get_changing_state_posteriors("AWAKE", ROWS.iloc[2])[2] == pytest.approx(8 / 27)
    assert row[0] == 0.6
    with pytest.raises(IndexError, match="NREM"):
        chain.get_state_idx("NREM")


def test_forward_decoding_is_the_forward_recursion_and_carries_on():
    chain = Filter()
    chain.set_transitions(["a", "b"], [[0.9, 0.1], [0.2, 0.8]])
    rows = [[0.75, 0.25], [0.5, 0.5], [0.2, 0.8]]
    whole = chain.predict(rows)
    assert whole.a.tolist()[:2] == pytest.approx([0.75, 0.725])
    assert chain.predict(rows[2:], whole.iloc[1]).a[0] == pytest.approx(whole.a[2])
    assert chain.predict(rows[1:], "b").a[0] == pytest.approx(0.2)


def test_filtering_helps_and_smoothing_helps_more():
    labels = bouts()
    scores = scores_of(labels, apart=1.5)
    chain = Filter().fit(scores, labels)
    raw, filtered, smoothed = (
        accuracy(each.idxmax(axis=1), labels)
        for each in (scores, chain.predict(scores), chain.smooth(scores))
    )
    assert raw + 0.1 < filtered < smoothed


def test_perfect_scores_do_not_forbid_staying_but_for_the_published_fit():
    labels = bouts()
    perfect = pd.get_dummies(labels, dtype=float)
    assert Filter().fit(perfect, labels).stability.min() > 0.9
    assert Filter("stay-or-switch").fit(perfect, labels).stability.tolist() == [0] * 4


def test_no_transition_is_counted_across_a_gap():
    labels = np.tile(["N2", "N2", "N2", "REM", "REM", "REM"], 30)
    starts = 30 * np.arange(180) + 1000 * (np.arange(180) // 3)
    assert Filter().fit(scores_of(labels), labels, starts).stability.min() > 0.97


@pytest.mark.parametrize("stages", [*combinations(STAGES, 2), *combinations(STAGES, 3), STAGES])
def test_any_stage_can_come_first_or_follow_any_other(stages):
    labels = bouts(stages[::-1], cycles=1)
    scores = pd.get_dummies(labels, dtype=float)
    for decoding in DECODINGS:
        assert Filter(decoding).fit(scores, labels).tmat.sum(axis=1) == pytest.approx(1)
    assert (Filter().fit(scores, labels).predict(scores).idxmax(axis=1) == labels).all()


@pytest.mark.parametrize("decoding", DECODINGS)
def test_a_frame_keeps_its_index_and_columns_and_is_not_changed(decoding):
    odd = ROWS.set_axis([7, 3, 9])[list(STAGES[::-1])]
    filtered = Filter(decoding).predict(odd)
    assert odd.loc[7, "AWAKE"] == 0.6
    assert (filtered.index.tolist(), list(filtered)) == ([7, 3, 9], list(odd))
    assert filtered[list(STAGES)].to_numpy() == pytest.approx(Filter(decoding).predict(ROWS))


def test_a_row_of_nan_is_no_evidence():
    filtered = Filter().predict([[0, 0, 0, 1, 0], [np.nan] * 5])
    assert filtered.N3[1] == pytest.approx(0.88, abs=0.01)


def test_reweighting_removing_and_resetting_keep_a_valid_chain():
    chain = Filter()
    chain.weight_probabilities(np.ones(5))
    chain.weight_probabilities(np.full(5, 0.5))
    assert chain.tmat[0] == pytest.approx([0.5, 19 / 39, 0.5 / 39, 0, 0])
    chain.correct_certainty({"N2": 3})
    assert chain.change_prob[2] == pytest.approx(0.25)
    chain.remove_class("N1")
    chain.reset_probabilities()
    assert np.diag(chain.tmat) == pytest.approx([0.961, 0.846, 0.88, 0.918 / 0.999])
    assert chain.tmat.sum(axis=1) == pytest.approx(1)
    assert chain.prob_change_to[0, 3] > 0  # Wake reached REM only through N1.
    assert chain.predict(ROWS).N1.tolist() == [0, 0, 0]


@pytest.mark.parametrize("decoding", DECODINGS)
def test_optimising_never_does_worse_than_fitting(decoding):
    labels = bouts(cycles=1)
    scores = scores_of(labels, apart=1.5)
    fitted = Filter(decoding).fit(scores, labels)
    assert (Filter(decoding).fit_optimize(scores, labels, Niter=0).tmat == fitted.tmat).all()
    tuned = Filter(decoding).fit_optimize(scores, labels, Niter=60)
    before, after = (accuracy(f.predict(scores).idxmax(axis=1), labels) for f in (fitted, tuned))
    assert after > before if decoding == "stay-or-switch" else after >= before


def test_foreign_stages_are_named():
    with pytest.raises(SomnictaError, match="WAKE"):
        Filter().fit(ROWS, ["WAKE", "N1", "N2"])
    with pytest.raises(SomnictaError, match="remove the stages"):
        Filter().predict(ROWS[["N2", "N3"]])

import json
import math
from datetime import datetime

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn import metrics

from somnicta import Hypnogram, SomnictaError
from somnicta.core.stages import STAGES
from somnicta.sleep import agreement, cohen_kappa

LABEL = st.sampled_from([*STAGES, "UNKNOWN"])


def night(text, **options):
    return Hypnogram.from_stages(text.split(), **options)


@given(st.lists(st.tuples(LABEL, LABEL), min_size=5, max_size=60))
def test_figures_equal_those_of_scikit_learn(pairs):
    scored = [pair for pair in pairs if pair[0] != "UNKNOWN"]
    assume(len({first for first, _ in scored}) > 1)
    true, given = zip(*scored, strict=True)
    result = agreement(*map(Hypnogram.from_stages, zip(*pairs, strict=True)))
    stages = list(result.stages)
    assert result.n_epochs == len(scored)
    assert result.accuracy == pytest.approx(metrics.accuracy_score(true, given))
    assert result.kappa == pytest.approx(metrics.cohen_kappa_score(true, given))
    f1 = metrics.f1_score(true, given, labels=stages, average=None)
    assert [*result.f1.values(), result.macro_f1] == pytest.approx([*f1, f1.mean()])
    counts = metrics.confusion_matrix(true, given, labels=[*stages, "UNKNOWN"])
    assert result.confusion.tolist() == counts[:-1].tolist()


def test_unknown_is_skipped_in_the_reference_and_wrong_in_the_other():
    result = agreement(night("W ? N2 N2 N3"), night("W N3 N2 ? N3"))
    assert (result.n_epochs, result.n_unknown, result.accuracy) == (4, 1, 0.75)
    assert (result.sensitivity["N2"], result.precision["N2"]) == (0.5, 1.0)


def test_epochs_join_by_time():
    result = agreement(night("W N1 N2 N3"), night("N2 N3 R", onset=60))
    assert (result.n_epochs, result.n_outside, result.accuracy) == (2, 2, 1.0)
    assert "left out" in str(result)


def test_epochs_join_by_the_clock_and_across_epoch_lengths():
    reference = night("W N2 N3", start=datetime(2024, 1, 1, 23))
    other = night("N2 N2 N2 N3 N3 N3", epoch=10, start=datetime(2024, 1, 1, 23, 0, 30))
    assert agreement(reference, other).kappa == 1


@pytest.mark.parametrize(
    ("merge", "stages", "accuracy"),
    [
        (None, STAGES, 0.2),
        (4, ("AWAKE", "REM", "DEEP", "LIGHT"), 0.4),
        (3, ("AWAKE", "NREM", "REM"), 0.6),
        (2, ("AWAKE", "SLEEP"), 1.0),
        ({"n1": "N2"}, ("AWAKE", "N2", "N3", "REM"), 0.4),
    ],
)
def test_merging_forgives_errors_within_a_group(merge, stages, accuracy):
    result = agreement(night("W N1 N2 N3 R"), night("W N2 N3 R N1"), merge=merge)
    assert (set(result.stages), result.accuracy) == (set(stages), accuracy)


@pytest.mark.parametrize(
    "coarse", ["W NREM NREM NREM R", "W Light Light Deep R", "W sleep sleep sleep sleep"]
)
def test_a_finer_stage_set_is_merged_to_the_coarser(coarse):
    fine = night("W N1 N2 N3 R")
    assert agreement(fine, night(coarse)).kappa == agreement(night(coarse), fine).kappa == 1


def test_kappa_of_one_class_is_undefined():
    result = agreement(night("W W"), night("W W"))
    assert math.isnan(result.kappa)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["kappa"] is None


def test_kappa_has_its_textbook_value():
    first, second = np.repeat([[0, 0, 1, 1], [0, 1, 0, 1]], [20, 5, 10, 15], axis=1)
    assert cohen_kappa(first, second) == pytest.approx(0.4)


@pytest.mark.parametrize(
    ("other", "merge", "message"),
    [
        (night("W N2", onset=600), None, "No scored epoch"),
        (night("W N2"), 5, "Choose 2, 3 or 4"),
        (night("W drowsy"), 3, '"drowsy" has no place'),
    ],
)
def test_what_cannot_be_compared_is_explained(other, merge, message):
    with pytest.raises(SomnictaError, match=message):
        agreement(night("W N2"), other, merge=merge)

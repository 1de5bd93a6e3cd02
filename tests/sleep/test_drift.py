import numpy as np
import pytest
from classifiers.synthetic import bouts, clusters
from hypothesis import given
from hypothesis import strategies as st

from somnicta.sleep.drift import Template

Y = bouts()
X, NEW = clusters(Y), clusters(Y, seed=1)
CODES = np.unique(Y, return_inverse=True)[1]
TEMPLATE = Template.fit(X, CODES)


@given(shift=st.floats(2, 1e4), scale=st.floats(0.01, 100))
def test_any_clear_drift_is_undone(shift, scale):
    rows = (NEW + shift) * scale
    assert np.abs(TEMPLATE.match(rows)(rows) - NEW).mean() < 0.15


def test_drift_is_undone_in_a_recording_of_two_stages():
    rows = NEW[np.isin(Y, ["N2", "N3"])]
    assert np.abs(TEMPLATE.match(2 * rows + 5)(2 * rows + 5) - rows).mean() < 0.25


@pytest.mark.parametrize("rows", [X, NEW, NEW[Y == "REM"], NEW[:5] + 9, NEW[:0]])
def test_rows_stay_without_clear_evidence_of_drift(rows):
    assert (TEMPLATE.match(rows)(rows) == rows).all()


def test_unlabelled_rows_constant_columns_and_a_rare_stage_do_no_harm():
    rows = np.column_stack([X, np.full(len(X), 0.1)])
    template = Template.fit(rows, np.concatenate([[-1, 7], CODES[2:]]))
    assert template.match(rows + 3)(rows + 3) == pytest.approx(rows, abs=0.1)


def test_one_stray_row_neither_makes_a_drift_nor_bends_a_true_one():
    rows = np.vstack([NEW[0] + 8, NEW[1:160]])
    assert (TEMPLATE.match(rows)(rows) == rows).all()
    without = TEMPLATE.match(rows[1:] + 3)(rows[1:] + 3)
    assert TEMPLATE.match(rows + 3)(rows[1:] + 3) == pytest.approx(without, abs=0.05)


def test_a_gain_on_linear_power_is_undone_and_zero_stays_zero():
    powers = 500 * np.exp(NEW)
    powers[0, 0] = 0
    corrected = Template.fit(np.exp(X), CODES).match(powers)(powers)
    assert corrected[0, 0] == 0
    assert np.abs(np.log(corrected[1:]) - NEW[1:]).mean() < 0.15


def test_a_column_stuck_at_its_limit_is_not_stretched():
    rows = NEW + 3
    rows[40:, 5] = 3
    assert TEMPLATE.match(rows).affine.matrix[5, 5] == 1

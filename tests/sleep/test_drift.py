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

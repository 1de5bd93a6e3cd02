import numpy as np
import pytest

from somnicta.core.time import DAY, MINUTE
from somnicta.risk.leaders import leader_chances


def test_a_burst_counts_about_once():
    onsets = np.add.outer(np.arange(20) * 5 * DAY, np.arange(4) * 10 * MINUTE)
    chances = leader_chances(onsets.ravel(), 100 * DAY).reshape(onsets.shape)
    assert chances[:, 0] == pytest.approx(1)
    assert chances[:, 1:].max() < 0.02


def test_independent_seizures_keep_their_weight():
    onsets = np.sort(np.random.default_rng(0).integers(1000 * DAY, size=1000))
    assert leader_chances(onsets, 1000 * DAY).mean() > 0.95

import numpy as np
import pytest

from somnicta import Hypnogram, SomnictaError
from somnicta.simulate import simulate_seizures

DAY = 86_400


def test_a_seed_repeats_the_patient():
    first, again, other = (simulate_seizures(30, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first.onsets, again.onsets)
    assert not np.array_equal(first.marker, other.marker)


@pytest.mark.parametrize("clustering", [0, 0.5])
def test_clusters_keep_the_rate_and_inflate_the_variance_as_theory_says(clustering):
    onsets = simulate_seizures(4000, per_day=2, clustering=clustering, cluster_delay="10min").onsets
    counts = np.bincount((onsets // DAY).astype(int))
    assert counts.mean() == pytest.approx(2, rel=0.08)
    assert counts.var() / counts.mean() == pytest.approx(1 / (1 - clustering) ** 2, rel=0.2)


def test_seizures_peak_at_the_given_hour():
    onsets = simulate_seizures(1000, per_day=5, daily=1, peak_hour=15).onsets
    mean = np.exp(2j * np.pi * onsets / DAY).mean()
    assert np.angle(mean) % (2 * np.pi) * 24 / (2 * np.pi) == pytest.approx(15, abs=0.4)
    assert abs(mean) == pytest.approx(0.446, abs=0.04)  # I1(1) / I0(1)


def test_clustered_seizures_follow_the_risk_of_each_state():
    sleep = Hypnogram.from_stages((["AWAKE"] * 12 + ["N2"] * 12) * 500, epoch=3600)
    onsets = simulate_seizures(500, per_day=8, hypnogram=sleep, state_risk={"N2": 3}).onsets
    assert np.mean(onsets % DAY >= DAY / 2) == pytest.approx(0.75, abs=0.03)


def test_gaps_hold_neither_seizures_nor_marker_values():
    patient = simulate_seizures(2000, missing=0.3)
    edges = patient.recorded.ravel()
    assert np.diff(patient.recorded).sum() / DAY == pytest.approx(1400, rel=0.07)
    for times in (patient.onsets, patient.marker_times - 1800):
        assert (np.searchsorted(edges, times, side="right") % 2 == 1).all()


@pytest.mark.parametrize(
    "settings", [{"clustering": 1}, {"per_day": -1}, {"cycles": {0: 1}}, {"state_risk": {"N2": 2}}]
)
def test_impossible_settings_are_refused(settings):
    with pytest.raises(SomnictaError):
        simulate_seizures(10, **settings)

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import spectrogram

from somnicta import Recording
from somnicta.core.features import Fault
from somnicta.features.bands import BandRecipe
from somnicta.features.dropouts import bridge
from somnicta.features.extraction import extract
from somnicta.features.spectra import segment_power
from somnicta.simulate import simulate_sleep

RECIPE = BandRecipe.at_rate(100)


def table_of(samples, fs=100):
    return extract(Recording.from_array(samples, fs), RECIPE)


@pytest.fixture
def eeg():
    return simulate_sleep(0.1, 100, seed=3)[0].read("EEG")


def test_the_spectrum_equals_scipys():
    samples = np.random.default_rng(0).normal(size=(3, 1000)).astype(np.float32)
    expected = spectrogram(samples, 1, "hann", 200, 100, detrend=False, scaling="spectrum")[2]
    ours = segment_power(samples, 200, 100).transpose(0, 2, 1)
    assert ours.dtype == np.float32
    assert_allclose(8 * ours[:, 1:-1], expected[:, 1:-1], rtol=1e-3, atol=1e-7)


def test_a_rhythm_raises_the_band_that_holds_it(eeg):
    spindles = 30 * np.sin(2 * np.pi * 13.5 * np.arange(eeg.size) / 100)
    rise = (table_of(eeg + spindles).values - table_of(eeg).values)[0].mean(axis=0)
    band = rise[:18].argmax()
    assert RECIPE.edges[band] < 13.5 < RECIPE.edges[band + 1]


def test_features_hardly_depend_on_the_rate():
    generator = np.random.default_rng(0)
    frequencies, phases = generator.uniform(0.3, 44, (2, 300, 1))

    def features(fs):
        waves = np.sin(2 * np.pi * frequencies * np.arange(60 * fs) / fs + phases) / frequencies
        return table_of(waves.sum(axis=0), fs).values[..., :18]

    assert_allclose(features(499.9), features(100), atol=0.05)


def test_a_fractional_rate_does_not_drift():
    fs = 100.0166
    samples = np.random.default_rng(0).normal(size=round(86_400 * fs)).cumsum()
    samples[round(2870 * 30 * fs) : round(2871 * 30 * fs)] = np.nan
    assert np.flatnonzero(table_of(samples, fs).faults[0]).tolist() == [2870]


@pytest.mark.parametrize(
    ("value", "seconds", "fault"),
    [
        (np.nan, 8, Fault.NONE),
        (np.nan, 10, Fault.MISSING),
        (np.inf, 1, Fault.NONE),
        (0, 8, Fault.NONE),
        (0, 10, Fault.FLAT),
    ],
)
def test_up_to_three_tenths_of_an_epoch_may_be_lost(eeg, value, seconds, fault):
    eeg[3500 : 3500 + 100 * seconds] = value
    assert table_of(eeg).faults[0, :3].tolist() == [Fault.NONE, fault, Fault.NONE]


def test_an_electrode_pop_is_an_artefact_but_a_spike_as_high_is_not(eeg):
    eeg[4000:] += 1500
    eeg[7000:7007] += 1500 * np.hanning(7)
    assert table_of(eeg).faults[0, :3].tolist() == [Fault.NONE, Fault.ARTEFACT, Fault.NONE]


def test_a_brief_loss_gets_a_line_and_a_longer_one_keeps_the_rhythm():
    epoch = np.array([0, np.nan, np.nan, 3], dtype=np.float32)
    bridge(epoch, fs=100)
    assert epoch.tolist() == [0, 1, 2, 3]
    epoch = np.sin(np.arange(3000, dtype=np.float32))
    epoch[2000:2500] = np.nan
    bridge(epoch, fs=100)
    assert np.diff(epoch[2000:2500]).std() == pytest.approx(np.diff(epoch[:500]).std(), rel=0.02)

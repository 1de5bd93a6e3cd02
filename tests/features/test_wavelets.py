import numpy as np
import pytest
import pywt
from scipy import signal, stats

from somnicta.features.recipe import Epochs
from somnicta.features.resampling import resample_without_hum
from somnicta.features.wavelets import BANDS, TABLE_COLUMNS, table_rows


def tones(fs, hz=(0.73, 6.1, 13.4, 31.7)):
    time = np.arange(round(30 * fs)) / fs
    return np.sin(2 * np.pi * np.outer(hz, time) + 1).sum(axis=0, keepdims=True).astype(np.float32)


def test_columns_follow_their_definitions():
    samples = np.random.default_rng(0).normal(size=3000).cumsum()
    expected = []
    for level in pywt.wavedec(7 * samples, "db4", mode="symmetric", level=5):
        expected += [np.sum(level**2), stats.entropy(level**2), level.var()]
    hz, _, transform = signal.stft(samples, 100, nperseg=200)
    power = np.mean(np.abs(transform) ** 2, axis=1)
    power /= power.sum()
    expected += [power[(low <= hz) & (hz <= high)].sum() for low, high in BANDS.values()]
    expected += [stats.entropy(power), hz[np.searchsorted(power.cumsum(), 0.95)]]

    (row,) = table_rows(Epochs(samples[None].astype(np.float32), np.array([7.0]), 100))

    assert len(row) == len(TABLE_COLUMNS)
    assert row == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("fs", [100, 128, 200, 256, 500, 1024])
def test_resampling_keeps_the_waves(fs):
    error = resample_without_hum(tones(fs), fs, 100) - tones(100)
    assert error[:, 50:-50].std() < 0.01


@pytest.mark.parametrize("fs", [64, 100, 128, 256])
@pytest.mark.parametrize("mains", [50, 50.03, 59.97])
def test_resampling_removes_hum_even_where_it_was_folded(fs, mains):
    assert resample_without_hum(tones(fs, [mains]), fs, 100).std() < 0.01

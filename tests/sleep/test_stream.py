import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from somnicta import Hypnogram, Recording, SleepStager, SomnictaError
from somnicta.simulate import simulate_sleep


def assert_live_equals_causal(stager, samples, fs, cuts, **options):
    stream = stager.stream(fs, **options)
    parts = [stream.push(block) for block in np.split(samples, sorted(cuts), axis=-1)]
    names = stager.model.channels
    whole = stager.stage(Recording.from_array(samples, fs, channels=names or None), True, **options)
    for field in ("stages", "onsets", "reasons"):
        assert_array_equal(
            np.concatenate([getattr(p, field) for p in parts]), getattr(whole, field)
        )
    assert_allclose(np.concatenate([p.confidence for p in parts]), whole.confidence, atol=1e-4)
    assert all(part.causal for part in parts)


@settings(max_examples=10)
@given(cuts=st.lists(st.integers(0, 300_000), max_size=12), fs=st.sampled_from([100, 100.37]))
def test_blocks_of_any_size_equal_causal_staging(stager, next_night, cuts, fs):
    samples = next_night[0][:300_000].copy()
    samples[100_000:110_000] = np.nan
    samples[200_000:206_000] *= 100
    assert_live_equals_causal(stager, samples, fs, cuts)


def test_several_channels_under_stimulation():
    recording, labels = simulate_sleep(2, 100, seed=1, channels=2)
    samples = np.array([recording.read(name, stop=1800) for name in recording.channels])
    samples += 200 * np.sin(2 * np.pi * 7 * np.arange(180_000) / 100)
    stager = SleepStager().fit(recording, labels)
    assert_live_equals_causal(stager, samples, 100, range(0, 180_000, 7777), stimulation=7)
    with pytest.raises(SomnictaError, match="2 channel"):
        stager.stream(100).push(samples[0])


def test_a_shifted_night_is_followed_epoch_by_epoch(stager, next_night):
    samples = np.cumsum(next_night[0]) * 0.3 + next_night[0]
    samples[300_000:330_000] *= 1e-4
    assert_live_equals_causal(stager, samples, 100, range(0, samples.size, 4000))


@pytest.mark.parametrize("method", ["pretrained", "gaussian-causal"])
def test_other_models_equal_causal_staging(first_night, next_night, method):
    ready = method == "pretrained"
    stager = SleepStager.pretrained() if ready else SleepStager(method).fit(*first_night)
    assert_live_equals_causal(stager, next_night[0], 100, range(0, 1_400_000, 50_000))


def test_a_transposed_first_block_is_refused():
    stream = SleepStager.pretrained().stream(100)
    with pytest.raises(SomnictaError, match=r"Give \(channels, samples\)"):
        stream.push(np.ones((100, 2)))
    assert len(stream.push([])) == len(stream.push(np.ones((2, 1)))) == 0


def test_an_epoch_comes_with_its_last_sample(stager, next_night):
    stream, samples = stager.stream(100), next_night[0]
    blocks = np.split(samples[:3001], [2999, 3000])
    assert [len(stream.push(block)) for block in blocks] == [0, 1, 0]


def test_a_long_stream_stops_growing_and_still_equals_causal_staging(first_night):
    recording, labels = first_night
    # Epochs of 10 min bring the whole of the model's memory within a short test.
    slow = SleepStager().fit(recording, Hypnogram.from_stages(labels.stages[::20], epoch=600))
    night = recording.read("EEG").astype(np.float32)
    night += 0.02 * np.cumsum(night)
    stream, sizes, stages = slow.stream(100), [], []
    for _ in range(26):
        stages += stream.push(night).stages.tolist()
        sizes.append(len(pickle.dumps(stream)))
    assert sizes[-1] <= sizes[-3] + 16
    assert stages == slow.stage(Recording.from_array(np.tile(night, 26), 100), True).stages.tolist()

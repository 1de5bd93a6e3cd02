from dataclasses import replace
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from scipy import signal

import somnicta
from somnicta import Hypnogram, Recording
from somnicta.core.errors import SomnictaError
from somnicta.features.extraction import extract
from somnicta.features.recipe import Epochs
from somnicta.features.wavelets import TABLE_COLUMNS, table_rows
from somnicta.io.feature_tables import read_feature_table
from somnicta.simulate import simulate_sleep
from somnicta.sleep.comparison import agreement
from somnicta.sleep.pretrained.measures import measure
from somnicta.sleep.pretrained.monotony import monotony

FS = 200
EPOCH = 30 * FS


def stage(stager, samples, fs=FS, causal=False):
    return stager.stage(Recording.from_array(samples, fs), causal)


def probabilities(hypnogram):
    return np.column_stack(list(hypnogram.probabilities.values()))


def alike(first, second):
    return np.mean(first.stages == second.stages)


def as_table(samples):
    """The columns of the signal as it is, offset and all, as another program would give them."""
    epochs = samples.reshape(-1, 3000).astype(np.float32)
    rows = table_rows(Epochs(epochs, np.ones(len(epochs)), 100))
    return pd.DataFrame(rows, columns=TABLE_COLUMNS).assign(onset=30 * np.arange(len(rows)))


@pytest.fixture(scope="module")
def plain(ready, night):
    return stage(ready, night[0])


def test_the_model_is_under_a_megabyte():
    assert len((files("somnicta.sleep.pretrained") / "scalp.model").read_bytes()) < 1e6


def test_a_night_is_staged_without_labels(night, plain):
    assert agreement(night[1], plain).kappa > 0.7


@pytest.mark.parametrize(("gain", "offset"), [(1e-6, 0), (-300, 0), (1, 1e5)])
def test_gain_and_offset_do_not_matter(ready, night, plain, gain, offset):
    moved = stage(ready, gain * night[0] + offset)
    assert probabilities(moved) == pytest.approx(probabilities(plain), abs=1e-3)


@pytest.mark.parametrize("mains", [50, 60])
def test_hum_does_not_matter(ready, night, plain, mains):
    hum = 100 * np.sin(2 * np.pi * mains * np.arange(night[0].size) / FS)
    assert alike(stage(ready, night[0] + hum), plain) > 0.99


@pytest.mark.parametrize(("fs", "least"), [(64, 0.9), (100, 0.97), (128, 0.98), (500, 0.98)])
def test_the_sampling_frequency_matters_little(ready, night, plain, fs, least):
    assert alike(stage(ready, signal.resample_poly(night[0], fs, FS), fs), plain) > least


def test_a_low_anti_alias_filter_matters_little(ready, night, plain):
    filtered = signal.sosfilt(signal.butter(4, 35, fs=FS, output="sos"), night[0])
    assert alike(stage(ready, filtered), plain) > 0.92


@pytest.mark.parametrize("offset", [0, 50])
def test_a_table_is_staged_like_its_signal(ready, night, plain, offset):
    table = as_table(signal.resample_poly(night[0], 1, 2) + offset)
    assert alike(ready.stage(table), plain) > 0.92


def test_rows_without_times_are_independent(ready, night):
    table = as_table(night[0][::2]).drop(columns="onset")
    whole, some = (probabilities(ready.stage(rows)) for rows in (table, table.iloc[::7]))
    assert some == pytest.approx(whole[::7], abs=1e-4)


def test_causal_stages_ignore_what_comes_later(ready, night):
    whole, early = (stage(ready, x, causal=True) for x in (night[0], night[0][: 150 * EPOCH]))
    assert probabilities(early) == pytest.approx(probabilities(whole)[:150], abs=1e-9)


def test_live_stages_equal_causal_ones_beyond_the_memory(ready):
    samples = simulate_sleep(13, 64, gaps=[(3000, 3200)])[0].read("EEG")
    stream = ready.stream(64)
    live = np.vstack([probabilities(stream.push(part)) for part in np.array_split(samples, 13)])
    causal = probabilities(stage(ready, samples, 64, causal=True))
    np.testing.assert_allclose(live, causal, atol=1e-7)


def test_channels_are_pooled_and_a_dead_one_is_left_out(ready):
    recording, _ = simulate_sleep(2, FS, channels=2)
    samples = np.array([recording.read(name) for name in recording.channels])
    first, second = (probabilities(stage(ready, row)) for row in samples)
    pooled = np.sqrt(first * second) / np.sqrt(first * second).sum(axis=1, keepdims=True)
    assert probabilities(stage(ready, samples)) == pytest.approx(pooled, abs=1e-6)
    assert probabilities(stage(ready, samples * [[1], [0]])) == pytest.approx(first, abs=1e-6)


def test_an_intracranial_channel_is_refused_with_the_remedy(ready, night):
    recording = Recording.from_array(night[0], FS)
    deep = replace(recording, signals=(replace(recording.signals[0], kind="ieeg"),))
    with pytest.raises(SomnictaError, match=r"intracranial.*--min-confidence"):
        ready.stage(deep)


@pytest.mark.parametrize("hz", [10, 50], ids=["test tone", "loose lead"])
def test_what_is_no_brain_signal_is_unknown(ready, night, plain, hz):
    samples, spoiled = night[0].copy(), np.arange(100 * EPOCH, 110 * EPOCH)
    noise = np.random.default_rng(0).normal(size=spoiled.size)
    samples[spoiled] = 50 * np.sin(2 * np.pi * hz * spoiled / FS) + noise
    staged = stage(ready, samples)
    assert set(staged.stages[100:110]) == {"UNKNOWN"}
    assert np.delete(staged.stages == plain.stages, np.s_[100:110]).mean() > 0.97


@pytest.mark.parametrize("causal", [False, True])
def test_a_day_awake_stays_awake(ready, causal):
    recording, _ = simulate_sleep(Hypnogram.from_stages(["AWAKE"] * 1000), 100)
    # Causally, it takes three hours to see that nothing changes.
    assert np.mean(ready.stage(recording, causal).stages[360 * causal :] == "AWAKE") > 0.95


def test_a_nap_is_found_within_its_day_and_by_itself(ready):
    stages = ["AWAKE"] * 600 + ["N1"] * 6 + ["N2"] * 40 + ["AWAKE"] * 600
    recording, labels = simulate_sleep(Hypnogram.from_stages(stages), 100)
    day = ready.stage(recording).stages
    alone = stage(ready, recording.read("EEG", 590 * 30, 646 * 30), 100).stages
    assert np.mean(day[labels.stages == "AWAKE"] == "AWAKE") > 0.95
    assert np.mean(day[606:646] == "N2") > 0.8
    assert np.mean(alone[16:] == "N2") > 0.8


def test_each_of_many_days_is_staged_like_the_others(ready):
    recording, labels = simulate_sleep(24, 64)
    day = extract(recording, ready.model.recipe).to_frame()
    week = pd.concat([day] * 7).assign(onset=30 * np.arange(7 * len(day)))
    days = ready.stage(week).stages.reshape(7, -1)
    assert (days[1:-1] == days[1]).mean(axis=1).min() > 0.99
    assert agreement(labels, Hypnogram.from_stages(days[3])).kappa > 0.7


def test_interictal_spikes_are_not_taken_for_wake(ready):
    recording, labels = simulate_sleep(4, 100, spikes=5)
    assert agreement(labels, ready.stage(recording)).kappa > 0.6


def test_a_single_epoch_gets_a_stage(ready, night):
    assert probabilities(stage(ready, night[0][:EPOCH])).sum() == pytest.approx(1)


def test_a_real_night_of_another_montage(ready, data):
    staged = ready.stage(somnicta.read_recording(data / "sleep/ucddb018.edf"))
    assert agreement(somnicta.read_hypnogram(data / "sleep/ucddb018.tsv"), staged).kappa > 0.78


def test_real_sleep_is_never_monotonous(data):
    for path in sorted((data / "sleep/sleep_edf").glob("*.csv.gz"))[::8]:
        table = read_feature_table(path)
        unchanged = monotony(*measure(table.values[0]), causal=False)
        assert unchanged[table.stages == "N2"].max() == 0

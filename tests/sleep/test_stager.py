from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal

from somnicta import (
    Hypnogram,
    Recording,
    SleepStager,
    SomnictaError,
    Work,
    read_hypnogram,
    read_recording,
)
from somnicta.core.errors import SomnictaWarning
from somnicta.simulate import simulate_sleep
from somnicta.sleep import agreement

FS = 100
EPOCH = 30 * FS
BOTH_WAYS = pytest.mark.parametrize("causal", [False, True], ids=["offline", "causal"])


def staged(stager, samples, causal=False, fs=FS, **options):
    return stager.stage(Recording.from_array(samples, fs), causal, **options)


def kappa(labels, hypnogram):
    return agreement(labels, hypnogram).kappa


@BOTH_WAYS
def test_the_next_night_is_staged_well(stager, next_night, causal):
    samples, labels = next_night
    hypnogram = staged(stager, samples, causal)
    assert kappa(labels, hypnogram) > 0.7
    assert hypnogram.causal is causal
    assert_allclose(sum(hypnogram.probabilities.values()), 1)
    assert_array_equal(hypnogram.onsets, labels.onsets)


@pytest.mark.parametrize(("gain", "offset"), [(1e-6, 0), (1e6, 0), (-3, 0), (1, 1e5), (1e-9, 1e-5)])
def test_gain_and_offset_change_no_stage(stager, next_night, gain, offset):
    samples, _ = next_night
    assert_array_equal(
        staged(stager, samples * gain + offset).stages, staged(stager, samples).stages
    )


@pytest.mark.parametrize("chunk_samples", [1, 50_000, 2**30])
def test_chunk_size_and_workers_change_nothing(stager, next_night, chunk_samples):
    samples, _ = next_night
    with ThreadPoolExecutor(2) as executor:
        chunked = staged(stager, samples, work=Work(executor, chunk_samples))
    whole = staged(stager, samples)
    assert_array_equal(chunked.stages, whole.stages)
    assert_allclose(chunked.confidence, whole.confidence, atol=1e-4)


@settings(max_examples=10)
@given(cut=st.integers(EPOCH, 480 * EPOCH))
def test_causal_output_of_a_prefix_is_the_prefix_of_the_output(stager, next_night, cut):
    samples = np.cumsum(next_night[0]) * 0.3 + next_night[0]  # Tilted, so that it is recentred.
    whole, prefix = staged(stager, samples, True), staged(stager, samples[:cut], True)
    assert_array_equal(prefix.stages, whole.stages[: cut // EPOCH])
    assert_allclose(prefix.confidence, whole.confidence[: cut // EPOCH], atol=1e-4)


def noise(part):
    return np.random.default_rng(0).normal(size=part.size)


@BOTH_WAYS
@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda part: 7.0, "flat"),
        (lambda part: np.nan, "missing"),
        (lambda part: np.clip(50 * part, -200, 200), "clipped"),
        (lambda part: 2000 * noise(part), "artefact"),
        (lambda part: 20 * noise(part), "artefact"),
        (lambda part: 100 * part, "artefact"),
        (lambda part: 1e60 * part, "artefact"),
        (lambda part: 1e-6 * part, "flat"),
        (lambda part: 1e-200 * part, "flat"),
    ],
    ids=[
        "flat",
        "lost",
        "clipped",
        "loud noise",
        "quiet noise",
        "loud",
        "wild",
        "faint",
        "denormal",
    ],
)
def test_half_an_hour_of_bad_signal_is_unknown_and_spares_the_rest(
    stager, next_night, causal, spoil, reason
):
    samples = next_night[0].copy()
    clean = staged(stager, samples, causal)
    samples[200 * EPOCH : 260 * EPOCH] = spoil(samples[200 * EPOCH : 260 * EPOCH])
    spoiled = staged(stager, samples, causal)
    assert set(spoiled.stages[200:260]) == {"UNKNOWN"}
    assert set(spoiled.reasons[200:260]) == {reason}
    assert np.isnan(spoiled.confidence[200:260]).all()
    beyond_context = np.r_[:190, 275:480]
    assert_array_equal(spoiled.stages[beyond_context], clean.stages[beyond_context])


@pytest.mark.parametrize("kind", ["recursive", "by transform"])
def test_a_flat_line_is_unknown_after_filtering_too(stager, next_night, kind):
    samples = next_night[0].copy()
    samples[200 * EPOCH : 260 * EPOCH] = 0
    if kind == "recursive":
        samples = signal.sosfiltfilt(
            signal.butter(4, [0.3, 45], "band", fs=FS, output="sos"), samples
        )
    else:
        samples = signal.fftconvolve(samples, signal.firwin(101, 45, fs=FS), "same")
    assert set(staged(stager, samples).stages[201:259]) == {"UNKNOWN"}


@pytest.mark.parametrize("method", ["default", "gaussian"])
def test_a_channel_that_missed_a_stage_in_training_does_not_veto_it(method):
    recording, labels = simulate_sleep(5, FS, seed=1, channels=2)
    samples = np.array([recording.read(name) for name in recording.channels])
    deep = labels.stages == "N3"
    damaged = samples.copy()
    damaged[1, deep.repeat(EPOCH)] = np.nan
    stager = SleepStager(method).fit(Recording.from_array(damaged, FS), labels)
    stages = staged(stager, samples).stages
    assert (stages[deep] == "N3").mean() > 0.8
    assert (stages[~deep] == "N3").mean() < 0.05
    assert_array_equal(stager.stream(FS).push(samples).stages, staged(stager, samples, True).stages)


def test_signal_beside_hours_of_loud_signal_is_not_called_flat(stager, next_night):
    samples = np.tile(next_night[0], 2)
    samples[300 * EPOCH :] *= 1000
    assert "flat" not in staged(stager, samples).reasons


def test_one_recording_takes_its_labels_in_a_list(stager, first_night):
    recording, labels = first_night
    assert SleepStager().fit(recording, [labels]).label_counts == stager.label_counts


def test_short_dropouts_are_bridged(stager, next_night):
    samples = next_night[0].copy()
    clean = staged(stager, samples)
    samples.reshape(-1, EPOCH)[:, 1000:1100] = np.nan
    assert (staged(stager, samples).stages == clean.stages).mean() > 0.96


def test_a_signal_that_is_no_eeg_is_out_of_distribution(stager, next_night):
    samples = next_night[0][: 40 * EPOCH]
    hum = 300 * np.sin(2 * np.pi * 21.3 * np.arange(samples.size) / FS)
    with pytest.warns(SomnictaWarning, match="unlike the model's training data"):
        assert set(staged(stager, samples + hum).reasons) == {"out of distribution"}


def test_under_five_minutes_of_signal_are_staged(stager, next_night):
    samples = next_night[0]
    short = staged(stager, samples[300 * EPOCH :][: 298 * FS])
    assert len(short) == 9
    assert set(short.stages) <= set(next_night[1].stages[300:309])


@BOTH_WAYS
def test_a_day_awake_stays_awake(stager, causal):
    recording, _ = simulate_sleep(Hypnogram.from_stages(["AWAKE"] * 1000), FS, seed=5)
    stages = stager.stage(recording, causal).stages
    # The simulator's drowsiest wake cannot be told from N1.
    assert (stages == "AWAKE").mean() > 0.9
    assert not {"N2", "N3", "REM"} & set(stages)


def test_real_wake_stays_awake(data):
    recording = read_recording(data / "sleep/ucddb018.edf")
    labels = read_hypnogram(data / "sleep/ucddb018.tsv")
    epochs = recording.read(recording.channels[0], stop=822 * 30).reshape(822, -1)
    day = np.tile(epochs[labels.stages == "AWAKE"].ravel(), 4)
    stages = staged(SleepStager().fit(recording, labels), day, fs=128).stages
    assert (stages == "AWAKE").mean() > 0.98


def test_interictal_spikes_are_no_artefact(stager):
    recording, labels = simulate_sleep(2, FS, seed=2, spikes=6)
    hypnogram = stager.stage(recording)
    assert "UNKNOWN" not in hypnogram.stages
    assert kappa(labels, hypnogram) > 0.6


def test_seizures_and_their_aftermath_are_unknown(stager, next_night):
    hypnogram = staged(stager, next_night[0], seizures=[(3010, 3070)])
    assert_array_equal(np.flatnonzero(hypnogram.reasons == "seizure"), np.arange(100, 133))


def test_seizures_are_left_out_of_training(first_night, stager):
    careful = SleepStager(postictal="5min").fit(*first_night, seizures=[3000])
    assert sum(stager.label_counts.values()) - sum(careful.label_counts.values()) == 10


@pytest.mark.parametrize("fs", [128, 199.7, 500])
def test_a_model_serves_other_rates_without_drift(stager, fs):
    recording, labels = simulate_sleep(2, fs, seed=2)
    hypnogram = stager.stage(recording)
    assert_array_equal(hypnogram.onsets, labels.onsets)
    assert kappa(labels, hypnogram) > 0.65


def test_fifty_hertz_is_enough_to_train_but_not_for_a_model_of_higher_bands(stager):
    recording, labels = simulate_sleep(3, 50, seed=1)
    assert kappa(labels, SleepStager().fit(recording, labels).stage(recording)) > 0.8
    with pytest.raises(SomnictaError, match=r"sampled at 50 Hz.*at least 88"):
        stager.stage(recording)


@pytest.fixture(scope="module")
def two_channels():
    recording, labels = simulate_sleep(3, FS, seed=1, channels=["C3", "C4"])
    samples = np.array([recording.read(name) for name in recording.channels])
    return SleepStager().fit(recording, labels), samples, labels


def test_an_epoch_with_one_bad_channel_is_staged_from_the_other(two_channels):
    stager, samples, labels = two_channels
    samples = samples.copy()
    samples[0, : 100 * EPOCH] = samples[1, 99 * EPOCH : 200 * EPOCH] = np.nan
    hypnogram = stager.stage(Recording.from_array(samples, FS, channels=["C3", "C4"]))
    assert np.flatnonzero(hypnogram.stages == "UNKNOWN").tolist() == [99]
    assert kappa(labels, hypnogram) > 0.8


def test_channels_are_found_by_name(two_channels):
    stager, samples, _ = two_channels
    usual = stager.stage(Recording.from_array(samples, FS, channels=["C3", "C4"]))
    swapped = stager.stage(Recording.from_array(samples[::-1], FS, channels=["c4", "c3"]))
    assert_allclose(swapped.confidence, usual.confidence)
    with pytest.warns(SomnictaWarning, match='lacks "C4"'):
        stager.stage(Recording.from_array(samples, FS, channels=["C3", "O1"]))
    with pytest.raises(SomnictaError, match=r'"C3", "C4".*"O1", "O2"'):
        stager.stage(Recording.from_array(samples, FS, channels=["O1", "O2"]))


def test_a_one_channel_model_takes_any_one_channel(stager, next_night):
    renamed = Recording.from_array(next_night[0], FS, channels=["Fpz-Cz"])
    assert_array_equal(stager.stage(renamed).stages, staged(stager, next_night[0]).stages)


@pytest.mark.parametrize("count", [1, 3])
def test_a_rare_stage_does_not_break_the_fit(first_night, next_night, count):
    recording, labels = first_night
    stages = labels.stages.astype(object)
    stages[np.flatnonzero(stages == "N1")[count:]] = "UNKNOWN"
    stager = SleepStager().fit(recording, Hypnogram.from_stages(stages))
    assert stager.label_counts["N1"] == count
    assert kappa(next_night[1], staged(stager, next_night[0])) > 0.65


def test_own_stages_and_epoch_length(first_night, next_night):
    def coarse(labels):
        names = np.where(np.isin(labels.stages, ["N1", "N2", "N3"]), "NREM", labels.stages)
        return Hypnogram.from_stages(names.repeat(3), epoch=10)

    stager = SleepStager().fit(first_night[0], coarse(first_night[1]))
    hypnogram = staged(stager, next_night[0])
    assert (hypnogram.epoch, hypnogram.stage_set) == (10, ("AWAKE", "NREM", "REM"))
    assert kappa(coarse(next_night[1]), hypnogram) > 0.7


def test_labels_join_the_signal_by_clock_time(first_night, stager, next_night):
    recording, labels = first_night
    start = datetime(2025, 1, 1, 22)
    padded = np.append(np.full(4321, np.nan), recording.read("EEG"))
    early = Recording.from_array(padded, FS, start=start - timedelta(seconds=43.21))
    late = SleepStager().fit(early, Hypnogram.from_stages(labels.stages, start=start))
    assert_array_equal(staged(late, next_night[0]).stages, staged(stager, next_night[0]).stages)


def test_validation_leaves_out_recordings_or_else_calls_itself_optimistic(first_night, next_night):
    one = SleepStager().fit(*first_night, validate=True).validation
    recordings = [first_night[0], Recording.from_array(next_night[0], FS)]
    two = SleepStager().fit(recordings, [first_night[1], next_night[1]], validate=True).validation
    assert (one.optimistic, two.optimistic) == (True, False)
    assert (one.agreement.n_epochs, two.agreement.n_epochs) == (600, 1080)
    assert "leave-one-recording-out" in str(two)


def test_validation_finds_no_skill_in_random_labels(first_night):
    stages = np.random.default_rng(0).choice(["AWAKE", "N2", "REM"], 600)
    stager = SleepStager().fit(first_night[0], Hypnogram.from_stages(stages), validate=True)
    assert abs(stager.validation.agreement.kappa) < 0.1


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (Hypnogram.from_stages(["AWAKE", "N2"] * 9, onset="3d"), "do not overlap"),
        (Hypnogram.from_stages(["N2"] * 9), "at least two stages"),
        (Hypnogram.from_stages(["UNKNOWN"] * 9), "both a label and usable signal"),
        (["AWAKE", "N2"], "says nothing of their times"),
        (None, "no labels"),
    ],
)
def test_useless_labels_get_a_clear_error(first_night, labels, message):
    with pytest.raises(SomnictaError, match=message):
        SleepStager().fit(first_night[0], labels)


def test_misuse_gets_a_clear_error(stager, first_night):
    with pytest.raises(SomnictaError, match="not trained"):
        SleepStager().stage(first_night[0])
    with pytest.raises(SomnictaError, match="less than one epoch"):
        staged(stager, np.arange(100.0))
    with pytest.raises(SomnictaError, match="from_array"):
        stager.stage(np.zeros(EPOCH))
    with pytest.raises(SomnictaError, match='"kde"'):
        SleepStager("forest")


def test_a_real_night_in_blocks(data):
    recording = read_recording(data / "sleep/ucddb018.edf")
    labels = read_hypnogram(data / "sleep/ucddb018.tsv")
    folds = np.arange(len(labels)) // 40 % 4
    stages = labels.stages.astype(object)
    for fold in range(4):
        known = replace(labels, stages=np.where(folds == fold, "UNKNOWN", labels.stages))
        hypnogram = SleepStager().fit(recording, known).stage(recording)
        stages[folds == fold] = hypnogram.stages[folds == fold]
    assert kappa(labels, Hypnogram.from_stages(stages)) > 0.84

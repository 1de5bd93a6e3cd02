from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import resample_poly

from somnicta import Recording, SleepStager, read_hypnogram, read_recording
from somnicta.core.features import Fault
from somnicta.core.grid import Grid
from somnicta.core.time import SECOND
from somnicta.features.dropouts import bridge
from somnicta.features.spectra import segment_power
from somnicta.features.stimulation import Schedule, remove_stimulation, stimulation_lines
from somnicta.simulate import Pulse, add_stimulation, simulate_sleep
from somnicta.sleep import agreement

FS, COUNT = 128, 6
FREQUENCIES = [2, 7, 7.3, 72.5, 145]
EEG = simulate_sleep(1)[0].read("EEG", 1800, 1800 + 30 * COUNT)
TIME = np.arange(EEG.size) / FS


def stimulated(stimulation, signal=EEG, fs=FS, **shape):
    recording = Recording.from_array(signal, fs)
    return add_stimulation(recording, stimulation, pulse=Pulse(**shape)).read("EEG")


def cleaned(signal, stimulation, fs=FS, first=0):
    epochs = signal.reshape(-1, round(30 * fs)).astype(np.float32)
    onsets = (first + np.arange(len(epochs))) * 30 * SECOND
    faults = remove_stimulation(epochs, onsets, fs, Schedule.of(stimulation, Grid(0, SECOND)))
    return epochs, faults


def error_in_decibels(epochs, truth=EEG, fs=FS):
    """The root mean square error of the band powers from 0.5 to 40 Hz."""
    both = np.concatenate([epochs, truth.reshape(epochs.shape)], dtype=np.float32)
    for epoch in both:
        bridge(epoch, fs)
    power = segment_power(both - both.mean(axis=1, keepdims=True), 4 * fs, 2 * fs).mean(axis=1)
    bands = np.add.reduceat(power, [2, 8, 16, 32, 48, 64, 96, 160], axis=1)[:, :-1]
    return np.sqrt(np.mean((10 * np.log10(np.divide(*np.split(bands, 2)))) ** 2))


def test_lines_include_the_top_edge_and_aliases():
    assert stimulation_lines(2, 250, up_to=30).tolist() == list(range(2, 31, 2))
    assert stimulation_lines(145, 250, up_to=500).tolist() == [40, 65, 105]
    assert stimulation_lines(145, 128).tolist() == [17]
    assert stimulation_lines(0, 128).size == 0


@pytest.mark.parametrize("frequency", [*FREQUENCIES, 1, 64, 130])
@pytest.mark.parametrize("sampling", ["filtered", "aliased", "rounded"])
@pytest.mark.parametrize("shape", [{}, {"biphasic": False, "tail": 0.01}], ids=["plain", "tail"])
def test_band_powers_are_restored(frequency, sampling, shape):
    epochs, faults = cleaned(stimulated(frequency, sampling=sampling, **shape), frequency)
    assert not faults.any()
    assert error_in_decibels(epochs) < 0.6


@pytest.mark.parametrize("frequency", FREQUENCIES)
@pytest.mark.parametrize(("sampling", "limit"), [("filtered", 0.5), ("rounded", 1)])
def test_the_true_frequency_may_differ_from_the_stated_one(frequency, sampling, limit):
    signal = stimulated(frequency, sampling=sampling, clock_error=-0.0031)
    assert error_in_decibels(cleaned(signal, frequency)[0]) < limit


@pytest.mark.parametrize("frequency", [2, 7, 7.3])
@pytest.mark.parametrize("sampling", ["filtered", "aliased", "rounded"])
def test_slow_pulses_may_differ_in_height(frequency, sampling):
    epochs, faults = cleaned(stimulated(frequency, sampling=sampling, wander=0.05), frequency)
    assert not faults.any()
    assert error_in_decibels(epochs) < 1


def test_lines_too_dense_to_stand_out_are_mostly_removed():
    epochs, faults = cleaned(stimulated(2, clock_error=0.0013), 2)
    kept = faults == 0
    assert kept.mean() > 0.8
    assert error_in_decibels(epochs[kept], EEG.reshape(COUNT, -1)[kept]) < 1


@pytest.mark.parametrize(
    ("frequency", "shape"),
    [
        (2, {"clock_error": 0.0002}),
        (72.5, {"wander": 0.1}),
        (145, {"wander": 0.1, "sampling": "filtered"}),
    ],
)
def test_an_epoch_whose_pulses_remain_is_an_artefact(frequency, shape):
    _, faults = cleaned(stimulated(frequency, **shape), frequency)
    assert faults.tolist() == [Fault.ARTEFACT] * COUNT


def test_pulses_that_remain_in_part_of_an_epoch_cost_only_that_part():
    rows = [(40, 10, 72.5)]
    epochs, faults = cleaned(stimulated(rows, wander=0.1), rows)
    assert not faults.any()
    assert np.isnan(epochs[1, 10 * FS : 20 * FS]).all()
    assert error_in_decibels(epochs) < 1


def test_residue_far_above_the_sleep_rhythms_is_no_fault():
    eeg = resample_poly(EEG[: 30 * FS], 8, 1)
    signal = stimulated(2, eeg, 8 * FS, sampling="filtered", clock_error=0.0002)
    epochs, faults = cleaned(signal, 2, 8 * FS)
    assert not faults.any()
    assert error_in_decibels(epochs, eeg, 8 * FS) < 0.6


@pytest.mark.parametrize("fs", [50, 250, 1000])
def test_any_sampling_rate_works(fs):
    eeg = simulate_sleep(1 / 60, fs)[0].read("EEG")
    epochs, _ = cleaned(stimulated(72.53, eeg, fs), 72.53, fs)
    assert np.std(epochs - eeg.reshape(2, -1), axis=1).max() < 0.3 * eeg.std()


@pytest.mark.parametrize("frequency", [7, 7.3, 145])
def test_the_strength_may_drift(frequency):
    artefact = (stimulated(frequency, sampling="filtered") - EEG) * (1 + 0.1 * np.sin(TIME / 5))
    assert error_in_decibels(cleaned(EEG + artefact, frequency)[0]) < 0.6


@pytest.mark.parametrize("frequency", FREQUENCIES)
@pytest.mark.parametrize("late", [0, 0.4])
def test_an_epoch_with_a_switch_is_kept(frequency, late):
    rows = [(11, 60, frequency), (104, 61, frequency)]
    true = [(onset + late, duration, hz) for onset, duration, hz in rows]
    epochs, faults = cleaned(stimulated(true, biphasic=False, restart=True), rows)
    assert not faults.any()
    assert error_in_decibels(epochs) < 1


@pytest.mark.parametrize("frequency", FREQUENCIES)
@pytest.mark.parametrize("onset", [1.3, 13, 28.5])
def test_one_frequency_serves_while_the_stimulator_cycles(frequency, onset):
    signal = stimulated([(30 + onset, 60, frequency)], sampling="rounded", tail=0.01, restart=True)
    epochs, faults = cleaned(signal, frequency)
    assert not faults.any()
    assert error_in_decibels(epochs) < 1


def test_an_unstated_switch_that_shifts_the_level_leaves_no_jump():
    on = (TIME > 43) & (TIME < 103)
    artefact = on * EEG.std() * (30 + 0.3 * np.sin(2 * np.pi * 145 * TIME))
    assert error_in_decibels(cleaned(EEG + artefact, 145)[0]) < 0.6


def test_an_electrode_pop_under_steady_stimulation_is_left_for_the_signal_checks():
    pop = 30 * EEG.std() * (TIME > 43)
    epoch = cleaned(EEG + pop + EEG.std() * np.sin(2 * np.pi * 145 * TIME), 145)[0][1]
    assert np.diff(epoch).max() > 25 * EEG.std()


def test_sharp_unfiltered_edges_leave_no_slow_waves():
    artefact = np.exp(-(TIME * 7.3 % 1) / 7.3 / 0.005)
    epochs, _ = cleaned(EEG + 10 * EEG.std() * artefact / artefact.std(), 7.3)
    assert np.std(epochs - EEG.reshape(COUNT, -1), axis=1).max() < 0.3 * EEG.std()


def test_a_burst_is_not_copied_into_the_rest_of_its_epoch():
    burst = 10 * EEG.std() * np.random.default_rng(0).normal(size=EEG.size) * (TIME % 30 < 2)
    epochs, _ = cleaned(stimulated(7) + burst, 7)
    assert np.diff(epochs[:, 5 * FS :]).std() < 1.2 * np.diff(EEG).std()


def test_two_frequencies_in_one_epoch_are_both_removed():
    rows = [(0, 45, 2), (45, 135, 145)]
    assert error_in_decibels(cleaned(stimulated(rows), rows)[0]) < 0.5


def test_an_epoch_of_nothing_but_switches_is_given_up():
    rows = [(30 + onset, 0.5, 7) for onset in np.arange(0, 29.5, 0.7)]
    _, faults = cleaned(stimulated(rows), rows)
    assert faults.tolist() == [0, Fault.STIMULATION_CHANGE, 0, 0, 0, 0]


@pytest.mark.parametrize("frequency", FREQUENCIES)
def test_dropouts_stay_dropouts_and_leak_nothing(frequency):
    lost = (TIME % 30 > 12) & (TIME % 30 < 14.3) | (np.arange(EEG.size) % 701 == 0)
    eeg = np.where(lost, np.nan, EEG)
    epochs, _ = cleaned(stimulated(frequency, eeg), frequency)
    np.testing.assert_array_equal(np.isnan(epochs).ravel(), lost)
    assert error_in_decibels(epochs, eeg) < 0.6


@pytest.mark.parametrize("stimulation", [*FREQUENCIES, [(40, 70, 7)]])
def test_a_signal_with_no_artefact_is_untouched(stimulation):
    np.testing.assert_array_equal(cleaned(EEG, stimulation)[0].ravel(), EEG)


def test_an_epoch_depends_on_no_other():
    rows = [(41, 100, 7.3)]
    signal = stimulated(rows, clock_error=0.001)
    alone = [cleaned(epoch, rows, first=n)[0] for n, epoch in enumerate(np.split(signal, COUNT))]
    np.testing.assert_array_equal(cleaned(signal, rows)[0], np.concatenate(alone))


@given(
    st.floats(1e-3, 1e5),
    st.sampled_from([50, 64, 100.3, 256]),
    st.sampled_from([1, 2, 5, 30]),
    st.floats(-2, 30),
    st.sampled_from([0, 1]),
)
def test_any_setting_gives_finite_samples_or_dropouts(frequency, fs, seconds, onset, brain):
    rows = [(onset, 20, frequency)]
    eeg = EEG[: round(seconds * fs)]
    artefact = 300 * (np.arange(eeg.size) * frequency / fs % 1 < 0.2)
    epochs = (brain * eeg + artefact).astype(np.float32)[None]
    remove_stimulation(epochs, np.zeros(1, int), fs, Schedule.of(rows, Grid(0, SECOND)))
    assert not (np.abs(epochs) > 1e5).any()


def test_a_real_night_loses_little_kappa(data):
    night = read_recording(data / "sleep/ucddb018.edf")
    labels = read_hypnogram(data / "sleep/ucddb018.tsv")
    held = np.arange(len(labels)) // 40 % 2 == 0
    train, test = (
        replace(labels, stages=np.where(m, "UNKNOWN", labels.stages)) for m in (held, ~held)
    )
    stager = SleepStager().fit(night, train)
    clean = agreement(test, stager.stage(night)).kappa
    for setting in (7.3, [(onset, 60, 145) for onset in range(13, 24_000, 360)]):
        staged = stager.stage(add_stimulation(night, setting), stimulation=setting)
        assert agreement(test, staged).kappa > clean - 0.05

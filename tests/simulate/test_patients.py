import pickle
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import welch

from somnicta import Hypnogram, SleepStager, SomnictaError
from somnicta.core.stages import STAGES
from somnicta.simulate import Pulse, add_stimulation, simulate_hypnogram, simulate_sleep
from somnicta.sleep import agreement, summarize


@pytest.fixture(scope="module")
def eventful():
    recording, _ = simulate_sleep(
        1, 100.3, gaps=[(600, 700)], artefacts=[(1400, 1500)], seizures=[2850], spikes=3
    )
    signal = add_stimulation(recording, [(1000, 900, 7.3)], pulse=Pulse(restart=True)).signals[0]
    return signal, signal.read(0, signal.n_samples)


@given(st.integers(0, 300_000), st.integers(1, 60_000))
def test_samples_are_the_same_however_they_are_read(eventful, first, count):
    signal, whole = eventful
    sent = pickle.loads(pickle.dumps(signal.portion(first, first + count)))
    np.testing.assert_array_equal(sent.read(first, first + count), whole[first : first + count])


def test_the_seed_decides_the_record():
    first, again, other = (simulate_sleep(0.1, seed=seed)[0].read("EEG") for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert abs(np.corrcoef(first, other)[0, 1]) < 0.1


def test_a_longer_hypnogram_continues_a_shorter_one():
    assert simulate_hypnogram(100).stages[:960].tolist() == simulate_hypnogram(8).stages.tolist()


def test_nights_have_the_architecture_of_real_ones():
    periods = summarize(simulate_hypnogram(24 * 20, start=datetime(2024, 1, 1, 12))).periods
    nights = [p.statistics for p in periods if p.statistics.total_sleep_minutes > 240]
    assert len(nights) == 20
    assert 45 < np.median([night.rem_latency_minutes for night in nights]) < 120
    shares = [np.mean([n.stages[stage].share_of_sleep for n in nights]) for stage in STAGES[1:]]
    assert shares == pytest.approx([0.07, 0.52, 0.18, 0.23], abs=0.05)


def test_a_day_is_spent_awake():
    assert simulate_hypnogram(10, start=datetime(2024, 1, 1, 9)).stage_set == ("AWAKE",)


@pytest.mark.parametrize("fs", [64, 256])
def test_each_stage_has_its_rhythm(fs):
    recording, _ = simulate_sleep(Hypnogram.from_stages(np.repeat(STAGES, 30)), fs)
    hz, power = welch(recording.read("EEG").reshape(5, -1), fs, nperseg=2 * fs)
    bands = {(0.5, 2): "N3", (9, 11): "AWAKE", (12.5, 14): "N2", (20, 30): "AWAKE"}
    for (low, high), stage in bands.items():
        assert STAGES[power[:, (hz >= low) & (hz <= high)].sum(axis=1).argmax()] == stage
    assert 15 < np.sqrt(power[2].sum() / 2) < 40


def test_stages_overlap_about_as_real_ones_do():
    recording, labels = simulate_sleep(seed=2)
    staged = SleepStager().fit(*simulate_sleep(seed=1)).stage(recording)
    assert 0.75 < agreement(labels, staged).kappa < 0.95


def test_faults_are_in_the_signal_and_unscored():
    faults = {"gaps": [(60, 90)], "artefacts": [(150, 180)], "seizures": [300]}
    recording, labels = simulate_sleep(0.5, channels=["A", "B"], **faults)
    amplitude = recording.read("B").reshape(60, -1).std(axis=1)
    assert np.flatnonzero(np.isnan(amplitude)).tolist() == [2]
    assert np.flatnonzero(amplitude > 90).tolist() == [5, 10, 11]
    assert labels.reasons[[2, 5, 10, 31, 32]].tolist() == [
        "missing",
        "artefact",
        "seizure",
        "seizure",
        "",
    ]


def test_spikes_come_at_the_stated_rate_and_change_nothing_else():
    awake = Hypnogram.from_stages(["AWAKE"] * 96)
    quiet, spiking = (simulate_sleep(awake, spikes=rate)[0].read("EEG") for rate in (0, 4))
    count = np.count_nonzero(np.diff((spiking - quiet < -50).astype(int)) > 0)
    assert count == pytest.approx(4 * 48, rel=0.25)
    assert np.mean(spiking == quiet) > 0.9


@pytest.mark.parametrize("sampling", ["filtered", "aliased", "rounded"])
def test_stimulation_has_its_strength_and_keeps_to_its_schedule(sampling):
    clean, _ = simulate_sleep(0.2)
    stimulated = add_stimulation(clean, [(60, 120, 7.3)], pulse=Pulse(sampling=sampling))
    artefact = (stimulated.read("EEG") - clean.read("EEG")).reshape(12, -1).std(axis=1)
    expected = np.isin(np.arange(12), [1, 2]) * 10 * clean.read("EEG").std()
    assert artefact == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize(
    "options",
    [{"hours": 0}, {"fs": -1}, {"channels": 0}, {"gaps": [1, 2, 3]}, {"spikes": -1}],
    ids=str,
)
def test_impossible_settings_are_refused(options):
    with pytest.raises(SomnictaError):
        simulate_sleep(**options)

import numpy as np
import pandas as pd
import pytest
from classifiers.synthetic import accuracy, bouts, clusters, eeg, times

from somnicta import Hypnogram, Recording, SleepStager, read_hypnogram
from somnicta.simulate import add_stimulation
from somnicta.sleep.published import METHODS

Y = bouts(cycles=2)
FIRST, SECOND = (Recording.from_array(eeg(Y, 100, seed).ravel(), 100) for seed in (0, 1))


def powers(seed=0, gain=1.0):
    table = pd.DataFrame(gain * np.exp(clusters(Y, seed)), columns=list("abcdef"))
    return table.assign(onset=times(len(Y)), stage=Y)


@pytest.fixture(scope="module", params=list(METHODS))
def stager(request):
    return SleepStager(request.param).fit(FIRST, Hypnogram.from_stages(Y))


def test_each_method_stages_the_same_after_saving(stager, tmp_path):
    stager.save(tmp_path / "patient.model")
    staged = SleepStager.load(tmp_path / "patient.model").stage(SECOND)
    assert staged.to_frame().equals(stager.stage(SECOND).to_frame())
    assert accuracy(staged.stages, Y) > 0.97
    assert staged.causal == stager.method.endswith("causal")


def test_each_method_streams_what_it_stages_causally(stager):
    stream, samples = stager.stream(100), SECOND.read("EEG", 0, 1500)
    live = [stream.push(part).confidence for part in np.array_split(samples, 7)]
    assert np.concatenate(live) == pytest.approx(stager.stage(SECOND, causal=True).confidence[:50])


def test_each_method_stages_under_a_frequency_that_it_never_saw(stager):
    rows = [(onset, 60, 7) for onset in range(13, 4800, 180)]
    night = add_stimulation(SECOND, rows)
    assert accuracy(stager.stage(night).stages, Y) < 0.8
    assert accuracy(stager.stage(night, stimulation=rows).stages, Y) > 0.97


def test_a_slow_recording_gets_bands_that_it_can_hold():
    recording = Recording.from_array(eeg(Y, 50).ravel(), 50)
    stager = SleepStager("kde").fit(recording, Hypnogram.from_stages(Y))
    assert accuracy(stager.stage(recording).stages, Y) > 0.97


def test_linear_powers_are_staged_and_carried_back_from_another_gain():
    stager = SleepStager("gaussian").fit(powers())
    assert accuracy(stager.stage(powers(1)).stages, Y) > 0.97
    drifted = powers(1, gain=np.array([300, 1, 0.01, 1, 50, 1]))
    assert accuracy(stager.stage(drifted).stages, Y) < 0.7
    assert accuracy(stager.stage(drifted, drift=True).stages, Y) > 0.95


@pytest.mark.parametrize("method", ["kde", "naive-bayes"])
def test_the_command_line_trains_a_method_and_maps_drift(method, cli, tmp_path):
    first, second, model, out = (tmp_path / name for name in ("1.csv", "2.csv", "m.model", "h.tsv"))
    powers().to_csv(first, index=False)
    powers(1, gain=100).to_csv(second, index=False)
    cli("train", first, "--method", method, "-o", model)
    cli("stage", second, "--model", model, "--drift", "-o", out)
    assert SleepStager.load(model).method == method
    assert accuracy(read_hypnogram(out).stages, Y) > 0.95

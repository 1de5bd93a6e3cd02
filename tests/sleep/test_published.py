import numpy as np
import pandas as pd
import pytest
from classifiers.synthetic import accuracy, bouts, clusters, eeg, times

from somnicta import Hypnogram, Recording, SleepStager
from somnicta.sleep.published import METHODS

Y = bouts(cycles=2)


def powers(seed=0, gain=1.0):
    table = pd.DataFrame(gain * np.exp(clusters(Y, seed)), columns=list("abcdef"))
    return table.assign(onset=times(len(Y)), stage=Y)


@pytest.mark.parametrize("method", METHODS)
def test_each_method_stages_the_same_after_saving(method, tmp_path):
    first, second = (Recording.from_array(eeg(Y, 100, seed).ravel(), 100) for seed in (0, 1))
    stager = SleepStager(method).fit(first, Hypnogram.from_stages(Y))
    stager.save(tmp_path / "patient.model")
    staged = SleepStager.load(tmp_path / "patient.model").stage(second)
    assert staged.to_frame().equals(stager.stage(second).to_frame())
    assert accuracy(staged.stages, Y) > 0.97
    assert staged.causal == method.endswith("causal")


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

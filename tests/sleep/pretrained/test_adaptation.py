from dataclasses import replace

import numpy as np
import pytest

from somnicta import Hypnogram, Recording, SleepStager
from somnicta.core.errors import SomnictaError
from somnicta.simulate import simulate_sleep
from somnicta.sleep.comparison import agreement


def by_a_strict_scorer(labels):
    """Labels from someone who never sees enough slow waves for N3."""
    return replace(labels, stages=np.where(labels.stages == "N3", "N2", labels.stages))


@pytest.fixture(scope="module")
def first(night):
    return Recording.from_array(night[0], 200), night[1]


@pytest.fixture(scope="module")
def second():
    recording, labels = simulate_sleep(4, 100, seed=1)
    return Recording.from_array(recording.read("EEG"), 100), labels


@pytest.fixture(scope="module")
def personal(ready, first):
    return ready.adapt(first[0], by_a_strict_scorer(first[1]))


@pytest.mark.parametrize("causal", [False, True])
def test_a_scorers_habit_carries_over_to_the_next_night(ready, personal, second, causal):
    before, after = (
        agreement(by_a_strict_scorer(second[1]), stager.stage(second[0], causal)).kappa
        for stager in (ready, personal)
    )
    assert after > before + 0.05


def test_a_few_labels_of_one_stage_do_no_harm(ready, first, second):
    recording, labels = first
    wake = replace(labels, stages=np.where(labels.stages == "AWAKE", "AWAKE", "UNKNOWN"))
    before, after = (
        agreement(second[1], stager.stage(second[0])).kappa
        for stager in (ready, ready.adapt(recording, wake))
    )
    assert after > before - 0.01


def test_adapting_again_keeps_what_was_learned(personal, first, second):
    again = personal.adapt(first[0], Hypnogram.from_stages(first[1].stages[:5]))
    assert np.mean(again.stage(second[0]).stages == personal.stage(second[0]).stages) > 0.98


def test_a_saved_personal_model_stages_the_same(personal, second, tmp_path):
    personal.save(tmp_path / "personal.model")
    loaded = SleepStager.load(tmp_path / "personal.model")
    assert loaded.stage(second[0]).to_frame().equals(personal.stage(second[0]).to_frame())


def test_a_personal_model_stages_live_as_it_does_causally(personal, second):
    stream, samples = personal.stream(100), second[0].read(second[0].channels[0])
    live = [stream.push(part).confidence for part in np.array_split(samples, 7)]
    assert np.hstack(live) == pytest.approx(personal.stage(second[0], True).confidence, abs=1e-7)


def test_labels_on_a_test_tone_are_refused(ready):
    tone = np.sin(np.arange(30_000) * 0.63) + np.random.default_rng(0).normal(0, 0.01, 30_000)
    with pytest.raises(SomnictaError, match="looks like scalp EEG"):
        ready.adapt(Recording.from_array(tone, 100), Hypnogram.from_stages(["N2"] * 10))

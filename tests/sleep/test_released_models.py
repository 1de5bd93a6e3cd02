"""Model files of every released format keep their meaning. Never write these files again.

They were trained on simulated EEG. The adapted one has one network for each way of staging.
"""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from somnicta import Recording, SleepStager

MODELS = sorted(Path(__file__).with_name("models").glob("*/*.model"))


@pytest.mark.parametrize("way", ["offline", "causal"])
@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_released_model_stages_as_it_did(path, way):
    expected = json.loads(path.with_name("expected.json").read_text())[path.stem][way]
    recording = Recording.from_array(np.load(path.with_name("signal.npy")), fs=100)
    hypnogram = SleepStager.load(path).stage(recording, causal=way == "causal")
    assert hypnogram.stages.tolist() == expected["stages"].split()
    assert_allclose(hypnogram.confidence, np.array(expected["confidence"], float), atol=2e-3)

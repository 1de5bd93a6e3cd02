from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest

from somnicta import Hypnogram, SomnictaError

NIGHT = datetime(2025, 1, 1, 22)


def test_usual_spellings_become_our_stages():
    stages = Hypnogram.from_stages(["w", "Sleep stage 4", "R", "?", "NREM"]).stages
    assert stages.tolist() == ["AWAKE", "N3", "REM", "UNKNOWN", "NREM"]


def test_bare_numbers_need_a_coding():
    with pytest.raises(SomnictaError, match="cod"):
        Hypnogram.from_stages([0, 1, 2])


def test_the_frame_has_a_time_column_only_where_the_start_is_known():
    assert list(Hypnogram.from_stages(["W"]).to_frame()) == ["onset", "duration", "stage", "reason"]
    frame = Hypnogram.from_stages(["W", "N1"], epoch=20, onset=60, start=NIGHT).to_frame()
    assert frame.onset.tolist() == [60, 80]
    assert frame.time[1] == datetime(2025, 1, 1, 22, 1, 20)


def test_stages_carry_to_another_grid_by_clock_time():
    labels = Hypnogram.from_stages(["N1", "N2"], epoch=60, start=NIGHT.replace(minute=1))
    grid = Hypnogram.from_stages(["W"] * 7, start=NIGHT).grid
    assert labels.stages_on(grid).tolist() == ["UNKNOWN"] * 2 + ["N1", "N1", "N2", "N2", "UNKNOWN"]
    with pytest.raises(SomnictaError, match="zone"):
        labels.stages_on(replace(grid, start=NIGHT.replace(tzinfo=UTC)))


def test_doubtful_epochs_can_be_dropped():
    probabilities = {"AWAKE": np.array([0.9, 0.4]), "N2": np.array([0.1, 0.6])}
    hypnogram = replace(Hypnogram.from_stages(["W", "N2"]), probabilities=probabilities)
    assert hypnogram.confident(0.8).stages.tolist() == ["AWAKE", "UNKNOWN"]

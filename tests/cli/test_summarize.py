from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest

from somnicta import Hypnogram
from somnicta.io.hypnograms import write_hypnogram
from somnicta.simulate import simulate_hypnogram


@pytest.fixture
def saved(tmp_path):
    def save(hypnogram):
        write_hypnogram(hypnogram, tmp_path / "stages.tsv")
        return tmp_path / "stages.tsv"

    return save


def test_each_figure_stands_beside_its_definition(cli, saved):
    path = saved(Hypnogram.from_stages(["W", "W", "N2", "R"]))
    line = next(line for line in cli("summarize", path).out.splitlines() if "REM latency" in line)
    assert " ".join(line.split()) == "REM latency 0.5 min sleep onset to the first REM epoch"
    figures = cli("summarize", path, "--lights-out", "30s", "--json").json
    assert figures["sleep_latency_minutes"] == 0.5


def test_a_record_of_days_has_a_row_for_each_night_and_day(cli, saved):
    days = simulate_hypnogram(72, start=datetime(2024, 3, 1, 12))
    sure = {stage: np.where(days.stages == stage, 0.8, 0.05) for stage in days.stage_set}
    path = saved(replace(days, probabilities=sure))
    figures = cli("summarize", path, "--json").json
    assert sum(period["total_sleep_minutes"] > 300 for period in figures["periods"]) == 3
    assert [day["confidence"] for day in figures["days"]] == pytest.approx([0.8] * 3)
    assert "2024-03-03 12:00" in cli("summarize", path).out


def test_an_error_names_the_file(cli, saved):
    outcome = cli("summarize", saved(Hypnogram.from_stages(["W", "N2"])), "--wake", "drowsy")
    assert (outcome.status, outcome.out) == (1, "")
    assert "stages.tsv" in outcome.err

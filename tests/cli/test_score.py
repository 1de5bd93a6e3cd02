from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from somnicta.forecasting import onset_labels

DAY = 86_400
WINDOW = "--sph", "5min", "--sop", "10min"
ALARMS = "score", "--seizures", "seizures.csv", "--alarms", "alarms.csv", *WINDOW
FORECAST = "score", "--seizures", "month.csv", "--forecast", "forecast.csv"


def write(name, **columns):
    pd.DataFrame(columns).to_csv(name, index=False)


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("seizures.csv", onset=[3600, 7200, 18_000])
    write("alarms.csv", onset=[3000, 6900, 12_000])
    hours = np.arange(0, 30 * DAY, 3600)
    onsets = np.random.default_rng(0).uniform(0, 30 * DAY, 30).round()
    write("month.csv", onset=onsets)
    write("forecast.csv", time=hours, probability=0.01 + onset_labels(hours, onsets, 0, 3600) / 5)


def test_alarms(cli):
    figures = cli(*ALARMS, "--duration", "24h", "--json").json
    assert [figures[f"n_{cell}"] for cell in ("tp", "fp", "fn", "tn")] == [2, 1, 1, 135]
    assert figures["lead_time_mean"] == 450
    assert "2 of 3 caught" in cli(*ALARMS, "--duration", "24h").out


def test_no_alarms_give_null_and_not_zero(cli):
    write("alarms.csv", onset=[])
    assert cli(*ALARMS, "--duration", DAY, "--json").json["ppv"] is None


def test_a_forecast_gets_a_curve_a_threshold_and_skill_over_baselines(cli):
    figures = cli(*FORECAST, "--json").json
    assert (figures["policy"]["sph"], figures["policy"]["sop"]) == (0, 3600)
    assert (figures["sensitivity"], figures["n_thresholds"]) == (1, 2)
    assert (figures["probability"]["roc_auc"], figures["curve"]["sensitivity"]) == (1, [1, 1])
    skill = figures["probability"]["brier_skill"]
    assert set(skill) == {"base_rate", "moving_average", "time_of_day", "combined"}
    assert min(skill.values()) > 0.3


def test_a_baseline_has_no_skill_over_itself(cli):
    write("recorded.csv", onset=[0], duration=[30 * DAY])
    history = "--seizures", "month.csv", "--recorded", "recorded.csv"
    assert cli("forecast", *history, "--step", "1h", "-o", "own.csv").status == 0
    figures = cli("score", *history, "--forecast", "own.csv", "--json").json
    assert figures["probability"]["brier_skill"]["combined"] == pytest.approx(0, abs=1e-4)


def test_a_threshold_of_zero_is_a_threshold(cli):
    figures = cli(*FORECAST, "--threshold", "0", "--json").json
    assert (figures["n_alarms"], figures["n_thresholds"]) == (720, 1)


def test_a_patchy_forecast_is_pointed_out(cli):
    pd.read_csv("forecast.csv").query("time % 86400 < 43200").to_csv("forecast.csv", index=False)
    assert "covers only 50%" in cli(*FORECAST, "--duration", "30d").err


def test_states_and_several_nulls(cli):
    onsets = np.arange(0, 30 * DAY, 1800)
    stages = np.where(onsets % DAY < DAY / 3, "N2", "W")
    write("hypnogram.csv", onset=onsets, duration=1800, stage=stages)
    nulls = "--chance", "sleep", "--chance", "daily"
    figures = cli(*FORECAST, "--hypnogram", "hypnogram.csv", *nulls, "--json").json
    hours = {row["state"]: row["recorded_seconds"] / 3600 for row in figures["by_state"]}
    assert hours == {"AWAKE": 480, "N2": 240}
    assert figures["chance"] == "sleep"
    assert [test["verdict"] for test in figures["tests"].values()] == ["better than chance"] * 2


def test_a_cohort_with_its_tables_and_figure(cli, tmp_path):
    write("seizures.csv", patient=["a", "b"], onset=[3600, 3600])
    write("alarms.csv", patient=["a"], onset=[3000])
    outputs = "--seizure-table", "s.csv", "--alarm-table", "a.csv", "--plot", "cohort.png"
    figures = cli(*ALARMS, "--duration", "1d", *outputs, "--json").json
    assert {name: own["n_tp"] for name, own in figures["patients"].items()} == {"a": 1, "b": 0}
    assert pd.read_csv("s.csv").caught.tolist() == [True, False]
    assert pd.read_csv("a.csv").patient.tolist() == ["a"]
    assert (tmp_path / "cohort.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((), "--recorded or --duration"),
        (("--duration", "1h"), "outside recorded time"),
        (("--duration", "soon"), "no duration"),
        (("--duration", "1d", "--recorded", "alarms.csv"), "not both"),
        (("--duration", "1d", "--forecast", "forecast.csv"), "either alarms"),
        (("--duration", "1d", "--chance", "sleep"), "--hypnogram"),
        (("--duration", "1d", "--alarm-table", "alarms.csv"), "overwrite an input"),
        (("--duration", "1d", "--alarm-table", "out.csv"), "two names"),
        (("--duration", "1d", "--alarm-table", "out.xlsx"), ".csv or .tsv"),
        (("--duration", "1d", "--plot", "out.doc"), ".png"),
    ],
)
def test_bad_input_leaves_a_message_and_no_output(cli, tmp_path, flags, message):
    outcome = cli(*ALARMS, "--seizure-table", "out.csv", *flags)
    assert (outcome.status, outcome.out) == (1, "")
    assert message in outcome.err
    assert not list(tmp_path.glob("out.*"))


def test_several_horizons_and_periods_are_tried_and_mapped(cli):
    grid = "--sph", "2h", "--sph", "0", "--sop", "1h", "--sop", "3h"
    figures = cli(*FORECAST, *grid, "--json", "--plot", "map.svg").json
    cells = [(own["policy"]["sph"], own["policy"]["sop"]) for own in figures["windows"]["reports"]]
    assert cells == [(7200, 3600), (7200, 10_800), (0, 3600), (0, 10_800)]
    assert (figures["policy"]["sph"], figures["policy"]["sop"]) == (0, 3600)
    assert (figures["n_thresholds"], figures["probability"]["roc_auc"]) == (8, 1)
    assert "Prediction horizon" in Path("map.svg").read_text()


def test_alarms_promise_one_window(cli):
    assert "one prediction horizon" in cli(*ALARMS, "--duration", "1d", "--sop", "1h").err


def test_a_clock_does_not_beat_the_clock_when_the_offsets_change(cli):
    onsets = pd.date_range("2024-03-01 05:00", "2024-04-29 05:00").tz_localize("Europe/Berlin")
    write("seizures.csv", onset=onsets)
    write("alarms.csv", onset=onsets - pd.Timedelta("10min"))
    start, end = onsets[0].normalize(), onsets[-1].normalize() + pd.Timedelta("1D")
    write("recorded.csv", onset=[start], end=[end])
    figures = cli(*ALARMS, "--recorded", "recorded.csv", "--chance", "daily", "--json").json
    assert (figures["sensitivity"], figures["p_value"]) == (1, 1)

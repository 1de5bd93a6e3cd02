from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from somnicta.io.hypnograms import write_hypnogram
from somnicta.risk import forecast_seizures
from somnicta.simulate import simulate_hypnogram, simulate_seizures

PATIENT = simulate_seizures(30, per_day=2, daily=1.5, missing=0.1)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"onset": PATIENT.onsets}).to_csv("seizures.csv", index=False)
    pd.DataFrame(PATIENT.recorded, columns=["onset", "end"]).to_csv("recorded.csv", index=False)
    PATIENT.signal.to_csv("signal.csv", index=False)


def forecast(cli, *flags, seizures="seizures.csv"):
    outcome = cli("forecast", "--seizures", seizures, "--step", "1h", "-o", "out.csv", *flags)
    assert outcome.status == 0, outcome.err
    return pd.read_csv("out.csv")


def test_the_table_equals_pythons_and_is_scored_as_it_is(cli):
    table = forecast(cli, "--recorded", "recorded.csv", "--signal", "signal.csv")
    expected = forecast_seizures(PATIENT.onsets, PATIENT.recorded, step="1h", signal=PATIENT.signal)
    pd.testing.assert_frame_equal(table, expected, check_dtype=False)
    scored = cli("score", "--seizures", "seizures.csv", "--forecast", "out.csv", "--json")
    assert scored.json["n_seizures"] == len(PATIENT.onsets)


def test_a_table_of_counts_cannot_tell_the_forecast_its_answer(cli):
    counts = np.histogram(PATIENT.onsets, np.arange(721) * 3600)[0]
    table = pd.DataFrame({"time": np.arange(720) * 3600, "seizures": counts, "spikes": counts})
    table.to_csv("counts.csv", index=False)
    table.drop(columns="seizures").to_csv("spikes.csv", index=False)
    flags = ("--recorded", "counts.csv", "--signal")
    same_file = forecast(cli, *flags, "counts.csv", seizures="counts.csv")
    delayed = forecast(cli, *flags, "spikes.csv", "--signal-delay", "1h", seizures="counts.csv")
    leaky = forecast(cli, *flags, "spikes.csv", seizures="counts.csv")
    assert same_file.equals(delayed)
    assert same_file.probability[counts > 0].mean() < leaky.probability[counts > 0].mean() / 2


def test_cutting_a_zoned_list_before_the_clocks_change_leaves_the_forecast(cli):
    start = pd.Timestamp("2024-03-10", tz="Europe/Paris")
    seizures = pd.DataFrame({"onset": start + pd.to_timedelta(PATIENT.onsets.round(), "s")})
    seizures.to_csv("whole.csv", index=False)
    seizures[PATIENT.onsets < 15 * 86_400].to_csv("part.csv", index=False)
    whole, part = (forecast(cli, seizures=name) for name in ("whole.csv", "part.csv"))
    assert part.equals(whole[: len(part)])


def test_only_a_causal_hypnogram_is_taken(cli, tmp_path):
    sleep = simulate_hypnogram(48)
    write_hypnogram(replace(sleep, causal=False), "offline.tsv")
    write_hypnogram(replace(sleep, causal=True), "causal.tsv")
    flags = ("--seizures", "seizures.csv", "--step", "1h", "-o", "out.csv")
    refused = cli("forecast", *flags, "--hypnogram", "offline.tsv")
    assert refused.status == 1
    assert "offline.tsv" in refused.err
    assert "--causal" in refused.err
    assert not (tmp_path / "out.csv").exists()
    assert forecast(cli, "--hypnogram", "causal.tsv").time[0] == 0


def test_an_input_is_never_overwritten(cli):
    outcome = cli("forecast", "--seizures", "seizures.csv", "--step", "1h", "-o", "seizures.csv")
    assert "overwrite an input" in outcome.err

import pandas as pd
import pytest

from somnicta.io.hypnograms import write_hypnogram
from somnicta.simulate import simulate_hypnogram, simulate_seizures


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_each_patient_gets_their_own_cycles(cli):
    periods = {"a": 6, "b": 17}
    pd.concat(
        pd.DataFrame({"onset": simulate_seizures(300, cycles={days: 1.3}).onsets, "patient": name})
        for name, days in periods.items()
    ).to_csv("seizures.csv", index=False)
    patients = cli("cycles", "--seizures", "seizures.csv", "--json").json["patients"]
    found = {name: own["cycles"][0]["period_days"] for name, own in patients.items()}
    assert found == pytest.approx(periods, rel=0.03)
    assert "Patient b" in cli("cycles", "--seizures", "seizures.csv").out


def test_a_hypnogram_adds_the_rates_by_state(cli):
    sleep = simulate_hypnogram(10 * 24)
    write_hypnogram(sleep, "sleep.tsv")
    onsets = simulate_seizures(10, per_day=6, hypnogram=sleep, state_risk={"N2": 10}).onsets
    pd.DataFrame({"onset": onsets}).to_csv("seizures.csv", index=False)
    flags = ("--seizures", "seizures.csv", "--hypnogram", "sleep.tsv")
    states = cli("cycles", *flags, "--json").json["states"]
    assert max(states["rates"], key=lambda rate: rate["n_seizures"])["state"] == "N2"
    assert sum(rate["hours"] for rate in states["rates"]) == pytest.approx(240)
    assert "The rate differs between states" in cli("cycles", *flags).out


def test_a_negative_seed_is_refused(cli):
    write_hypnogram(simulate_hypnogram(24), "sleep.tsv")
    pd.DataFrame({"onset": [5000, 9000]}).to_csv("seizures.csv", index=False)
    flags = ("--seizures", "seizures.csv", "--hypnogram", "sleep.tsv", "--seed", "-1")
    assert "The seed is -1" in cli("cycles", *flags).err

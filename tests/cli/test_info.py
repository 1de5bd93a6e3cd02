from datetime import timedelta

import pytest
from edf_files import START, noise, write_edf

X = noise(10)


@pytest.fixture
def files(tmp_path):
    fields = {"patient": "MRN77 F 02-MAY-1951 Roe_Jane", "unit": ["uV", "uV", "mV"]}
    signals = {"C3": X, "M2": X[::-1], "ECG": X[:500]}
    return [
        write_edf(tmp_path / f"{lag}.edf", signals, start=START + timedelta(seconds=lag), **fields)
        for lag in (0, 70)
    ]


def test_several_files_are_described_as_one_timeline(cli, files):
    figures = cli("info", *files, "--json").json
    assert figures["start"] == "2024-03-05T22:00:00"
    assert (figures["duration"], figures["recorded_seconds"]) == (80, 20)
    assert figures["gaps"] == [[10, 70]]
    assert (figures["channels"], figures["eeg_channels"]) == (["C3", "M2", "ECG"], ["C3"])
    assert figures["signals"][2] == {
        "name": "ECG",
        "fs": 50,
        "unit": "uV",
        "kind": "ecg",
        "bad": False,
    }


def test_the_text_names_the_pick_and_the_gaps_but_not_the_patient(cli, files, tmp_path):
    text = cli("info", tmp_path).out
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert "C3 100 Hz uV EEG picked for staging" in lines
    assert "Gaps 1, 1 min in all, the longest 1 min" in lines
    everything = (text + cli("info", tmp_path, "--json").out).lower()
    assert not any(word in everything for word in ("mrn77", "may-1951", "roe_"))


def test_channels_and_the_zone_can_be_chosen(cli, files):
    figures = cli("info", files[0], "--channel", "C3-M2", "--timezone", "+02:00", "--json").json
    assert (figures["channels"], figures["start"]) == (["C3-M2"], "2024-03-05T22:00:00+02:00")


def test_files_that_make_no_timeline_are_described_one_by_one(cli, files, tmp_path):
    outcome = cli("info", files[0], write_edf(tmp_path / "b.edf", {"C3": X[:300]}), "--json")
    assert [each["duration"] for each in outcome.json["inputs"]] == [10, 3]
    assert "start at the same time" in outcome.err


def test_a_feature_table_gives_its_epochs_columns_and_labels(cli, tmp_path):
    path = tmp_path / "bands.csv"
    path.write_text("onset,stage,delta,beta\n0,W,1,2\n30,N2,3,4\n60,N2,3,4\n120,N2,5,6\n")
    figures = cli("info", path, "--json").json
    assert (figures["n_epochs"], figures["n_missing"], figures["epoch"]) == (5, 1, 30)
    assert figures["columns"] == ["delta", "beta"]
    assert figures["stages"] == {"AWAKE": 1, "N2": 3, "UNKNOWN": 1}
    assert "delta, beta" in cli("info", path).out


def test_a_label_cannot_drive_the_terminal(cli, tmp_path):
    assert "?[2J[b]" in cli("info", write_edf(tmp_path / "a.edf", {"\x1b[2J[b]": X})).out


def test_a_wrong_channel_lists_the_right_ones(cli, files):
    outcome = cli("info", files[0], "--channel", "Cz")
    assert (outcome.status, outcome.out) == (1, "")
    assert '0.edf has no channel "Cz". It has: "C3", "M2", "ECG"' in outcome.err

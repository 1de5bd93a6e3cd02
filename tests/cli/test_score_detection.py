import pytest


@pytest.fixture
def command(tmp_path):
    seizures, detections = tmp_path / "seizures.csv", tmp_path / "detections.csv"
    seizures.write_text("onset,duration\n100,60\n1000,40\n")
    detections.write_text("onset,duration\n112,30\n900,20\n")
    return "score-detection", "--seizures", seizures, "--detections", detections


def test_scores(cli, command):
    figures = cli(*command, "--duration", "1h", "--json").json
    assert (figures["f1"], figures["fp_per_day"], figures["latency_median"]) == (0.5, 24, 12)
    assert "1 of 2 detected" in cli(*command, "--duration", "1h").out


def test_rules_are_flags(cli, command):
    assert cli(*command, "--duration", "1h", "--before", "2min", "--json").json["f1"] == 1


def test_recorded_time_is_required(cli, command):
    outcome = cli(*command)
    assert outcome.status == 1
    assert "--recorded or --duration" in outcome.err

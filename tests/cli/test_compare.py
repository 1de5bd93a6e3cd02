import pytest


def write(path, stages, first=0):
    rows = (f"{first + 30 * n}\t30\t{stage}\n" for n, stage in enumerate(stages.split()))
    path.write_text("onset\tduration\tstage\n" + "".join(rows))
    return path


@pytest.fixture
def pair(tmp_path):
    return write(tmp_path / "a.tsv", "W N1 N2 ? R"), write(tmp_path / "b.tsv", "W N2 N2 N3 ?")


def test_figures_come_as_json(cli, pair):
    figures = cli("compare", *pair, "--json").json
    assert (figures["n_epochs"], figures["accuracy"]) == (4, 0.5)
    assert (figures["kappa"], figures["macro_f1"]) == pytest.approx((5 / 13, 5 / 12))


def test_stages_can_be_merged(cli, pair):
    assert cli("compare", *pair, "--merge", 3, "--json").json["accuracy"] == 0.75


def test_the_text_shows_unknown_as_a_column(cli, pair):
    header = next(line for line in cli("compare", *pair).out.splitlines() if "Precision" in line)
    assert header.split()[3:8] == ["AWAKE", "N1", "N2", "REM", "UNKNOWN"]


def test_hypnograms_that_do_not_overlap_are_named(cli, pair, tmp_path):
    outcome = cli("compare", pair[0], write(tmp_path / "later.tsv", "W N2", first=9000))
    assert (outcome.status, outcome.out) == (1, "")
    assert "a.tsv" in outcome.err
    assert "later.tsv" in outcome.err


def test_two_scorers_may_share_a_table(cli, tmp_path):
    path = tmp_path / "both.csv"
    path.write_text("onset,first,second\n0,W,W\n30,N2,N1\n")
    flags = ("compare", path, path, "--column", "stage=first", "--json", "--other-column")
    assert cli(*flags, "second").json["accuracy"] == 0.5
    assert "third" in cli(*flags, "third").err

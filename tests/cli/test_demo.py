import re

import somnicta
from somnicta.cli.demo import FILES


def test_the_demo_leaves_its_files_and_no_others(demo):
    assert {path.name for path in demo.folder.iterdir()} == {*FILES, ".somnicta-demo"}
    weeks = somnicta.read_hypnogram(demo.folder / "hypnogram.tsv")
    assert (weeks.causal, len(weeks)) == (True, 28 * 2880)


def test_the_agreement_that_it_prints_is_that_of_the_second_night(demo, cli):
    kappa = cli("compare", demo.folder / "night2.tsv", demo.folder / "staged2.tsv", "--json")
    assert re.search(r"Cohen's kappa +(\S+)", demo.out)[1] == f"{kappa.json['kappa']:.3f}"
    assert kappa.json["kappa"] > 0.75


def test_the_report_finds_what_was_simulated(demo):
    page = (demo.folder / "report.html").read_text("utf-8")
    assert "It does better than chance." in page
    assert "The seizure rate varies with sleep" in page
    assert re.search(r"a cycle of (4\.[89]|5\.[012]) days", page)


def test_a_file_is_no_folder_for_the_demo(cli, tmp_path):
    (tmp_path / "file").touch()
    outcome = cli("demo", tmp_path / "file")
    assert outcome.status == 1
    assert "Give the demo a folder" in outcome.err

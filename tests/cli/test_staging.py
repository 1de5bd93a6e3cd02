import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from somnicta import SleepStager, read_hypnogram

INPUTS = ["night1.edf", "night1.tsv", "night2.edf", "night2.tsv", "patient.model"]


@pytest.fixture(autouse=True)
def folder(demo, tmp_path, monkeypatch):
    for name in INPUTS:
        shutil.copy(demo.folder / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_train_stage_and_compare(cli):
    trained = cli("train", "night1.edf", "--labels", "night1.tsv", "-o", "new.model")
    assert "optimistic" in trained.out
    figures = cli("stage", "night2.edf", "--model", "new.model", "-o", "out.tsv", "--json").json
    table = pd.read_csv("out.tsv", sep="\t")
    assert list(table)[:4] == ["onset", "duration", "stage", "p_AWAKE"]
    assert figures["stages"] == table.stage.value_counts().to_dict()
    assert cli("compare", "night2.tsv", "out.tsv", "--json").json["kappa"] > 0.65


def test_two_nights_are_validated_against_each_other(cli):
    labels = ["--labels", "night1.tsv", "--labels", "night2.tsv"]
    figures = cli("train", "night1.edf", "night2.edf", *labels, "-o", "two.model", "--json").json
    assert figures["validation"] == "leave-one-recording-out validation"
    assert figures["n_epochs"] == sum(figures["labels"].values())


def test_a_table_of_features_trains_and_stages_as_its_recording_does(cli):
    cli("features", "night1.edf", "--labels", "night1.tsv", "-o", "one.csv.gz")
    cli("features", "night2.edf", "-o", "two.tsv")
    assert cli("train", "one.csv.gz", "-o", "table.model").status == 0
    cli("stage", "two.tsv", "--model", "table.model", "-o", "a.tsv")
    cli("stage", "night2.edf", "--model", "table.model", "-o", "b.tsv")
    assert np.mean(read_hypnogram("a.tsv").stages == read_hypnogram("b.tsv").stages) > 0.995


def test_the_file_records_whether_staging_was_causal(cli):
    cli("stage", "night2.edf", "--model", "patient.model", "-o", "live.csv", "--causal")
    cli("stage", "night2.edf", "--model", "patient.model", "-o", "later.csv")
    assert (read_hypnogram("live.csv").causal, read_hypnogram("later.csv").causal) == (True, False)


def test_seizures_are_left_unstaged(cli, folder):
    (folder / "seizures.csv").write_text("onset,duration\n600,60\n")
    flags = ["--seizures", "seizures.csv", "--postictal", "4min", "--json"]
    figures = cli("stage", "night2.edf", "--model", "patient.model", "-o", "out.tsv", *flags).json
    assert figures["reasons"]["seizure"] == 10


def test_confident_epochs_of_one_staging_train_another_model(cli):
    review = cli("stage", "night2.edf", "-o", "scalp.tsv", "--review", 5, "--json").json["review"]
    flags = ["--labels", "scalp.tsv", "--min-confidence", 0.8, "--json"]
    figures = cli("train", "night2.edf", "-o", "implant.model", *flags).json
    assert sum(figures["labels"].values()) == (read_hypnogram("scalp.tsv").confidence >= 0.8).sum()
    assert len(review) == 5
    assert max(epoch["confidence"] for epoch in review) < 0.8


def test_training_from_the_ready_model_gives_a_model_of_its_kind(cli):
    cli("train", "night1.edf", "--labels", "night1.tsv", "--from", "pretrained", "-o", "own.model")
    assert SleepStager.load("own.model").model.scalp_only


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("stage night2.edf -o out.tsv --channel C3", 'no channel "C3". It has: "EEG"'),
        ("stage empty.edf -o out.tsv", "empty.edf"),
        ("stage absent.edf -o out.tsv", "absent.edf"),
        ("stage night2.edf -o out.tsv --model night1.tsv", "night1.tsv is damaged or is no"),
        ("stage night2.edf -o night2.edf", "overwrite an input"),
        ("stage night2.edf -o nowhere/out.tsv", "no folder nowhere"),
        ("stage night2.edf -o out.tsv --causal --drift", "cannot be causal"),
        ("stage night2.edf -o out.tsv --plot out.doc", "out.doc"),
        ("train night1.edf -o out.model", "--labels"),
        ("train night1.edf --labels late.csv -o out.model", "do not overlap"),
        ("train night1.edf --labels night1.tsv -o night1.tsv", "overwrite an input"),
        ("train night1.edf --labels night1.tsv -o out.model --method forest", '"kde"'),
        ("features night1.edf -o out.model", "out.model"),
    ],
)
def test_bad_input_gets_a_short_error_and_changes_no_file(cli, folder, words, message):
    (folder / "empty.edf").touch()
    (folder / "late.csv").write_text("onset,duration,stage\n900000,30,W\n900030,30,N2\n")
    before = {path: path.stat().st_mtime_ns for path in folder.iterdir()}
    outcome = cli(*words.split())
    assert (outcome.status, outcome.out) == (1, "")
    assert outcome.err.startswith("error: ")
    assert message in outcome.err
    assert {path: path.stat().st_mtime_ns for path in folder.iterdir()} == before


@pytest.mark.parametrize(
    ("words", "unneeded"),
    [
        ("--help", ["numpy"]),
        ("stage night2.edf -o out.tsv --model patient.model", ["sklearn", "pandas", "scipy"]),
        ("stage night2.edf -o out.tsv", ["sklearn", "pandas", "scipy", "matplotlib"]),
    ],
)
def test_commands_import_no_heavy_package_that_they_do_not_need(words, unneeded):
    command = [sys.executable, "-X", "importtime", "-m", "somnicta", *words.split()]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "cyclopts" in imported
    assert not imported & set(unneeded)


def test_an_interrupt_while_starting_leaves_quietly(cli, monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    monkeypatch.setattr("somnicta.cli.main.build_app", interrupt)
    outcome = cli("stage", "night2.edf", "-o", "out.tsv")
    assert (outcome.status, outcome.err) == (130, "")


def test_a_wrong_postictal_margin_is_refused_even_without_seizures(cli):
    assert "postictal" in cli("stage", "night2.edf", "-o", "out.tsv", "--postictal", "soon").err

import hashlib
import re
from datetime import date
from html import unescape
from itertools import combinations
from pathlib import Path

import edfio
import numpy as np
import pytest

import somnicta
from somnicta.simulate import simulate_sleep

INPUTS = {
    "recording": ("night.edf", "The recording covers 10 min"),
    "hypnogram": ("stages.txt", "The patient slept 5 min"),
    "seizures": ("seizures.csv", "2 seizures fell"),
    "forecast": ("forecast.csv", "The forecaster"),
}
MARKUP = "<script>alert(1)</script>"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    signal = edfio.EdfSignal(simulate_sleep(1)[0].read("EEG", 0, 600), 128, label="EEG <i>")
    edfio.Edf(
        [signal],
        patient=edfio.Patient(name="Secret_Name", code="Secret7", birthdate=date(1961, 5, 4)),
        recording=edfio.Recording(
            startdate=date(2019, 8, 7), investigator_technician_code="Secret"
        ),
    ).write("night.edf")
    Path("stages.txt").write_text("W\n" * 10 + "N2\n" * 10)
    Path("seizures.csv").write_text("onset\n100\n400\n")
    rows = "".join(f"{60 * step},{risk}\n" for step, risk in enumerate(np.linspace(0, 0.5, 10)))
    Path("forecast.csv").write_text(f"time,probability\n{rows}")


def page(cli, *arguments):
    outcome = cli("report", *arguments, "-o", "report.html")
    assert outcome.status == 0, outcome.err
    return re.sub(r"base64,[^\"]+", "", Path("report.html").read_text("utf-8"))


@pytest.mark.parametrize(
    "given", [each for n in range(1, 5) for each in combinations(INPUTS, n)], ids="+".join
)
def test_the_page_speaks_of_just_the_inputs_that_are_given(cli, given):
    html = page(cli, *(f"--{role}={INPUTS[role][0]}" for role in given))
    assert tuple(role for role, (_, phrase) in INPUTS.items() if phrase in html) == given
    assert not re.search(r"\b(nan|None|inf)\b", html)


def test_the_page_fetches_nothing_and_names_nobody(cli, tmp_path):
    html = page(cli, tmp_path / "night.edf", "--hypnogram", "stages.txt")
    assert all(link.startswith(("#", "data:")) for link in re.findall('(?:src|href)="(.*?)"', html))
    assert not re.search(r"https?:|url\(|@import|<script|<link", html)
    assert not re.search("Secret|1961|2019", html.partition("<h3>Files")[0])
    assert "Secret" not in html
    assert tmp_path.name not in html


def test_users_text_stays_text(cli):
    Path("<u>.csv").write_text(f"patient,onset\n{MARKUP},100\n{{{{7*7}}}},200\n")
    html = page(cli, "night.edf", "--seizures", "<u>.csv", "--duration", "1h", "--title", MARKUP)
    assert not re.search("<script|<u>|<i>", html)
    assert all(text in unescape(html) for text in (MARKUP, "<u>.csv", "{{7*7}}", "EEG <i>"))


def test_the_page_ends_with_what_repeats_it_and_comes_out_the_same(cli):
    flags = "--seizures", "seizures.csv", "--forecast", "forecast.csv", "--sop", "2min", "--seed", 7
    end = page(cli, *flags).rpartition("To repeat this")[2]
    rows = dict(re.findall(r'<th scope="row">(.*?)</th><td>(.*?)</td>', end))
    assert (rows["sop"], rows["seed"], rows["somnicta"]) == ("120 s", "7", somnicta.__version__)
    assert hashlib.sha256(Path("seizures.csv").read_bytes()).hexdigest()[:16] in end
    first = Path("report.html").read_bytes()
    page(cli, *flags)
    assert Path("report.html").read_bytes() == first


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o report.html", "nothing to report"),
        ("--seizures seizures.csv -o seizures.csv", "overwrite an input"),
        ("--seizures seizures.csv -o report.pdf", ".html"),
        ("--seizures absent.csv -o report.html", "absent.csv"),
        ("--seizures seizures.csv --alarms seizures.csv -o report.html", "--sph"),
    ],
)
def test_bad_input_leaves_no_page(cli, arguments, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    outcome = cli("report", *arguments.split())
    assert outcome.status == 1
    assert message in outcome.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    "command",
    [
        "stage night.edf -o night.tsv",
        "score --seizures seizures.csv --forecast forecast.csv",
        "score --seizures seizures.csv --alarms seizures.csv --duration 1h --sph 0 --sop 60",
    ],
)
def test_stage_and_score_draw_their_results(cli, command):
    outcome = cli(*command.split(), "--plot", "figure.png")
    assert outcome.status == 0, outcome.err
    assert Path("figure.png").read_bytes().startswith(b"\x89PNG")

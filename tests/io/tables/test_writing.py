import csv
import subprocess
import sys
from dataclasses import replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import mne
import numpy as np
import pandas as pd
import pyedflib
import pytest
from hypothesis import given
from hypothesis import strategies as st

from somnicta import Hypnogram, SomnictaError, read_hypnogram
from somnicta.core.stages import STAGES
from somnicta.io.hypnograms import to_mne_annotations, write_hypnogram
from somnicta.io.tables import read_table, write_table

START = datetime(2024, 1, 15, 22, 0, 0, 500_000)
NIGHT = Hypnogram.from_stages(["W", "W", "?", "N2", "R"], onset=60, start=START)
STARTS = [None, START, datetime(2024, 10, 27, 2, 59, tzinfo=ZoneInfo("Europe/Paris"))]


@pytest.mark.parametrize("name", ["a.tsv", "a.csv", "a.csv.gz"])
@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("causal", [False, True])
def test_a_table_keeps_everything_about_a_hypnogram(tmp_path, name, start, causal):
    awake = np.array([0.875, np.nan, 0.125, 0.3])
    written = replace(
        Hypnogram.from_stages(["W", "?", "Light", "Light"], onset=60, start=start, causal=causal),
        probabilities={"AWAKE": awake, "Light": 1 - awake},
        reasons=np.array(["", "out of distribution", "", ""], dtype=object),
    )
    write_hypnogram(written, tmp_path / name)
    read = read_hypnogram(tmp_path / name)
    pd.testing.assert_frame_equal(read.to_frame(), written.to_frame())
    assert (read.grid, read.causal) == (written.grid, causal)


@pytest.mark.parametrize("name", ["a.tsv", "a.edf"])
@given(
    stages=st.lists(st.sampled_from([*STAGES, "UNKNOWN"]), max_size=8),
    epoch=st.sampled_from([2.5, 4, 20, 30, 60]),
    onset=st.sampled_from([0, 0.25, 900]),
)
def test_any_stages_and_epochs_come_back(tmp_path_factory, name, stages, epoch, onset):
    written = Hypnogram.from_stages(["N1", "N1", *stages, "W"], epoch, onset=onset, start=START)
    write_hypnogram(written, tmp_path_factory.getbasetemp() / name)
    read = read_hypnogram(tmp_path_factory.getbasetemp() / name)
    assert (list(read.stages), read.grid) == (list(written.stages), written.grid)


def test_labels_by_the_clock_stay_so(file, tmp_path):
    labels = read_hypnogram(file("time,stage\n2024-01-15 22:01:00,N1\n2024-01-15 22:01:30,N2"))
    write_hypnogram(labels, tmp_path / "a.tsv")
    assert read_hypnogram(tmp_path / "a.tsv").grid == labels.grid


def test_exports_give_onset_and_duration_to_the_end_of_a_long_record(tmp_path):
    days = Hypnogram.from_stages(["N2", "REM"] * 4500, start=START)
    write_hypnogram(days, tmp_path / "a.tsv")
    write_hypnogram(days, tmp_path / "a.edf")
    table = pd.read_csv(tmp_path / "a.tsv", sep="\t")
    with pyedflib.EdfReader(str(tmp_path / "a.edf")) as edf:
        onsets, durations, texts = edf.readAnnotations()
        assert edf.starttime_subsecond == 5_000_000
    assert list(table.columns[:3]) == ["onset", "duration", "stage"]
    np.testing.assert_equal([onsets, table.onset], [days.onsets, days.onsets])
    assert ({*durations, *table.duration}, texts[-1]) == ({30}, "Sleep stage R")


def test_edf_annotations_read_back_in_mne(tmp_path):
    write_hypnogram(NIGHT, tmp_path / "a.edf")
    notes = mne.read_annotations(tmp_path / "a.edf")
    assert (list(notes.onset), list(notes.duration)) == ([60, 120, 150, 180], [60, 30, 30, 30])
    assert [text.split()[-1] for text in notes.description] == ["W", "?", "N2", "R"]


def test_edf_without_a_start_gains_none(tmp_path):
    write_hypnogram(Hypnogram.from_stages(["W", "N1"]), tmp_path / "a.edf")
    assert read_hypnogram(tmp_path / "a.edf").start is None


def test_mne_annotations_line_up_with_a_raw_of_the_same_start():
    raw = mne.io.RawArray(np.zeros((1, 300)), mne.create_info(1, 1.0), verbose=False)
    raw.set_meas_date(START.replace(tzinfo=UTC))
    notes = raw.set_annotations(to_mne_annotations(NIGHT)).annotations
    assert list(notes.onset) == [60, 120, 150, 180]
    assert list(notes.description) == ["AWAKE", "UNKNOWN", "N2", "REM"]


@pytest.mark.parametrize("name", ["a.xlsx", "a.edf.gz"])
def test_a_format_that_we_do_not_write_leaves_no_file(tmp_path, name):
    with pytest.raises(SomnictaError, match="End the name in"):
        write_hypnogram(NIGHT, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_text_never_becomes_a_formula_and_numbers_stay_numbers(tmp_path):
    texts = ["=1+1", "@SUM(A1)", "-x", 'a,"b";=1']
    write_table({"patient": texts, "+x": [-1.5, 2, np.nan, 0.1]}, tmp_path / "a.csv")
    assert list(csv.reader((tmp_path / "a.csv").read_text().splitlines())) == [
        ["patient", "'+x"],
        ["'=1+1", "-1.5"],
        ["'@SUM(A1)", "2.0"],
        ["'-x", ""],
        ['a,"b";=1', "0.1"],
    ]
    table = read_table(tmp_path / "a.csv")
    assert (table.header, list(table.texts("patient"))) == (("patient", "+x"), texts)


def test_a_frame_is_written_with_its_zones_gaps_and_durations(tmp_path):
    times = pd.to_datetime(["2024-01-15 22:00", None]).tz_localize("America/St_Johns")
    frame = pd.DataFrame(
        {"time": times, "lead": pd.to_timedelta([90, None], "s"), "n": ["a", None]}
    )
    write_table(frame, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == "time,lead,n\n2024-01-15T22:00:00-03:30,90.0,a\n,,\n"


def test_hypnograms_are_read_and_written_without_pandas(tmp_path):
    write_hypnogram(NIGHT, tmp_path / "a.tsv")
    script = (
        "import sys; from somnicta.io.hypnograms import *;"
        "write_hypnogram(read_hypnogram('a.tsv'), 'b.tsv'); sys.exit('pandas' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert (tmp_path / "b.tsv").read_text() == (tmp_path / "a.tsv").read_text()

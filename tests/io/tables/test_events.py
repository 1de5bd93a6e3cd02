import json
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

from somnicta.core.errors import SomnictaError, SomnictaWarning
from somnicta.core.time import HOUR, SECOND
from somnicta.io.events import read_events, read_forecast, read_recorded, read_schedule, read_series
from somnicta.io.tables import TableOptions

COUNTS = "time,seizures,spikes\n0,0,1.5\n3600,2,2.5\n7200,,3\n10800,1,\n"
RUNS = "subject,run,onset\nA,1,100\nA,1,900\nA,2,300\n"


def spans(events):
    return list(zip(events.onsets / SECOND, events.durations / SECOND, strict=True))


def test_no_rows_are_no_events_but_no_recorded_time_is_an_error(file):
    path = file("onset,duration\n")
    assert (len(read_events(path)), read_events(path).clock) == (0, None)
    with pytest.raises(SomnictaError, match="no time was recorded"):
        read_recorded(path)


def test_a_seizure_may_lack_its_duration_but_a_recorded_span_may_not(file):
    path = file("onset,duration\n10,n/a\n20,5")
    assert spans(read_events(path)) == [(10, 0), (20, 5)]
    with pytest.raises(SomnictaError, match=r"line 2.*no length or end"):
        read_recorded(path)


def test_a_table_of_counts_gives_seizures_recorded_time_and_a_signal_without_them(file):
    path = file(COUNTS)
    assert list(read_events(path).onsets / HOUR) == [1, 1, 3]
    assert list(read_recorded(path).intervals) == [(0, 2 * HOUR), (3 * HOUR, 4 * HOUR)]
    assert read_series(path).columns == ("spikes",)


@pytest.mark.parametrize("heading", ["seizure", "seizures", "count"])
def test_a_column_that_numbers_the_seizures_is_no_count(file, heading):
    assert len(read_events(file(f"{heading},onset\n1,10\n2,20\n3,30"))) == 3


def test_a_repeated_total_is_no_count(file):
    assert len(read_events(file("onset,n_seizures\n10,2\n20,2"))) == 2


def test_marked_rows_are_onsets_only_if_the_user_says_so(file):
    path = file("time,seizure\n0,0\n60,1\n120,0")
    with pytest.raises(SomnictaError, match="--column count=seizure"):
        read_events(path)
    assert spans(read_events(path, TableOptions(columns=["count=seizure"]))) == [(60, 0)]


def test_recordings_listed_by_length_begin_at_zero(file):
    assert spans(read_recorded(file("patient,duration\nA,60\nB,90"))) == [(0, 60), (0, 90)]
    with pytest.raises(SomnictaError, match='no "onset" column'):
        read_recorded(file("duration\n60\n90"))


def test_runs_with_their_own_clocks_are_not_taken_for_one_timeline(file):
    with pytest.raises(SomnictaError, match=r"--column patient=subject\+run"):
        read_events(file(RUNS))
    joined = read_events(file(RUNS), TableOptions(columns={"patient": "subject+run"}))
    assert list(joined.patients) == ["A/1", "A/1", "A/2"]
    assert len(read_events(file(RUNS), TableOptions(columns={"patient": "subject"}))) == 3
    assert len(read_events(file(RUNS.replace("300", "3000")))) == 3


def test_the_marks_of_two_scorers_are_not_added_up(file):
    path = file("expert,onset,duration\nA,10,30\nB,12,30")
    with pytest.raises(SomnictaError, match="--where expert="):
        read_events(path)
    assert spans(read_events(path, TableOptions(where=["expert=b"]))) == [(12, 30)]


def test_background_rows_are_no_events(file):
    path = file("onset\tduration\teventType\n0\t60\tbckg\n60\t9\tsz_foc_a", "a.tsv")
    assert spans(read_events(path)) == [(60, 9)]


def test_seizures_among_other_notes_need_a_choice(file):
    path = file("onset,annotation\n10,Seizure\n20,Medication\n30,episode")
    with pytest.raises(SomnictaError, match=r'"Medication", "episode".*--where annotation='):
        read_events(path)
    options = TableOptions(where={"annotation": ["seizure", "episode"]})
    assert spans(read_events(path, options)) == [(10, 0), (30, 0)]


def test_a_schedule_without_durations_holds_each_setting_until_the_next(file):
    settings, frequencies = read_schedule(file("time,Frequency\n60,off\n0,130 Hz\n90,72.5"))
    assert (spans(settings)[:2], list(frequencies)) == ([(60, 30), (0, 60)], [0, 130, 72.5])
    assert settings.durations[2] > 8760 * HOUR


def test_a_schedule_needs_every_frequency(file):
    with pytest.raises(SomnictaError, match=r"line 3.*no frequency"):
        read_schedule(file("onset,duration,frequency\n0,60,7\n60,60,"))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("time,probability\n0,0.25\n60,", "probability"),
        ("time,Probability (%)\n0,25\n60,NaN", "probability"),
        ("time,probability\n0,25%\n60,n/a", "probability"),
        ("time,score,spikes\n0,0.25,3\n60,,4", "score"),
        (",probability\n2024-01-01 00:00:00,0.25\n2024-01-01 00:01:00,", "probability"),
        (",model_output\n2024-01-01 00:00:00,0.25\n2024-01-01 00:01:00,", "score"),
    ],
)
def test_a_forecast_is_a_probability_or_a_score(file, text, name):
    forecast = read_forecast(file(text))
    np.testing.assert_equal(forecast.column(name), [0.25, np.nan])
    assert np.diff(forecast.times) == [60 * SECOND]


@pytest.mark.parametrize(
    ("text", "message"),
    [("time,probability\n0,25", "not between 0 and 1"), ("time,a,b\n0,1,2", "--column score=NAME")],
)
def test_a_forecast_in_doubt_is_refused(file, text, message):
    with pytest.raises(SomnictaError, match=message):
        read_forecast(file(text))


@pytest.fixture
def bids(file, tmp_path):
    for subject, run in [("a", 1), ("a", 2), ("b", 1)]:
        sidecar = json.dumps({"RecordingDuration": 600 * run})
        file(sidecar, f"sub-{subject}/eeg/sub-{subject}_run-{run}_eeg.json")
    events = "onset\tduration\ttrial_type\n100\t40\tseizure\n"
    file(events, "sub-a/eeg/sub-a_run-2_events.tsv")
    file(events, "derivatives/detector/sub-b/eeg/sub-b_run-1_events.tsv")
    return tmp_path


def date_runs(file, subject, *hours):
    rows = [
        f"eeg/sub-{subject}_run-{run}_eeg.edf\t2024-01-01T{hour:02}:00:00Z"
        for run, hour in enumerate(hours, start=1)
    ]
    file("\n".join(["filename\tacq_time", *rows]), f"sub-{subject}/sub-{subject}_scans.tsv")


def test_bids_events_are_placed_by_the_start_of_their_run(file, bids):
    date_runs(file, "a", 8, 10)
    date_runs(file, "b", 9)
    seizures, recorded = read_events(bids), read_recorded(bids)
    assert seizures.clock.moment(seizures.onsets[0]) == datetime(2024, 1, 1, 10, 1, 40, tzinfo=UTC)
    assert (list(seizures.patients), list(recorded.durations / SECOND)) == (
        ["sub-a"],
        [600, 1200, 600],
    )
    assert len(read_recorded(bids, TableOptions(where=["patient=b"]))) == 1


def test_undated_bids_runs_each_have_their_own_timeline(bids):
    assert list(read_recorded(bids).patients) == ["sub-a_run-1", "sub-a_run-2", "sub-b"]
    assert (list(read_events(bids).patients), spans(read_events(bids))) == (
        ["sub-a_run-2"],
        [(100, 40)],
    )


def test_an_undated_run_among_dated_ones_is_not_dropped(file, bids):
    date_runs(file, "a", 8)
    with pytest.raises(SomnictaError, match=r"sub-a_run-2.*acq_time"):
        read_events(bids)


def test_other_bids_events_are_left_out_and_named(file, bids):
    file("onset\tduration\ttrial_type\n5\t0\tphotic\n", "sub-b/eeg/sub-b_run-1_events.tsv")
    with pytest.warns(SomnictaWarning, match='"photic"'):
        assert len(read_events(bids)) == 1


def test_a_folder_that_is_not_bids_is_refused(tmp_path):
    with pytest.raises(SomnictaError, match="no BIDS recordings"):
        read_events(tmp_path)


@pytest.mark.parametrize(
    ("read", "name"), [(read_events, "seizures.csv"), (read_recorded, "recorded.csv")]
)
def test_real_bids_folder_agrees_with_the_published_lists(data, read, name):
    folder = data / "seizures/chbmit"
    events = read(folder / "bids_sub-chb01")
    listed = pd.read_csv(folder / name).query("patient == 'chb01'")
    origin = read_recorded(folder / "bids_sub-chb01").onsets[0]
    np.testing.assert_equal((events.onsets - origin) / SECOND, listed.onset.to_numpy())
    np.testing.assert_allclose(events.durations / SECOND, listed.duration, atol=0.01)


def test_real_counts_equal_those_of_pandas(data):
    path = data / "seizures/rns/patient01.csv.gz"
    frame, signal = pd.read_csv(path, parse_dates=["time"]), read_series(path)
    assert len(read_events(path)) == frame.seizures.sum()
    assert (signal.clock.show(signal.times) == frame.time).all()
    np.testing.assert_allclose(signal.values, frame[["iea_1", "iea_2"]])


@pytest.mark.parametrize("labels", [("preictal", "interictal"), ("N2", "awake")])
def test_a_label_that_says_when_an_event_fell_drops_no_row(file, labels):
    path = file("onset,label\n10,{}\n20,{}".format(*labels))
    assert spans(read_events(path)) == [(10, 0), (20, 0)]


def test_any_type_of_seizure_counts_but_an_artefact_needs_a_choice(file):
    assert len(read_events(file("onset,type\n10,focal\n20,aura\n30,"))) == 3
    path = file("onset,type\n10,seizure\n20,artifact")
    with pytest.raises(SomnictaError, match=r'"artifact".*--where type='):
        read_events(path)
    assert len(read_events(path, TableOptions(columns=["event="]))) == 2


def test_a_schedule_with_durations_needs_each_of_them(file):
    settings, frequencies = read_schedule(file("start,end,frequency\n0,60,7\n90,120,130"))
    assert (spans(settings), list(frequencies)) == ([(0, 60), (90, 30)], [7, 130])
    with pytest.raises(SomnictaError, match=r"line 3.*no length or end"):
        read_schedule(file("start,end,frequency\n0,60,7\n90,,130"))


def test_a_bids_run_lasts_as_its_events_say_where_no_sidecar_does(file, tmp_path):
    name = "sub-01/eeg/sub-01_run-1_events.tsv"
    file("onset\tduration\teventType\trecordingDuration\n0\t3600\tbckg\t3600", name)
    assert (spans(read_recorded(tmp_path)), len(read_events(tmp_path))) == ([(0, 3600)], 0)
    with pytest.raises(SomnictaError, match=r'no subject "sub-02"\. It has: "sub-01"'):
        read_recorded(tmp_path, TableOptions(where={"patient": "02"}))
    file("onset\tduration\teventType\n0\t3600\tbckg", name)
    with pytest.raises(SomnictaError, match="gives its RecordingDuration"):
        read_recorded(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "date,time,end date,end time\n20240115,23:59,2024-01-16,00:01",
        "start date,start time,end date,end time\n2024-01-15,23:59,2024-01-16,00:01",
        "date,onset,offset\n45306,23:59:00,00:01:00",
        "sz_start,sz_end\n15 Jan 2024 11:59 PM,16 Jan 2024 12:01 AM",
    ],
)
def test_a_seizure_over_midnight_reads_the_same_in_any_columns(file, text):
    events = read_events(file(text))
    assert str(events.clock.moment(events.onsets[0])) == "2024-01-15 23:59:00"
    assert list(events.durations / SECOND) == [120]

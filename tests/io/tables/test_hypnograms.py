import json
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import edfio
import mne
import numpy as np
import pandas as pd
import pytest

from somnicta import SomnictaError, read_hypnogram
from somnicta.core.errors import SomnictaWarning
from somnicta.core.grid import Grid
from somnicta.core.time import SECOND

STAGES = ["AWAKE", "AWAKE", "N2", "N2", "N2", "REM"]
PER_LINE = "W\nW\nN2\nN2\nN2\nR\n"
FORMS = {
    "one per line": PER_LINE,
    "with a title": "Night of 3 May\n\nscorer_b\n" + PER_LINE,
    "letters and digits": PER_LINE.replace("N", ""),
    "long names": "".join(f"Sleep stage {stage}\n" for stage in "WW222R"),
    "yasa": "Epoch,Stage\n0,WAKE\n1,WAKE\n2,N2\n3,N2\n4,N2\n5,REM",
    "epochs from one": "Epoch;Stage\n1;W\n2;W\n3;N2\n4;N2\n5;N2\n6;R",
    "shuffled": "onset,stage\n150,R\n0,W\n30,W\n90,N2\n60,N2\n120,N2",
    "jittered": "onset,stage\n0,W\n30.004,W\n59.998,N2\n90.003,N2\n120,N2\n150.002,R",
    "runs": "annotation,start,end\nAWAKE,0,60\nN2,60,150\nREM,150,180",
    "inclusive ends": "annotation,start,end\nAWAKE,0,59\nN2,60,149\nREM,150,179",
    "durations alone": "stage,duration\nW,60\nN2,90\nR,30",
    "changes alone": "from,state\n0,W\n60,N2\n150,R",
    "names beside codes": "onset,duration,value,description\n0,60,0,W\n60,90,2,N2\n150,30,4,R",
    "among other events": "onset,duration,trial_type\n0,0,Lights off\n0,60,W\n60,90,N2\n"
    "60,30,Arousal\n90,30,Artefact\n95,1,Spindle\n150,30,R\n400,12,Snore",
}


def annotated(path, *annotations, start=datetime(2024, 1, 15, 22)):
    notes = [edfio.EdfAnnotation(*annotation) for annotation in annotations]
    recording = edfio.Recording(startdate=start.date())
    edfio.Edf([], recording=recording, starttime=start.time(), annotations=notes).write(path)
    return path


def epochs_from(start, count=4):
    return Grid(count, 30 * SECOND, start=start)


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_every_form_of_table_gives_the_same_epochs(file, text):
    hypnogram = read_hypnogram(file(text))
    assert (list(hypnogram.stages), hypnogram.grid) == (STAGES, Grid(6, 30 * SECOND))


def test_an_unscored_line_is_no_header(file):
    stages = read_hypnogram(file("Sleep stage W\nSleep stage ?\nSleep stage 4")).stages
    assert list(stages) == ["AWAKE", "UNKNOWN", "N3"]


@pytest.mark.parametrize("first", ["light", "dozing"])
def test_own_stages_at_the_top_are_no_title(file, first):
    stages = read_hypnogram(file(f"{first}\nwake\nDeep\ndeep\ndozing")).stages
    assert list(stages) == [first, "AWAKE", "Deep", "Deep", "dozing"]


def test_gaps_are_unknown_and_the_first_row_need_not_be_at_zero(file):
    hypnogram = read_hypnogram(file("onset,stage\n600,W\n630,W\n720,N2\n750,N2"))
    assert list(hypnogram.stages) == ["AWAKE", "AWAKE", "UNKNOWN", "UNKNOWN", "N2", "N2"]
    assert hypnogram.onsets[0] == 600


@pytest.mark.parametrize(
    ("text", "epoch", "count"),
    [
        ("onset,duration,stage\n0,4,W\n4,4,NREM\n8,4,REM", 4, 3),
        ("onset,duration,stage\n0,60,W\n60,60,N1\n120,60,N2", 60, 3),
        ("start,end,annotation\n0,60,W\n60,120,N1\n120,180,N2", 30, 6),
        ("start,end,annotation\n0,40,W\n40,100,N1\n100,180,N2", 20, 9),
        ("start,end,annotation\n0,61.3,W\n61.3,88,N1\n88,180,N2", 30, 6),
        ("onset,duration,stage\n0,30,W\n30,30,W\n60,17,W", 30, 3),
    ],
)
def test_the_length_of_an_epoch_is_what_the_times_show(file, text, epoch, count):
    hypnogram = read_hypnogram(file(text))
    assert (hypnogram.epoch, len(hypnogram)) == (epoch, count)


def test_a_stated_epoch_spaces_lines_and_divides_runs(file):
    assert read_hypnogram(file(PER_LINE), epoch=10).onsets[-1] == 50
    assert list(read_hypnogram(file(FORMS["runs"]), epoch="15s").stages[::2]) == STAGES


def test_epochs_keep_in_step_with_the_first_scored_row(file):
    text = "onset,duration,stage\n0,13.5,?\n13.5,60,W\n73.5,30,N1"
    assert list(read_hypnogram(file(text)).onsets) == [13.5, 43.5, 73.5]


def test_bare_codes_need_a_coding(file):
    path = file("0\n1\n4\n", "codes.txt")
    with pytest.raises(SomnictaError, match=r"codes\.txt are bare codes.*--coding"):
        read_hypnogram(path)
    assert list(read_hypnogram(path, coding="aasm").stages) == ["AWAKE", "N1", "REM"]
    assert list(read_hypnogram(path, coding="rk").stages) == ["AWAKE", "N1", "N3"]
    assert list(read_hypnogram(path, coding="ucddb").stages) == ["AWAKE", "REM", "N3"]
    own = read_hypnogram(path, labels={0: "N3", 1: "nrem", 4: "wake"})
    assert list(own.stages) == ["N3", "NREM", "AWAKE"]


def test_a_code_outside_the_coding_is_refused(file):
    with pytest.raises(SomnictaError, match='code "5"'):
        read_hypnogram(file("0\n5\n"), coding="aasm")


def test_a_bids_sidecar_defines_the_coding(file):
    file(json.dumps({"stage": {"Levels": {"0": "Wake", "4": "REM sleep"}}}), "a_events.json")
    path = file("onset\tduration\tstage\n0\t30\t0\n30\t30\t4", "a_events.tsv")
    assert list(read_hypnogram(path).stages) == ["AWAKE", "REM"]


def test_a_strange_label_that_fills_epochs_is_not_dropped_as_an_event(file):
    path = file("start,end,event\n0,60,Wakker\n60,150,N2\n150,180,REM")
    with pytest.warns(SomnictaWarning, match=r'"Wakker".*--rename'):
        assert read_hypnogram(path).stages[0] == "Wakker"
    assert list(read_hypnogram(path, labels={"wakker": "W"}).stages) == STAGES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("onset,stage\n", "has no rows"),
        ("onset,a,b\n0,W,N1", '"a", "b".*--column stage=a'),
        ("night,onset,stage\n1,0,W\n2,0,N1", "two stages at 0 s.*--where"),
        ("start,end,stage\n0,300,W\n60,90,W\n120,150,N1", "two stages at 120 s"),
        ("patient,onset,stage\nA,0,W\nB,30,W", "--where patient=A"),
        ("zeitpunkt,stage\n600,W\n630,W", 'no "onset" column'),
        ("onset,duration,event\n10,40,seizure\n900,30,seizure", 'no sleep stages, only "seizure"'),
        ("time,stage\n2024-01-01,W\n2024-01-01 00:00:30,W\n2124-01-01,W", "stray.*Line 4 "),
        ("onset,duration,stage\n0,1,W\n1,1,W\n1e8,1,W", "epochs, and the limit"),
    ],
)
def test_tables_that_are_no_one_hypnogram_are_refused(file, text, message):
    with pytest.raises(SomnictaError, match=rf"table\.csv.*{message}"):
        read_hypnogram(file(text))


def test_scoring_that_starts_after_the_recording_joins_it_by_the_clock(file):
    labels = read_hypnogram(file("Time,Stage\n2024-01-15 22:01:00,N1\n2024-01-15 22:01:30,N2"))
    stages = labels.stages_on(epochs_from(datetime(2024, 1, 15, 22)))
    assert list(stages) == ["UNKNOWN", "UNKNOWN", "N1", "N2"]


@pytest.mark.parametrize("lag", [0, 7, 15, 22])
def test_a_second_night_out_of_step_with_the_first_keeps_its_labels(file, lag):
    second = [f"{86_400 + lag + 30 * n},30,{stage}" for n, stage in enumerate(STAGES)]
    labels = read_hypnogram(file("\n".join(["onset,duration,stage", "0,30,W", *second])))
    assert list(labels.stages_on(Grid(6, 30 * SECOND, (86_400 + lag) * SECOND))) == STAGES


def test_a_zoned_hypnogram_never_joins_a_bare_clock(file):
    labels = read_hypnogram(file("time,stage\n2024-01-15T21:00:00Z,N1\n2024-01-15T21:00:30Z,N2"))
    start = datetime(2024, 1, 15, 22)
    with pytest.raises(SomnictaError, match="--timezone"):
        labels.stages_on(epochs_from(start, 2))
    in_paris = epochs_from(start.replace(tzinfo=ZoneInfo("Europe/Paris")), 2)
    assert list(labels.stages_on(in_paris)) == ["N1", "N2"]


def test_the_hour_that_comes_twice_needs_a_zone(file):
    times = pd.date_range("2024-10-27", periods=480, freq="30s", tz="Europe/Paris")
    stages = ["N2"] * 360 + ["REM"] * 120
    path = file(pd.DataFrame({"time": times.tz_localize(None), "stage": stages}).to_csv())
    with pytest.raises(SomnictaError, match="--timezone if the clocks went back"):
        read_hypnogram(path)
    assert list(read_hypnogram(path, timezone="Europe/Paris").stages) == stages


def test_unix_times_are_dates_in_utc(file):
    labels = read_hypnogram(file("annotation,start,end\nN2,1705356030,1705356090"))
    stages = labels.stages_on(epochs_from(datetime(2024, 1, 15, 22, tzinfo=UTC)))
    assert list(stages) == ["UNKNOWN", "N2", "N2", "UNKNOWN"]


def test_annotations_of_a_study_reach_into_its_later_files(tmp_path):
    path = annotated(tmp_path / "a.edf", (0, 7230, "Sleep stage W"), (7230, 90, "Sleep stage 2"))
    third_file = epochs_from(datetime(2024, 1, 16))
    assert list(read_hypnogram(path).stages_on(third_file)) == ["AWAKE", "N2", "N2", "N2"]


def test_an_edf_start_is_local_time_to_the_microsecond(tmp_path):
    start = datetime(2024, 1, 15, 22, 0, 0, 500_000)
    path = annotated(tmp_path / "a.edf", (0, 30, "Sleep stage W"), start=start)
    assert read_hypnogram(path).start == start
    in_paris = read_hypnogram(path, timezone="Europe/Paris").start
    assert in_paris == (start - timedelta(hours=1)).replace(tzinfo=UTC)


def test_edf_stages_without_durations_last_until_the_next(tmp_path):
    notes = [(0, "W"), (30, "Lights off"), (60, "N2"), (71, "cough"), (150, "R")]
    path = annotated(tmp_path / "a.edf", *((onset, None, text) for onset, text in notes))
    assert list(read_hypnogram(path).stages) == STAGES


def test_yasa_hypnogram_keeps_its_start_and_probabilities():
    index = pd.date_range("2024-01-15 22:00", periods=2, freq="15s")
    theirs = SimpleNamespace(
        hypno=pd.Series(["WAKE", "ART"], index),
        sampling_frequency=1 / 15,
        start=index[0],
        proba=pd.DataFrame({"WAKE": [0.9, 0.5], "N2": [0.1, 0.5]}),
    )
    ours = read_hypnogram(theirs)
    assert (list(ours.stages), ours.epoch, ours.start) == (["AWAKE", "UNKNOWN"], 15, index[0])
    assert ours.probabilities["AWAKE"][0] == 0.9


def nsrr_event(kind, concept, start, duration):
    return (
        f"<ScoredEvent><EventType>{kind}</EventType><EventConcept>{concept}</EventConcept>"
        f"<Start>{start}</Start><Duration>{duration}</Duration></ScoredEvent>"
    )


def cyberpsg_note(kind, start, end):
    return (
        f"<Annotation><startTimeUtc>2020-01-01T23:{start}.25</startTimeUtc><endTimeUtc>"
        f"2020-01-01T23:{end}.25</endTimeUtc><annotationTypeId>{kind}</annotationTypeId></Annotation>"
    )


XML = {
    "nsrr": "<PSGAnnotation><EpochLength>30</EpochLength><ScoredEvents>"
    + nsrr_event("Arousals|Arousals", "Arousal|Arousal ()", 70, 9)
    + nsrr_event("Stages|Stages", "Wake|0", 0, 60)
    + nsrr_event("Stages|Stages", "Stage 2 sleep|2", 60, 90)
    + nsrr_event("Stages|Stages", "REM sleep|5", 150, 30)
    + "</ScoredEvents></PSGAnnotation>",
    "profusion": "<CMPStudyConfig><EpochLength>30</EpochLength><SleepStages>"
    + "".join(f"<SleepStage>{code}</SleepStage>" for code in "002225")
    + "</SleepStages></CMPStudyConfig>",
    "cyberpsg": '<AnnotationData xmlns="http://tempuri.org/CyberPSG.xsd">'
    + "".join(
        f"<AnnotationType><id>{number}</id><name>{name}</name></AnnotationType>"
        for number, name in enumerate(["AWAKE_bm", "N2_bm", "REM_bm", "Spike"])
    )
    + cyberpsg_note(0, "00:00", "01:00")
    + cyberpsg_note(1, "01:00", "02:30")
    + cyberpsg_note(2, "02:30", "03:00")
    + cyberpsg_note(3, "01:10", "01:15")
    + "</AnnotationData>",
}


@pytest.mark.parametrize("text", XML.values(), ids=XML)
def test_every_kind_of_xml_gives_the_same_epochs(file, text):
    assert list(read_hypnogram(file(text, "a.xml")).stages) == STAGES


def test_cyberpsg_times_are_utc_whatever_the_zone(file):
    start = read_hypnogram(file(XML["cyberpsg"], "a.xml"), timezone="Europe/Paris").start
    assert (start, start.hour) == (datetime(2020, 1, 1, 23, 0, 0, 250_000, UTC), 0)


ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f'<!DOCTYPE a [<!ENTITY e0 "0">{ENTITIES}]><a>&e9;</a>', "declares XML entities"),
        ('<!DOCTYPE a [<!ENTITY e SYSTEM "other.txt">]><a>&e;</a>', "declares XML entities"),
        ("<a>" * 3_000_001, "limit of 3,000,000 tags"),
        (XML["nsrr"][:-30], "damaged XML"),
        ("<html/>", "root <html>"),
        ("<PSGAnnotation/>", "no sleep stages"),
        (XML["nsrr"].replace("<Start>150", "<Start>4e9"), "stray timestamp"),
        (XML["cyberpsg"].replace("23:01:10", "soon"), "is no date and time"),
    ],
    ids=range(8),
)
def test_hostile_or_broken_xml_is_refused(file, text, message):
    with pytest.raises(SomnictaError, match=rf"a\.xml.*{message}"):
        read_hypnogram(file(text, "a.xml"))


@pytest.mark.parametrize(
    ("name", "options", "epochs"),
    [
        ("hypnograms/ucddb018_nsrr.xml", {}, slice(None)),
        ("hypnograms/ucddb018_profusion.xml", {}, slice(None)),
        ("hypnograms/ucddb018_cyberpsg_from_brainmaze.xml", {}, slice(240)),
        ("hypnograms/ucddb018_cyberpsg.xml", {}, slice(180, 420)),
        ("sleep/ucddb018_codes.txt", {"coding": "ucddb"}, slice(None)),
    ],
)
def test_one_real_night_reads_the_same_in_every_format(data, name, options, epochs):
    expected = pd.read_csv(data / "sleep/ucddb018.tsv", sep="\t").stage[epochs]
    assert list(read_hypnogram(data / name, **options).stages) == list(expected)


def test_real_edf_hypnograms_equal_those_of_mne(data):
    names = dict(zip("W1234R", ["AWAKE", "N1", "N2", "N3", "N3", "REM"], strict=True))
    paths = sorted((data / "hypnograms/sleep_edf").glob("*.edf"))
    for path in paths:
        notes = mne.read_annotations(path)
        expected = np.full(round((notes.onset + notes.duration).max() / 30), "UNKNOWN")
        for note in notes:
            epochs = slice(
                round(note["onset"] / 30), round((note["onset"] + note["duration"]) / 30)
            )
            expected[epochs] = names.get(note["description"][-1], "UNKNOWN")
        assert list(read_hypnogram(path).stages) == list(expected)
    bids = read_hypnogram(data / "hypnograms/bids/sub-cassette00_ses-night1_task-sleep_events.tsv")
    assert list(bids.stages) == list(read_hypnogram(paths[0]).stages)


def test_real_french_export_needs_no_options(data):
    hypnogram = read_hypnogram(data / "hypnograms/noxturnal.csv")
    rows = pd.read_csv(data / "hypnograms/noxturnal.csv", encoding="utf-16", skiprows=[1])
    rows = rows[rows["Événement"].isin(["Éveil", "N1", "N2", "N3", "REM"])]
    scored = hypnogram.to_frame().query("stage != 'UNKNOWN'")
    assert list(scored.stage) == list(rows["Événement"].replace("Éveil", "AWAKE"))
    assert list(scored.time) == list(pd.to_datetime(rows["Heure de début"], dayfirst=True))


def test_real_tables_of_several_scorers_read_with_a_choice(data):
    path = data / "hypnograms/dod/five_scorers.csv.gz"
    night = read_hypnogram(path, columns={"stage": "scorer_3"}, where={"night": 2})
    assert list(night.stages) == list(pd.read_csv(path).query("night == 2").scorer_3)
    path = data / "hypnograms/bids/sub-1_task-Sleep_acq-psg_events.tsv"
    names = {0: "AWAKE", 1: "N1", 2: "N2", 3: "N3", 4: "REM", 8: "UNKNOWN"}
    night = read_hypnogram(path, columns={"stage": "stage_hum"}, coding="aasm")
    assert list(night.stages) == list(pd.read_csv(path, sep="\t").stage_hum.map(names))

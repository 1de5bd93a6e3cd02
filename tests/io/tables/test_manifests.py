import pytest

from somnicta.core.errors import SomnictaError
from somnicta.io.manifests import Entry, read_manifest


def test_paths_count_from_the_manifests_folder(file):
    path = file(
        "Our cohort\n\n"
        "Site;File;Model;Channels;Stimulation;Seizures\n"
        "A;p1\\night.edf;p1.model;LA1 | LA2-LA3;p1/settings.csv;p1/diary.xlsx\n"
        "B;implant.mefd;n/a;;7,5;\n",
        "study/cohort.csv",
    )
    folder = path.parent
    assert read_manifest(path) == [
        Entry(
            folder / "p1/night.edf",
            "night.tsv",
            folder / "p1.model",
            ("LA1", "LA2-LA3"),
            str(folder / "p1/settings.csv"),
            folder / "p1/diary.xlsx",
        ),
        Entry(folder / "implant.mefd", "implant.tsv", None, (), "7,5", None),
    ]


@pytest.mark.parametrize(
    ("text", "outputs"),
    [
        ("a.edf\nb.fif.gz\nexports/", ["a.tsv", "b.tsv", "exports.tsv"]),
        ("recording\np1/night.edf\np2/night.edf", ["p1_night.tsv", "p2_night.tsv"]),
        ("recording,output\na.edf,P1\nb.edf,\nc.edf,P3.edf", ["P1.tsv", "b.tsv", "P3.edf"]),
    ],
)
def test_each_row_gets_an_output_of_its_own(file, text, outputs):
    assert [entry.output for entry in read_manifest(file(text))] == outputs


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("recording,output\n", "lists no recording"),
        ("recording,output\na.edf,a.tsv\n,b.tsv", "line 3.*names no recording"),
        ("recording,output\na.edf,x.tsv\nb.edf,X.tsv", "would write X.tsv"),
        ("recording,output\na.edf,../x.tsv", "has a folder"),
        ("model,output\na.model,x.tsv", 'no "recording" column'),
    ],
)
def test_a_manifest_that_would_lose_a_row_is_refused(file, text, message):
    with pytest.raises(SomnictaError, match=message):
        read_manifest(file(text))

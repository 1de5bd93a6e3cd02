"""Small files that claim to be huge are refused by a process that may use only 1 GB."""

import subprocess
import sys
import zipfile

import pytest
from edf_files import noise, write_edf

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap")

CAPPED = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
from somnicta.cli.main import main
main()
"""
YEAR = 31_557_600


def huge_header(folder):
    return [write_edf(folder / "a.edf", {"EEG": noise(60)}, n_records=99_999_999)]


def record_a_century_away(folder):
    return [write_edf(folder / "a.edf", {"EEG": noise(60)}, stamps=[*range(59), 100 * YEAR])]


def record_a_decade_away(folder):
    return [write_edf(folder / "a.edf", {"EEG": noise(60)}, stamps=[*range(59), 10 * YEAR])]


def row_a_century_away(folder):
    (folder / "a.csv").write_text(f"onset,delta\n0,1\n30,2\n{100 * YEAR},3\n")
    return [folder / "a.csv"]


def archive_bomb(folder):
    with (
        zipfile.ZipFile(folder / "a.model", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("model.json", "w") as member,
    ):
        member.writelines([bytes(2**20)] * 300)
    return [write_edf(folder / "a.edf", {"EEG": noise(60)}), "--model", folder / "a.model"]


def entity_bomb(folder):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    text = f'<!DOCTYPE x [<!ENTITY e0 "ha">{entities}]><PSGAnnotation>&e10;</PSGAnnotation>'
    (folder / "a.xml").write_text(text)
    return [write_edf(folder / "a.edf", {"EEG": noise(60)}), "--labels", folder / "a.xml"]


@pytest.mark.parametrize(
    ("command", "write", "cause"),
    [
        ("stage", huge_header, "number of records"),
        ("stage", record_a_century_away, "spans 100 years"),
        ("stage", record_a_decade_away, "gap of 3,652 days"),
        ("stage", row_a_century_away, "Line 4"),
        ("stage", archive_bomb, "unpacks to 300 MB"),
        ("train", entity_bomb, "XML entities"),
    ],
)
def test_a_bomb_is_refused_by_its_cause(tmp_path, command, write, cause):
    output = tmp_path / "out.tsv"
    words = [sys.executable, "-c", CAPPED, command, *write(tmp_path), "-o", output]
    outcome = subprocess.run(words, capture_output=True, text=True, timeout=120)
    assert (outcome.returncode, output.exists()) == (1, False)
    assert outcome.stderr.startswith("error: ")
    assert cause in outcome.stderr

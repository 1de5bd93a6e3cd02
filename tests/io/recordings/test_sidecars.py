from datetime import UTC, datetime

import pytest
from edf_files import noise, write_edf

from somnicta import SomnictaError, read_recording
from somnicta.core.channels import eeg_channels

X = noise(10)
CHANNELS = (
    "name\ttype\tunits\tstatus\n"
    "C3\tSEEG\tuV\tgood\nC4\tSEEG\tuV\tbad\nO1\tECG\tuV\tn/a\nCz\tn/a\tuV\tgood\n"
)


@pytest.mark.parametrize("table", ["sub-1/ieeg/sub-1_task-a_run-1", "sub-1/sub-1", "task-a"])
def test_types_and_status_come_from_the_runs_own_or_an_inherited_table(tmp_path, table):
    signals = dict.fromkeys(["C3", "C4", "O1", "Cz"], X)
    write_edf(tmp_path / "sub-1/ieeg/sub-1_task-a_run-1_ieeg.edf", signals)
    (tmp_path / "sub-1/ieeg/sub-1_task-b_channels.tsv").write_text("name\ttype\nC3\tEMG\n")
    (tmp_path / f"{table}_channels.tsv").write_text(CHANNELS)
    recording = read_recording(tmp_path)
    assert [signal.kind for signal in recording.signals] == ["ieeg", "ieeg", "ecg", "eeg"]
    assert eeg_channels(recording) == ["C3", "Cz"]


def test_anonymised_runs_are_placed_by_the_table_of_scans(tmp_path):
    rows = ["filename\tacq_time"]
    for run, time in [(1, "1920-01-02T00:00:10Z"), (2, "1920-01-01T23:59:50Z")]:
        name = f"eeg/sub-1_ses-1_run-{run}_eeg.edf"
        write_edf(tmp_path / "sub-1/ses-1" / name, {"C3": X}, start=datetime(1985, 1, 1))
        rows.append(f"{name}\t{time}")
    (tmp_path / "sub-1/ses-1/sub-1_ses-1_scans.tsv").write_text("\n".join(rows))
    recording = read_recording(tmp_path / "sub-1")
    assert recording.start == datetime(1920, 1, 1, 23, 59, 50, tzinfo=UTC)
    assert (recording.duration, len(recording.recorded)) == (30, 2)


def test_a_data_set_of_several_subjects_is_no_timeline(tmp_path):
    for n in (1, 2):
        write_edf(tmp_path / f"sub-{n}/eeg/sub-{n}_eeg.edf", {"C3": X}, start=datetime(2024, 1, n))
    with pytest.raises(SomnictaError, match="different patients"):
        read_recording(tmp_path)

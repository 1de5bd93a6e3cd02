import pickle
from datetime import UTC, timedelta

import mne
import numpy as np
import pytest
from edf_files import START, noise, write_edf
from numpy.testing import assert_allclose

from somnicta import SomnictaError, read_recording
from somnicta.core.channels import eeg_channels

X = noise(10)


def make_raw(types):
    info = mne.create_info(list(types), 100, list(types.values()))
    raw = mne.io.RawArray(np.tile(X * 1e-6, (len(types), 1)), info, verbose="error")
    return raw.set_meas_date(START.replace(tzinfo=UTC))


def write_brainvision(folder, restarts=()):
    (folder / "a.eeg").write_bytes(np.column_stack([X, -X]).astype("<i2").tobytes())
    (folder / "a.vhdr").write_text(
        "Brain Vision Data Exchange Header File Version 1.0\n[Common Infos]\nCodepage=UTF-8\n"
        "DataFile=a.eeg\nMarkerFile=a.vmrk\nDataFormat=BINARY\nDataOrientation=MULTIPLEXED\n"
        "NumberOfChannels=2\nSamplingInterval=10000\n[Binary Infos]\nBinaryFormat=INT_16\n"
        "[Channel Infos]\nCh1=Cz,,1,uV\nCh2=ECG,,1,uV\n"
    )
    markers = [
        f"Mk{n}=New Segment,,{at + 1},1,0,{START + timedelta(seconds=second):%Y%m%d%H%M%S%f}\n"
        for n, (at, second) in enumerate([(0, 0), *restarts], start=1)
    ]
    (folder / "a.vmrk").write_text(
        "Brain Vision Data Exchange Marker File, Version 1.0\n[Common Infos]\nCodepage=UTF-8\n"
        "DataFile=a.eeg\n[Marker Infos]\n" + "".join(markers)
    )
    return folder / "a.vhdr"


def test_a_raw_gives_microvolts_kinds_and_bad_channels():
    types = {"a": "eeg", "b": "seeg", "c": "ecog", "d": "ecg", "e": "stim", "EKG": "eeg"}
    raw = make_raw(types)
    raw.info["bads"] = ["c"]
    recording = read_recording(raw)
    assert [s.kind for s in recording.signals] == ["eeg", "ieeg", "ieeg", "ecg", "trig", "ecg"]
    assert eeg_channels(recording) == ["a", "b"]
    assert_allclose(recording.read("b"), X)


def test_a_cropped_fif_file_starts_at_its_first_sample_in_utc(tmp_path):
    make_raw({"Cz": "eeg"}).crop(2.5).save(tmp_path / "a_raw.fif", verbose="error")
    recording = pickle.loads(pickle.dumps(read_recording(tmp_path / "a_raw.fif")))
    assert recording.start == START.replace(tzinfo=UTC) + timedelta(seconds=2.5)
    assert_allclose(recording.read("Cz"), X[250:], rtol=1e-6)


def test_skipped_acquisition_is_a_gap():
    raw = make_raw({"Cz": "eeg"}).set_annotations(mne.Annotations([4], [2], ["BAD_ACQ_SKIP"]))
    assert_allclose(
        read_recording(raw.crop(1)).read("Cz"), [*X[100:400], *[np.nan] * 200, *X[600:]]
    )


def test_a_worker_is_sent_only_its_portion_of_a_loaded_raw():
    (signal,) = read_recording(make_raw({"Cz": "eeg"})).signals
    sent = pickle.dumps(signal.portion(300, 400))
    assert len(sent) < 2000
    assert_allclose(pickle.loads(sent).read(300, 400), X[300:400])


def test_a_raw_cropped_afterwards_is_noticed():
    raw = make_raw({"Cz": "eeg"})
    recording = read_recording(raw)
    raw.crop(2)
    with pytest.raises(SomnictaError, match="was changed"):
        recording.read("Cz", 0, 1)


def test_the_local_time_that_mne_labels_utc_stays_local(tmp_path):
    path = write_edf(tmp_path / "a.edf", {"Cz": X})
    recording = read_recording(mne.io.read_raw_edf(path, verbose="error"))
    assert recording.start == read_recording(path).start == START
    assert_allclose(recording.read("Cz"), X, atol=1e-9)


def test_brainvision_reads_from_its_header_its_data_file_or_its_folder(tmp_path):
    for source in (write_brainvision(tmp_path), tmp_path / "a.eeg", tmp_path):
        recording = read_recording(source)
        assert (recording.start, eeg_channels(recording)) == (START, ["Cz"])
        assert_allclose(recording.read("ECG"), -X)


def test_a_pause_in_brainvision_is_a_gap(tmp_path):
    recording = read_recording(write_brainvision(tmp_path, [(400, 7)]))
    assert_allclose(recording.read("Cz"), [*X[:400], *[np.nan] * 300, *X[400:]])


def test_a_raw_whose_gaps_mne_has_closed_is_refused(tmp_path):
    edf = write_edf(tmp_path / "a.edf", {"Cz": X[:200]}, stamps=[0, 60])
    for path in (edf, write_brainvision(tmp_path, [(400, 7)])):
        with pytest.raises(SomnictaError, match="Give the path"):
            read_recording(mne.io.read_raw(path, verbose="error"))


@pytest.mark.parametrize("name", ["a.fif", "a.vhdr"])
def test_a_damaged_file_gives_our_error_without_its_content(tmp_path, name):
    (tmp_path / name).write_text("Roe, Jane\n" * 50)
    with pytest.raises(SomnictaError, match=f"cannot read .*{name}") as error:
        read_recording(tmp_path / name)
    assert "Roe" not in str(error.value)


@pytest.mark.parametrize("source", [np.zeros(10), None, []])
def test_what_is_no_recording_is_refused(source):
    with pytest.raises(SomnictaError, match=r"from_array|No recording"):
        read_recording(source)

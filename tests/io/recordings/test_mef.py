import pickle
import shutil
from datetime import UTC, datetime

import mef3io
import numpy as np
import pytest
from edf_files import noise, write_edf
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from somnicta import SomnictaError, read_recording
from somnicta.cli.recording_options import RecordingFlags
from somnicta.core.time import SECOND

START = datetime(2024, 3, 5, 22, tzinfo=UTC)
X = noise(10).astype(np.int32)
SECRET = "hunter22"


def write_mef(path, blocks=(("LH1", 0),), fs=100, **options):
    with mef3io.Writer(str(path), **{"units": "uV", "block_length": 100} | options) as writer:
        for channel, second in blocks:
            writer.write_int32(channel, X, 0.5, round((START.timestamp() + second) * SECOND), fs)
    return path


@pytest.fixture
def encrypted(tmp_path, monkeypatch):
    monkeypatch.delenv("SOMNICTA_MEF_PASSWORD", raising=False)
    return write_mef(tmp_path / "a.mefd", password1=SECRET, password2="level2")


def test_a_session_keeps_its_gaps_and_each_channels_own_start(tmp_path):
    path = write_mef(tmp_path / "a.mefd", [("LH1", 0), ("LH1", 20), ("LH2", 5)])
    recording = pickle.loads(pickle.dumps(read_recording(path)))
    assert (recording.channels, recording.start, recording.duration) == (["LH1", "LH2"], START, 30)
    assert list(recording.channel("LH1").recorded) == [(0, 10 * SECOND), (20 * SECOND, 30 * SECOND)]
    assert_array_equal(recording.read("LH1"), [*X / 2, *[np.nan] * 1000, *X / 2])
    assert_array_equal(recording.read("LH2", 4, 15), [*[np.nan] * 100, *X / 2])


def test_windows_at_a_fractional_rate_neither_lose_nor_repeat_a_sample(tmp_path):
    (signal,) = read_recording(write_mef(tmp_path / "a.mefd", fs=499.907)).signals
    windows = [signal.read(first, min(first + 37, 1000)) for first in range(0, 1000, 37)]
    assert_array_equal(np.concatenate(windows), X / 2)


def test_a_folder_of_sessions_is_one_timeline_in_the_zone_asked_for(tmp_path):
    write_mef(tmp_path / "a.mefd", units="mV")
    write_mef(tmp_path / "b.mefd", [("LH1", 10)])
    recording = read_recording(tmp_path, timezone="America/Chicago")
    assert (recording.start, recording.start.hour) == (START, 16)
    assert_array_equal(recording.read("LH1"), [*500 * X, *X / 2])


def test_utc_is_not_mixed_with_a_bare_clock(tmp_path):
    write_mef(tmp_path / "a.mefd")
    write_edf(tmp_path / "b.edf", {"LH1": X})
    with pytest.raises(SomnictaError, match="--timezone"):
        read_recording(tmp_path)
    assert read_recording(tmp_path, timezone="Europe/Prague").duration == 3610


def test_a_password_comes_by_argument_or_environment_and_is_never_shown(encrypted, monkeypatch):
    recording = read_recording(encrypted, password=SECRET)
    assert SECRET not in repr([recording, recording.signals[0].segments])
    monkeypatch.setenv("SOMNICTA_MEF_PASSWORD", SECRET)
    assert_array_equal(read_recording(encrypted).read("LH1"), recording.read("LH1"))


@pytest.mark.parametrize(("password", "state"), [(None, "missing"), ("hunter23", "wrong")])
def test_a_missing_or_wrong_password_names_the_remedy(encrypted, password, state):
    with pytest.raises(SomnictaError, match=f"{state}. Set SOMNICTA_MEF_PASSWORD") as error:
        read_recording(encrypted, password=password)
    assert "hunter" not in str(error.value)


def test_a_terminal_is_asked_for_the_password(encrypted, monkeypatch):
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("somnicta.cli.recording_options.getpass", lambda prompt: SECRET)
    assert_array_equal(RecordingFlags().read([encrypted], None).read("LH1"), X / 2)


@given(st.sampled_from(["tmet", "tidx", "tdat"]), st.floats(0, 1), st.binary(max_size=8))
@pytest.mark.filterwarnings("ignore::mef3io.MefWarning")
def test_a_damaged_session_gives_a_result_or_our_error(tmp_path_factory, suffix, where, value):
    path = tmp_path_factory.getbasetemp() / "damaged.mefd"
    shutil.rmtree(path, ignore_errors=True)
    (file,) = write_mef(path, [("LH1", 0), ("LH1", 20)]).rglob(f"*.{suffix}")
    content = file.read_bytes()
    at = int(where * len(content))
    file.write_bytes(content[:at] + (value + content[at + len(value) :] if value else b""))
    try:
        outcome = f"{len(read_recording(path).read('LH1', 0, 5))} samples"
    except SomnictaError as error:
        outcome = str(error)
    assert outcome == "500 samples" or "damaged.mefd" in outcome


def test_real_sessions_equal_their_expected_values(data):
    sessions = sorted((data / "formats/mef3").glob("*.mefd"))
    assert sessions
    for path in sessions:
        recording = read_recording(path)
        assert recording.start == datetime(2020, 1, 1, tzinfo=UTC)
        with np.load(path.with_suffix(".npz")) as expected:
            for name in recording.channels:
                assert_allclose(recording.read(name), expected[f"{name}__scaled"])


def test_a_session_that_has_grown_is_read_afresh(tmp_path):
    path = write_mef(tmp_path / "a.mefd")
    assert len(read_recording(path).read("LH1")) == 1000
    write_mef(path, [("LH1", 10)])
    assert_array_equal(read_recording(path).read("LH1"), [*X / 2, *X / 2])

from datetime import UTC, datetime, timedelta

import edfio
import numpy as np
import pytest
from edf_files import START, noise, write_edf
from numpy.testing import assert_array_equal

from somnicta import SomnictaError, read_recording
from somnicta.core.errors import SomnictaWarning

X, Y = noise(10), noise(10, seed=1)
GAP = [np.nan] * 1000
ANONYMOUS = datetime(1985, 1, 1)


def after(seconds):
    return START + timedelta(seconds=seconds)


def test_files_are_ordered_by_their_starts_and_keep_their_gaps(tmp_path):
    late = write_edf(tmp_path / "a.edf", {"C3": Y}, start=after(20))
    early = write_edf(tmp_path / "b.BDF", {"C3": X})
    for source in (tmp_path, str(tmp_path), [late, early], [early, late, early]):
        recording = read_recording(source)
        assert (recording.start, recording.duration) == (START, 30)
        assert_array_equal(recording.read("C3"), [*X, *GAP, *Y])


def test_a_folder_ignores_labels_tables_and_hidden_files(tmp_path):
    write_edf(tmp_path / "night.edf", {"C3": X})
    write_edf(tmp_path / "old/copy.edf", {"C3": X})
    edfio.Edf([], annotations=[edfio.EdfAnnotation(0, 30, "W")]).write(tmp_path / "labels.edf")
    (tmp_path / "._night.edf").write_bytes(b"\0\5\x16\7")
    (tmp_path / "night.tsv").write_text("onset\tstage\n")
    assert_array_equal(read_recording(tmp_path).read("C3"), X)


def test_a_folder_of_folders_is_searched_and_an_empty_one_refused(tmp_path):
    with pytest.raises(SomnictaError, match="holds no EDF"):
        read_recording(tmp_path)
    write_edf(tmp_path / "day1/eeg/a.edf", {"C3": X})
    write_edf(tmp_path / "day2/eeg/a.edf", {"C3": Y}, start=after(10))
    assert_array_equal(read_recording(tmp_path).read("C3"), [*X, *Y])


def test_channels_join_by_name_and_unit_and_an_absent_one_is_a_gap(tmp_path):
    write_edf(tmp_path / "a.edf", {"C3": X, "ECG": X})
    write_edf(tmp_path / "b.edf", {"ECG": Y, "C4": Y}, start=after(10), unit=["mV", "uV"])
    recording = read_recording(tmp_path)
    assert recording.channels == ["C3", "ECG", "C4"]
    assert_array_equal(recording.read("C3"), [*X, *GAP])
    assert_array_equal(recording.read("ECG"), [*X, *1000 * Y])
    assert_array_equal(read_recording(tmp_path, "C4").read("C4"), [*GAP, *Y])


def test_files_with_other_channels_may_run_side_by_side(tmp_path):
    write_edf(tmp_path / "a.edf", {"C3": X})
    write_edf(tmp_path / "b.edf", {"M2": Y})
    assert_array_equal(read_recording(tmp_path, "C3-M2").read("C3-M2"), X - Y)


def test_an_overlap_is_reported_and_moves_no_sample(tmp_path):
    write_edf(tmp_path / "a.edf", {"C3": X})
    write_edf(tmp_path / "b.edf", {"C3": Y}, start=after(6))
    with pytest.warns(SomnictaWarning, match=r"a\.edf and .*b\.edf overlap by 4 s"):
        assert_array_equal(read_recording(tmp_path).read("C3"), [*X, *Y[400:]])


def test_a_fault_that_many_files_share_is_told_once(tmp_path):
    for n in range(5):
        write_edf(tmp_path / f"{n}.edf", {"C3": X}, start=after(10 * n), header_size=0)
    with pytest.warns(SomnictaWarning, match="and 4 more") as said:
        read_recording(tmp_path)
    assert len(said) == 1


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"start": START}, "start at the same time"),
        ({"start": datetime(2124, 3, 5)}, "stray timestamp"),
        ({"start": ANONYMOUS}, "b.edf has no start date"),
        ({"start": after(60), "seconds": 5}, "at 100 Hz in .* at 200 Hz"),
    ],
)
def test_files_that_make_no_timeline_are_refused(tmp_path, second, message):
    write_edf(tmp_path / "a.edf", {"C3": X})
    write_edf(tmp_path / "b.edf", {"C3": Y}, **second)
    with pytest.raises(SomnictaError, match=message):
        read_recording(tmp_path)


def test_a_rate_that_changes_in_another_channel_does_not_stop_the_eeg(tmp_path):
    write_edf(tmp_path / "a.edf", {"C3": X, "SpO2": X[:10]})
    write_edf(tmp_path / "b.edf", {"C3": Y, "SpO2": X[:20]}, start=after(10))
    with pytest.warns(SomnictaWarning, match='"SpO2" .* left out'):
        assert read_recording(tmp_path).channels == ["C3"]
    assert_array_equal(read_recording(tmp_path, ["C3"]).read("C3"), [*X, *Y])


def test_a_folder_of_two_patients_is_refused_without_naming_them(tmp_path):
    first = write_edf(tmp_path / "a.edf", {"C3": X}, patient="MRN1 F X Roe")
    second = write_edf(tmp_path / "b.edf", {"C3": Y}, patient="MRN2 M X Poe", start=after(10))
    with pytest.raises(SomnictaError, match="different patients") as error:
        read_recording(tmp_path)
    assert "mrn" not in str(error.value).lower()
    with pytest.warns(SomnictaWarning, match="different patients"):
        assert read_recording([first, second]).duration == 20


def write_hours(folder, starts, minutes=60):
    """Files of one sample a minute, each of which holds its own number."""
    for n, start in enumerate(starts):
        signals = {"A": np.full(minutes, n)}
        write_edf(folder / f"{n + 8}.edf", signals, seconds=minutes, record_seconds=60, start=start)


def test_undated_files_join_only_where_their_times_of_day_settle_the_order(tmp_path):
    write_hours(tmp_path / "day", [ANONYMOUS.replace(hour=hour) for hour in (9, 8)])
    write_hours(tmp_path / "night", [ANONYMOUS.replace(hour=hour) for hour in (23, 0)])
    with pytest.warns(SomnictaWarning, match="one day is assumed"):
        assert_array_equal(read_recording(tmp_path / "day").read("A"), np.repeat([1, 0], 60))
    with pytest.raises(SomnictaError, match="do not settle their order"):
        read_recording(tmp_path / "night")


def test_a_start_has_no_zone_until_one_is_given(tmp_path):
    path = write_edf(tmp_path / "a.edf", {"C3": X})
    assert read_recording(path).start.tzinfo is None
    assert read_recording(path, timezone="Europe/Prague").start == datetime(
        2024, 3, 5, 21, tzinfo=UTC
    )
    with pytest.raises(SomnictaError, match="Mars/Olympus"):
        read_recording(path, timezone="Mars/Olympus")


def test_the_hour_that_spring_skips_is_no_gap(tmp_path):
    write_hours(tmp_path, [datetime(2024, 3, 31, hour) for hour in (1, 3)])
    recording = read_recording(tmp_path, timezone="Europe/Prague")
    assert_array_equal(recording.read("A"), np.repeat([0, 1], 60))


def test_the_hour_that_autumn_repeats_is_no_overlap(tmp_path):
    times = [(1, 30), (2, 0), (2, 30), (2, 0), (2, 30), (3, 0)]
    write_hours(tmp_path, [datetime(2024, 10, 27, *time) for time in times], minutes=30)
    with pytest.raises(SomnictaError, match="--timezone"):
        read_recording(tmp_path)
    recording = read_recording(tmp_path, timezone="Europe/Prague")
    assert_array_equal(recording.read("A"), np.repeat(range(6), 30))

import pytest
from edf_files import noise, write_edf
from numpy.testing import assert_allclose, assert_array_equal

from somnicta import SomnictaError, read_recording
from somnicta.core.errors import SomnictaWarning

X = noise(10)


@pytest.mark.parametrize(
    ("unit", "factor"),
    [("V", 1e6), ("mV", 1e3), ("UV", 1), ("µV".encode().decode("latin-1"), 1), ("nV", 1e-3)],
)
def test_voltages_are_read_in_microvolts(tmp_path, unit, factor):
    recording = read_recording(write_edf(tmp_path / "a.edf", {"ECG": X}, unit=unit))
    assert recording.signals[0].unit == "uV"
    assert_allclose(recording.read("ECG"), X * factor)


def test_other_quantities_keep_their_numbers_and_unit(tmp_path):
    recording = read_recording(write_edf(tmp_path / "a.edf", {"SpO2": X}, unit="%"))
    assert recording.signals[0].unit == "%"
    assert_array_equal(recording.read("SpO2"), X)


def test_microvolts_declared_as_millivolts_are_doubted_and_can_be_overridden(tmp_path):
    path = write_edf(tmp_path / "a.edf", {"EEG": X, "ECG": X}, unit="mV")
    with pytest.warns(SomnictaWarning, match="implausible.*--unit"):
        read_recording(path)
    corrected = read_recording(path, unit="uV")
    assert_array_equal(corrected.read("EEG"), X)
    assert_array_equal(corrected.read("ECG"), 1000 * X)
    assert_array_equal(read_recording(path, "ECG", unit="uV").read("ECG"), X)


def test_a_garbled_unit_is_reported_and_not_guessed(tmp_path):
    path = write_edf(tmp_path / "a.edf", {"EEG": X}, unit=".V")
    with pytest.warns(SomnictaWarning, match=r'unit "\.V" of "EEG" is unknown'):
        recording = read_recording(path)
    assert recording.signals[0].unit != "uV"
    assert_array_equal(recording.read("EEG"), X)


def test_an_override_must_be_a_voltage(tmp_path):
    with pytest.raises(SomnictaError, match='"Hz" is no voltage'):
        read_recording(write_edf(tmp_path / "a.edf", {"EEG": X}), unit="Hz")

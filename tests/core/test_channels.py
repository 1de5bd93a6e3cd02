import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from somnicta import Recording, SomnictaError
from somnicta.core.channel_kinds import Description, channel_kinds
from somnicta.core.channels import eeg_channels, with_channels


def recording_of(*names):
    samples = np.random.default_rng(0).normal(size=(len(names), 200))
    return Recording.from_array(samples, 100, channels=names)


def kinds(*labels):
    return channel_kinds(tuple(map(Description, labels)))


LABELS = {
    "eeg": ["EEG", "EEG(sec)", "EEG Fpz-Cz", "C3-A2", "C4M1", "FP1-F7", "EEG T3-REF", "Cz..", "O2"],
    "ieeg": ["SEEG LA1", "ECoG 12", "LFP left", "Hippocampus", "STN_0_2"],
    "ecg": ["ECG", "EEG EKG1-Ref", "ECGL", "ekg ii", "POL ECG"],
    "eog": ["EOG horizontal", "E1-M2", "LOC-A2", "HEOG", "Lefteye"],
    "emg": ["EMG submental", "Chin1-Chin2", "L Leg"],
    "trig": ["Status", "TRIGGER", "STI 014", "Event marker", "EEG Photic", "MKR+"],
    "resp": ["Resp oro-nasal", "ABDO RES", "Airflow"],
    "misc": ["SaO2", "Temp rectal", "POL DC01", "-", "--0", "C3 Impedance", "VNS"],
    "ref": ["M1", "EEG A2-Ref", "A1-A2"],
    "": ["ch1", "LH1-LH2", "Left temporal", "e0-e1"],
}


@pytest.mark.parametrize(("label", "kind"), [(x, k) for k, found in LABELS.items() for x in found])
def test_a_label_tells_the_kind(label, kind):
    assert kinds(label) == (kind,)


@pytest.mark.parametrize(
    "shaft", ["LA{}", "EEG B'{}-Ref", "C{}", "A{}", "HR{}", "RIP{}", "POL RH {}"]
)
def test_numbered_contacts_of_one_shaft_are_intracranial(shaft):
    assert kinds(*(shaft.format(n) for n in range(1, 9)), "ECG") == (*["ieeg"] * 8, "ecg")


def test_the_rows_of_a_cap_and_counted_channels_are_no_shafts():
    assert set(kinds(*(f"C{n}" for n in range(1, 7)), "Cz", "T3", "T4", "T5", "T6")) == {"eeg"}
    assert set(kinds("F1", "F2", "F3", "F4")) == {"eeg"}
    assert set(kinds(*(f"EEG {n:03}" for n in range(1, 9)))) == {"eeg"}
    assert set(kinds(*(f"EEG{n}" for n in range(1, 9)))) == {"eeg"}
    assert set(kinds(*(f"E{n}" for n in range(1, 9)), *(f"ch{n}" for n in range(8)))) == {""}


def test_a_declared_kind_holds_unless_it_takes_ecg_for_brain():
    montage = [("C3", "uV", "ieeg"), ("Cz", "uV", "misc"), ("ECG", "uV", "ieeg"), ("x", "%", "")]
    assert channel_kinds(tuple(Description(*c) for c in montage)) == ("ieeg", "misc", "ecg", "misc")


@pytest.mark.parametrize(
    ("names", "picked"),
    [
        (["ECG", "EEG Fpz-Cz", "EOG", "X1", "Pz", "Status"], ["EEG Fpz-Cz", "Pz"]),
        (["C3", "M2", "C3-M2", "O1"], ["C3-M2", "O1"]),
        (["ch1", "ch2", "EKG", "Trigger"], ["ch1", "ch2"]),
    ],
)
def test_the_automatic_pick_takes_eeg_alone(names, picked):
    assert eeg_channels(recording_of(*names)) == picked


def test_the_pick_skips_bad_and_slow_channels():
    first, second, third = recording_of("C3", "C4", "Cz").signals
    recording = Recording((replace(first, bad=True), replace(second, fs=1), third))
    assert eeg_channels(recording) == ["Cz"]


def test_a_recording_without_eeg_lists_what_it_has():
    with pytest.raises(SomnictaError, match=r'It has: "ECG", "Status"\. Pick one with --channel'):
        eeg_channels(recording_of("ECG", "Status"))


@pytest.mark.parametrize("name", ["C3-M2", "EEG C3-Ref-EEG M2-Ref", "c3 - m2"])
def test_a_bipolar_channel_is_the_difference_of_two(name):
    recording = recording_of("EEG C3-Ref", "EEG M2-Ref")
    expected = recording.read("EEG C3-Ref") - recording.read("EEG M2-Ref")
    derived = with_channels(recording, [name])
    assert derived.channels == [name]
    assert_array_equal(derived.read(name), expected)
    sent = pickle.loads(pickle.dumps(derived.signals[0].portion(50, 60)))
    assert_array_equal(sent.read(50, 60), expected[50:60])


def test_a_stored_channel_comes_before_a_derivation():
    recording = recording_of("C3", "M2", "C3-M2")
    assert_array_equal(with_channels(recording, "C3-M2").read("C3-M2"), recording.read("C3-M2"))


def test_a_derivation_is_recorded_only_where_both_channels_are():
    first, second = recording_of("A", "B").signals
    derived = with_channels(Recording((first.portion(0, 150), second.portion(100, 200))), "A-B")
    assert list(derived.recorded) == [(1_000_000, 1_500_000)]
    with pytest.raises(SomnictaError, match="never recorded at the same time"):
        with_channels(Recording((first.portion(0, 100), second.portion(100, 200))), "A-B")


def test_a_derivation_needs_two_channels_at_one_rate():
    first, second = recording_of("A", "B").signals
    with pytest.raises(SomnictaError, match="same unit and rate"):
        with_channels(Recording((first, replace(second, fs=50))), "A-B")
    with pytest.raises(SomnictaError, match=r'no channel "A-C"\. It has: "A", "B"'):
        with_channels(Recording((first, second)), "A-C")

import pickle
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path

import edfio
import numpy as np
import pyedflib
import pytest
from edf_files import FILE_FIELDS, SIGNAL_FIELDS, START, noise, write_edf
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from somnicta import SomnictaError, read_recording
from somnicta.core.errors import SomnictaWarning
from somnicta.core.time import SECOND
from somnicta.io.edf.annotations import read_annotations

X = noise(10)
PATIENT = "MRN77 F 02-MAY-1951 Roe_Jane"


@pytest.fixture(params=["night.edf", "night.bdf"])
def path(request, tmp_path):
    return tmp_path / request.param


def recorded_seconds(recording):
    return [(start / SECOND, stop / SECOND) for start, stop in recording.recorded]


@pytest.mark.parametrize("writer", [edfio.Edf, edfio.Bdf])
def test_samples_equal_an_independent_readers(tmp_path, writer):
    signal = edfio.EdfSignal if writer is edfio.Edf else edfio.BdfSignal
    path = tmp_path / f"night.{writer.__name__.lower()}"
    values = np.random.default_rng(0).normal(20, 50, 1280)
    writer([signal(values, 128, label="C3"), signal(-values[:640], 64, label="C4")]).write(path)
    recording = read_recording(path)
    with pyedflib.EdfReader(str(path)) as other:
        for index, name in enumerate(["C3", "C4"]):
            assert_allclose(recording.read(name), other.readSignal(index), atol=1e-9)


def test_the_extremes_of_24_bits_keep_their_sign(tmp_path):
    values = np.resize([-(2**23), -1, 0, 1, 2**23 - 1], 100)
    recording = read_recording(write_edf(tmp_path / "a.bdf", {"A": values}))
    assert_array_equal(recording.read("A"), values)


def test_each_record_of_a_discontinuous_file_lies_at_its_own_onset(path):
    recording = read_recording(write_edf(path, {"C3": X[:400]}, stamps=[0, 1, 10.5, 11.5]))
    assert recorded_seconds(recording) == [(0, 2), (10.5, 12.5)]
    assert recording.duration == 12.5
    assert_array_equal(recording.read("C3"), [*X[:200], *[np.nan] * 850, *X[200:400]])


@given(st.dictionaries(st.integers(1, 1999), st.integers(1, 100_000), max_size=30))
@settings(max_examples=15)
def test_every_gap_is_found_wherever_it_lies(tmp_path_factory, gaps):
    lags = np.cumsum([gaps.get(record, 0) for record in range(2000)])
    stamps = (np.arange(2000) + lags / 2).tolist()
    path = tmp_path_factory.mktemp("gaps") / "a.edf"
    recording = read_recording(write_edf(path, {"A": np.zeros(4000)}, seconds=2000, stamps=stamps))
    starts = [start for start, _ in recorded_seconds(recording)]
    assert starts == [stamps[record] for record in [0, *sorted(gaps)]]


def test_stamps_that_jitter_by_less_than_half_a_sample_open_no_gap(path):
    recording = read_recording(write_edf(path, {"C3": X[:400]}, stamps=[0, 1.002, 1.999, 3.001]))
    assert_array_equal(recording.read("C3"), X[:400])


def test_gaps_count_even_where_the_file_calls_itself_continuous(path):
    write_edf(path, {"C3": X[:300]}, stamps=[0, 1, 60], reserved="EDF+C")
    with pytest.warns(SomnictaWarning, match="marked continuous"):
        assert recorded_seconds(read_recording(path)) == [(0, 2), (60, 61)]


def test_overlapping_records_are_reported_and_the_earlier_kept(path):
    with pytest.warns(SomnictaWarning, match="overlap by 0.5 s"):
        recording = read_recording(write_edf(path, {"C3": X[:300]}, stamps=[0, 1, 1.5]))
    assert_array_equal(recording.read("C3"), [*X[:200], *X[250:300]])


@pytest.mark.parametrize(
    ("stamps", "message"), [([0, 1, 3.2e9], "stray timestamp"), ([0, "?", 9], "record 2 has no")]
)
def test_a_record_that_cannot_be_placed_is_refused(path, stamps, message):
    with pytest.raises(SomnictaError, match=message):
        read_recording(write_edf(path, {"C3": X[:300]}, stamps=stamps))


@given(st.integers(0, 1000), st.integers(0, 1000))
def test_any_window_of_mixed_rates_is_a_slice_of_the_native_samples(tmp_path_factory, low, high):
    path = tmp_path_factory.getbasetemp() / "mixed.bdf"
    signals = {"C3": X, "Flow": X[:70], "C4": noise(10, 256)}
    recording = read_recording(write_edf(path, signals))
    assert [signal.fs for signal in recording.signals] == [100, 7, 256]
    for signal, values in zip(recording.signals, signals.values(), strict=True):
        first, last = sorted(min(edge, len(values)) for edge in (low, high))
        assert_array_equal(signal.read(first, last), values[first:last])


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096


@pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="needs sparse files and /proc")
def test_the_end_of_a_file_over_4_gb_reads_in_little_memory(path):
    n_records = 25_000_000
    record = write_edf(path, {"C3": X[:100]}, n_records=n_records).read_bytes()[512:]
    with path.open("r+b") as file:
        file.seek(512 + (n_records - 1) * len(record))
        file.write(record)
    before = resident_bytes()
    recording = read_recording(path)
    for start in range(0, 400_000, 10_000):
        recording.read("C3", start, start + 10_000)
    assert path.stat().st_size > 2**32
    assert_array_equal(recording.read("C3", n_records - 1), X[:100])
    assert resident_bytes() - before < 50e6


def test_a_recording_reads_alike_after_pickling_and_from_threads(path):
    recording = pickle.loads(pickle.dumps(read_recording(write_edf(path, {"C3": X}))))
    with ThreadPoolExecutor(4) as pool:
        seconds = list(pool.map(lambda second: recording.read("C3", second, second + 1), range(10)))
    assert_array_equal(np.concatenate(seconds), X)


def test_dummy_channels_are_skipped_and_the_rest_read(path):
    signals = {"FP1-F7": X, "a": X, "T8-P8": -X, "b": X, "c": 2 * X}
    labels = ["FP1-F7", "-", "T8-P8", "-", "T8-P8"]
    ranges = {"physical_min": -9, "physical_max": 9, "digital_min": -9}
    write_edf(path, signals, label=labels, digital_max=[9, -9, 9, -9, 9], **ranges)
    with pytest.warns(SomnictaWarning, match='skipped "-", "- \\(2\\)" .*"digital minimum" equals'):
        recording = read_recording(path)
    assert recording.channels == ["FP1-F7", "T8-P8", "T8-P8 (2)"]
    assert_array_equal(recording.read("T8-P8 (2)"), 2 * X)


def test_a_signal_with_a_faulty_field_is_named_with_that_field(tmp_path):
    path = write_edf(tmp_path / "a.edf", {"C3": X, "Pos": X}, physical_max=[32767, "n/a"])
    with pytest.warns(SomnictaWarning, match='"Pos" .*"physical maximum" is no number'):
        assert_array_equal(read_recording(path).read("C3"), X)


@pytest.mark.parametrize(
    "fields",
    [
        {"record_seconds": "1,000"},
        {"count": "100.0"},
        {"n_signals": "1\0\0\0", "label": ["C3".ljust(16, "\0")]},
        {"prefiltering": "HP 0,3 Hz \xb1 \x01"},
        {"time": "22:00:00", "date": " 5/ 3/24", "recording": "ward 4"},
        {"date": "05.03.yy"},
        {"n_records": -1},
    ],
)
def test_headers_that_bend_the_rules_read_as_clean_ones(path, fields):
    recording = read_recording(write_edf(path, {"C3": X}, **fields))
    assert (recording.channels, recording.start, recording.duration) == (["C3"], START, 10)
    assert_array_equal(recording.read("C3"), X)


def test_a_wrong_header_size_is_named_and_read_around(path):
    with pytest.warns(SomnictaWarning, match='"header size"'):
        assert_array_equal(
            read_recording(write_edf(path, {"C3": X}, header_size=256)).read("C3"), X
        )


def test_a_growing_file_is_as_long_as_its_whole_records(path):
    whole = write_edf(path, {"C3": X}, n_records=-1).read_bytes()
    path.write_bytes(whole[:-50])
    early = read_recording(path)
    path.write_bytes(whole)
    assert_array_equal(early.read("C3"), X[:900])
    assert_array_equal(read_recording(path).read("C3"), X)


def test_a_truncated_file_reads_up_to_the_cut_with_a_warning(path):
    path.write_bytes(write_edf(path, {"C3": X}).read_bytes()[:-50])
    with pytest.warns(SomnictaWarning, match="cut short. The 9 whole records"):
        assert_array_equal(read_recording(path).read("C3"), X[:900])


def test_a_file_cut_after_it_was_opened_gives_our_error(path):
    recording = read_recording(write_edf(path, {"C3": X}))
    path.write_bytes(path.read_bytes()[:600])
    with pytest.raises(SomnictaError, match="cut short since"):
        recording.read("C3")


def test_labels_and_the_micro_sign_are_latin_1(path):
    recording = read_recording(write_edf(path, {"Électrode Ü": X}, unit="µV"))
    assert (recording.channels, recording.signals[0].unit) == (["Électrode Ü"], "uV")


def test_a_malformed_startdate_falls_back_to_the_classic_date(path):
    write_edf(path, {"C3": X}, recording="Startdate 05-MRZ-24 X X X")
    with pytest.warns(SomnictaWarning, match="classic date"):
        assert read_recording(path).start == START


@pytest.mark.parametrize(
    ("time", "start"), [("00.00.00", None), ("22.30.00", datetime(1985, 1, 1, 22, 30))]
)
def test_an_anonymised_start_keeps_only_a_time_of_day_that_was_given(path, time, start):
    write_edf(path, {"C3": X}, recording="Startdate X X X X", date="01.01.85", time=time)
    assert read_recording(path).start == read_annotations(path).start == start


@pytest.mark.parametrize("reserved", ["EDF+C", "EDF+D"])
@pytest.mark.parametrize(("fraction", "microseconds"), [("5", 500_000), ("202312", 202_312)])
def test_a_sub_second_start_is_exact_over_many_records(path, reserved, fraction, microseconds):
    stamps = [f"{second}.{fraction}" for second in range(8200)]
    write_edf(path, {"A": np.zeros(8200)}, seconds=8200, stamps=stamps, reserved=reserved)
    recording = read_recording(path)
    assert recording.start == START + timedelta(microseconds=microseconds)
    assert recorded_seconds(recording) == [(0, 8200)]


def test_annotations_keep_their_time_even_outside_the_signal(path):
    texts = {0: b"+3600.5\x1530\x14N2\x14\0", 1: "-4.5\x14Éveil\x14Lights\x14\0".encode()}
    found = read_annotations(write_edf(path, {"C3": X[:200]}, stamps=[0.5, 1.5], texts=texts))
    assert found.start == START + timedelta(seconds=0.5)
    assert found.texts == ("Éveil", "Lights", "N2")
    assert (found.onsets / SECOND).tolist() == [-5, -5, 3600]
    assert (found.durations / SECOND).tolist() == [0, 0, 30]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"n_records": 99_999_999}, "number of records"),
        ({"n_signals": 9999}, "number of signals"),
        ({"count": 99_999_999}, "samples per record"),
        ({"count": 99_999_999, "record_seconds": 1000}, "holds no samples"),
        ({"record_seconds": 99_999_999}, "years"),
        ({"record_seconds": 0}, "record duration"),
        ({"version": "PK"}, "no EDF or BDF file"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*cut short")
def test_impossible_headers_are_refused_by_field_in_little_memory(path, fields, message):
    write_edf(path, {"C3": X}, **fields)
    tracemalloc.start()
    with pytest.raises(SomnictaError, match=message):
        read_recording(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6


def test_empty_missing_and_label_files_get_a_clear_error(tmp_path):
    (tmp_path / "empty.edf").touch()
    (tmp_path / "notes.docx").write_text("notes")
    edfio.Edf([], annotations=[edfio.EdfAnnotation(0, 30, "W")]).write(tmp_path / "labels.edf")
    messages = {
        "empty.edf": "is empty",
        "absent.edf": "no file or folder",
        "notes.docx": "no recording in a known format",
        "labels.edf": "give it as labels",
    }
    for name, message in messages.items():
        with pytest.raises(SomnictaError, match=message) as error:
            read_recording(tmp_path / name)
        assert name in str(error.value)


@pytest.mark.parametrize("count", [b"1e8 ", b"1e20"])
def test_a_huge_number_of_signals_is_refused(path, count):
    original = write_edf(path, {"C3": X}).read_bytes()
    path.write_bytes(original[:252] + count + original[256:])
    with pytest.raises(SomnictaError, match="number of signals"):
        read_recording(path)


def test_the_patient_is_in_nothing_that_a_recording_holds(path):
    recording = read_recording(write_edf(path, {"C3": X}, patient=PATIENT))
    held = pickle.dumps(recording).lower()
    assert not any(word in held for word in (b"mrn77", b"1951", b"roe"))


def field_spans(n_signals):
    sizes = [*FILE_FIELDS.values(), *np.repeat(list(SIGNAL_FIELDS.values()), n_signals).tolist()]
    return list(zip(np.cumsum([0, *sizes[:-1]]).tolist(), sizes, strict=True))


VALUES = st.one_of(
    st.binary(max_size=8),
    st.integers(-99, 99_999_999).map(lambda number: str(number).encode()),
    st.sampled_from([b"0", b"-1", b"nan", b"inf", b"1e308", b"1e-300", b"1e29", b"1e-9", b"0.5"]),
    st.sampled_from([b"EDF+D", b"EDF Annotations", b"Startdate 31-DEC-9999", b"mV", b"Roe_Jane"]),
)


def check_mutation(original, draw, path):
    """A mutated file gives samples or our error, and shows nothing of the patient either way."""
    spans = field_spans(int(original[252:256]))
    mutated = bytearray(original)
    mutated[8:88] = PATIENT.encode().ljust(80)
    anywhere = st.tuples(st.integers(0, len(original) - 9), st.just(8))
    places = st.one_of(st.sampled_from(spans[:10]), st.sampled_from(spans), anywhere)
    for (at, size), value in draw(st.lists(st.tuples(places, VALUES), min_size=1, max_size=4)):
        if not (b"Roe" in value and size >= 8 and at >= 256):  # Labels and units are shown.
            mutated[at : at + size] = value.ljust(size)[:size]
    path.write_bytes(mutated[: draw(st.none() | st.integers(0, len(original)))])
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always", SomnictaWarning)
        try:
            shown = repr(read_annotations(path).start)
            recording = read_recording(path)
            shown += repr(recording) + repr(recording.recorded)
            for signal in recording.signals:
                assert not np.isinf(signal.read(0, min(signal.n_samples, 5000))).any()
        except SomnictaError as error:
            shown = str(error)
    assert "roe" not in (shown + "".join(str(warning.message) for warning in said)).lower()


@given(st.data(), st.sampled_from(["a.edf", "a.bdf"]))
@settings(max_examples=200)
def test_a_mutated_file_gives_a_result_or_our_error(tmp_path_factory, drawn, name):
    path = tmp_path_factory.getbasetemp() / name
    original = write_edf(path, {"C3": X[:300], "ECG": X[:30]}, stamps=[0.5, 1.5, 9]).read_bytes()
    check_mutation(original, drawn.draw, path)


REAL = [
    "short_psg.bdf",
    "short_psg.edf",
    "subject1.edf",
    "test_generator_datarec_generator_2.bdf",
    "test_subsecond.edf",
    "test_uneven_samp.edf",
]


@given(st.data(), st.sampled_from(REAL))
@settings(max_examples=100)
def test_a_mutated_real_header_gives_a_result_or_our_error(data, tmp_path_factory, drawn, name):
    original = (data / "formats/edf" / name).read_bytes()[:400_000]
    check_mutation(original, drawn.draw, tmp_path_factory.getbasetemp() / name)


@pytest.mark.parametrize("name", REAL)
@pytest.mark.filterwarnings("ignore:Incomplete data record", "ignore:.*start date or time")
def test_real_files_equal_an_independent_reader(data, name):
    path = data / "formats/edf" / name
    read = edfio.read_bdf if path.suffix == ".bdf" else edfio.read_edf
    other, recording = read(path, header_encoding="latin-1"), read_recording(path)
    assert (recording.channels, recording.duration) == (list(other.labels), other.duration)
    assert recording.start == (None if "uneven" in name else other.startdatetime)
    assert read_annotations(path).texts == tuple(a.text for a in other.annotations if a.text)
    for ours, theirs in zip(recording.signals, other.signals, strict=True):
        factor = 1e6 if theirs.physical_dimension == "V" else 1
        assert ours.fs == theirs.sampling_frequency
        assert_allclose(recording.read(ours.name) / factor, theirs.data, atol=1e-10)

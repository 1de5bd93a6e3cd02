import numpy as np
import pytest
from numpy.testing import assert_array_equal

from somnicta import Recording, SomnictaError
from somnicta.core.recording import Channel, MemorySource, Segment


def test_reading_is_by_seconds_and_cut_off_at_the_end():
    recording = Recording.from_array(np.arange(20, dtype=np.int16).reshape(2, 10), fs=2)
    assert (recording.channels, recording.duration) == (["EEG1", "EEG2"], 5)
    assert_array_equal(recording.read("EEG2", start=3.5, stop="1min"), [17, 18, 19])
    assert recording.read("EEG1", start=60).size == 0


def test_gaps_and_masked_values_read_as_nan():
    source = MemorySource(np.array([1.0, 2, 3]))
    gapped = Recording((Channel("C3", 1, (Segment(0, 2, source), Segment(4, 1, source, 2))),))
    assert_array_equal(gapped.read("C3"), [1, 2, np.nan, np.nan, 3])
    masked = Recording.from_array(np.ma.masked_equal([1, 0, 3], 0), fs=1)
    assert_array_equal(masked.read("EEG"), [1, np.nan, 3])


def test_changing_what_was_read_leaves_the_recording_alone():
    recording = Recording.from_array(np.ones(4), fs=1)
    recording.read("EEG")[:] = 0
    assert_array_equal(recording.read("EEG"), np.ones(4))


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        (np.zeros((100, 2)), {"fs": 1}, r"\(channels, samples\)"),
        ([], {"fs": 1}, "at least one sample"),
        (["a"], {"fs": 1}, "real numbers"),
        ([1.0], {"fs": 0}, "sampling frequency is 0"),
        ([1.0], {"fs": np.nan}, "sampling frequency is nan"),
        (np.zeros((2, 9)), {"fs": 1, "channels": ["C3", "C3"]}, "as many names"),
    ],
)
def test_impossible_arrays_get_a_clear_error(samples, options, message):
    with pytest.raises(SomnictaError, match=message):
        Recording.from_array(samples, **options)

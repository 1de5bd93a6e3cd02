from datetime import datetime

import pandas as pd
import pytest

from somnicta.core.errors import SomnictaError, SomnictaWarning
from somnicta.core.grid import Grid
from somnicta.core.time import HOUR, SECOND
from somnicta.features.schedule import Schedule

GRID = Grid(120, 30 * SECOND, start=datetime(2024, 1, 1, 23))


def periods(value):
    found = Schedule.of(value, GRID).periods(0, HOUR)
    return [(start / SECOND, stop / SECOND, frequency) for start, stop, frequency in found]


@pytest.mark.parametrize("off", [None, 0, [], [(0, 60, 0)]])
def test_stimulation_that_is_never_on_has_no_schedule(off):
    assert Schedule.of(off, GRID) is None


def test_one_frequency_is_always_on():
    [(start, stop, frequency)] = periods(7)
    assert start <= 0 < 3600 <= stop
    assert frequency == 7


def test_rows_are_sorted_and_joined_where_the_setting_stays():
    rows = [(200, 50, 2), (0, 60, 7), (60, "1min", 7), (120, 80, 0), (250, 10, 7), (10, 5, 7)]
    assert periods(rows) == [(0, 120, 7), (200, 250, 2), (250, 260, 7)]


def test_dates_and_times_are_placed_by_the_start_of_the_recording():
    onset = datetime(2024, 1, 1, 23, 10)
    frame = pd.DataFrame({"Onset": [onset], "Duration": [60], "Frequency": [145]})
    assert periods(frame) == periods([(onset, 60, 145)]) == [(600, 660, 145)]


def test_a_schedule_that_misses_the_recording_is_pointed_out():
    with pytest.warns(SomnictaWarning, match="nothing is removed"):
        Schedule.of([(7200, 60, 7)], GRID)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (-7, "is -7"),
        (float("nan"), "is nan"),
        ("fast", "no number"),
        ([(0, 60)], "rows of"),
        ([(0, 0, 7)], "no positive duration"),
        ([(0, 60, 7), (30, 60, 2)], "At 30 s .* both 7 Hz and 2 Hz"),
        (pd.DataFrame({"onset": [0], "duration": [60]}), 'no "frequency" column'),
    ],
)
def test_a_bad_schedule_is_explained(value, message):
    with pytest.raises(SomnictaError, match=message):
        Schedule.of(value, GRID)

from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from somnicta.core.errors import SomnictaError
from somnicta.core.events import Events
from somnicta.core.series import Series
from somnicta.core.time import SECOND


@pytest.mark.parametrize(
    "value",
    [
        [(60, 90), (0, 10)],
        pd.DataFrame({"Onset": [60, 0], "duration": [30, 10]}),
        pd.DataFrame({"start": [60, 0], "end": [90, 10]}),
        pd.DataFrame({"onset": [60, 0], "duration": pd.to_timedelta([30, 10], "s")}),
    ],
)
def test_events_come_from_pairs_or_frames_in_the_order_given(value):
    events = Events.of(value)
    assert (list(events.onsets / SECOND), list(events.durations / SECOND)) == ([60, 0], [30, 10])
    assert events.intervals.total == 40 * SECOND


def test_times_alone_have_no_duration_and_no_times_have_no_clock():
    events = Events.of([datetime(2024, 1, 1)])
    assert (events.durations, events.clock.kind, Events.of([]).clock) == ([0], "bare", None)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ([(90, 60)], "ends 30 s before it starts"),
        ([(1, 2, 3)], "pairs"),
        (pd.DataFrame({"when": [1]}), 'no "onset" column in the alarms'),
    ],
)
def test_other_values_are_refused(value, message):
    with pytest.raises(SomnictaError, match=message):
        Events.of(value, "the alarms")


def test_rows_without_patients_belong_to_everyone():
    frame = pd.DataFrame({"patient": [1, 2], "time": [5, 6], "spikes": [0.5, 0.7]})
    assert Events.of(frame).for_patient("2").onsets == [6 * SECOND]
    assert Series.of(frame).for_patient("2").values == [[0.7]]
    assert len(Events.of([5, 6]).for_patient("2")) == 2


def test_a_series_may_be_indexed_by_time():
    spikes = pd.Series([1, None], pd.date_range("2024-01-01", periods=2, tz="UTC"), name="spikes")
    series = Series.of(spikes)
    np.testing.assert_equal(series.column("spikes"), [1, np.nan])
    assert series.clock.kind == "zoned"

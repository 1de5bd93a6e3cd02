from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from somnicta import SomnictaError
from somnicta.core.time import DAY, HOUR, SECOND, common_clock, duration_ticks, to_ticks

PRAGUE = ZoneInfo("Europe/Prague")


@pytest.mark.parametrize(
    "spelling",
    [5400, "5400", "90min", "1.5 H", "1h 30m", "01:30:00", timedelta(hours=1.5)],
)
def test_spellings_of_a_duration_agree(spelling):
    assert duration_ticks(spelling) == duration_ticks(np.timedelta64(90, "m")) == 5400 * SECOND


@pytest.mark.parametrize("bad", [-1, float("nan"), float("inf"), "soon", "3 parsecs", "", None])
def test_what_is_no_duration_is_refused(bad):
    with pytest.raises(SomnictaError):
        duration_ticks(bad)


def test_tenths_of_a_second_add_up_exactly():
    ticks, _ = to_ticks([0.1, 0.2, 0.3])
    assert ticks[0] + ticks[1] == ticks[2]


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_datetimes_of_any_resolution_agree(unit):
    ticks, clock = to_ticks(np.array(["1970-01-02"], dtype=f"datetime64[{unit}]"))
    assert (ticks.tolist(), clock.kind) == ([DAY], "bare")


def test_zoned_times_count_true_time_and_keep_their_wall_clock():
    moments = [datetime(2024, 3, day, 12, tzinfo=PRAGUE) for day in (30, 31)]
    for values in (moments, pd.Series(moments), pd.DatetimeIndex(moments)):
        ticks, clock = to_ticks(values)
        assert np.diff(ticks).tolist() == [23 * HOUR]
        assert (clock.wall(ticks) % DAY).tolist() == [12 * HOUR] * 2
        assert list(clock.show(ticks)) == moments


@pytest.mark.parametrize(
    "bad", [[1, np.nan], [pd.NaT], [1, datetime(2024, 1, 1)], [None], ["noon"], [[1, 2], [3]]]
)
def test_missing_and_mixed_times_are_refused(bad):
    with pytest.raises(SomnictaError):
        to_ticks(bad)


def test_a_zoned_clock_never_joins_a_bare_one():
    clocks = {"a": to_ticks([datetime.now(UTC)])[1], "b": to_ticks([datetime(2024, 1, 1)])[1]}
    with pytest.raises(SomnictaError, match="zone"):
        common_clock(clocks)


def test_time_of_day_follows_the_offsets_of_daylight_saving():
    noons = ["2024-01-05T12:00+01:00", "2024-07-05T12:00+02:00", "2024-12-05T12:00+01:00"]
    ticks, clock = to_ticks([datetime.fromisoformat(noon) for noon in noons])
    assert (clock.wall(ticks) % DAY).tolist() == [DAY // 2] * 3

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from somnicta.core.errors import SomnictaError, SomnictaWarning
from somnicta.core.time import HOUR, SECOND
from somnicta.io.events import read_events, read_forecast
from somnicta.io.tables import TableOptions

PARIS = ZoneInfo("Europe/Paris")
EVENING = datetime(2024, 1, 31, 22, 30)


def moments(path, **options):
    events = read_events(path, TableOptions(**options))
    return list(map(events.clock.moment, events.onsets))


def onsets(*cells):
    return "\n".join(["onset;note", *(f"{cell};x" for cell in cells)])


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-31T22:30:00",
        "2024/1/31 22:30",
        "31/01/2024 22:30:00,000",
        "31.01.24 22.30.00",
        "1/31/2024 10:30 PM",
        "1/31/24, 10:30:00\N{NARROW NO-BREAK SPACE}p.m.",
        "31-Jan-2024 22:30:00",
        "31JAN2024 22:30",
        "31 janvier 2024 22h30",
        "Wednesday, January 31st, 2024 at 10:30 pm",
        "20240131T223000",
    ],
)
def test_usual_spellings_of_a_date_and_time(file, cell):
    assert moments(file(onsets(cell))) == [EVENING]


@given(st.lists(st.datetimes(datetime(2000, 1, 1), datetime(2020, 1, 1)), min_size=1, max_size=5))
def test_any_moment_reads_back_in_any_mix_of_spellings(tmp_path_factory, expected):
    forms = ["%Y-%m-%d %H:%M:%S.%f", "%m/%d/%Y %I:%M:%S.%f %p", "%d %B %Y %H:%M:%S,%f"]
    path = tmp_path_factory.getbasetemp() / "moments.csv"
    path.write_text(onsets(*(moment.strftime(forms[n % 3]) for n, moment in enumerate(expected))))
    assert moments(path, date_order="mdy") == expected


@pytest.mark.parametrize(("fraction", "microseconds"), [("5", 500_000), ("123456789", 123_456)])
def test_fractions_of_a_second_are_exact(file, fraction, microseconds):
    [moment] = moments(file(onsets(f"2024-01-31 22:30:00.{fraction}")))
    assert moment == EVENING.replace(microsecond=microseconds)


def test_a_date_that_reads_two_ways_is_an_error_that_names_the_option(file):
    path = file(onsets("01/01/2024", "01/02/2024"))
    with pytest.raises(SomnictaError, match=r'line 3: "01/02/2024".*--date-order'):
        moments(path)
    assert moments(path, date_order="dmy")[1] == datetime(2024, 2, 1)
    assert moments(path, date_order="mdy")[1] == datetime(2024, 1, 2)


def test_one_row_settles_the_order_for_all(file):
    assert moments(file(onsets("01/02/2024", "13/02/2024")))[0] == datetime(2024, 2, 1)
    assert moments(file(onsets("01/02/2024", "02/13/2024")))[0] == datetime(2024, 1, 2)


@pytest.mark.parametrize(
    "cell",
    ["2023-02-29", "01/13/2024", "2024-01-31 25:00", "2024-01-31 22:61", "0001-01-01", "900"],
)
def test_impossible_dates_and_mixed_kinds_are_refused(file, cell):
    with pytest.raises(SomnictaError, match=f'line 3: "{cell}"'):
        moments(file(onsets("31/01/2024", cell)))


@pytest.mark.parametrize(
    "text",
    [
        "Date,Time,End\n31/01/2024,22:30,00:15",
        "Start date,Start time,End date,End time\n2024-01-31,22:30:00,2024-02-01,00:15:00",
        "onset,time,duration\n2024-01-31,10:30 PM,6300",
        "date,time,duration\n45322,22.30.00,1:45:00",
    ],
)
def test_dates_and_times_in_separate_columns_are_joined(file, text):
    assert moments(file(text)) == [EVENING]
    assert read_events(file(text)).durations == [6300 * SECOND]


def test_times_of_day_need_a_first_date_and_then_pass_midnight(file):
    path = file(onsets("22:30:00", "01:00:00"))
    with pytest.raises(SomnictaError, match=r"--start-date.*--time-unit"):
        moments(path)
    assert moments(path, start_date="2024-01-31") == [EVENING, datetime(2024, 2, 1, 1)]


@pytest.mark.parametrize(("first", "hours"), [("00:00:00", 0), ("30:00:00", 30)])
def test_times_that_cannot_be_of_the_day_count_from_the_start(file, first, hours):
    assert list(read_events(file(onsets(first, "01:30:00"))).onsets / HOUR) == [hours, 1.5]


def test_spreadsheet_serial_numbers_are_not_taken_for_seconds(file):
    path = file(onsets("45322.9375", "45323.4166666667"))
    with pytest.raises(SomnictaError, match="--time-unit serial"):
        moments(path)
    assert moments(path, time_unit="serial") == [EVENING, datetime(2024, 2, 1, 10)]


@pytest.mark.parametrize("seconds", [45_322, 45_322.125, 45_322.371, 45_322 + 3 / 128])
def test_seconds_are_not_taken_for_serial_numbers(file, seconds):
    assert read_events(file(onsets(seconds))).onsets / SECOND == pytest.approx([seconds], abs=1e-6)


def test_a_stray_timestamp_is_refused_by_its_line(file):
    with pytest.raises(SomnictaError, match=r"100 years.*Line 3 "):
        moments(file(onsets("2024-01-30", "2124-01-31", "2024-02-01")))


def test_patients_may_lie_a_century_apart(file):
    assert len(read_events(file("patient,onset\nA,1924-01-01\nB,2024-01-01"))) == 2


@pytest.mark.parametrize(
    "text",
    [
        onsets("2024-01-31T21:30:00Z"),
        onsets("2024-01-31 22:30:00+01:00"),
        onsets("2024-01-31 16:00 -0530"),
        "onset (UTC)\n2024-01-31 21:30",
        "onset,timezone\n2024-01-31 22:30,Europe/Paris",
    ],
)
def test_a_zone_in_the_file_is_kept_whatever_zone_the_user_names(file, text):
    assert moments(file(text)) == [EVENING.replace(tzinfo=PARIS)]
    [in_tokyo] = moments(file(text), timezone="Asia/Tokyo")
    assert (in_tokyo, in_tokyo.hour) == (EVENING.replace(tzinfo=PARIS), 6)


def test_zoned_and_bare_rows_mix_only_under_a_named_zone(file):
    path = file(onsets("2024-01-31T21:30:00Z", "2024-01-31 22:30"))
    with pytest.raises(SomnictaError, match=r"line 3.*--timezone"):
        moments(path)
    assert moments(path, timezone="Europe/Paris") == [EVENING.replace(tzinfo=PARIS)] * 2


@pytest.mark.parametrize("step", ["1h", "30min", "30s"])
@pytest.mark.parametrize("day", ["2024-03-30", "2024-10-26"])
def test_local_times_stay_evenly_spaced_through_a_change_of_the_clocks(file, day, step):
    times = pd.date_range(
        day, periods=pd.Timedelta("2D") // pd.Timedelta(step), freq=step, tz=PARIS
    )
    text = "time,score\n" + "".join(f"{time},1\n" for time in times.tz_localize(None))
    forecast = read_forecast(file(text), TableOptions(timezone="Europe/Paris"))
    np.testing.assert_equal(forecast.times, times.as_unit("us").asi8)


@pytest.mark.parametrize(
    ("cell", "message"),
    [("2024-03-31 02:30", "never happened"), ("2024-10-27 02:30", "happened twice")],
)
def test_a_lone_time_in_the_changing_hour_is_not_guessed(file, cell, message):
    with pytest.raises(SomnictaError, match=message):
        moments(file(onsets(cell)), timezone="Europe/Paris")
    [moment] = moments(file(onsets(cell)), timezone="+01:00")
    assert moment.astimezone(UTC).hour == 1


def test_a_span_over_a_change_of_the_clocks_has_its_true_length(file):
    path = file("start,end\n2024-10-26 22:00,07:00")
    assert read_events(path, TableOptions(timezone=PARIS)).durations == [10 * HOUR]


def test_changing_offsets_are_exact_and_ask_for_a_zone(file):
    with pytest.warns(SomnictaWarning, match="--timezone"):
        first, second = moments(file(onsets("2024-10-27T02:30+02:00", "2024-10-27T02:30+01:00")))
    assert second - first == timedelta(hours=1)


def test_an_unknown_zone_is_refused(file):
    with pytest.raises(SomnictaError, match='no time zone "Paris"'):
        moments(file(onsets("2024-01-31")), timezone="Paris")

from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from somnicta.core.errors import SomnictaError
from somnicta.core.features import Fault
from somnicta.core.frames import feature_table
from somnicta.io.feature_tables import read_feature_table, write_feature_table

FRAME = pd.DataFrame(
    {
        "onset": [630, 600, 690, 720],
        "duration": 30,
        "stage": ["N2", "W", None, "R"],
        "delta": [2, 1, np.nan, 1e-7],
        "offset": [0.1, 0.2, 0.3, 1 / 3],
        "unused": np.nan,
        "note": "checked",
        "time": pd.Timestamp("2024-01-15 22:00") + pd.to_timedelta([630, 600, 690, 720], "s"),
    }
)


@pytest.fixture(params=["frame", "file"])
def read(request, file):
    return (
        feature_table
        if request.param == "frame"
        else lambda f: read_feature_table(file(f.to_csv()))
    )


def test_rows_are_laid_in_order_with_their_gaps(read):
    table = read(FRAME)
    assert table.columns == ("delta", "offset")
    assert list(table.stages) == ["AWAKE", "N2", "UNKNOWN", "UNKNOWN", "REM"]
    assert list(table.faults[0] == Fault.MISSING) == [False, False, True, True, False]
    np.testing.assert_allclose(table.values[0, :, 0], [1, 2, np.nan, np.nan, 1e-7])
    assert (table.grid.first, table.grid.epoch) == (600_000_000, 30)
    assert table.grid.start == datetime(2024, 1, 15, 22)


def test_dates_and_times_alone_place_the_rows(read):
    grid = read(FRAME.drop(columns="onset")).grid
    assert (grid.count, grid.start, grid.clock_only) == (5, datetime(2024, 1, 15, 22, 10), True)


def test_jitter_does_not_add_up(read):
    onsets = 30 * np.arange(5000) + np.random.default_rng(0).uniform(0, 0.05, 5000)
    table = read(pd.DataFrame({"onset": onsets, "delta": 1.0}))
    assert (len(table), table.faults.any()) == (5000, False)


def test_numbered_labels_are_never_a_feature(read):
    assert read(pd.DataFrame({"onset": [0, 30], "label": [0, 2], "x": 1.0})).columns == ("x",)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"onset": [0, 30, 30], "x": 1.0}, "begin at 30 s"),
        ({"onset": [0, 30, 4e9], "x": 1.0}, "stray timestamp"),
        ({"onset": [0, 30, 3e8], **dict.fromkeys("abcdefg", 1.0)}, "stray timestamp"),
        ({"onset": [0, 30], "stage": [0, 2], "x": 1.0}, "bare code"),
        ({"onset": [0, 30], "note": "a"}, '"note"'),
    ],
)
def test_unusable_rows_are_refused(read, columns, message):
    with pytest.raises(SomnictaError, match=message):
        read(pd.DataFrame(columns))


def test_a_word_among_numbers_is_an_error_and_no_reason_to_drop_the_column(file):
    with pytest.raises(SomnictaError, match='line 3: "about 2" in column "x"'):
        read_feature_table(file("onset,x,y\n0,1,1\n30,about 2,1\n60,3,1"))


def test_a_frame_without_times_is_marked():
    assert feature_table(FRAME).timed
    assert not feature_table(FRAME[["delta"]]).timed


def test_a_written_table_comes_back_bit_for_bit(tmp_path):
    written = feature_table(FRAME)
    write_feature_table(written, tmp_path / "a.csv")
    read = read_feature_table(tmp_path / "a.csv")
    np.testing.assert_equal((read.values, read.stages), (written.values, written.stages))
    assert (read.grid, read.columns) == (written.grid, written.columns)


@pytest.mark.parametrize("name", ["sleep_edf/SC4001.csv.gz", "dbs_bandpower/patient01.csv"])
def test_real_tables_equal_those_of_pandas(data, name):
    table = read_feature_table(data / "sleep" / name)
    expected = feature_table(pd.read_csv(data / "sleep" / name))
    np.testing.assert_allclose(table.values, expected.values, rtol=1e-6)
    assert (table.grid, list(table.stages)) == (expected.grid, list(expected.stages))

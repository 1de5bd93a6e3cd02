import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from somnicta import SomnictaError
from somnicta.core.intervals import Intervals

pairs = st.lists(st.tuples(st.integers(-30, 30), st.integers(0, 12)), max_size=6)
TIMES = np.arange(-35, 50)


def build(spans):
    intervals = Intervals([start for start, _ in spans], [start + size for start, size in spans])
    return intervals, {t for start, size in spans for t in range(start, start + size)}


def members(intervals):
    return set(TIMES[intervals.contains(TIMES)].tolist())


@given(pairs, pairs)
def test_operations_equal_those_of_sets(first, second):
    (a, left), (b, right) = build(first), build(second)
    assert members(a | b) == left | right
    assert members(a & b) == left & right
    assert members(a - b) == left - right
    assert (a - b).total == len(left - right)


@given(pairs)
def test_elapsed_closes_the_gaps_and_at_elapsed_opens_them(spans):
    intervals, ticks = build(spans)
    assert intervals.elapsed(TIMES).tolist() == [sum(t < time for t in ticks) for time in TIMES]
    assert intervals.at_elapsed(np.arange(len(ticks))).tolist() == sorted(ticks)


def test_touching_intervals_merge():
    assert list(Intervals([5, 0], [9, 5])) == [(0, 9)]


def test_stops_are_inside_only_when_closed():
    intervals = Intervals([0], [5])
    assert (intervals.contains(5), intervals.contains(5, closed=True)) == (False, True)
    assert intervals.touches([-3, -3, 5, 6], [-1, 0, 7, 7]).tolist() == [False, True, True, False]


def test_reversed_interval_is_refused():
    with pytest.raises(SomnictaError, match="before it starts"):
        Intervals([5], [0])

import json
import math
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from somnicta import Hypnogram, SomnictaError, read_hypnogram
from somnicta.core.stages import STAGES
from somnicta.simulate import simulate_hypnogram
from somnicta.sleep import summarize


def record(*bouts, **options):
    """A hypnogram from pairs of a stage and its minutes."""
    stages, minutes = zip(*bouts, strict=True)
    return Hypnogram.from_stages(np.repeat(stages, np.multiply(minutes, 2)), **options)


NIGHT = [("W", 20), ("N1", 5), ("N2", 60), ("W", 10), ("N2", 15), ("R", 20), ("W", 30)]


def test_a_night_has_the_aasm_figures():
    night = summarize(record(*NIGHT)).overall
    assert (night.total_recording_minutes, night.total_sleep_minutes) == (160, 100)
    assert (night.sleep_efficiency, night.sleep_latency_minutes) == (0.625, 20)
    assert night.rem_latency_minutes == 90
    assert (night.waso_minutes, night.wake_within_sleep_minutes) == (40, 10)
    assert (night.sleep_period_minutes, night.n_awakenings) == (110, 1)
    n2 = night.stages["N2"]
    assert (n2.minutes, n2.share_of_sleep, n2.latency_minutes) == (75, 0.75, 5)
    assert (n2.n_bouts, n2.mean_bout_minutes, n2.longest_bout_minutes) == (2, 37.5, 60)
    assert night.transitions["N2"] == {"AWAKE": 1, "N1": 0, "N2": 148, "REM": 1}


def test_unknown_is_neither_sleep_nor_wake():
    night = summarize(record(("?", 50), ("N2", 20), ("?", 10), ("N3", 10), ("W", 10))).overall
    assert (night.total_recording_minutes, night.total_sleep_minutes) == (50, 30)
    assert (night.sleep_efficiency, night.waso_minutes, night.unknown_share) == (0.75, 10, 0.6)
    assert night.transitions["N2"]["N3"] == 0


def test_without_sleep_nothing_is_measured_from_its_onset():
    summary = summarize(record(("W", 60)))
    figures = json.loads(json.dumps(summary.to_dict(), allow_nan=False))
    assert (figures["total_sleep_minutes"], figures["periods"]) == (0, [])
    assert figures["sleep_latency_minutes"] is figures["waso_minutes"] is None


def test_lights_mark_one_night_in_a_long_record():
    day = record(("W", 600), *NIGHT, ("W", 600))
    night = summarize(day, lights_out="10h", lights_on="12h 40min")
    assert str(night) == str(summarize(record(*NIGHT)))


def test_own_stages_and_epoch_lengths_work():
    stages = Hypnogram.from_stages(["quiet wake", "drowsy", "deep", "deep"], epoch=60)
    assert summarize(stages).overall.total_sleep_minutes == 3
    assert summarize(stages, wake="drowsy").overall.sleep_latency_minutes == 2


def test_days_are_split_into_nights_and_naps_but_not_at_dozes_or_gaps():
    summary = summarize(
        record(
            *[("W", 60), ("N2", 200), ("W", 60), ("R", 100), ("W", 40), ("N1", 1), ("W", 400)],
            *[("N2", 30), ("W", 600), ("N2", 100), ("?", 150), ("N3", 100), ("W", 60)],
        )
    )
    found = [(p.onset / 60, p.statistics.total_sleep_minutes) for p in summary.periods]
    assert found == [(60, 300), (861, 30), (1491, 200)]
    assert summary.periods[0].statistics.waso_minutes == 60
    assert summary.overall.total_sleep_minutes == 531
    assert math.isnan(summary.overall.sleep_efficiency)


def test_each_day_shows_its_confidence_and_unknown_share():
    stages = record(("N2", 1440), ("N2", 720), ("?", 720))
    confidence = np.repeat([0.9, 0.6, np.nan], [2880, 1440, 1440])
    reasons = np.repeat(["", "missing", "artefact"], [4320, 720, 720]).astype(object)
    days = summarize(replace(stages, probabilities={"N2": confidence}, reasons=reasons)).days
    assert [day.confidence for day in days] == pytest.approx([0.9, 0.6])
    assert [(day.unknown_share, day.missing_share) for day in days] == [(0, 0), (0.5, 0.25)]


def test_days_run_from_local_noon_across_a_change_of_the_clocks():
    start = datetime(2024, 3, 29, 12, tzinfo=ZoneInfo("Europe/Paris"))
    days = summarize(simulate_hypnogram(71, start=start)).days
    assert [(day.time.hour, day.minutes / 60) for day in days] == [(12, 24), (12, 23), (12, 24)]


@given(st.lists(st.sampled_from(STAGES), min_size=1, max_size=80))
def test_latency_sleep_and_waso_make_up_the_night(stages):
    night = summarize(Hypnogram.from_stages([*stages, "N2", *stages])).overall
    parts = night.sleep_latency_minutes + night.total_sleep_minutes + night.waso_minutes
    assert parts == night.total_recording_minutes
    assert sum(sum(row.values()) for row in night.transitions.values()) == 2 * len(stages)


@pytest.mark.parametrize(
    ("stages", "options", "message"),
    [
        (["?"], {}, "no scored epoch"),
        (["up", "down"], {}, "--wake"),
        (["W", "N2"], {"wake": "drowsy"}, 'no stage "drowsy"'),
        (["W", "N2"], {"lights_out": "1h"}, "between lights out and lights on"),
    ],
)
def test_what_cannot_be_summarized_is_explained(stages, options, message):
    with pytest.raises(SomnictaError, match=message):
        summarize(Hypnogram.from_stages(stages), **options)


def test_a_day_long_real_record_has_one_night(data):
    summary = summarize(read_hypnogram(data / "hypnograms/sleep_edf/SC4001EC-Hypnogram.edf"))
    assert [period.statistics.total_sleep_minutes for period in summary.periods] == [326.5]


@pytest.mark.parametrize(("unscored", "latency"), [(2, 15), (60, math.nan)])
def test_sleep_found_under_way_after_a_gap_has_no_rem_latency(unscored, latency):
    stages = ["AWAKE"] * 2400 + ["UNKNOWN"] * unscored + ["N2"] * 30 + ["REM"] * 30
    (period,) = summarize(Hypnogram.from_stages(stages)).periods
    assert period.statistics.rem_latency_minutes == pytest.approx(latency, nan_ok=True)

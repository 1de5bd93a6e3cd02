import numpy as np
import pandas as pd
import pytest

from somnicta import Hypnogram, Recording, SomnictaError
from somnicta.core.errors import SomnictaWarning
from somnicta.report import Study, findings
from somnicta.report.wording import p_value, percent, rounded
from somnicta.simulate import simulate_sleep

DAY = 86_400


def said(**inputs):
    return {finding.topic: finding for finding in findings(Study(**inputs))}


def answers(**inputs):
    return [finding.answer for finding in said(**inputs).values() if finding.answer]


def test_a_night_is_told_in_its_own_numbers():
    stages = ["W"] * 20 + ["N2"] * 180 + ["W"] * 10 + ["REM"] * 60 + ["UNKNOWN"] * 30
    found = said(hypnogram=Hypnogram.from_stages(stages))
    assert str(found["Record"]) == (
        "The hypnogram spans 2.5 h, and 2.2 h (90%) is usable. Left out: not scored (15 min)."
    )
    assert str(found["Sleep"]) == (
        "The patient slept 2 h, which is 89% of the staged time. Sleep began 10 min after the "
        "first staged epoch, and had 1 awakening, lasting 5 min in all. "
        "Sleep was 75% N2 and 25% REM."
    )


def test_days_with_gaps_do_not_shorten_the_typical_sleep():
    whole, broken = ["N2"] * 960 + ["W"] * 1920, ["UNKNOWN"] * 960 + ["W"] * 1920
    found = said(hypnogram=Hypnogram.from_stages(whole * 3 + broken * 4))
    assert found["Sleep"].headline == "The patient slept 8 h on a typical day."


def test_a_recording_alone_is_checked():
    recording, _ = simulate_sleep(1, gaps=[(600, 1200)], artefacts=[(1800, 2100)])
    finding = said(recording=recording)["Record"]
    assert finding.headline == "The signal spans 1 h, and 45 min (75%) is usable."
    assert "missing (10 min) and artefact (5 min)" in finding.detail


def test_an_oracle_beats_every_rival(month):
    inputs = {"seizures": month.seizures, "hypnogram": month.hypnogram}
    assert answers(forecast=month.oracle, **inputs) == ["Yes", "Yes", "Yes"]


def test_a_clock_beats_chance_but_not_the_clock(month):
    inputs = {"seizures": month.seizures, "scoring": {"threshold": 0.5}}
    assert answers(forecast=month.clock, **inputs) == ["Yes", "Not shown"]


def test_a_week_cannot_tell_a_forecaster_from_the_clock(month):
    week = {"seizures": month.seizures[month.seizures < 7 * DAY], "forecast": month.oracle[:1008]}
    assert answers(**week) == ["Yes", "Cannot tell"]


def test_one_staged_night_cannot_tell_a_forecaster_from_the_sleep_state(month):
    night = Hypnogram.from_stages(month.hypnogram.stages[:960])
    inputs = {"seizures": month.seizures, "forecast": month.oracle, "hypnogram": night}
    assert answers(**inputs) == ["Yes", "Yes", "Cannot tell"]
    assert "30 d of recorded time" in said(**inputs)["Seizures"].headline


def test_a_threshold_that_was_chosen_is_owned_up_to(month):
    inputs = {"seizures": month.seizures, "forecast": month.oracle}
    assert "flatters" in said(**inputs)["Forecaster"].detail
    assert "flatters" not in said(**inputs, scoring={"threshold": 0.5})["Forecaster"].detail


@pytest.mark.filterwarnings("ignore:The forecast covers")
def test_a_forecast_that_pauses_each_day_is_owned_up_to(month):
    mornings = month.oracle[month.times % DAY < DAY / 2]
    found = said(seizures=month.seizures, forecast=mornings, recorded=month.recorded)
    assert "covers only 50% of the recorded time" in found["Forecaster"].detail


def test_the_cycle_and_the_state_of_the_seizures_are_found(month):
    found = said(seizures=month.seizures, recorded=month.recorded, hypnogram=month.hypnogram)
    assert found["Cycles"].headline.startswith("Seizures follow a daily cycle")
    assert found["States"].headline.endswith("is high in N2.")


def test_the_page_says_when_gaps_are_unknown_and_seizures_left_out():
    assert "--recorded" in said(seizures=[0, DAY])["Seizures"].detail
    with pytest.warns(SomnictaWarning, match="left out"):
        finding = said(seizures=[5, 10, 3 * DAY], recorded=[(0, 2 * DAY)])["Seizures"]
    assert finding.headline == "2 seizures fell in 48 h of recorded time."
    assert finding.detail.endswith("1 more.")


def test_a_recording_that_spans_the_seizures_gives_the_recorded_time():
    recording, _ = simulate_sleep(1, gaps=[(600, 1200)])
    assert "50 min of recorded" in said(recording=recording, seizures=[90])["Seizures"].headline
    assert "inputs span" in said(recording=recording, seizures=[90, DAY])["Seizures"].headline


def test_a_cohort_is_pooled(month):
    def twice(table):
        return pd.concat([table.assign(patient=name) for name in "ab"])

    found = said(
        seizures=twice(pd.DataFrame({"onset": month.seizures})), forecast=twice(month.oracle)
    )
    assert "of 2 patients fell in 60 d" in found["Seizures"].headline
    assert "2 of 2" in found["Forecaster"].detail


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({}, "nothing to report"),
        ({"seizures": [1], "reference": Hypnogram.from_stages(["W"])}, "--hypnogram"),
        ({"recording": Recording.from_array(np.ones(9), 128), "signal": ()}, "--seizures"),
        ({"hypnogram": Hypnogram.from_stages([])}, "no epochs"),
    ],
)
def test_inputs_that_make_no_report_are_refused(inputs, message):
    with pytest.raises(SomnictaError, match=message):
        Study(**inputs)


def test_rounding_never_changes_what_a_number_says():
    assert [p_value(p) for p in (0.0504, 0.0496, 0.0004)] == [
        "p = 0.0504",
        "p = 0.0496",
        "p < 0.001",
    ]
    assert [percent(x) for x in (1, 0.9996, 0.0004, 0)] == [
        "100%",
        "over 99.9%",
        "under 0.1%",
        "0%",
    ]
    assert [rounded(x) for x in (1234.5, 0.01234, 0, np.nan)] == ["1,234", "0.012", "0", "n/a"]

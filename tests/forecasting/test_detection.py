import math

import pandas as pd
import pytest

from somnicta import SomnictaError
from somnicta.forecasting import score_detections

HOUR = [(0, 3600)]


@pytest.mark.parametrize(
    ("detection", "n_tp"), [((60, 70), 0), ((60, 71), 1), ((219, 230), 1), ((220, 230), 0)]
)
def test_tolerances(detection, n_tp):
    report = score_detections([(100, 160)], [detection], recorded=HOUR)
    assert (report.n_tp, report.n_fp) == (n_tp, 1 - n_tp)


def test_close_events_merge_and_long_ones_are_cut():
    report = score_detections(
        [(100, 401)], [(1000, 1010), (1099, 1110), (1200, 1210)], recorded=HOUR
    )
    assert (report.n_seizures, report.n_fp, report.fp_per_day) == (2, 2, 48)


def test_latency_and_scores_by_time():
    report = score_detections([(100, 160), (1000, 1040)], [(112, 172), (990, 1010)], recorded=HOUR)
    assert report.latencies.tolist() == [12, -10]
    assert (report.sample_sensitivity, report.sample_precision) == (58 / 100, 58 / 80)


def test_a_seizure_in_a_gap_is_not_missed_and_a_detection_there_is_refused():
    report = score_detections([(5000, 5060)], [], recorded=HOUR)
    assert (report.n_unassessable, math.isnan(report.sensitivity)) == (1, True)
    with pytest.raises(SomnictaError, match="outside recorded time"):
        score_detections([], [(5000, 5060)], recorded=HOUR)


def test_instants_count_as_events_but_not_as_time():
    report = score_detections([(100, 160)], [110, 2000], recorded=HOUR)
    assert (report.precision, math.isnan(report.sample_sensitivity)) == (0.5, True)


def test_patients_do_not_detect_each_others_seizures():
    seizures = pd.DataFrame({"patient": ["a", "b"], "onset": [100, 900], "duration": 30})
    report = score_detections(seizures, seizures.assign(onset=100), recorded=HOUR)
    assert report.to_frame()[["patient", "n_tp", "n_fp"]].to_numpy().tolist() == [
        ["a", 1, 0],
        ["b", 0, 1],
    ]
    assert report.fp_per_day == 12

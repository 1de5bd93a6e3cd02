from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from timescoring.annotations import Annotation
from timescoring.scoring import EventScoring, SampleScoring

from somnicta.forecasting import (
    AlarmPolicy,
    evaluate,
    evaluate_stream,
    onset_labels,
    pool,
    random_predictor_p,
    score_detections,
)


def tables(data, folder, *names):
    return [pd.read_csv(data / "seizures" / folder / f"{name}.csv") for name in names]


def test_coimbra_counts_equal_the_published_ones(data):
    segments, alarms, coverage = tables(data, "coimbra", "segments", "alarms", "coverage")
    reports = {}
    for segment in segments.itertuples():
        own = f"patient == {segment.patient} and seizure == {segment.seizure}"
        policy = AlarmPolicy("10min", 60 * segment.sop_min)
        recorded = coverage.query(own)[["start_s", "end_s"]].to_numpy()
        reports[own] = evaluate(alarms.query(own).t_s, [segment.onset_s], policy, recorded=recorded)
    cohort = pool(reports)
    assert (cohort.n_seizures, cohort.n_tp, cohort.n_fp) == (102, 13, 390)


def test_random_predictor_reproduces_a_published_table(data):
    for row in tables(data, "", "random_predictor_table")[0].itertuples():
        caught = round(row.n_seizures * row.sensitivity_pct / 100)
        p = random_predictor_p(caught, row.n_seizures, row.fpr_per_h, 60 * row.sop_min)
        assert p == pytest.approx(row.p_published, abs=0.0003)


@pytest.mark.parametrize("experts", list(permutations("ABC", 2)))
def test_helsinki_scores_equal_timescorings(data, experts):
    events, recordings = tables(data, "helsinki", "events", "recordings")
    for infant, length in recordings.to_numpy().tolist():
        own = events[events.infant == infant]
        pair = [own.loc[own.expert == name, ["onset_s", "offset_s"]].to_numpy() for name in experts]
        marks = [Annotation(list(map(tuple, spans.tolist())), 1, length) for spans in pair]
        event, sample = EventScoring(*marks), SampleScoring(*marks)
        report = score_detections(*pair, recorded=[(0, length)])
        assert (report.n_seizures, report.n_tp, report.n_fp) == (event.refTrue, event.tp, event.fp)
        ours = report.f1, report.fp_per_day, report.sample_f1, report.sample_fp_seconds_per_day
        assert ours == pytest.approx(
            (event.f1, event.fpRate, sample.f1, sample.fpRate), nan_ok=True
        )


def test_on_chbmit_noise_fails_and_knowledge_passes(data):
    seizures, recorded = tables(data, "chbmit", "seizures", "recorded")
    random, policy = np.random.default_rng(0), AlarmPolicy("5min", "30min", threshold=3)
    passes, informed = [], {}
    for patient, spans in recorded.groupby("patient"):
        onsets = seizures.onset[seizures.patient == patient]
        times = np.concatenate([np.arange(t, t + n, 60) for t, n in spans.iloc[:, 1:].to_numpy()])
        for seed in range(20):
            noise = lfilter([1], [1, -0.95], random.standard_normal(times.size))
            report = evaluate_stream(noise, times, onsets, policy, recorded=spans, seed=seed)
            passes.append(report.p_value < 0.05)
        scores = noise + 10 * onset_labels(times, onsets, 300, 1800)
        informed[patient] = evaluate_stream(scores, times, onsets, policy, recorded=spans)
    assert np.mean(passes) <= 0.06
    assert pool(informed).p_value < 0.001

"""The quick code against the definitions, written out second by second."""

import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from somnicta.forecasting import AlarmPolicy, evaluate, evaluate_stream, sensitivity_curve

MOMENTS = st.integers(0, 80)
SEIZURES = st.lists(st.integers(-5, 100), max_size=6, unique=True)
SPANS = st.lists(st.tuples(MOMENTS, st.integers(1, 30)), min_size=1, max_size=4).map(
    lambda spans: [(start, start + length) for start, length in spans]
)
POLICIES = st.builds(
    AlarmPolicy,
    sph=st.integers(0, 5),
    sop=st.integers(1, 12),
    refractory=st.none() | st.integers(0, 15),
)
STREAMS = st.dictionaries(MOMENTS, st.sampled_from([0.1, 0.5, 0.9]), min_size=2, max_size=40)


def share(part, whole):
    return part / whole if whole else math.nan


def catches(alarm, seizure, policy):
    return alarm + policy.sph <= seizure <= alarm + policy.sph + policy.sop


def by_definition(alarms, seizures, policy, spans):
    sph, sop = int(policy.sph), int(policy.sop)
    points = {t for start, stop in spans for t in range(start, stop + 1)}
    seconds = {t + 0.5 for start, stop in spans for t in range(start, stop)}
    scored = [s for s in seizures if points & {s, *range(s - sph - sop, s - sph + 1)}]
    leads = [max((s - a for a in alarms if catches(a, s, policy)), default=None) for s in scored]
    leads = [lead for lead in leads if lead is not None]
    false = sum(not any(catches(a, s, policy) for s in seizures) for a in alarms)
    quiet = sum(not any(s - sph - sop <= t <= s + sop for s in seizures) for t in seconds)
    warned = sum(any(catches(a, t, policy) for a in alarms) for t in seconds)
    return {
        "n_seizures": len(scored),
        "n_unassessable": len(seizures) - len(scored),
        "n_alarms": len(alarms),
        "n_tp": len(leads),
        "n_fp": false,
        "n_fn": len(scored) - len(leads),
        "n_tn": max(quiet // sop - false, 0),
        "n_opportunities": quiet // sop,
        "interictal_seconds": quiet,
        "alarm_precision": share(len(alarms) - false, len(alarms)),
        "fp_per_hour": share(false, quiet / 3600),
        "time_in_warning": warned / len(seconds),
        "lead_time_mean": share(sum(leads), len(leads)),
    }


def fired_by_definition(stream, policy):
    alarms = []
    for time, score in sorted(stream.items()):
        if score >= policy.threshold and (not alarms or time - alarms[-1] >= policy.refractory):
            alarms.append(time)
    return alarms


def streamed(stream, seizures, policy, score=evaluate_stream):
    return score(list(stream.values()), list(stream), seizures, policy, recorded=[(0, 100)])


@settings(max_examples=300)
@given(st.lists(MOMENTS, max_size=12), SEIZURES, POLICIES, SPANS, st.sampled_from([0, -50, 1.7e9]))
def test_figures_follow_the_definitions_from_any_origin(moments, seizures, policy, spans, origin):
    alarms = [t for t in moments if any(start <= t <= stop for start, stop in spans)]
    moved = np.add(alarms, origin), np.add(seizures, origin)
    figures = evaluate(*moved, policy, recorded=np.add(spans, origin)).to_dict()
    expected = by_definition(alarms, seizures, policy, spans)
    assert {name: figures[name] for name in expected} == pytest.approx(expected, nan_ok=True)


@settings(max_examples=200)
@given(STREAMS, POLICIES)
def test_a_stream_fires_by_the_one_rule(stream, policy):
    fired = streamed(stream, [], policy).alarm_table().onset
    assert fired.tolist() == fired_by_definition(stream, policy)


@given(STREAMS, SEIZURES, POLICIES)
def test_shift_turns_the_alarms_through_the_samples(stream, seizures, policy):
    policy = AlarmPolicy(policy.sph, policy.sop, refractory=0)
    report, times = streamed(stream, seizures, policy), sorted(stream)
    assume(report.n_seizures)
    fired = [times.index(alarm) for alarm in fired_by_definition(stream, policy)]
    turned = [[times[(i + turn) % len(times)] for i in fired] for turn in range(len(times))]
    counts = [by_definition(alarms, seizures, policy, [(0, 100)])["n_tp"] for alarms in turned]
    assert report.p_value == pytest.approx(np.mean(np.array(counts) >= report.n_tp))
    assert report.chance_sensitivity == pytest.approx(np.mean(counts) / report.n_seizures)


@given(st.lists(st.booleans(), min_size=80, max_size=80), st.integers(35, 79), POLICIES)
def test_far_from_gaps_turned_alarms_keep_their_spacing(scores, seizure, policy):
    stream = dict(enumerate(scores))
    alarms = np.array(fired_by_definition(stream, policy))
    counts = [any(catches(a, seizure, policy) for a in (alarms + turn) % 80) for turn in range(80)]
    assert streamed(stream, [seizure], policy).chance_sensitivity == pytest.approx(np.mean(counts))


@given(STREAMS, SEIZURES, POLICIES)
def test_each_point_of_a_curve_is_a_report(stream, seizures, policy):
    for point in (
        streamed(stream, seizures, policy, sensitivity_curve).to_frame().to_dict("records")
    ):
        own = AlarmPolicy(policy.sph, policy.sop, point.pop("threshold"), policy.refractory)
        report = streamed(stream, seizures, own)
        assert point == pytest.approx({name: getattr(report, name) for name in point}, nan_ok=True)


@given(st.lists(st.sampled_from([2, 2, 2, 2, 3, 4, 20]), min_size=1, max_size=20))
def test_a_step_over_one_and_a_half_is_a_gap(steps):
    times, step = np.cumsum([0, *steps]), np.median(steps)
    covered = step + sum(b - a if b - a <= 1.5 * step else step for a, b in pairwise(times))
    report = evaluate_stream(np.zeros(times.size), times, [], AlarmPolicy(0, 10))
    assert report.recorded_seconds == covered

from dataclasses import replace

import numpy as np
import pytest

from somnicta import SomnictaError
from somnicta.forecasting import (
    AlarmPolicy,
    evaluate_stream,
    onset_labels,
    sensitivity_curve,
    sweep_policies,
    sweep_thresholds,
)

POLICY = AlarmPolicy(sph=300, sop=1800)
TIMES = np.arange(0, 5 * 86_400, 300)


def forecast(seed, knowledge=0):
    random = np.random.default_rng(seed)
    seizures = random.uniform(3600, TIMES[-1], 25)
    scores = random.random(TIMES.size) + knowledge * onset_labels(TIMES, seizures, 300, 1800)
    return scores, TIMES, seizures


def test_a_sweep_equals_single_reports_but_for_a_larger_p():
    for swept in sweep_thresholds(*forecast(0), POLICY, thresholds=[0.5, 0.9, 0.97]).reports:
        alone = evaluate_stream(*forecast(0), swept.policy)
        assert swept.p_value >= alone.p_value
        assert replace(swept, p_value=alone.p_value, n_thresholds=1) == alone


def test_the_best_threshold_of_noise_is_not_significant():
    thresholds, chosen, naive = 1 - np.geomspace(0.005, 0.5, 10), [], []
    for seed in range(100):
        sweep = sweep_thresholds(*forecast(seed), POLICY, thresholds=thresholds, n_shifts=99)
        chosen.append(sweep.best.p_value)
        naive.append(min(report.draws.p_value for report in sweep.reports))
    assert np.mean(np.less(chosen, 0.05)) <= 0.06 < np.mean(np.less(naive, 0.05))


def test_a_grid_of_policies_finds_the_true_window():
    grid = [AlarmPolicy(sph, sop, 1) for sph in (300, 7200) for sop in (1800, 14_400)]
    sweep = sweep_policies(*forecast(0, knowledge=1), grid)
    assert (sweep.best.policy, sweep.best.verdict) == (grid[0], "better than chance")
    assert sweep.to_frame().sop.tolist() == [1800, 14_400] * 2


def test_an_empty_sweep_is_refused():
    with pytest.raises(SomnictaError, match="nothing to sweep"):
        sweep_thresholds(*forecast(0), POLICY, thresholds=[])


def test_the_area_of_noise_is_one_half():
    areas = [sensitivity_curve(*forecast(seed), POLICY).area for seed in range(20)]
    assert np.mean(areas) == pytest.approx(0.5, abs=0.03)


def test_operating_points_keep_their_limits():
    curve = sensitivity_curve(*forecast(0, knowledge=0.2), POLICY)
    point = curve.at(fp_per_hour=0.15)
    assert point.fp_per_hour <= 0.15
    assert point.sensitivity == curve.sensitivity[curve.fp_per_hour <= 0.15].max()
    assert curve.at(sensitivity=1, time_in_warning=0.001) is None

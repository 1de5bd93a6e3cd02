from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from somnicta import Hypnogram, SomnictaError
from somnicta.core.intervals import Intervals
from somnicta.core.time import SECOND, Clock
from somnicta.risk import baseline_forecasts, forecast_seizures
from somnicta.simulate import simulate_seizures

HOUR, DAY = 3600, 86_400


def random_sleep(days, epoch, stages=("AWAKE", "N2", "UNKNOWN")):
    bouts = np.random.default_rng(0).choice(stages, days * DAY // epoch // 12)
    return Hypnogram.from_stages(bouts.repeat(12), epoch, causal=True)


def outcomes(table, onsets, step):
    return np.searchsorted(onsets, table.time + step) > np.searchsorted(onsets, table.time)


def late_area(table, onsets, step):
    half = len(table) // 2
    return roc_auc_score(outcomes(table, onsets, step)[half:], table.probability[half:])


def test_only_the_state_that_has_ended_is_known():
    stages = ["AWAKE"] * 480
    usual, changed = (
        Hypnogram.from_stages([*each, *stages[:5]], HOUR, causal=True)
        for each in (["N2", "AWAKE"] * 240, ["N2", "AWAKE"] * 239 + ["N2", "N2"])
    )
    first, second = (
        forecast_seizures(np.arange(1, 470, 8) * HOUR + 60, step="30min", hypnogram=sleep)
        for sleep in (usual, changed)
    )
    assert first.time[first.probability != second.probability].min() == 480 * HOUR


@settings(max_examples=12)
@given(
    cut=st.integers(DAY, 20 * DAY) | st.integers(24, 480).map(lambda hours: hours * HOUR),
    step=st.sampled_from([600, HOUR, 5000, DAY]),
    method=st.sampled_from(["combined", "combined", "time-of-day", "moving-average"]),
    with_recorded=st.booleans(),
)
def test_cutting_off_the_inputs_leaves_earlier_forecasts_unchanged(
    cut, step, method, with_recorded
):
    patient = simulate_seizures(20, per_day=4, daily=1, missing=0.2, seed=4)
    signal = patient.signal.assign(late=lambda rows: rows.spikes.where(rows.time > 9 * DAY) ** 2)
    stages = random_sleep(20, 420).stages.copy()
    stages[3000::7] = "REM"

    def until(end):
        spans = np.minimum(patient.recorded, end) if with_recorded else None
        sleep = Hypnogram.from_stages(stages[: end // 420], 420, causal=True)
        extras = {"signal": signal[signal.time <= end], "hypnogram": sleep}
        table = forecast_seizures(
            patient.onsets[patient.onsets < end],
            spans,
            step=step,
            method=method,
            **(extras if method == "combined" else {}),
        )
        return table.set_index("time").probability

    whole, part = until(20 * DAY), until(cut)
    assert len(part)
    assert part.tolist() == whole[part.index].tolist()


def test_a_signal_row_is_used_from_its_own_time_and_no_sooner():
    patient = simulate_seizures(40, per_day=3)
    changed = patient.signal
    changed.loc[changed.time == 30 * DAY, "spikes"] = 500
    first, second = (
        forecast_seizures(patient.onsets, patient.recorded, step="20min", signal=signal)
        for signal in (patient.signal, changed)
    )
    assert first.time[first.probability != second.probability].min() == 30 * DAY


def test_a_seizure_at_the_start_of_a_step_is_not_yet_known():
    onsets = np.arange(5, 200, 7) * HOUR
    first, second = (
        forecast_seizures(each, [(0, 10 * DAY)], step="1h") for each in (onsets, onsets[:-1])
    )
    assert first.time[first.probability != second.probability].min() == onsets[-1] + HOUR


def test_each_source_of_knowledge_adds_skill():
    sleep = random_sleep(120, 600, ("AWAKE", "N2"))
    patient = simulate_seizures(
        120, per_day=3, daily=0.7, cycles={9: 1}, hypnogram=sleep, state_risk={"N2": 6}
    )
    areas = [
        late_area(forecast_seizures(patient.onsets, step=1800, **extras), patient.onsets, 1800)
        for extras in (
            {"method": "moving-average"},
            {"method": "time-of-day"},
            {},
            {"hypnogram": sleep},
        )
    ]
    assert (np.diff(areas) > 0.005).all()


def test_a_marker_that_foretells_seizures_is_learned():
    patient = simulate_seizures(100)
    signal = pd.DataFrame({"time": np.arange(2400) * HOUR})
    noise = np.random.default_rng(0).normal(size=2400)
    signal["x"] = noise - 4 * outcomes(signal, patient.onsets, HOUR)
    table = forecast_seizures(patient.onsets, patient.recorded, step="1h", signal=signal)
    assert late_area(table, patient.onsets, HOUR) > 0.95


def test_the_unit_and_order_of_a_signal_do_not_matter():
    patient = simulate_seizures(30, per_day=3)
    other = patient.signal.assign(spikes=1e6 - 1e-3 * patient.marker, flat=0.1)[::-1]
    first, second = (
        forecast_seizures(patient.onsets, step="1h", signal=signal).probability
        for signal in (patient.signal, other)
    )
    assert np.allclose(first, second, rtol=1e-3)


@pytest.mark.parametrize("step", [300, HOUR, DAY, 7 * DAY])
@pytest.mark.parametrize("method", ["combined", "time-of-day", "moving-average"])
def test_forecasts_of_random_seizures_settle_on_the_true_chance(step, method):
    patient = simulate_seizures(400, per_day=0.3, clustering=0, missing=0.1, seed=1)
    table = forecast_seizures(patient.onsets, patient.recorded, step=step, method=method)
    truth = -np.expm1(-0.3 * step / DAY)
    assert table.probability[len(table) // 2 :].mean() == pytest.approx(truth, rel=0.25)


def test_a_few_seizures_barely_move_the_forecast_from_the_base_rate():
    table = forecast_seizures([10 * DAY + 7200, 21 * DAY + 7200], [(0, 40 * DAY)], step="1h")
    assert table.probability[22 * 24 :].between(0.0007, 0.007).all()


def test_without_seizures_the_risk_falls_but_never_to_zero():
    probabilities = forecast_seizures([], [(0, 100 * DAY)], step="1d").probability
    assert probabilities.is_monotonic_decreasing
    assert 0 < probabilities.iloc[-1] < 0.03


def test_the_moving_average_forgets_after_90_days():
    onsets = np.append(np.arange(0, 100), np.arange(100, 200, 5)) * DAY + 5
    table = forecast_seizures(onsets, [(0, 200 * DAY)], step="1d", method="moving-average")
    assert table.probability[[99, 195]].tolist() == pytest.approx([1, 0.2], abs=0.01)


def test_steps_keep_to_the_grid_skip_gaps_and_go_on_ahead():
    table = forecast_seizures([500], [(100, 7000), (16_000, 18_000)], step="1h", ahead="2h")
    assert table.time.tolist() == [100, 3700, 14_500, 18_100, 21_700]


def test_far_ahead_the_forecast_keeps_the_clock_and_the_usual_rate():
    patient = simulate_seizures(200, daily=1.5, peak_hour=6, clustering=0.5)
    table = forecast_seizures(patient.onsets, step="1h", signal=patient.signal, ahead="30d")
    last_day = table[-24:]
    assert last_day.time[last_day.probability.idxmax()] % DAY / HOUR == pytest.approx(6, abs=2)
    usual = outcomes(table, patient.onsets, HOUR)[: 200 * 24].mean()
    assert last_day.probability.mean() == pytest.approx(usual, rel=0.35)


def test_the_clock_is_local_across_daylight_saving():
    onsets = pd.date_range("2024-01-01 05:20", "2024-04-02", freq="D").tz_localize("Europe/Paris")
    table = forecast_seizures(onsets, step="1h", method="time-of-day", ahead="1d")[-24:]
    assert str(table.time.dt.tz) == "Europe/Paris"
    assert table.time[table.probability.idxmax()].hour == 5


def test_each_patient_is_forecast_alone():
    onsets = {name: simulate_seizures(9, seed=seed).onsets for seed, name in enumerate("ab")}
    both = pd.concat(pd.DataFrame({"onset": own, "patient": name}) for name, own in onsets.items())
    table = forecast_seizures(both, step="1h")
    for name, own in onsets.items():
        alone = forecast_seizures(own, step="1h")
        assert table.probability[table.patient == name].tolist() == alone.probability.tolist()
    with pytest.raises(SomnictaError, match="no patient column in the signal"):
        forecast_seizures(both, step="1h", signal=simulate_seizures(9).signal)


def test_an_offline_hypnogram_is_refused_with_the_remedy():
    with pytest.raises(SomnictaError, match="--causal"):
        forecast_seizures([60], step="1h", hypnogram=replace(random_sleep(1, 30), causal=False))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seizures": []}, "no recorded time"),
        ({"step": 0}, "above 0"),
        ({"step": 0.001}, "longer step"),
        ({"ahead": "9000w"}, "limit"),
        ({"method": "magic"}, "no method"),
        ({"recorded": [("2024-01-01", "2024-01-02")]}, "same kind of time"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(SomnictaError, match=message):
        forecast_seizures(**{"seizures": [0, DAY], "step": "1h"} | arguments)


def baselines(onsets, times, sph):
    ticks = np.rint(np.multiply(onsets, SECOND)).astype(np.int64)
    recorded = Intervals([0], [30 * DAY * SECOND])
    return baseline_forecasts(
        ticks, recorded, times * SECOND, clock=Clock(), sph=sph * SECOND, sop=HOUR * SECOND
    )


def test_baselines_are_the_forecasts_that_users_can_make():
    onsets = simulate_seizures(30).onsets
    for name, values in baselines(onsets, np.arange(720) * HOUR, 0).items():
        table = forecast_seizures(onsets, [(0, 30 * DAY)], step="1h", method=name.replace("_", "-"))
        assert values.tolist() == table.probability.tolist()


def test_baselines_aim_at_the_window_after_the_horizon_without_seeing_into_it():
    onsets, times = np.arange(30) * DAY + 12.5 * HOUR, np.arange(720) * HOUR
    whole, part = baselines(onsets, times, 3 * HOUR), baselines(onsets[:-1], times, 3 * HOUR)
    assert whole["time_of_day"][-24:].argmax() == 9
    for name in whole:
        assert whole[name][times <= onsets[-1]].tolist() == part[name][times <= onsets[-1]].tolist()


def test_a_real_patient_is_forecast_better_than_by_the_moving_average(data):
    table = pd.read_csv(data / "seizures/rns/patient04.csv.gz")
    table["time"] = table.index * HOUR
    onsets = table.time[table.seizures > 0].to_numpy()
    signal = table[["time", "iea_1", "iea_2"]].assign(time=table.time + HOUR)
    ours, average = (
        late_area(forecast_seizures(onsets, step="1h", **extras), onsets, HOUR)
        for extras in ({"signal": signal}, {"method": "moving-average"})
    )
    assert ours > max(average + 0.1, 0.73)


def test_many_markers_are_learned_and_see_nothing_ahead():
    patient = simulate_seizures(60, per_day=2)
    signal = pd.DataFrame(np.random.default_rng(0).normal(size=(1440, 9))).add_prefix("marker")
    signal["time"] = np.arange(1440) * HOUR
    signal["marker0"] += 4 * outcomes(signal, patient.onsets, HOUR)
    whole, part = (
        forecast_seizures(
            patient.onsets[patient.onsets < end],
            [(0, end)],
            step="1h",
            signal=signal[: end // HOUR],
        )
        for end in (60 * DAY, 23 * DAY)
    )
    assert part.equals(whole[: len(part)])
    assert late_area(whole, patient.onsets, HOUR) > 0.95


def test_a_marker_that_never_fails_earns_a_high_probability():
    onsets = np.random.default_rng(0).choice(200 * 24, 30, replace=False) * HOUR + 60
    signal = pd.DataFrame({"time": np.arange(200 * 24) * HOUR})
    signal["x"] = np.random.default_rng(1).normal(size=4800) + 9 * signal.time.isin(onsets - 60)
    late = forecast_seizures(onsets, [(0, 200 * DAY)], step="1h", signal=signal).probability[-960:]
    assert late.max() > 0.5

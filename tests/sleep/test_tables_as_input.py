import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from somnicta import Recording, SleepStager, SomnictaError
from somnicta.core.errors import SomnictaWarning
from somnicta.simulate import simulate_hypnogram, simulate_sleep
from somnicta.sleep import compute_features
from somnicta.sleep.calibration import calibration_error
from somnicta.sleep.methods import METHODS

BANDS = ["delta", "theta", "alpha", "sigma", "beta"]
LOG_POWER = {
    "AWAKE": [0, 0, 3, 1, 3],
    "N1": [0.5, 1.5, 1, 0.5, 2],
    "N2": [2, 1.5, 0.5, 3, 0.5],
    "N3": [4.5, 2, 0, 2, 0],
    "REM": [0, 2, 0.5, -1, 1],
}


def night(seed, scale=np.exp, stages=None):
    stages = simulate_hypnogram(8, seed=seed).stages if stages is None else stages
    logs = np.random.default_rng(seed).normal([LOG_POWER[stage] for stage in stages], 0.8)
    table = pd.DataFrame(scale(logs), columns=BANDS)
    return table.assign(onset=30.0 * np.arange(len(stages)), stage=stages)


def accuracy(stager, table, **options):
    return (stager.stage(table, **options).stages == table.stage.to_numpy()).mean()


@pytest.fixture(scope="module")
def implant():
    return SleepStager().fit(night(1))


@pytest.mark.parametrize(
    "scale",
    [
        np.exp,
        lambda logs: 1e-14 * np.exp(logs),
        lambda logs: 10 * logs - 120,
        lambda logs: np.exp(logs) / np.exp(logs).sum(axis=1, keepdims=True),
        lambda logs: np.rint(3 * np.exp(logs)),
    ],
    ids=["power", "volts squared", "decibels", "ratios", "counts"],
)
def test_columns_may_be_on_any_scale(scale):
    assert accuracy(SleepStager().fit(night(1, scale)), night(2, scale)) > 0.93


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "scale", [lambda x: 1e-20 * np.exp(x), lambda x: 1e20 * np.exp(x), lambda x: 1e-12 * x]
)
def test_a_model_of_any_scale_is_saved_and_loaded(method, scale, tmp_path):
    SleepStager(method).fit(night(1, scale)).save(tmp_path / "implant.model")
    assert accuracy(SleepStager.load(tmp_path / "implant.model"), night(2, scale)) > 0.85


def test_probabilities_are_calibrated(implant):
    table = night(2)
    hypnogram = implant.stage(table)
    assert (
        calibration_error(hypnogram.confidence, hypnogram.stages == table.stage.to_numpy()) < 0.05
    )


@pytest.mark.parametrize("gains", [[1000] * 5, [0.1, 0.1, 1, 8, 20]], ids=["gain", "tilt"])
def test_a_shifted_night_is_recentred(implant, gains):
    assert accuracy(implant, night(2, lambda logs: np.exp(logs) * gains)) > 0.93


@pytest.mark.parametrize("stage", ["AWAKE", "N2", "N3"])
def test_one_stage_alone_is_not_taken_for_a_shifted_night(implant, stage):
    assert accuracy(implant, night(2, stages=[stage] * 2000)) > 0.98


def test_the_stage_column_is_never_a_feature(implant):
    table = night(2)
    assert implant.model.columns == tuple(BANDS)
    assert_array_equal(
        implant.stage(table.assign(stage="N3")).stages,
        implant.stage(table.drop(columns="stage")).stages,
    )


def test_columns_are_found_by_name(implant):
    table = night(2)
    shuffled = table[table.columns[::-1]].rename(columns=str.upper).assign(battery=3.7)
    assert_array_equal(implant.stage(shuffled).stages, implant.stage(table).stages)
    with pytest.raises(SomnictaError, match='lacks the columns "beta"'):
        implant.stage(table.drop(columns="beta"))


def test_a_constant_column_does_no_harm():
    stager = SleepStager().fit(night(1).assign(gain=4.0, spare=0.0))
    assert accuracy(stager, night(2).assign(gain=4.0, spare=0.0)) > 0.93


def test_absent_and_empty_rows_are_unknown_from_the_first_row_on(implant):
    table = night(2).iloc[10:100].drop(index=[20, 21])
    table.loc[30, "theta"] = np.nan
    hypnogram = implant.stage(table)
    assert (hypnogram.onsets[0], len(hypnogram)) == (300, 90)
    assert hypnogram.onsets[hypnogram.reasons == "missing"].tolist() == [600, 630, 900]


def test_a_wild_row_is_out_of_distribution(implant):
    table = night(2)
    table.loc[500, BANDS] = [1e9, 1e-9, 1e9, 1e-9, 1e9]
    assert np.flatnonzero(implant.stage(table).reasons == "out of distribution").tolist() == [500]


def test_rows_without_times_are_independent(implant):
    table = night(2).drop(columns="onset")
    order = np.random.default_rng(0).permutation(len(table))
    assert_allclose(
        implant.stage(table.iloc[order]).confidence, implant.stage(table).confidence[order]
    )


def test_rows_without_times_can_be_trained_on():
    stager = SleepStager().fit(night(1).drop(columns="onset").sample(frac=1, random_state=0))
    assert accuracy(stager, night(2).drop(columns="onset")) > 0.85


def test_a_model_of_a_table_refuses_signals_and_other_epochs(implant):
    with pytest.raises(SomnictaError, match="trained on a table"):
        implant.stage(Recording.from_array(np.zeros(9000), 100))
    with pytest.raises(SomnictaError, match="10 s apart"):
        implant.stage(night(2).assign(onset=lambda table: table.onset / 3))


def test_exported_features_stand_in_for_their_recording(first_night, next_night, stager):
    recording = Recording.from_array(next_night[0], 100)
    expected = stager.stage(recording).stages
    assert_array_equal(stager.stage(compute_features(recording).to_frame()).stages, expected)
    from_table = SleepStager().fit(compute_features(*first_night).to_frame())
    assert_array_equal(from_table.stage(recording).stages, expected)


def with_sparse_column(table):
    return table.assign(battery=np.where(table.index % 20 == 0, 3.1, np.nan))


def test_columns_that_the_model_does_not_need_change_nothing(implant):
    table = night(2)
    cluttered = with_sparse_column(table).assign(stage=3)
    assert_array_equal(implant.stage(cluttered).stages, implant.stage(table).stages)


def test_a_mostly_empty_column_is_left_out_of_training(implant):
    with pytest.warns(SomnictaWarning, match='"battery"'):
        stager = SleepStager().fit(with_sparse_column(night(1)))
    assert stager.label_counts == implant.label_counts


def test_columns_that_differ_only_in_case_are_kept_apart():
    first, second = (night(seed).rename(columns={"delta": "b", "beta": "B"}) for seed in (1, 2))
    assert accuracy(SleepStager().fit(first), second[second.columns[::-1]]) > 0.93


@pytest.mark.parametrize("lost", [slice(0, 300_000), slice(None)], ids=["in part", "throughout"])
def test_an_exported_epoch_with_one_bad_channel_is_staged_from_the_other(lost):
    recording, labels = simulate_sleep(2, 100, seed=1, channels=2)
    stager = SleepStager().fit(recording, labels)
    samples = np.array([recording.read(name) for name in recording.channels])
    samples[0, lost] = np.nan
    spoiled = Recording.from_array(samples, 100, channels=recording.channels)
    from_table = stager.stage(compute_features(spoiled).to_frame())
    assert "missing" not in from_table.reasons
    assert_array_equal(from_table.stages, stager.stage(spoiled).stages)

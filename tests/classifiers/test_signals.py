import numpy as np
import pytest
from classifiers.synthetic import STAGES, accuracy, bouts, comb, eeg
from scipy import signal as scipy_signal

import somnicta
from somnicta import SomnictaError
from somnicta.classifiers import KDEBayesianModel, MultiChannelMVGaussBayesClassifier
from somnicta.sleep.comparison import cohen_kappa

TONES = [(2, 1), (6.5, 0.5), (12.5, 0.4), (17, 0.2), (25, 0.1)]
KNOWN_FEATURES = """
    4.489353 .684946 .171234 .109590 .109590 .027397 .006833 .647663 .920424 .841483 1.522491
    2.346935 .272761 .193820 .874828 1.699272 -.078941 .602067 1.426511 .681008 1.505451 .824444
"""
Y = bouts(cycles=2)
NIGHT = bouts(length=5, cycles=1)


@pytest.fixture(scope="module")
def model():
    model = KDEBayesianModel()
    return model.fit(model.extract_features_bulk(eeg(Y), 200)[0], Y)


def tones(fs):
    time = np.arange(round(30 * fs)) / fs
    return sum(height * np.sin(2 * np.pi * hertz * time) for hertz, height in TONES)


@pytest.mark.parametrize("fs", [200, 64, 256, 499.9, 2048])
def test_five_tones_give_the_known_features_at_any_rate(fs):
    values, rate = KDEBayesianModel().extract_features_bulk([tones(fs)], [fs])
    assert rate == 200
    assert values[0] == pytest.approx(np.array(KNOWN_FEATURES.split(), float), abs=1e-4)


@pytest.mark.parametrize("fs", [np.int64(64), 1000, 2000])
def test_any_model_rate_is_stable(fs):
    values = KDEBayesianModel(fs=fs).extract_features(tones(fs).tolist())
    assert values[:2] == pytest.approx([4.49, 0.685], abs=0.02)


def test_features_are_band_sums_of_a_padded_welch_spectrum():
    noise = np.random.default_rng(0).normal(size=6000)
    hertz, power = scipy_signal.welch(noise, 200, nperseg=2000, nfft=12_000)
    erased = (hertz > 6.0001) & (hertz < 6.9999)
    one, other = (
        power[(hertz > low - 1e-4) & (hertz < high + 1e-4) & ~erased].mean()
        for low, high in [(4, 9), (8, 14)]
    )
    values, names = KDEBayesianModel(bands_to_erase=[(6, 7)]).extract_features(noise, True)
    assert names[:2] == ["MEAN_DOMINANT_FREQUENCY", "REL_PSD_0.5-5.0Hz"]
    assert names[12] == "MEAN_PSD4.0-9.0Hz / MEAN_PSD8.0-14.0Hz"
    assert values[12] == pytest.approx(np.log10(one / other), abs=1e-5)


def test_own_bands_and_short_epochs_work():
    model = KDEBayesianModel(((0, 4), (4, 12)), segm_size=4, nfft=None)
    values, names = model.extract_features(tones(200)[:800], return_names=True)
    assert names[1:] == ["REL_PSD_0-4Hz", "REL_PSD_4-12Hz", "MEAN_PSD0-4Hz / MEAN_PSD4-12Hz"]
    assert values[1] == pytest.approx(0.8, abs=0.02)


def test_features_ignore_gain_and_offset_and_are_nan_without_a_signal():
    epoch = eeg(["N2"])[0]
    epochs = [epoch, 1e-15 * epoch, 50 * epoch + 1e6, 0 * epoch, np.nan * epoch]
    values, _ = KDEBayesianModel().extract_features_bulk(epochs, [200] * 5)
    assert values[1:3] == pytest.approx(values[[0, 0]], abs=1e-5)
    assert np.isnan(values[3:]).all()


def test_an_erased_comb_at_a_hundred_times_the_signal_does_not_leak_into_delta():
    model = KDEBayesianModel(bands_to_erase=[(h - 1, h + 1) for h in (7, 14, 21, 28)])
    epoch = eeg(["N3"])[0]
    change = model.extract_features(epoch + 100 * comb(7)) - model.extract_features(epoch)
    assert change[1:7] == pytest.approx(0, abs=0.002)
    # The published Hann window's side lobes still reach the faint bands beside each line.
    assert change == pytest.approx(0, abs=0.05)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"bands_to_erase": [[8, 6]]}, "lower edge first"),
        ({"bands_to_erase": [[10, 17]]}, "11 to 16 Hz"),
        ({"bands_to_erase": [6, 8]}, "pairs"),
        ({"fs": 50}, "at least 61 Hz"),
    ],
)
def test_wrong_bands_are_refused_at_once(setting, message):
    with pytest.raises(SomnictaError, match=message):
        KDEBayesianModel(**setting)


@pytest.mark.parametrize("size", [10, 9000, 12_000])
def test_an_epoch_of_the_wrong_length_is_refused(size):
    with pytest.raises(SomnictaError, match=f"{size} samples"):
        KDEBayesianModel().extract_features(np.arange(size))


@pytest.mark.parametrize("fs", [100, 256, 499.9])
def test_annotations_are_the_runs_of_each_stage(model, fs):
    table = model.predict_signal(eeg(NIGHT, fs, seed=1).ravel(), fs)
    assert table.to_dict("list") == {
        "annotation": STAGES.tolist(),
        "start": [0, 150, 300, 450],
        "end": [150, 300, 450, 600],
        "duration": [150] * 4,
    }


def test_a_gap_is_a_hole_and_a_dead_epoch_is_unknown(model):
    epochs = eeg(["N2"] * 7, seed=1)
    epochs[1, :901], epochs[2, :900], epochs[4], epochs[5] = np.nan, np.nan, 0, np.inf
    table = model.predict_signal(epochs.ravel(), 200)
    assert table.annotation.tolist() == ["N2", "N2", "UNKNOWN", "N2"]
    assert (table.start.tolist(), table.end.tolist()) == ([0, 60, 120, 180], [30, 120, 180, 210])
    kept, starts, _ = model.preprocess_signal(epochs.ravel(), 200)
    assert (starts / 30).tolist() == [0, 2, 3, 4, 5, 6]
    assert (kept[2] == epochs[3]).all()
    scores = model.predict_signal_scores(epochs.ravel(), 200)
    assert np.flatnonzero(scores.N2.isna()).tolist() == [3, 4]


def test_artefacts_are_unknown_with_a_reason(model):
    rng, epochs = np.random.default_rng(0), eeg(["N2"] * 7, seed=1)
    epochs[1] = rng.normal(size=6000)
    epochs[2] = rng.integers(2, size=6000)
    epochs[3, 3000:] += 200 * np.exp(-np.arange(3000) / 200)
    epochs[4, 600:] = 0
    epochs[5] = epochs[5].clip(-0.3, 0.3)
    epochs[6] += 30 * np.sin(np.arange(6000) * 2 * np.pi * 24.1 / 200) / 4
    reasons = model.predict_hypnogram(epochs.ravel(), 200).reasons.tolist()
    assert reasons == [
        "",
        "artefact",
        "clipped",
        "artefact",
        "flat",
        "clipped",
        "out of distribution",
    ]


def test_scattered_and_masked_dropouts_are_bridged(model):
    samples = eeg(["N3"] * 5, 256, seed=1).ravel()
    lost = np.random.default_rng(0).random(samples.size) < 0.1
    masked = np.ma.array(np.where(lost, 1e4, samples), mask=lost)
    assert model.predict_signal(masked, 256).annotation.tolist() == ["N3"]


def test_fractional_epochs_merge_and_keep_time():
    model = KDEBayesianModel(segm_size=10.1)
    model.fit(model.extract_features_bulk(eeg(Y, seconds=10.1), 200)[0], Y)
    table = model.predict_signal(eeg(["N2"], 199.99, seconds=1010.1)[0], 199.99)
    assert table.to_numpy().tolist() == [["N2", 0, 1010, 1010]]


def test_less_than_an_epoch_gives_an_empty_table(model):
    table = model.predict_signal(tones(200)[:100], 200)
    assert (len(table), list(table)) == (0, ["annotation", "start", "end", "duration"])


@pytest.mark.parametrize(
    ("shape", "arguments", "message"),
    [
        ((2, 6000), (200,), "2 channels"),
        ((6000, 2), (200,), "shape"),
        (6000, (30,), "at least 61 Hz"),
        (6000, (0,), "sampling frequency"),
        (6000, (200, 85), "datarate_threshold"),
    ],
)
def test_a_signal_that_cannot_be_staged_is_refused(model, shape, arguments, message):
    with pytest.raises(SomnictaError, match=message):
        model.predict_signal(np.ones(shape), *arguments)


def test_the_multichannel_classifier_stages_several_channels():
    model = MultiChannelMVGaussBayesClassifier()
    epochs = np.stack([eeg(Y), eeg(Y, seed=1)], axis=1)
    rows, names = model.extract_features_bulk(epochs, 200, return_names=True)
    assert (rows[:, 22:] == model.extract_features_bulk(epochs[:, 1], 200)[0]).all()
    assert names[22] == "2/MEAN_DOMINANT_FREQUENCY"
    night = np.stack([eeg(NIGHT, seed=seed).ravel() for seed in (2, 3)])
    assert accuracy(model.fit(rows, Y).predict_hypnogram(night, 200).stages, NIGHT) == 1
    with pytest.raises(SomnictaError, match="22 features"):
        model.predict_signal(night[0], 200)
    with pytest.raises(SomnictaError, match="256 Hz"):
        model.extract_features_bulk([tones(256)], [256])


def test_the_kde_model_stages_a_real_night_in_blocks(data):
    model = KDEBayesianModel()
    epochs, starts, _ = model.preprocess_signal(
        somnicta.read_recording(data / "sleep/ucddb018.edf")
    )
    labels = somnicta.read_hypnogram(data / "sleep/ucddb018.tsv").stages
    rows, _ = model.extract_features_bulk(epochs, 128)
    staged = np.empty_like(labels, dtype=object)
    for test in np.arange(len(labels)) // 40 % 4 == np.arange(4)[:, None]:
        staged[test] = model.fit(rows[~test], labels[~test]).predict(rows[test], starts[test])
    assert cohen_kappa(labels, staged.astype(str)) > 0.72

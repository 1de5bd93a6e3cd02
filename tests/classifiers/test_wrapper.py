import numpy as np
import pandas as pd
import pytest
from classifiers.synthetic import STAGES, bouts, comb, eeg

from somnicta import SomnictaError
from somnicta.classifiers import SleepClassifierWrapper

Y = bouts(length=10, cycles=1)
FREQUENCIES = [0, 2, 7.3, 130]


def stimulated(labels, frequency, fs=250, seed=0):
    artefact = 5 * comb(frequency, fs, top=max(45, frequency + 1)) if frequency else 0
    return eeg(labels, fs, seed) + artefact


def table(labels, frequencies=0):
    return pd.DataFrame({"annotation": labels, "freq": frequencies})


@pytest.fixture(scope="module")
def wrapper():
    wrapper = SleepClassifierWrapper()
    epochs = np.vstack([stimulated(Y, f, seed=seed) for seed, f in enumerate(FREQUENCIES)])
    wrapper.train(epochs, table(np.tile(Y, 4), np.repeat(FREQUENCIES, len(Y))))
    return wrapper


@pytest.mark.parametrize("frequency", FREQUENCIES)
def test_each_trained_frequency_is_staged_at_another_rate(wrapper, frequency):
    night = stimulated(bouts(length=3, cycles=1), frequency, fs=500, seed=9)
    assert wrapper.predict_signal(night.ravel(), 500, frequency).annotation.tolist() == [*STAGES]


def test_harmonics_are_erased_up_to_and_including_the_top_edge(wrapper):
    assert list(wrapper.MODEL) == FREQUENCIES
    assert wrapper.MODEL[2].bands_to_erase == tuple((h - 0.5, h + 0.5) for h in range(2, 31, 2))


def test_stimulation_that_switches_unannounced_gives_no_wrong_stage(wrapper):
    night = eeg(["N3"] * 6, 250, seed=9) + 10 * comb(2, 250) * (np.arange(7500) > 3300)
    assert set(wrapper.predict_signal(night.ravel(), 250, 2).annotation) <= {"N3", "UNKNOWN"}


def test_only_frequencies_that_were_seen_get_a_model_and_spoiled_epochs_are_counted():
    wrapper, epochs = SleepClassifierWrapper(), eeg(Y, 250)
    epochs[0], epochs[1, :2000] = 0, np.nan
    wrapper.train(epochs, table(Y, 7))
    wrapper.train(epochs, table([*Y[:-1], "UNKNOWN"]))
    assert wrapper.dropped == {"label": 1, "datarate": 1, "signal": 1}
    with pytest.raises(SomnictaError, match='only for: "0"'):
        wrapper.predict_signal(epochs.ravel(), 250, 7)


@pytest.mark.parametrize(("n1", "rows"), [("keep", 50), ("merge", 50), ("drop", 40)])
def test_n1_is_kept_merged_or_dropped(n1, rows):
    labels, wrapper = np.append(Y, ["N1"] * 10), SleepClassifierWrapper(n1=n1)
    wrapper.train(eeg(labels, 250), table(labels))
    model = wrapper.MODEL[0]
    assert ("N1" in model.STATES, len(model.train_max_log_lik_)) == (n1 == "keep", rows)


def test_epochs_at_an_unstated_rate_or_frequency_are_refused():
    with pytest.raises(SomnictaError, match="15000 samples"):
        SleepClassifierWrapper().train(eeg(Y, 500), table(Y))
    with pytest.raises(SomnictaError, match="freq"):
        SleepClassifierWrapper().train(eeg(Y, 250), table(Y, np.nan))

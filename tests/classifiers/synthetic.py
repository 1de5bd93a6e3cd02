"""Feature rows and signals whose stages are known."""

import numpy as np

STAGES = np.array(["AWAKE", "N2", "N3", "REM"])
RHYTHMS = {"AWAKE": 10, "N1": 8, "N2": 13, "N3": 1.5, "REM": 6}


def bouts(stages=STAGES, length=20, cycles=4):
    return np.tile(np.repeat(stages, length), cycles)


def clusters(labels, seed=0, apart=6.0, width=6):
    """Gaussian rows around one corner for each of the five stages."""
    corners = apart / np.sqrt(2) * np.eye(5, width)
    centres = corners[[list(RHYTHMS).index(label) for label in labels]]
    return centres + np.random.default_rng(seed).normal(size=(len(labels), width))


def times(count):
    return 30.0 * np.arange(count)


def eeg(labels, fs=200, seed=0, seconds=30):
    """Epochs of 1/f noise with a peak that depends on the stage."""
    rng = np.random.default_rng(seed)
    size = round(seconds * fs)
    hertz = np.fft.rfftfreq(size, 1 / fs)
    peaks = np.array([RHYTHMS[label] for label in labels])[:, None]
    heights, slopes = rng.uniform([3, 0.6], [5, 0.9], (len(labels), 2)).T[:, :, None]
    amplitude = (1 + heights * np.exp(-np.square(hertz - peaks))) / (0.5 + hertz) ** slopes
    epochs = np.fft.irfft(amplitude * np.fft.rfft(rng.normal(size=(len(labels), size))), size)
    return epochs / epochs.std(axis=1, keepdims=True)


def comb(frequency, fs=200, top=45):
    """Harmonics of one height, with a root mean square of 1."""
    harmonics = np.arange(frequency, top, frequency)
    lines = np.cos(2 * np.pi * np.outer(np.arange(30 * fs) / fs + 0.01, harmonics)).sum(axis=1)
    return lines / lines.std()


def accuracy(predicted, labels):
    return np.mean(predicted == labels)

"""The one short-time spectrum routine behind every recipe."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from somnicta.core.arrays import Floats, Singles


def segment_power(
    samples: Singles, length: int, hop: int, *, nfft: int | None = None, bins: int | None = None
) -> Singles:
    """Squared magnitude of the Hann-windowed Fourier transform of each segment of each epoch.

    Parameters
    ----------
    samples
        Shape (epochs, samples).
    length, hop
        Samples in a segment, and from one segment to the next.
    nfft
        Length of the transform, if segments are to be padded with zeros.
    bins
        How many of the lowest frequencies to keep. The default is all.

    Returns
    -------
    numpy.ndarray
        Shape (epochs, segments, bins), over ``nfft ** 2``. Bin k lies at ``k * fs / nfft``.
    """
    segments = sliding_window_view(samples, length, axis=-1)[:, ::hop]
    # NumPy keeps to single precision, which is several times quicker, only when it normalises.
    spectrum = np.fft.rfft(segments * hann(length), n=nfft, norm="forward")[..., :bins]
    power: Singles = np.square(spectrum.real)
    power += np.square(spectrum.imag)
    return power


@lru_cache(maxsize=16)
def hann(length: int) -> Singles:
    """The periodic Hann window."""
    return np.hanning(length + 1)[:-1].astype(np.float32)


def frequencies(nfft: int, fs: float) -> Floats:
    """The frequency of each bin of a one-sided spectrum, in Hz."""
    return np.arange(nfft // 2 + 1) * fs / nfft

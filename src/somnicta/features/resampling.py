"""Bringing each epoch to a common rate by itself, without its mains hum."""

from functools import lru_cache

import numpy as np

from somnicta.core.arrays import Singles
from somnicta.features.spectra import frequencies, hann

MAINS = (50.0, 60.0)
_PASSBAND, _STOPBAND = 45.0, 49.0  # Hz. The cut takes any hum that sampling did not fold down.
_FADE = 0.4  # Seconds over which an end is faded, so that hum does not click there.
_WANDER = 8  # Degree of the envelope that follows the mains as it strays by some 0.05 Hz.


def resample_without_hum(samples: Singles, fs: float, rate: float) -> Singles:
    """Epochs of shape (epochs, samples) at `rate` Hz, 100 or more, with mean 0.

    The Fourier transform takes an epoch for a loop. To close the loop smoothly, the line
    between the epoch's ends is set aside, and what remains is faded at both ends.
    """
    length = samples.shape[1]
    new_length = round(length * rate / fs)
    samples = _without_folded_hum(samples, fs)
    end = round(_FADE * fs)
    first, last = (_level(part) for part in (samples[:, :end], samples[:, -end:]))
    rise = last - first
    looped = rise * _ramp(length)
    np.subtract(samples, looped, out=looped)
    for edge in (looped[:, :end], looped[:, : -end - 1 : -1]):
        edge -= (edge - (first + last) / 2) * hann(2 * end)[end:]
    response = _response(length, fs, new_length)
    spectrum = np.fft.rfft(looped, norm="forward")[:, : response.size]
    resampled = np.asarray(np.fft.irfft(spectrum * response, new_length), dtype=np.float32)
    resampled += rise * _ramp(new_length)
    return resampled


def _level(samples: Singles) -> Singles:
    """The mean of each row under a Hann window, which hum does not sway."""
    length = samples.shape[1]
    return np.asarray(np.einsum("es,s->e", samples, hann(length))[:, None] * (2 / length))


@lru_cache(maxsize=16)
def _response(length: int, fs: float, gain: float) -> Singles:
    """The gain of each bin below the stopband, which is 0 for the mean."""
    hz = frequencies(length, fs)
    return np.interp(
        hz[hz < _STOPBAND], [0, hz[1], _PASSBAND, _STOPBAND], [0, gain, gain, 0]
    ).astype(np.float32)


@lru_cache(maxsize=16)
def _ramp(length: int) -> Singles:
    return np.linspace(-0.5, 0.5, length, dtype=np.float32)


def _without_folded_hum(samples: Singles, fs: float) -> Singles:
    basis = _folded_hum(samples.shape[1], fs)
    if not basis.size:
        return samples
    # One product per epoch, so that rounding does not depend on how many there are.
    return np.asarray(samples - (samples[:, None] @ basis @ basis.T)[:, 0])


@lru_cache(maxsize=16)
def _folded_hum(length: int, fs: float) -> Singles:
    """Orthonormal columns that span the hum, if this rate folds any below the stopband."""
    if all(abs(mains - fs * round(mains / fs)) >= _STOPBAND for mains in MAINS):
        return np.empty((length, 0), dtype=np.float32)
    phases = 2 * np.pi * np.outer(np.arange(length) / fs, MAINS)
    carriers = np.hstack([np.cos(phases), np.sin(phases)])
    envelopes = np.polynomial.legendre.legvander(np.linspace(-1, 1, length), _WANDER)
    waves = (carriers[:, :, None] * envelopes[:, None, :]).reshape(length, -1)
    basis, strengths, _ = np.linalg.svd(waves, full_matrices=False)
    return basis[:, strengths > 1e-6 * strengths[0]].astype(np.float32)

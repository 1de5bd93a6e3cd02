"""The spectral lines of a pulse train: where they fall, which stand out, and how to bridge them.

Apart from `stimulation_lines`, frequencies here are in cycles per sample.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from somnicta.core.arrays import Floats, Integers, Mask
from somnicta.core.errors import SomnictaError
from somnicta.features.spectra import segment_power

TOLERANCE = 0.005
"""The share by which a stimulator's true frequency may differ from the stated one."""

_PADDING = 4  # Points of the fine spectrum per bin.
_FLOOR_BINS = 48
_NEIGHBOURS = 17
# Power over the local spectrum:
_STANDS_IN_ROW = 2.5  # from which nine consecutive harmonics count, on average;
_STANDS_ALONE = 8  # from which one counts, among others that do;
CLEAR = 50  # that chance does not reach;
_UNMISTAKABLE = 3000  # that neither a brain rhythm nor usual interference reaches.
_LOWEST_BRIDGED = 6  # Bins. Below, the spectrum is too steep to borrow from.


def stimulation_lines(frequency: float, fs: float, *, up_to: float | None = None) -> Floats:
    """Where the harmonics of a stimulation frequency appear in a sampled signal.

    Parameters
    ----------
    frequency
        Pulses per second. 0 is off, and has no lines.
    fs
        Sampling frequency in Hz. A harmonic above half of it folds back as an alias.
    up_to
        The highest harmonic that reaches the converter, in Hz, itself included. The default is
        half the sampling frequency, or the fundamental if that is higher.

    Returns
    -------
    numpy.ndarray
        The distinct frequencies in Hz, ascending.
    """
    if frequency == 0:
        return np.zeros(0)
    count = (max(fs / 2, frequency) if up_to is None else up_to) / frequency
    if not (frequency > 0 and fs > 0 and 0 <= count <= 1e6):
        raise SomnictaError(
            f"Cannot list the harmonics of {frequency:g} Hz at a sampling frequency of {fs:g} Hz. "
            "Give positive frequencies, with at most a million harmonics."
        )
    harmonics = np.arange(1, math.floor(count + 1e-9) + 1)
    return np.unique(np.round(alias(harmonics * frequency / fs) * fs, 9))


def alias(rates: ArrayLike) -> Floats:
    """Where frequencies appear once sampled: from 0 to one half."""
    return np.asarray(np.abs(np.subtract(rates, np.rint(rates))))


def is_present(prominence: Floats) -> bool:
    """Whether harmonics, given by their power over the local spectrum, show a pulse train.

    Among so many aliases one may well meet mains hum, so a lone line is no proof.
    """
    clear = prominence > CLEAR
    return bool(clear[0] or np.count_nonzero(clear) >= 4 or prominence.max() > _UNMISTAKABLE)


def standing(prominence: Floats) -> Mask:
    """Which harmonics, from the first on, stand above the local spectrum.

    A long row of weak lines adds up to as much as a strong one, so it counts too. A line far
    beyond the last such row has another source.
    """
    capped = np.minimum(prominence, _STANDS_ALONE)
    stands = (prominence > _STANDS_ALONE) | (moving_mean(capped, 9) > _STANDS_IN_ROW)
    stands[np.cumsum(np.minimum(prominence, CLEAR) - _STANDS_IN_ROW).argmax() + 1 :] = False
    return stands | (prominence > _UNMISTAKABLE)


def fine_prominence(samples: Floats) -> Floats:
    """Power over the local spectrum from 0 to one half, on a grid finer than the bins."""
    nfft = _PADDING * _quick_length(samples.size)
    power = segment_power(samples[None].astype(np.float32), samples.size, 1, nfft=nfft)[0, 0]
    blocks = power[:-1:_PADDING]
    blocks = np.sort(blocks[: blocks.size // _FLOOR_BINS * _FLOOR_BINS].reshape(-1, _FLOOR_BINS))
    # Lines may fill most bins, so take a low quantile, scaled to the mean of an exponential.
    floor = blocks[:, _FLOOR_BINS // 3] / math.log(1.5) + 1e-30
    centres = (np.arange(floor.size) + 0.5) * _FLOOR_BINS * _PADDING
    return np.asarray(power / np.interp(np.arange(power.size), centres, floor))


def at_rates(spectrum: Floats, rates: ArrayLike) -> Floats:
    """The values of a spectrum that runs from 0 to one half, where these frequencies appear."""
    return spectrum[np.rint(alias(rates) * (2 * spectrum.size - 2)).astype(np.int64)]


def folding_rate(signal: Floats, stated: float) -> float:
    """The frequency near the stated one whose harmonics hold most of a signal's power."""
    return true_rate(
        np.abs(np.fft.rfft(signal, _PADDING * _quick_length(signal.size))) ** 2, stated
    )


def true_rate(evidence: Floats, stated: float) -> float:
    """The frequency near the stated one whose harmonics gather most evidence from a spectrum."""
    rate, reach = stated, min(TOLERANCE * stated, 0.02)
    # Each round sharpens the last: higher harmonics move further for the same change.
    for count in (12, 48):
        step = 1 / (2 * evidence.size * count)
        offsets = np.arange(-math.ceil(reach / step), math.ceil(reach / step) + 1) * step
        harmonics = np.arange(1, count + 1)
        scores = at_rates(evidence, np.outer(rate + offsets, harmonics)) @ (1 / harmonics)
        rate, reach = rate + offsets[scores.argmax()], 4 * step
    return rate


def local_spectrum(residual: Floats, share: float) -> Floats:
    """The mean power about each bin of a signal of which a fit has left only a share."""
    spectrum = np.fft.rfft(
        residual.astype(np.float32), _quick_length(residual.size), norm="forward"
    )
    power = np.square(np.abs(spectrum), dtype=np.float64)
    return moving_mean(power, _NEIGHBOURS) * ((2 * power.size - 2) ** 2 / (residual.size * share))


def bridging(spectrum: Floats, rates: Floats, size: int) -> Floats:
    """A signal that refills removed lines to the level of the `local_spectrum`."""
    length = 2 * spectrum.size - 2
    bins: Integers = np.rint(alias(rates) * length).astype(np.int64)
    bins = bins[bins >= _LOWEST_BRIDGED]
    lines = np.zeros(spectrum.size, dtype=np.complex64)
    lines[bins] = np.sqrt(spectrum[bins] * (length / size)) * _phases(spectrum.size)[bins]
    return np.fft.irfft(lines, norm="ortho")[:size].astype(np.float64)


def _quick_length(size: int) -> int:
    """A length from `size` up whose factors are small enough for a quick transform."""
    unit = max(128, 2 ** (size.bit_length() - 4))
    return unit * math.ceil(size / unit)


def moving_mean(values: Floats, width: int) -> Floats:
    """The mean about each value, with the first and last taken to repeat beyond the ends."""
    padded = np.concatenate([values[:1].repeat(width // 2), values, values[-1:].repeat(width // 2)])
    return np.convolve(padded, np.full(width, 1 / width), "valid")


@lru_cache(maxsize=16)
def _phases(count: int) -> NDArray[np.complex128]:
    """Fixed, unrelated phases, so that bridged lines add up to noise and not to pulses."""
    return np.asarray(np.exp(2j * np.pi * np.random.default_rng(0).random(count)))

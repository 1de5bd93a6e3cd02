"""The published spectral features: mean frequency, relative band powers and band ratios."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np

from somnicta.core.arrays import Floats, Mask, Singles
from somnicta.core.errors import SomnictaError
from somnicta.core.state import storable
from somnicta.features.recipe import Epochs
from somnicta.features.spectra import segment_power

Bands = tuple[tuple[float, float], ...]
"""Frequency bands, each as its low and high edge in Hz."""

BANDS: Bands = ((0.5, 5), (4, 9), (8, 14), (11, 16), (14, 20), (20, 30))

_SEGMENT = 10  # Seconds in a Welch segment.
_FILTER_ORDER = 6
_LOW_PASS_MARGIN = 10  # Hz between the highest band and the low-pass corner.
_MOST_BINS = 2**22
_FAINTEST = 1e-12  # Share of the total power below which a band holds only rounding errors.


@storable("published-features")
@dataclass(frozen=True)
class PublishedFeatures:
    """The recipe of the published classifiers, which gives 22 features by default.

    The features are defined on a filtered signal at the rate `fs`. They are computed from the
    signal's own rate, with the filters as weights on its spectrum, so nothing is resampled.

    Attributes
    ----------
    bands
        The frequency bands, edges included.
    erased
        Bands that are left out of every feature, edges excluded.
    fs
        The rate in Hz that defines the frequency grid and the filters' shape.
    nfft
        Length of the Fourier transform at that rate. It is never shorter than a segment.
    """

    bands: Bands = BANDS
    erased: Bands = ()
    fs: float = 200.0
    nfft: int = 12_000

    def __post_init__(self) -> None:
        for low, high in (*self.bands, *self.erased):
            if not low < high:
                raise SomnictaError(
                    f"The band from {low:g} to {high:g} Hz is empty. Give the lower edge first."
                )
        if not self.bands or np.min(self.bands) < 0:
            raise SomnictaError("Give at least one frequency band, with no edge below 0 Hz.")
        if self.fs < self.minimum_fs:
            raise SomnictaError(
                f"Bands up to {np.max(self.bands):g} Hz need a rate of at least "
                f"{self.minimum_fs:g} Hz, but fs is {self.fs:g}. Raise it, or lower the bands."
            )
        if not 0 <= self.nfft <= _MOST_BINS:
            raise SomnictaError(f"nfft is {self.nfft}, but must be from 0 to {_MOST_BINS:,}.")
        for (low, high), member in zip(self.bands, self._members(), strict=True):
            if not member.any():
                raise SomnictaError(
                    f"No frequency is left in the band from {low:g} to {high:g} Hz. "
                    "Erase less of it, widen it or drop it."
                )

    @property
    def columns(self) -> tuple[str, ...]:
        """The published names. A ratio's value is its base-10 log."""
        spans = [f"{low}-{high}Hz" for low, high in np.array(self.bands).tolist()]
        ratios = (f"MEAN_PSD{one} / MEAN_PSD{other}" for one, other in combinations(spans, 2))
        return ("MEAN_DOMINANT_FREQUENCY", *(f"REL_PSD_{span}" for span in spans), *ratios)

    @property
    def minimum_fs(self) -> float:
        """The lowest rate, in Hz, whose Nyquist frequency lies clear above the highest band."""
        return 2 * float(np.max(self.bands)) + 1

    def compute(self, epochs: Epochs) -> Singles:
        """Features of shape (epochs, columns)."""
        length = min(round(_SEGMENT * epochs.fs), epochs.samples.shape[1])
        size, weights = _coarse_weights(self, epochs.fs, length)
        power = segment_power(epochs.samples, length, length - length // 2, nfft=size)
        sums = np.einsum("esb->eb", power) @ weights
        sums = np.maximum(sums, _FAINTEST * np.abs(sums[:, :1]) + np.finfo(float).tiny)
        n_bands = len(self.bands)
        total, near, moment = sums[:, :3].T
        levels = np.log10(sums[:, 3 + n_bands :])
        first, second = np.triu_indices(n_bands, 1)
        relative = sums[:, 3 : 3 + n_bands] / total[:, None]
        ratios = levels[:, first] - levels[:, second]
        return np.column_stack([moment / near, relative, ratios]).astype(np.float32)

    @property
    def _grid_size(self) -> int:
        return max(self.nfft, round(_SEGMENT * self.fs))

    def _frequencies(self) -> Floats:
        """The published grid, up to the bin nearest the highest edge."""
        count = int(np.max(self.bands) * self._grid_size / self.fs + 0.5) + 1
        return np.arange(count) * self.fs / self._grid_size

    def _within(self, low: float, high: float) -> Mask:
        hertz = np.round(self._frequencies(), 9)
        member = (hertz > 0) & (hertz >= low) & (hertz <= high)
        for start, stop in self.erased:
            member &= (hertz <= start) | (hertz >= stop)
        return member

    def _members(self) -> list[Mask]:
        return [self._within(low, high) for low, high in self.bands]

    def _weights(self) -> Floats:
        """What each bin of the published grid adds to each sum that the features need.

        The sums are the total power, the power and the moment behind the mean frequency, then
        each band's power, then each band's mean power.
        """
        hertz, members = self._frequencies(), self._members()
        low, high = float(np.min(self.bands)), float(np.max(self.bands))
        slack = self.fs / self._grid_size / 2
        near = self._within(low - slack, high + slack)
        means = (member / member.sum() for member in members)
        sums = np.column_stack([self._within(low, high), near, near * hertz, *members, *means])
        return sums * _prefilter_gain(hertz, low, high + _LOW_PASS_MARGIN, self.fs)[:, None]


def _prefilter_gain(hertz: Floats, low: float, high: float, fs: float) -> Floats:
    """The power gain of a Butterworth high-pass and low-pass, each run forward and backward."""
    warped = np.tan(np.pi * np.maximum(hertz, 1e-9) / fs)
    loss = 1 + (np.tan(np.pi * low / fs) / warped) ** (2 * _FILTER_ORDER)
    if high < fs / 2:
        loss *= 1 + (warped / np.tan(np.pi * high / fs)) ** (2 * _FILTER_ORDER)
    return np.asarray(loss**-2.0)


@lru_cache(maxsize=16)
def _coarse_weights(recipe: PublishedFeatures, fs: float, length: int) -> tuple[int, Floats]:
    """A short transform, and the weights on its bins that give the published grid's sums.

    The published grid pads each segment sixfold. But any weighted sum of a spectrum is a weighted
    sum of the segment's autocorrelation, and twofold padding already determines that exactly.
    """
    size = min(odd << ((2 * length - 1) // odd).bit_length() for odd in (1, 3, 5, 9, 15, 25))
    fine = max(round(recipe._grid_size * fs / recipe.fs), length)
    coarse = []
    for weights in recipe._weights().T:
        by_lag = np.fft.fft(weights, n=fine).real[:length]
        coarse.append(2 * np.fft.rfft(by_lag, n=size).real - by_lag[0])
    one_sided = np.column_stack(coarse)
    one_sided[1 : (size + 1) // 2] *= 2
    return size, one_sided

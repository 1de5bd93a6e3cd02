"""The features of the ready-trained model: wavelet statistics and a coarse spectrum at 100 Hz."""

from dataclasses import dataclass, field

import numpy as np

from somnicta.core.arrays import Floats, Singles
from somnicta.core.state import storable
from somnicta.features.bands import LOWEST_FS, BandRecipe
from somnicta.features.recipe import Epochs
from somnicta.features.resampling import resample_without_hum
from somnicta.features.spectra import frequencies, segment_power

RATE = 100
LEVELS = ("cA5", "cD5", "cD4", "cD3", "cD2", "cD1")
BANDS = {"delta": (0.5, 4), "theta": (4, 8), "alpha": (8, 13), "beta": (13, 30), "gamma": (30, 45)}
TABLE_COLUMNS = (
    *(f"{level}_{measure}" for level in LEVELS for measure in ("energy", "entropy", "var")),
    *(f"rel_{band}" for band in BANDS),
    "spec_entropy",
    "sef95",
)
"""The columns that a table needs, if the ready-trained model is to stage it."""

_SEGMENT = 2 * RATE
_HZ = frequencies(_SEGMENT, RATE)
_COARSE = np.array([(low <= _HZ) & (high >= _HZ) for low, high in BANDS.values()])
_TINY = np.finfo(np.float32).tiny


@storable("wavelet-recipe")
@dataclass(frozen=True)
class WaveletRecipe:
    """Describes each epoch after removing its offset and mains hum and resampling it to 100 Hz.

    - ``cA5_*`` to ``cD1_*``: the energy, the entropy of the squares and the variance of each
      level of a five-level ``db4`` decomposition with symmetric extension.
    - ``rel_*``, ``spec_entropy``, ``sef95``: band shares, entropy in nats and 95% edge in Hz of
      the mean spectrum of half-overlapping 2 s Hann segments, the first centred on the onset.

    Attributes
    ----------
    finer
        Further columns, with which the stages are refined on each recording. A table may lack them.
    """

    finer: BandRecipe = field(default_factory=lambda: BandRecipe.at_rate(RATE))

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the features."""
        return TABLE_COLUMNS + self.finer.columns

    @property
    def minimum_fs(self) -> float:
        """The lowest sampling frequency, in Hz, that the model was trained to allow for."""
        return LOWEST_FS

    def compute(self, epochs: Epochs) -> Singles:
        """Features of shape (epochs, columns), each row from its own epoch alone."""
        resampled = Epochs(
            resample_without_hum(epochs.samples, epochs.fs, RATE), epochs.scale, RATE
        )
        return np.hstack([table_rows(resampled), self.finer.compute(resampled)])


def table_rows(epochs: Epochs) -> Singles:
    """The `TABLE_COLUMNS` of epochs at 100 Hz, taken as they are."""
    power = segment_power(np.pad(epochs.samples, ((0, 0), (RATE, RATE))), _SEGMENT, RATE)
    wavelets = _wavelet_columns(epochs.samples, np.square(epochs.scale))
    return np.column_stack([*wavelets, *_spectral_columns(power)]).astype(np.float32)


def _wavelet_columns(samples: Singles, gain: Floats) -> list[Floats | Singles]:
    import pywt

    columns = []
    for level in pywt.wavedec(samples, "db4", mode="symmetric", level=len(LEVELS) - 1):
        squares = np.square(level)
        energy = squares.sum(axis=1, dtype=np.float32)
        variance = energy / level.shape[1] - np.square(level.mean(axis=1))
        columns += [gain * energy, _entropy(squares / (energy[:, None] + _TINY)), gain * variance]
    return columns


def _spectral_columns(power: Singles) -> list[Floats | Singles]:
    spectrum = power.sum(axis=1)
    shares = spectrum / (spectrum.sum(axis=1, keepdims=True) + _TINY)
    edge = _HZ[np.argmax(shares.cumsum(axis=1) >= 0.95, axis=1)]
    return [np.einsum("ef,bf->eb", shares, _COARSE), _entropy(shares), edge]


def _entropy(shares: Singles) -> Singles:
    return np.asarray(-np.einsum("en,en->e", shares, np.log(shares + _TINY)))

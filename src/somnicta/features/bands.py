"""The default recipe: the shape of each epoch's spectrum, and how it varies within the epoch."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Self

import numpy as np

from somnicta.core.arrays import Singles
from somnicta.core.state import storable
from somnicta.features.recipe import Epochs
from somnicta.features.spectra import segment_power

LOWEST_FS = 50.0
_USABLE_SHARE = 0.45  # Of the sampling frequency. Above it, anti-alias filters differ.
_FLOOR = 1e-9  # Of an epoch's power, so that rounding noise never shapes a feature.


@storable("bands")
@dataclass(frozen=True)
class BandRecipe:
    """Log band powers from short windows, relative to their mean and so free of gain.

    Groups of neighbouring bands also give their spread over the windows and the height of their
    peak, which is how spindles, K-complexes and arousals show.

    Attributes
    ----------
    edges
        The edges of the bands in Hz.
    window
        Length of a window in seconds.
    group
        Bands in a group.
    """

    edges: tuple[float, ...]
    window: float = 2.0
    group: int = 3

    @classmethod
    def at_rate(cls, fs: float) -> Self:
        """18 bands that widen from 0.5 Hz to 40 Hz, or as high as the sampling frequency allows."""
        top = min(40.0, _USABLE_SHARE * max(fs, LOWEST_FS))
        edges = np.geomspace(0.5 + 2, top + 2, 19) - 2
        return cls(tuple((np.floor(edges * 100 + 1e-6) / 100).tolist()))

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the features."""
        groups = self.edges[:: self.group]
        return tuple(
            f"{kind}_{low:g}-{high:g}Hz"
            for kind, edges in (("power", self.edges), ("spread", groups), ("peak", groups))
            for low, high in pairwise(edges)
        )

    @property
    def minimum_fs(self) -> float:
        """The lowest sampling frequency that reaches the top band."""
        return round(self.edges[-1] / _USABLE_SHARE, 6)

    def compute(self, epochs: Epochs) -> Singles:
        """Features of shape (epochs, columns)."""
        n_samples = epochs.samples.shape[1]
        length = min(round(self.window * epochs.fs), n_samples // 2)
        # Windows lie end to end, and overlap only where an epoch would hold too few.
        count = max(round(n_samples / length), 5)
        weights = _band_weights(self.edges, self.group, epochs.fs / length)
        power = segment_power(
            epochs.samples, length, (n_samples - length) // (count - 1), bins=len(weights)
        )
        bands = power @ weights[: power.shape[2]]
        bands += _FLOOR * bands.max(axis=(1, 2), keepdims=True) + np.finfo(np.float32).tiny
        logs = np.log(bands.transpose(1, 0, 2), order="C")
        means, n_bands = logs.mean(axis=0), len(self.edges) - 1
        groups = (logs - means)[..., n_bands:]
        shape = means[:, :n_bands] - means[:, :n_bands].mean(axis=1, keepdims=True)
        spread = np.log(np.square(groups).mean(axis=0) + 0.01) / 2
        return np.hstack([shape, spread, groups.max(axis=0)])


@lru_cache(maxsize=32)
def _band_weights(edges: tuple[float, ...], group: int, resolution: float) -> Singles:
    """The share of each bin in each band, then in each group, so that any rate gives the same."""
    bins = np.arange(int(edges[-1] / resolution) + 2)[:, None]
    shares = [
        np.diff(np.clip(np.array(cuts) / resolution - bins, -0.5, 0.5), axis=1)
        for cuts in (edges, edges[::group])
    ]
    return np.hstack(shares).astype(np.float32)

"""What the networks see of a feature row: measures that offset and mains hum leave alone.

A table may have been computed from a signal with both still in it. So the columns that they
sway most go unused, and the band shares are corrected and put on the scale of the wavelets.
"""

import numpy as np

from somnicta.core.arrays import Floats, Mask, Singles
from somnicta.features.wavelets import BANDS, LEVELS, TABLE_COLUMNS

POWERS = (*LEVELS[:-1], *BANDS)
"""The measures that are log powers. A change of gain adds the same to each."""

MEASURES = (*POWERS, *(f"{level}_burstiness" for level in LEVELS[1:-1]))
LOWEST_GAMMA = -5.0
"""The least log ratio of gamma to beta. Anything lower tells of the filter, not of the brain."""

_VARIANCES = [TABLE_COLUMNS.index(f"{level}_var") for level in LEVELS]
_ENTROPIES = [TABLE_COLUMNS.index(f"{level}_entropy") for level in LEVELS[1:-1]]
_SHARES = [TABLE_COLUMNS.index(f"rel_{band}") for band in BANDS]
_SLOW_ENERGY = TABLE_COLUMNS.index("cA5_energy")
_COEFFICIENTS = np.array([100, 100, 194, 381, 755, 1503])  # Per level, in 30 s.
_BANDWIDTHS = 0.5 ** np.array([5, 5, 4, 3, 2, 1])  # Per level, as shares of 50 Hz.
_OFFSET_SHARES = np.array([0.207415, 0.000403, 0.000151, 0.000141, 0.00005])  # Of a constant.
_SIGNAL_TO_OFFSET = 0.62  # What the one-sided spectrum holds of a variance, if 1 of a squared mean.
_BAND_SCALE = 18.0  # Brings a band's power near the variance of a level, for comparing floors.
_LEAST_FALL = 0.4  # Log ratio of slow to fast variance. One scalp epoch in 10,000 has less.
_STEADY = -0.2  # Log burstiness. That of Gaussian noise is -0.32.
_FLAT = 1e-10  # A variance under this share of the squared offset is rounding error.


def measure(values: Singles) -> tuple[Floats, Mask]:
    """The `MEASURES` of each row, and whether it has them. A flat signal has none."""
    rows = values.astype(np.float64)
    variances = rows[:, _VARIANCES]
    mean_square = rows[:, _SLOW_ENERGY] / _COEFFICIENTS[0]
    with np.errstate(divide="ignore", invalid="ignore"):
        bands = _shares_without_offset(rows[:, _SHARES], variances, mean_square)
        bands[:, -1] = np.maximum(bands[:, -1], bands[:, -2] * np.exp(LOWEST_GAMMA))
        # Theta to beta span nearly the same frequencies as the levels cD4 to cD2.
        power = variances[:, 2:5] @ _BANDWIDTHS[2:5]
        bands *= (_BAND_SCALE * power / bands[:, 1:4].sum(axis=1))[:, None]
        burstiness = np.log(_COEFFICIENTS[1:-1]) - rows[:, _ENTROPIES]
        measures = np.log(np.hstack([variances[:, :-1], bands, burstiness]))
    measured = np.isfinite(measures).all(axis=1) & (power > _FLAT * mean_square)
    return np.where(measured[:, None], measures, 0.0), measured


def is_noise(measures: Floats) -> Mask:
    """Which rows are steady and no stronger at low frequencies, as a loose lead is under hum."""
    fast = MEASURES.index("cD2")
    level = measures[:, :fast].max(axis=1) - measures[:, fast] < _LEAST_FALL
    return np.asarray(level & (measures[:, -1] < _STEADY))


def _shares_without_offset(shares: Floats, variances: Floats, mean_square: Floats) -> Floats:
    offset = np.maximum(mean_square - variances[:, 0], 0) * _BANDWIDTHS[0]
    offset_share = offset / (offset + _SIGNAL_TO_OFFSET * variances @ _BANDWIDTHS)
    return np.asarray(np.maximum(shares - np.outer(offset_share, _OFFSET_SHARES), 0.02 * shares))

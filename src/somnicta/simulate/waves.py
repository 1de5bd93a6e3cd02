"""What each stage looks like: its background spectrum and its transient waves."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from somnicta.core.arrays import Floats

KNOTS = np.array([0.1, 0.25, 0.5, 1, 2, 4, 6, 8, 10, 12, 14, 16, 20, 25, 30, 45, 250])
"""The frequencies, in Hz, between which a spectrum is interpolated."""

# fmt: off
SPECTRA = np.array([
    [22, 26, 25, 21, 15,   10.5, 8,    9.5, 13.5, 7,   4,   3.5,  2.5,  1,    0,   -2,  -18],
    [20, 23, 21, 18, 14,   11,   8.5,  7.5, 6,    3.5, 2.5, 1.5,  -0.5, -2.5, -5,  -9,  -26],
    [20, 23, 23, 21, 17,   12.5, 9.5,  7.5, 6,    4.5, 3.5, 0,    -3.5, -6.5, -9,  -13, -30],
    [21, 26, 29, 28, 22.5, 15,   11,   8,   7,    4.5, 2.5, -1.5, -5.5, -8.5, -11, -15, -31],
    [19, 22, 20, 17, 13.5, 11,   9,    7,   4.5,  2,   0.5, -0.5, -1.5, -4,   -8,  -14, -31],
    [25, 30, 31, 29, 22,   12,   6,    3,   0,    -2,  -4,  -5,   -7,   -9,   -11, -14, -30],
])
# fmt: on
"""Background power in dB of 1 uV^2/Hz at `KNOTS`: a row per stage, then postictal slowing."""

POSTICTAL = 5
LOOKALIKES = np.array([[1, 1], [0, 4], [1, 3], [2, 2], [1, 2], [5, 5]])
"""For each row of `SPECTRA`, the two rows towards which it wanders."""


@dataclass(frozen=True)
class Transient:
    """A brief wave that recurs at random.

    Attributes
    ----------
    seconds, microvolts
        Its length and typical peak.
    per_minute
        Its rate in each state of `SPECTRA`.
    shape
        Its course over time in seconds, given a pace near 1 that differs between patients.
    """

    seconds: float
    microvolts: float
    per_minute: tuple[float, ...]
    shape: Callable[[Floats, float], Floats]


def _bump(time: Floats, centre: float, width: float) -> Floats:
    return np.exp(-0.5 * ((time - centre) / width) ** 2)


def _spindle(time: Floats, pace: float) -> Floats:
    return _bump(time, 0.75, 0.25) * np.sin(2 * np.pi * 13 * pace * time)


def _alpha_burst(time: Floats, pace: float) -> Floats:
    return _bump(time, 1, 0.33) * np.sin(2 * np.pi * 10 * pace * time)


def _k_complex(time: Floats, pace: float) -> Floats:
    return 0.5 * _bump(time, 0.9, 0.2 / pace) - _bump(time, 0.45, 0.1 / pace)


def _slow_wave(time: Floats, pace: float) -> Floats:
    return _bump(time, 1, 0.33) * np.sin(2 * np.pi * pace * (time - 1))


def _eye_movement(time: Floats, pace: float) -> Floats:
    return _bump(time, 0.4, 0.1 / pace) - 0.33 * _bump(time, 0.9, 0.3)


def _twitch(time: Floats, pace: float) -> Floats:
    return _bump(time, 1, 0.3) * np.sin(2 * np.pi * pace * (20 * time + 6 * time**2))


def _spike_and_wave(time: Floats, pace: float) -> Floats:
    return 0.35 * _bump(time, 0.25, 0.06 / pace) - _bump(time, 0.08, 0.015)


TRANSIENTS = (
    Transient(1.5, 22, (0, 0.1, 5, 2, 0, 0), _spindle),
    Transient(2, 16, (6, 1, 0, 0, 0.3, 0), _alpha_burst),
    Transient(1.6, 80, (0, 0.1, 1.8, 1.5, 0, 0), _k_complex),
    Transient(2, 75, (0, 0, 0.4, 8, 0, 6), _slow_wave),
    Transient(2, 45, (6, 0.5, 0, 0, 2, 0), _eye_movement),
    Transient(2, 14, (2, 0.5, 0.05, 0, 0.1, 0), _twitch),
)
SPIKE = Transient(0.5, 150, (1, 1.5, 2, 3, 0.5, 0.5), _spike_and_wave)
"""An interictal spike, at rates relative to wake: NREM sleep brings spikes out."""


def seizure_discharge(time: Floats, seconds: float) -> Floats:
    """A sharp rhythm, in microvolts, that swells while it slows from 7 Hz to 2 Hz."""
    phase = 2 * np.pi * (7 * time - 2.5 * time**2 / seconds)
    swell = np.sin(np.pi * np.clip(time / seconds, 0, 1) ** 1.5) ** 2
    return np.asarray(180 * swell**0.3 * (np.sin(phase) + 0.5 * np.sin(2 * phase)))

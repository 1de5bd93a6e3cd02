"""Smoothing stage probabilities over a window of neighbouring epochs.

Each function works within runs of usable rows, and leaves the other rows as they are.
"""

import numpy as np

from somnicta.core.arrays import Floats, Mask, softmax, true_runs

_CLOSEST = 0.9  # No neighbour is certain to share an epoch's stage.


def lean_on_neighbours(
    probabilities: Floats, usable: Mask, taps: int, std: float, *, causal: bool
) -> Floats:
    """Take the epochs within a Gaussian window as a prior for the one in its middle.

    A neighbour shares the epoch's stage with the window's height as its probability. That
    settles doubtful epochs, but cannot overrule a clear one as an average would.
    """
    logs = np.log(np.maximum(probabilities, np.finfo(float).tiny))
    run = np.cumsum(~usable)
    for lag in range(1, min(taps // 2 + 1, len(usable))):
        height = min(np.exp(-((lag / std) ** 2) / 2), _CLOSEST)
        prior = np.log(height * probabilities + (1 - height) / probabilities.shape[1])
        joined = (usable[:-lag] & (run[lag:] == run[:-lag]))[:, None]
        logs[lag:] += joined * prior[:-lag]
        if not causal:
            logs[:-lag] += joined * prior[lag:]
    return softmax(logs)


def average_neighbours(probabilities: Floats, usable: Mask, taps: int, std: float) -> Floats:
    """The published smoothing: a Gaussian moving average, run forward and backward."""
    from scipy.signal import filtfilt, windows

    window = windows.gaussian(taps, std)
    averaged = probabilities.copy()
    for first, last in zip(*true_runs(usable), strict=True) if taps > 1 else ():
        padding = min(3 * taps, int(last - first) - 1)
        run = probabilities[first:last]
        averaged[first:last] = filtfilt(window / window.sum(), [1.0], run, axis=0, padlen=padding)
    return np.maximum(averaged, 0)

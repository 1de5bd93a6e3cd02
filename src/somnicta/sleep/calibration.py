"""Making decoded probabilities mean what they say."""

import numpy as np

from somnicta.core.arrays import Floats, Integers, softmax

_POWERS = np.geomspace(0.1, 2, 27)


def best_power(probabilities: Floats, codes: Integers, usual: float) -> float:
    """The power that calibrates held-out probabilities, taken half way to the `usual` one.

    One patient's labels pin it down only loosely, and a few labels not at all.
    """
    logs = np.log(np.maximum(probabilities, 1e-300))
    truth = np.eye(probabilities.shape[1])[codes]
    errors = [np.square(softmax(power * logs) - truth).sum() for power in _POWERS]
    return float(np.sqrt(usual * _POWERS[np.argmin(errors + np.log(_POWERS / usual) ** 2)]))


def calibration_error(confidence: Floats, correct: Floats, bins: int = 10) -> float:
    """How far confidence lies from accuracy, on average over equal bins of confidence."""
    which = np.minimum((confidence * bins).astype(np.int64), bins - 1)
    return float(np.abs(np.bincount(which, weights=confidence - correct)).sum() / len(confidence))

"""Hours without change. Sleep cycles, so they speak for wake whatever one epoch looks like."""

import numpy as np

from somnicta.core.arrays import Floats, Mask
from somnicta.sleep.context import Window, run_means
from somnicta.sleep.pretrained.measures import POWERS

_HOURS = Window(359, 0)
_MINUTES = ((9, 0),)
# Each pair runs from where a test is passed in full to where it is failed.
_MISSING = (0.2, 0.4)  # Share of the three hours.
_CHANGE = (0.19, 0.24)  # SD of the five-minute log powers. Three hours of sleep show 0.25 or more.
_DEPARTURE = (0.6, 0.8)  # Of the row itself from those hours, as at the start of a nap.


def monotony(measures: Floats, usable: Mask, *, causal: bool) -> Floats:
    """From 0 to 1, how surely each row ends or, offline, begins three hours without change."""
    powers = measures[:, : len(POWERS)]
    behind = _behind(powers, usable)
    return behind if causal else np.maximum(behind, _behind(powers[::-1], usable[::-1])[::-1])


def _behind(powers: Floats, usable: Mask) -> Floats:
    lasting = run_means(powers, usable, _MINUTES)
    usual = _HOURS.mean(lasting, usable)
    variance = (_HOURS.mean(lasting**2, usable) - usual**2).mean(axis=1)
    span = _HOURS.before + 1
    missing = 1 - np.convolve(usable, np.full(span, 1 / span))[: len(usable)]
    tests = (
        (missing, _MISSING),
        (np.sqrt(np.maximum(variance, 0)), _CHANGE),
        (np.sqrt(np.square(powers - usual).mean(axis=1)), _DEPARTURE),
    )
    return np.asarray(np.prod([np.interp(value, ends, (1, 0)) for value, ends in tests], axis=0))

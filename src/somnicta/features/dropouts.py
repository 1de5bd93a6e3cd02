"""Filling short losses of signal, so that they add nothing to the spectrum."""

import numpy as np

from somnicta.core.arrays import Singles, true_runs

_LONGEST_LINE = 0.04  # Seconds. A straight line over more would lose the faster rhythms.


def bridge(epoch: Singles, fs: float) -> None:
    """Fill the NaN of one epoch in place, from its own samples alone.

    A brief loss gets a straight line. A longer one gets the mirror image of the signal beside
    it, tilted to meet both ends, which keeps the spectrum as it was.
    """
    lost = np.isnan(epoch)
    known = np.flatnonzero(~lost)
    epoch[lost] = np.interp(np.flatnonzero(lost), known, epoch[known])
    firsts, lasts = true_runs(lost)
    long = lasts - firsts > _LONGEST_LINE * fs
    for first, last in zip(firsts[long], lasts[long], strict=True):
        if first < epoch.size - last:
            _mirror(epoch[::-1], epoch.size - last, epoch.size - first)
        else:
            _mirror(epoch, first, last)


def _mirror(epoch: Singles, first: int, last: int) -> None:
    image = np.pad(epoch[:first], (0, last - first), mode="reflect")[first:]
    misfit = epoch[last] - image[-1] if last < epoch.size else 0
    epoch[first:last] = image + np.linspace(0, misfit, image.size)

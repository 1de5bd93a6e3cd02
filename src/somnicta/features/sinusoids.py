"""Least squares with many sinusoids of any frequencies, in cycles per sample."""

import math

import numpy as np
from numpy.typing import NDArray

from somnicta.core.arrays import Floats, Mask

Amplitudes = NDArray[np.complex64]


class Sinusoids:
    """Sinusoids of given frequencies, as products of a coarse and a fine table of phases."""

    def __init__(self, rates: Floats, size: int) -> None:
        width = math.isqrt(size) + 1
        angles = 2 * np.pi * (np.outer([1, width], np.arange(width))[..., None] * rates % 1)
        angles = angles.astype(np.float32)
        self.fine, self.coarse = np.cos(angles) + 1j * np.sin(angles)
        self.size = size

    def add_up(self, amplitudes: Amplitudes) -> Floats:
        """The sum of the sinusoids at these complex amplitudes."""
        rows = (self.coarse * amplitudes).conj().view(np.float32) @ self.fine.view(np.float32).T
        return np.asarray(rows.ravel()[: self.size], dtype=np.float64)

    def _project(self, signal: Floats) -> Amplitudes:
        rows = np.zeros((len(self.fine),) * 2, dtype=np.float32)
        rows.ravel()[: self.size] = signal
        partial = (rows @ self.fine.view(np.float32)).view(np.complex64)
        return np.asarray((partial * self.coarse).sum(axis=0).conj())

    def fit(self, signal: Floats, known: Mask) -> tuple[Amplitudes, Floats]:
        """Amplitudes and residual by conjugate gradients, which bear lines that coincide."""
        residual, direction = signal, self._project(signal)
        amplitudes, pull = np.zeros_like(direction), float(np.vdot(direction, direction).real)
        for _ in range(40):
            if pull <= 1e-4 * self.size * (residual @ residual):
                break
            change = self.add_up(direction) * known
            length = pull / float(change @ change)
            amplitudes, residual = amplitudes + length * direction, residual - length * change
            gradient, previous = self._project(residual), pull
            pull = float(np.vdot(gradient, gradient).real)
            direction = gradient + pull / previous * direction
        return amplitudes, residual

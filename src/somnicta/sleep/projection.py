"""Affine maps of feature rows. Scaling, selection and rotation all fold into one."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from somnicta.core.arrays import Floats, Integers
from somnicta.core.state import storable


@storable("affine")
@dataclass(frozen=True, eq=False)
class Affine:
    """The map ``rows @ matrix + offset``.

    Attributes
    ----------
    matrix
        Shape (inputs, outputs).
    offset
        Shape (outputs,).
    """

    matrix: Floats
    offset: Floats

    @classmethod
    def linear(cls, matrix: Floats) -> Self:
        """The map with no offset."""
        return cls(matrix, np.zeros(matrix.shape[1]))

    @classmethod
    def identity(cls, width: int) -> Self:
        """The map that leaves rows as they are."""
        return cls.linear(np.eye(width))

    @classmethod
    def standardising(cls, rows: Floats, weights: Floats | None = None) -> Self:
        """The map that gives each column mean 0 and, unless it is constant, variance 1."""
        mean = np.average(rows, axis=0, weights=weights)
        spread = np.sqrt(np.average(np.square(rows - mean), axis=0, weights=weights))
        spread[np.ptp(rows, axis=0) == 0] = 1.0
        return cls(np.diag(1 / spread), -mean / spread)

    def __call__(self, rows: NDArray[np.floating[Any]]) -> Floats:
        """The image of rows of shape (..., inputs)."""
        return np.asarray(rows @ self.matrix + self.offset)

    def then(self, other: "Affine") -> "Affine":
        """The map that applies this one and then the other."""
        return Affine(self.matrix @ other.matrix, other(self.offset))

    def keeping(self, outputs: Integers) -> "Affine":
        """The same map with only some of its outputs."""
        return Affine(self.matrix[:, outputs], self.offset[outputs])

"""What a patient's labels add to the networks' opinion."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from somnicta.core.arrays import Floats, Integers, softmax
from somnicta.core.state import storable
from somnicta.sleep.projection import Affine

_PENALTY = 30.0


@storable("scalp-correction")
@dataclass(frozen=True, eq=False)
class Correction:
    """A linear term on top of the networks' log odds."""

    term: Affine

    @classmethod
    def fit(cls, cues: Floats, odds: Floats, codes: Integers) -> Self:
        """Fit by logistic regression, shrunk towards no correction."""
        from scipy.optimize import minimize

        design = np.column_stack([cues, np.ones(len(cues))])
        truth = np.eye(odds.shape[1])[codes]

        def cost(flat: Floats) -> tuple[float, Floats]:
            fitted = softmax(odds + design @ flat.reshape(-1, odds.shape[1]))
            loss = _PENALTY / 2 * flat @ flat - np.log((fitted * truth).sum(axis=1)).sum()
            return float(loss), _PENALTY * flat + (design.T @ (fitted - truth)).ravel()

        start = np.zeros(design.shape[1] * odds.shape[1])
        weights = minimize(cost, start, jac=True, method="L-BFGS-B").x.reshape(-1, odds.shape[1])
        return cls(Affine(weights[:-1], weights[-1]))

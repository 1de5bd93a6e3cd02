"""What a patient's labels add to the networks' opinion: a linear term on the log odds."""

import numpy as np

from somnicta.core.arrays import Floats, Integers, Mask, softmax
from somnicta.sleep.context import run_means
from somnicta.sleep.pretrained.ensemble import Opinion

CUE_REACH = 6
"""How many rows back or ahead the cues of a row look."""

_PENALTY = 15.0
# Much of what one night teaches holds only for its scorer and its electrodes, so a correction
# counts for half when it rests on this many nights.
_FEW_NIGHTS = 1.5
_BOUND = 4.0  # Standard deviations.


def cues_of(opinion: Opinion, shapes: Floats, usable: Mask, *, causal: bool) -> Floats:
    """What a correction may depend on, each part scaled by how much it is likely to matter."""
    shapes = shapes.clip(-_BOUND, _BOUND)
    probabilities = np.exp(opinion.odds)
    spans = ((1, 0), (CUE_REACH, 0)) if causal else ((1, 0), (0, 1), (CUE_REACH, CUE_REACH))
    return np.hstack(
        [
            np.ones((len(shapes), 1)),
            shapes,
            run_means(shapes, usable, ((2, 0 if causal else 2),)),
            1.5 * probabilities,
            1.5 * run_means(probabilities, usable, spans),
            np.hstack(opinion.descriptions) * (0.4 / np.sqrt(len(opinion.descriptions))),
        ]
    )


def fit_correction(
    cues: Floats, odds: Floats, codes: Integers, *, n_channels: int, n_nights: int
) -> Floats:
    """Weights of shape (cues, stages), by logistic regression that is shrunk towards none.

    Labels that the networks already expect teach nothing, so a few cannot unlearn the rest.
    """
    from scipy.optimize import minimize

    shape = (cues.shape[1], odds.shape[1])
    truth = np.eye(odds.shape[1])[codes]
    penalty = _PENALTY * n_channels  # Each label comes once for each channel.

    def cost(flat: Floats) -> tuple[float, Floats]:
        fitted = softmax(odds + cues @ flat.reshape(shape))
        loss = penalty / 2 * flat @ flat - np.log(np.vecdot(fitted, truth) + 1e-300).sum()
        return float(loss), penalty * flat + (cues.T @ (fitted - truth)).ravel()

    best = minimize(cost, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B")
    return n_nights / (n_nights + _FEW_NIGHTS) * best.x.reshape(shape)

"""Several networks that vote, on any number of rows in bounded memory."""

from dataclasses import dataclass

import numpy as np

from somnicta.core.arrays import Floats, Mask
from somnicta.core.state import storable
from somnicta.sleep.context import overlapping_blocks
from somnicta.sleep.pretrained.network import Network
from somnicta.sleep.projection import Affine

_BLOCK = 8192  # Rows worked on at once.


@storable("scalp-networks")
@dataclass(frozen=True, eq=False)
class Networks:
    """The trained part of the scalp model.

    Attributes
    ----------
    shape
        Whitens the measures and drops their level, and with it the gain.
    position
        Whitens the differences between the measures of one recording.
    offline, causal
        The networks for each way of staging.
    """

    shape: Affine
    position: Affine
    offline: tuple[Network, ...]
    causal: tuple[Network, ...]

    @property
    def reach(self) -> int:
        """How many rows back or ahead can sway a row."""
        return max(network.reach for network in (*self.offline, *self.causal))

    def probabilities(self, measures: Floats, usable: Mask, *, causal: bool) -> Floats:
        """The networks' mean probability of each stage, of shape (rows, stages)."""
        networks = self.causal if causal else self.offline
        # Live output has to equal causal output, and single precision would round them apart.
        precision = np.float64 if causal else np.float32
        probabilities = np.zeros((len(measures), networks[0].output.bias.size))
        for block, around, inner in overlapping_blocks(len(measures), _BLOCK, self.reach):
            shapes = self.shape(measures[around]).astype(precision)
            positions = self.position(measures[around])
            for network in networks:
                probabilities[block] += network.probabilities(shapes, positions, usable[around])[
                    inner
                ]
        return probabilities / len(networks)

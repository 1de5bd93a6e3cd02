"""Several networks that vote."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from somnicta.core.arrays import Floats, Mask, softmax
from somnicta.core.state import storable
from somnicta.sleep.densities import Reals
from somnicta.sleep.pretrained.network import Network
from somnicta.sleep.projection import Affine


class Opinion(NamedTuple):
    """For each row, the log of the mean probability of each stage, and what each network saw."""

    odds: Floats
    descriptions: list[Reals]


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

    def opinion(self, measures: Floats, usable: Mask, *, causal: bool, timed: bool) -> Opinion:
        """What the networks make of consecutive rows."""
        networks = self.causal if causal else self.offline
        # Live output has to equal causal output, and single precision would round them apart.
        shapes: Reals = self.shape(measures) if causal else self.shape(measures).astype(np.float32)
        positions = self.position(measures)
        seen = [network.describe(shapes, positions, usable, timed=timed) for network in networks]
        votes = [softmax(network.output(own)) for network, own in zip(networks, seen, strict=True)]
        return Opinion(np.log(np.mean(votes, axis=0)), seen)

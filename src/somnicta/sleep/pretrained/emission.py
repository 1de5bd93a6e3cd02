"""The evidence of the scalp model."""

from dataclasses import dataclass

import numpy as np

from somnicta.core.state import storable
from somnicta.sleep.emission import Evidence, Rows
from somnicta.sleep.pretrained.correction import Correction
from somnicta.sleep.pretrained.ensemble import Networks
from somnicta.sleep.pretrained.measures import measure


@storable("scalp")
@dataclass(frozen=True, eq=False)
class ScalpEmission:
    """Weighs the stages of one scalp channel."""

    networks: Networks
    correction: Correction | None = None

    @property
    def memory(self) -> int:
        """How many earlier rows causal evidence for a row can depend on."""
        return self.networks.reach

    def evidence(self, rows: Rows, *, causal: bool) -> Evidence:
        """The evidence in each row. If `causal`, it depends on no later row."""
        measures, measured = measure(rows.values)
        usable = rows.usable & measured
        probabilities = self.networks.probabilities(measures, usable, causal=causal)
        odds = np.log(probabilities)
        if self.correction:
            odds += self.correction.term(self.networks.shape(measures))
        return Evidence(odds, rows.usable & ~usable)

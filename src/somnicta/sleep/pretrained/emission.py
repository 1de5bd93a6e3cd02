"""The evidence of the scalp model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from somnicta.core.arrays import Floats, Mask
from somnicta.core.errors import SomnictaError
from somnicta.core.stages import AWAKE, STAGES
from somnicta.core.state import storable
from somnicta.features.wavelets import TABLE_COLUMNS
from somnicta.sleep.context import overlapping_blocks
from somnicta.sleep.emission import Evidence, Rows, TrainingSet
from somnicta.sleep.pretrained.correction import CUE_REACH, cues_of, fit_correction
from somnicta.sleep.pretrained.ensemble import Networks
from somnicta.sleep.pretrained.measures import is_noise, measure
from somnicta.sleep.pretrained.monotony import monotony
from somnicta.sleep.pretrained.refinement import refine

_BLOCK = 8192  # Rows worked on at once.
_WAKE = STAGES.index(AWAKE)
_MONOTONY = 4.0  # What hours without change add to the log odds of wake.
_FARTHEST = 18.0  # From the usual shape, in SD. One scalp epoch in 10,000 lies beyond 12.


class _Block(NamedTuple):
    """Some rows, their corrected log odds, and the cues for a correction."""

    rows: slice
    odds: Floats
    cues: Floats


@storable("scalp")
@dataclass(frozen=True, eq=False)
class ScalpEmission:
    """Weighs the stages of one scalp channel.

    Attributes
    ----------
    networks
        What was learned from many sleepers.
    corrections
        What one patient's labels added, if any: weights for offline and for causal staging.
    """

    networks: Networks
    corrections: tuple[Floats, ...] = ()

    @property
    def memory(self) -> int:
        """How many earlier rows causal evidence for a row can depend on."""
        return self.networks.reach + CUE_REACH

    def evidence(self, rows: Rows, *, causal: bool) -> Evidence:
        """The evidence in each row. If `causal`, it depends on no later row."""
        measures, familiar = self._measure(rows)
        blocks = self._read(measures, familiar, rows.timed, causal)
        odds = np.vstack([block.odds for block in blocks])
        if rows.timed and not causal:
            features = np.hstack([measures, rows.values[:, len(TABLE_COLUMNS) :]])
            odds = refine(odds, features, familiar & np.isfinite(features).all(axis=1))
        return Evidence(odds, rows.usable & ~familiar)

    def adapted(self, training: TrainingSet) -> Self:
        """The emission model corrected by these labels too."""
        corrections = [self._correction(training, causal) for causal in (False, True)]
        for correction, earlier in zip(corrections, self.corrections, strict=False):
            correction += earlier
        return replace(self, corrections=tuple(corrections))

    def _measure(self, rows: Rows) -> tuple[Floats, Mask]:
        """The measures of each row, and whether it is usable and could be scalp EEG."""
        measures, measured = measure(rows.values)
        near = np.linalg.norm(self.networks.shape(measures), axis=1) < _FARTHEST
        return measures, rows.usable & measured & near & ~is_noise(measures)

    def _read(self, measures: Floats, usable: Mask, timed: bool, causal: bool) -> Iterator[_Block]:
        for own, wide, inner in overlapping_blocks(len(measures), _BLOCK, self.memory):
            shapes, trusted = self.networks.shape(measures[wide]), usable[wide]
            opinion = self.networks.opinion(measures[wide], trusted, causal=causal, timed=timed)
            cues = cues_of(opinion, shapes, trusted, causal=causal)[inner]
            odds = opinion.odds[inner]
            if timed:
                unchanged = monotony(measures[wide], trusted, causal=causal)[inner]
                odds[:, _WAKE] += _MONOTONY * unchanged
            if self.corrections:
                odds += cues @ self.corrections[causal]
            yield _Block(own, odds, cues)

    def _correction(self, training: TrainingSet, causal: bool) -> Floats:
        parts = []
        for table, codes in zip(training.tables, training.codes, strict=True):
            for channel in range(training.n_channels):
                measures, familiar = self._measure(Rows.of(table, channel))
                for own, odds, cues in self._read(measures, familiar, table.timed, causal):
                    known = familiar[own] & (codes[own] >= 0)
                    parts.append((cues[known], odds[known], codes[own][known]))
        cues, odds, codes = map(np.concatenate, zip(*parts, strict=True))
        if not codes.size:
            raise SomnictaError(
                "None of the labelled epochs looks like scalp EEG, so the ready-trained model "
                "cannot adapt to them. Check the channel, or train a model of your own."
            )
        nights = sum(bool((own >= 0).any()) for own in training.codes)
        return fit_correction(cues, odds, codes, n_channels=training.n_channels, n_nights=nights)

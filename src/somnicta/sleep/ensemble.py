"""Discriminants that each see an epoch in another context, and vote."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from somnicta.core.arrays import Floats, Integers, Mask
from somnicta.core.state import storable
from somnicta.sleep.context import overlapping_blocks, run_means
from somnicta.sleep.densities import log_sum_exp
from somnicta.sleep.mixtures import Mixture
from somnicta.sleep.projection import Affine

Reaches = tuple[tuple[int, int], ...]
"""Windows, each as the number of epochs before and after."""

_OFFLINE_REACHES = ((1, 1), (1, 0), (0, 1), (2, 2), (7, 7))
_CAUSAL_REACHES = ((2, 0), (1, 0), (3, 0), (5, 0), (14, 0))
_HIDDEN_UNITS = 64
_WIDTH = 5
_BLOCK = 2048
BOUND = 4.0  # Standard deviations. A discriminant would trust a wilder value without limit.


@storable("views")
@dataclass(frozen=True, eq=False)
class Views:
    """Widens each row with its context and with nonlinear units.

    Attributes
    ----------
    scores
        A first linear score for each stage.
    hidden
        Random soft thresholds, mostly along the directions in which the stages differ.
    reaches
        The first window averages the features, and the others average the scores.
    """

    scores: Affine
    hidden: Affine
    reaches: Reaches

    @classmethod
    def fit(cls, rows: Floats, codes: Integers, n_stages: int, reaches: Reaches) -> Self:
        """Fit to labelled, standardised rows."""
        generator = np.random.default_rng(0)
        rows = rows.clip(-BOUND, BOUND)

        def unit(weights: Floats) -> Floats:
            return np.asarray(weights / ((rows @ weights).std(axis=0) + 1e-9))

        weights = Mixture.fit(rows, codes, n_stages, shrinkage=0.2).discriminant.matrix
        scores = unit(weights - weights.mean(axis=1, keepdims=True))
        along = unit(scores @ generator.normal(size=(n_stages, _HIDDEN_UNITS)))
        directions = along + unit(generator.normal(size=along.shape)) / 2
        anchors = rows[generator.integers(len(rows), size=_HIDDEN_UNITS)]
        hidden = Affine(directions, -np.vecdot(anchors, directions.T))
        return cls(Affine.linear(scores), hidden, reaches)

    def __call__(self, rows: Floats, usable: Mask) -> list[Floats]:
        """What each member of the ensemble sees."""
        rows = rows.clip(-BOUND, BOUND)
        near = run_means(rows, usable, self.reaches[:1])
        steps, wide = np.hsplit(run_means(self.scores(rows), usable, self.reaches[1:]), 2)
        hidden = np.tanh(self.hidden((rows + 3 * near) / 4))
        return [
            np.hstack([rows, *context]) for context in ([steps], [near], [wide], [steps, hidden])
        ]


@storable("ensemble")
@dataclass(frozen=True, eq=False)
class Ensemble:
    """One mixture discriminant for each view.

    Attributes
    ----------
    views
        What the members see.
    members
        Each scores the same number of components for every stage.
    """

    views: Views
    members: tuple[Affine, ...]

    @classmethod
    def fit(
        cls, rows: Floats, usable: Mask, codes: Integers, n_stages: int, *, causal: bool
    ) -> Self:
        """Fit to standardised rows. Unlabelled ones, with a negative code, serve as context."""
        labelled = usable & (codes >= 0)
        codes = codes[labelled]
        reaches = _CAUSAL_REACHES if causal else _OFFLINE_REACHES
        views = Views.fit(rows[labelled], codes, n_stages, reaches)
        # The last view is nonlinear already, and needs no mixture.
        widths = (_WIDTH, _WIDTH, _WIDTH, 1)
        members = (
            Mixture.fit(view[labelled], codes, n_stages, width=width, seed=seed)
            for seed, (view, width) in enumerate(zip(views(rows, usable), widths, strict=True))
        )
        return cls(views, tuple(member.discriminant for member in members))

    @property
    def memory(self) -> int:
        """How far from an epoch its context reaches."""
        return max(map(max, self.views.reaches))

    def log_likelihood(self, rows: Floats, usable: Mask) -> Floats:
        """The members' mean log-likelihood, of shape (epochs, stages)."""
        n_stages = self.views.scores.offset.size
        total = np.zeros((len(rows), n_stages))
        for own, wide, inner in overlapping_blocks(len(rows), _BLOCK, self.memory):
            views = self.views(rows[wide], usable[wide])
            for member, view in zip(self.members, views, strict=True):
                by_stage = member(view[inner]).reshape(total[own].size, -1)
                total[own] += log_sum_exp(by_stage).reshape(-1, n_stages)
        return total / len(self.members)

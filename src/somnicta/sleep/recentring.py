"""Following the slow change of a patient's features from the training night to another."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from somnicta.core.arrays import Floats, Integers, Mask, softmax
from somnicta.core.state import storable
from somnicta.sleep.context import window_mean
from somnicta.sleep.mixtures import Mixture
from somnicta.sleep.projection import Affine

_ROUNDS = 3
_VARIED = (0.45, 0.65)  # Spread of the stages, over that in training: from no trust to full trust.
_NOTICED = (0.5, 1.0)  # Size of a shift, in SD: from left alone to removed in full.
_FOREIGN = (3.0, 6.0)  # SD by which the mean lies off every mix of stages.
_OUTLIER_MARGIN = 3.0


@storable("recentring")
@dataclass(frozen=True, eq=False)
class Recentring:
    """Finds the offset that a recording's rows have in common, and the rows that fit nowhere.

    The offset is the mean difference between rows and the components that they seem to belong
    to. A day awake could pass for a shifted night, so the offset is removed only where the rows
    vary as a mix of stages does, which no offset can feign.

    Attributes
    ----------
    means
        Shape (components, columns).
    discriminant
        Scores the components.
    whitener
        Takes deviations to uncorrelated units of 1 SD.
    axes
        The main directions in which the stages differ, scaled to variance 1 in training.
    limit
        The squared distance from its component beyond which a row is an outlier.
    reach
        How many epochs on each side share an offset.
    """

    means: Floats
    discriminant: Affine
    whitener: Floats
    axes: Floats
    limit: float
    reach: int

    @classmethod
    def fit(cls, rows: Floats, codes: Integers, n_stages: int, reach: int) -> Self:
        """Fit to labelled, standardised rows."""
        mixture = Mixture.fit(rows, codes, n_stages, width=2, shrinkage=0.1)
        filled = np.flatnonzero(mixture.shares)
        means, whitener = mixture.means[filled], mixture.whitener
        discriminant = mixture.discriminant.keeping(filled)
        stages = Mixture.fit(rows, codes, n_stages, shrinkage=0.1)
        between = np.cov((stages.means @ stages.whitener)[codes], rowvar=False, bias=True)
        directions = np.linalg.eigh(np.atleast_2d(between))[1][:, ::-1]
        axes = stages.whitener @ directions[:, : min(2, n_stages - 1)]
        distances = _squared(rows - softmax(discriminant(rows)) @ means, whitener)
        usual = max(np.quantile(distances, 0.99), 2 * rows.shape[1] + 10)
        # Few rows lie closer to their own fit than new rows will.
        limit = _OUTLIER_MARGIN * usual * (1 + 2 * rows.shape[1] / len(rows))
        axes /= (rows @ axes).std(axis=0) + 1e-9
        return cls(means, discriminant, whitener, axes, float(limit), reach)

    @property
    def memory(self) -> int:
        """How far the offset of a row can depend on other rows."""
        return (_ROUNDS + 1) * self.reach

    def correct(self, rows: Floats, usable: Mask, *, causal: bool) -> tuple[Floats, Floats]:
        """The rows without their offset, and the share of it, from 0 to 1, that was removed."""
        local = partial(window_mean, before=self.reach, after=0 if causal else self.reach)
        # Where no mix of stages explains the mean, as at another gain, all of it is offset.
        centre = local(rows, usable)
        offset = centre * _ramp(np.sqrt(self._unexplained(centre)), _FOREIGN)[:, None]
        for _ in range(_ROUNDS):
            residuals = rows - self._expected(rows - offset)
            counted = usable & (_squared(residuals - offset, self.whitener) < self.limit)
            offset = local(residuals, counted)
        size = np.sqrt(_squared(offset, self.whitener))
        if size.max(initial=0) < _NOTICED[0]:
            return rows, np.zeros(len(rows))
        both = np.hstack([rows, rows @ self.axes])
        centre = local(both, counted)
        variance = np.maximum(local(both**2, counted) - centre**2, 1e-9)
        width = rows.shape[1]
        trust = _ramp(np.exp(np.log(variance[:, width:]).mean(axis=1)), _VARIED)
        trust *= _ramp(size, _NOTICED)
        # The spread also depends on the mix of stages, so it is restored only half way.
        stretch = variance[:, :width].clip(1 / 4, 4) ** (-trust[:, None] / 4) - 1
        return rows - trust[:, None] * offset + stretch * (rows - centre[:, :width]), trust

    def outliers(self, rows: Floats) -> Mask:
        """Which rows are far from every component."""
        return _squared(rows - self._expected(rows), self.whitener) > self.limit

    def _expected(self, rows: Floats) -> Floats:
        return softmax(self.discriminant(rows)) @ self.means

    def _unexplained(self, centres: Floats) -> Floats:
        """The squared distance of each centre from the nearest blend of components."""
        basis = np.linalg.qr((self.means @ self.whitener).T)[0]
        inside = _squared(centres, self.whitener @ basis)
        return np.maximum(_squared(centres, self.whitener) - inside, 0)


def _squared(deviations: Floats, whitener: Floats) -> Floats:
    white = deviations @ whitener
    return np.asarray(np.vecdot(white, white))


def _ramp(values: Floats, ends: tuple[float, float]) -> Floats:
    return np.interp(values, ends, (0.0, 1.0))

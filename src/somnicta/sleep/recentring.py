"""Following the slow change of a patient's features from the training night to another."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from somnicta.core.arrays import Floats, Integers, Mask, softmax
from somnicta.core.state import storable
from somnicta.sleep.context import LiveWindow, Window
from somnicta.sleep.mixtures import Mixture
from somnicta.sleep.projection import Affine

_ROUNDS = 3
_VARIED = (0.25, 0.5)  # Variety over that in training: from no trust to full trust.
_NOTICED = (0.5, 1.0)  # Size of a shift, in SD: from left alone to removed in full.
_STRANGE = (0.05, 0.25)  # Excess of the log squared distance: from no trust to full trust.
_BETTER = 0.01  # The fall in log squared distance for which a larger offset is believed.
_OUTLIER_MARGIN = 3.0
_MOVED_MARGIN = 3.0

_Window = Window | LiveWindow


class _Settled(NamedTuple):
    offset: Floats
    counted: Mask
    misfit: Floats


@storable("recentring")
@dataclass(frozen=True, eq=False)
class Recentring:
    """Finds the offset that a recording's rows have in common, and the rows that fit nowhere.

    The offset is the mean difference between rows and the components that they seem to belong
    to. A day awake could pass for a shifted night, so the offset is removed only where the rows
    fit worse than those of training, and vary as a mix of stages does, which no offset can feign.

    Attributes
    ----------
    means
        Shape (components, columns).
    discriminant
        Scores the components.
    whitener
        Takes deviations to uncorrelated units of 1 SD.
    axes
        The main directions in which the stages differ.
    variety
        How the training rows ranged along them.
    usual
        For each component, the mean log squared distance of its training rows.
    limit
        The squared distance from its component beyond which a row is an outlier.
    reach
        How many epochs on each side share an offset.
    """

    means: Floats
    discriminant: Affine
    whitener: Floats
    axes: Floats
    variety: float
    usual: Floats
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
        shares = softmax(discriminant(rows))
        distances = _squared(rows - shares @ means, whitener)
        usual = np.log1p(distances) @ shares / (shares.sum(axis=0) + 1e-9)
        far = max(np.quantile(distances, 0.99), 2 * rows.shape[1] + 10)
        # Few rows lie closer to their own fit than new rows will.
        limit = _OUTLIER_MARGIN * far * (1 + 2 * rows.shape[1] / len(rows))
        everywhere = Window(len(rows), len(rows))
        variety = _variety(rows @ axes, distances < limit, everywhere)[0]
        return cls(means, discriminant, whitener, axes, float(variety), usual, float(limit), reach)

    @property
    def memory(self) -> int:
        """How far the offset of a row can depend on other rows."""
        return (_ROUNDS + 3) * self.reach + 1

    def strangeness(self, rows: Floats, usable: Mask, window: _Window) -> Floats:
        """How much worse than in training the rows around each row fit, from 0 to 1."""
        shares = softmax(self.discriminant(rows))
        excess = self._misfit(rows - shares @ self.means) - shares @ self.usual[:, None]
        return _ramp(window.mean(excess, usable)[:, 0], _STRANGE)

    def correct(
        self, rows: Floats, usable: Mask, strangeness: Floats, window: _Window
    ) -> tuple[Floats, Floats]:
        """The rows without their offset, and the share of it, at most `strangeness`, removed."""
        offset, counted = self._offset(rows, usable, window)
        trust = strangeness * _ramp(np.sqrt(_squared(offset, self.whitener)), _NOTICED)
        trust *= _ramp(_variety(rows @ self.axes, counted, window) / self.variety, _VARIED)
        centre = window.mean(rows, counted)
        # The spread also depends on the mix of stages, so it is restored only in part.
        variance = (window.mean(rows**2, counted) - centre**2).clip(1 / 16, 16)
        stretch = variance ** (-trust[:, None] / 3) - 1
        return rows - trust[:, None] * offset + stretch * (rows - centre), trust

    def outliers(self, rows: Floats, moved: Floats) -> Mask:
        """Which rows are far from every component. Rows that were moved are given more room."""
        distances = _squared(rows - self._expected(rows), self.whitener)
        return distances > self.limit * (1 + _MOVED_MARGIN * moved)

    def _misfit(self, residuals: Floats) -> Floats:
        distances = np.minimum(_squared(residuals, self.whitener), 3 * self.limit)
        return np.log1p(distances)[:, None]

    def _offset(self, rows: Floats, usable: Mask, window: _Window) -> tuple[Floats, Mask]:
        """Each row's offset, and the rows that it rests on.

        The search can settle on the wrong stages, so it starts from two guesses: that nothing
        moved, and that the stages are mixed as in training.
        """
        centre = window.mean(rows, usable)
        still, moved = (self._settle(rows, usable, at, window) for at in (0 * centre, centre))
        better = moved.misfit < still.misfit - _BETTER
        return (
            np.where(better[:, None], moved.offset, still.offset),
            np.where(better, moved.counted, still.counted),
        )

    def _settle(self, rows: Floats, usable: Mask, offset: Floats, window: _Window) -> _Settled:
        for _ in range(_ROUNDS):
            residuals = rows - self._expected(rows - offset)
            counted = usable & (_squared(residuals - offset, self.whitener) < self.limit)
            offset = window.mean(residuals, counted)
        misfit = window.mean(self._misfit(residuals - offset), usable)
        return _Settled(offset, counted, misfit[:, 0])

    def _expected(self, rows: Floats) -> Floats:
        return softmax(self.discriminant(rows)) @ self.means


def _variety(positions: Floats, counted: Mask, window: _Window) -> Floats:
    """How widely rows range, and how lastingly: stages last, but restless wake only flickers."""
    centre = window.mean(positions, counted)
    variance = np.maximum(window.mean(positions**2, counted) - centre**2, 1e-9)
    steps = positions - window.previous(positions)
    paired = counted & (window.previous(counted[:, None].astype(np.float64))[:, 0] > 0)
    flicker = window.mean(steps**2 / 2, paired)
    lasting = np.maximum(1 - flicker / variance, 0.05)
    return np.asarray(np.exp(np.log(variance * lasting**3).mean(axis=1)))


def _squared(deviations: Floats, whitener: Floats) -> Floats:
    white = deviations @ whitener
    return np.asarray(np.vecdot(white, white))


def _ramp(values: Floats, ends: tuple[float, float]) -> Floats:
    return np.interp(values, ends, (0.0, 1.0))

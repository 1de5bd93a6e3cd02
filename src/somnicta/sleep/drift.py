"""Carrying a model to a recording whose features have drifted.

Matching a recording's mean and spread to those of training would take a different mix of stages
for drift. So the match is made to the training stages mixed as they are in the recording, and
the rows are left alone unless moving them makes them clearly more likely.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np

from somnicta.core.arrays import Floats, Integers, Mask, softmax
from somnicta.core.state import storable
from somnicta.sleep.densities import Gaussians, Moments, Reals, evenly, log_sum_exp
from somnicta.sleep.projection import Affine
from somnicta.sleep.scaling import Scaling

FEWEST_ROWS = 20
"""With fewer usable rows than this, drift cannot be told from chance and nothing is moved."""

_MOST_ROWS = 3000  # Enough to settle a mean and a spread.
_MOST_CLUSTERS = 6
_POOLING = 30.0
_DIAGONAL = 0.02
_ROUNDS = 12
_FENCE = 4  # Central ranges beyond which a value is an artefact: about 11 SD.
_LEAST_GAIN = 0.02  # Nats per row and column by which a map must beat leaving the rows alone.
_MIX_PENALTY = 0.05  # Breaks ties in favour of the training mix.
_LARGEST_LOG = 80  # Single precision holds no more.
_STRAY = 10  # Nats below the median row, plus one for each column, from which a row is a stray.


@dataclass(frozen=True, eq=False)
class Correction:
    """A scale and a shift for each column or, where it holds linear power, for its log."""

    affine: Affine
    logged: Mask

    def __call__(self, values: Reals) -> Floats:
        """The corrected rows."""
        scale, shift, logged = np.diag(self.affine.matrix), self.affine.offset, self.logged
        moved = values * scale + shift
        logs = _with_logs(values, logged)[:, logged] * scale[logged] + shift[logged]
        powers = np.exp(np.minimum(logs, _LARGEST_LOG))
        moved[:, logged] = np.where(values[:, logged] <= 0, 0, powers)
        return np.asarray(moved)


class _Match(NamedTuple):
    """A map, the mix of components that it implies, and how well the two explain the rows."""

    affine: Affine
    shares: Floats
    score: float
    explained: Mask


@storable("drift-template")
@dataclass(frozen=True, eq=False)
class Template:
    """How the training rows were distributed: a mixture with a component per stage.

    Attributes
    ----------
    components
        The density of each component.
    variances
        Shape (components, columns).
    shares
        The share of the training rows in each component.
    logged
        The columns whose logs the components describe.
    """

    components: Gaussians
    variances: Floats
    shares: Floats
    logged: Mask

    @classmethod
    def fit(cls, values: Reals, codes: Integers | None = None, *, logs: bool = True) -> Self:
        """Describe rows by their stage codes or, without any, by the clusters that they form.

        Rows with a negative code, a missing value or a gross artefact are left out. With `logs`,
        columns of linear power are described by their logs, in which a gain is a shift.
        """
        logged = _powers(values) if logs else np.zeros(values.shape[1], dtype=bool)
        values = _with_logs(values, logged)
        kept = _typical(values, np.ones(len(values), dtype=bool) if codes is None else codes >= 0)
        rows = values[kept]
        if codes is None:
            return replace(cls._clustered(rows), logged=logged)
        stages, dense = np.unique(codes[kept], return_inverse=True)
        mixture = cls._of(Moments.of(rows, dense, len(stages)))._settled(rows, rounds=2)
        return replace(mixture, logged=logged)

    def match(self, values: Reals) -> Correction:
        """What carries drifted rows onto the template."""
        values = _with_logs(values, self.logged)
        rows = values[_typical(values, np.ones(len(values), dtype=bool))]
        return Correction(self._best_map(rows), self.logged)

    def membership(self, values: Floats) -> Floats:
        """The probability that each row belongs to each component, at the rows' own mix."""
        log_density = self.components.log_density(_with_logs(values, self.logged))
        return softmax(log_density + np.log(mixing_shares(log_density)))

    def _best_map(self, rows: Floats) -> Affine:
        unmoved = Affine.identity(rows.shape[1])
        if len(rows) < FEWEST_ROWS:
            return unmoved
        as_given = self._judge(rows, unmoved)
        as_trained = self._judge(rows, self._moment_map(rows, self.shares))
        # Rows that drifted far and lack most stages are near neither of those two.
        pairs = (self._judge(rows, self._moment_map(rows, mix)) for mix in self._pair_mixes())
        starts = (as_given, as_trained, max(pairs, key=_score, default=as_trained))
        best = max(as_trained, *(self._refine(rows, start) for start in starts), key=_score)
        clear = best.score - as_given.score > least_gain(*rows.shape)
        return best.affine if clear else unmoved

    @classmethod
    def _of(cls, moments: Moments) -> Self:
        components = Gaussians.of(moments, moments.covariances(_POOLING, _DIAGONAL))
        counts = np.maximum(moments.counts, 1e-9)
        variances = np.einsum("sii->si", moments.scatters) / counts[:, None]
        return cls(components, variances, counts / counts.sum(), np.zeros(variances.shape[1], bool))

    @classmethod
    def _clustered(cls, rows: Floats) -> Self:
        """Halve the widest cluster again and again, and keep the mixture with the best BIC."""
        white = Affine.standardising(rows)(rows)
        mixtures = [cls._of(Moments.weighted(rows, np.ones((len(rows), 1))))]
        for count in range(1, _MOST_CLUSTERS):
            codes = mixtures[-1]._joint(rows).argmax(axis=1)
            moments = Moments.of(white, codes, count)
            spreads, axes = np.linalg.eigh(moments.scatters)
            widest = spreads[:, -1].argmax()
            beyond = (white - moments.means[widest]) @ axes[widest, :, -1] > 0
            codes[(codes == widest) & beyond] = count
            mixtures.append(cls._of(Moments.of(rows, codes, count + 1))._settled(rows, rounds=3))
        cost = (rows.shape[1] + 1) * np.log(len(rows))
        return max(mixtures, key=lambda m: log_sum_exp(m._joint(rows)).sum() - cost * len(m.shares))

    def _joint(self, rows: Floats) -> Floats:
        return self.components.log_density(rows) + np.log(self.shares)

    def _settled(self, rows: Floats, rounds: int) -> Self:
        """The mixture after rounds of EM, so that it sees its own rows as `match` will."""
        for _ in range(rounds):
            joint = self._joint(rows)
            fits = log_sum_exp(joint)
            explained = fits > _stray_level(fits, rows)
            self = self._of(Moments.weighted(rows, softmax(joint) * explained[:, None]))
        return self

    def _pair_mixes(self) -> Iterator[Floats]:
        for pair in combinations(range(len(self.shares)), 2):
            mix = self.shares * np.isin(range(len(self.shares)), pair)
            yield mix / mix.sum()

    def _moment_map(self, rows: Floats, shares: Floats) -> Affine:
        """The map that gives the rows the mean and variance of the components at that mix."""
        mean = shares @ self.components.means
        variance = shares @ (self.variances + np.square(self.components.means - mean))
        # A column that mostly sits at one value, such as its limit, has no scale to match.
        varied = ((rows == np.median(rows, axis=0)).mean(axis=0) < 0.5) & (variance > 0)
        scale = np.sqrt(np.divide(variance, rows.var(axis=0), np.ones_like(mean), where=varied))
        return Affine(np.diag(scale), mean - scale * rows.mean(axis=0))

    def _judge(self, rows: Floats, affine: Affine) -> _Match:
        log_density = self.components.log_density(affine(rows))
        shares = mixing_shares(log_density)
        fits = log_sum_exp(log_density + np.log(shares))
        level = _stray_level(fits, rows)
        surprise = shares @ np.log(shares / self.shares)
        # Without the Jacobian, squeezing all rows onto the tallest peak would win.
        jacobian = np.log(np.diag(affine.matrix)).sum()
        score = np.maximum(fits, level).mean() + jacobian - _MIX_PENALTY * surprise
        return _Match(affine, shares, float(score), fits > level)

    def _refine(self, rows: Floats, match: _Match) -> _Match:
        """Alternate between the map for a mix and the mix under that map, while it helps."""
        best = self._judge(rows, self._moment_map(rows[match.explained], match.shares))
        for _ in range(_ROUNDS):
            match = self._judge(rows, self._moment_map(rows[best.explained], best.shares))
            if match.score < best.score + 1e-4:
                break
            best = match
        return best


def _score(match: _Match) -> float:
    return match.score


def _stray_level(fits: Floats, rows: Floats) -> float:
    """The log-likelihood below which a row fits no stage, and so must not steer a map."""
    return float(np.median(fits) - _STRAY - rows.shape[1])


def _powers(values: Reals) -> Mask:
    """Which columns behave like linear power."""
    rows = values[np.isfinite(values).all(axis=1)]
    rows = rows[evenly(len(rows), _MOST_ROWS)]
    return np.asarray(Scaling.fit(rows).logged & ((rows > 0).mean(axis=0) > 0.9))


def _with_logs(values: Reals, logged: Mask) -> Floats:
    rows = values.astype(np.float64)
    rows[:, logged] = np.log(np.where(rows[:, logged] > 0, rows[:, logged], np.nan))
    return rows


def mixing_shares(log_density: Floats) -> Floats:
    """The mix of components under which rows with these log densities are most likely."""
    likelihood = softmax(log_density)
    shares = np.full(likelihood.shape[1], 1 / likelihood.shape[1])
    for _ in range(8):
        shares = shares * ((1 / (likelihood @ shares)) @ likelihood) / len(likelihood) + 1e-12
    return shares


def least_gain(n_rows: int, n_columns: int) -> float:
    """Nats per row by which a map must beat leaving rows alone: its BIC cost, and a margin."""
    return float(n_columns * (np.log(n_rows) / n_rows + _LEAST_GAIN))


def _typical(values: Reals, wanted: Mask) -> Integers:
    """An even sample of the wanted rows that are complete and hold no gross artefact."""
    rows = np.flatnonzero(wanted & np.isfinite(values).all(axis=1))
    rows = rows[evenly(len(rows), _MOST_ROWS)]
    if len(rows) < FEWEST_ROWS:
        return rows
    low, high = np.quantile(values[rows], [0.1, 0.9], axis=0)
    reach = np.where(high > low, _FENCE * (high - low), np.inf)
    inside = ((values[rows] >= low - reach) & (values[rows] <= high + reach)).all(axis=1)
    return rows[inside] if inside.mean() > 0.5 else rows

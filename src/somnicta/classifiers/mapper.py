"""The published mapping of drifted features onto a template."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, Literal, TypedDict, get_args

import numpy as np
from numpy.typing import ArrayLike

from somnicta.classifiers.base import EpochClassifier
from somnicta.classifiers.inputs import check_option
from somnicta.core.arrays import Floats, Mask
from somnicta.core.errors import SomnictaError, warn
from somnicta.core.stages import UNKNOWN
from somnicta.sleep.densities import evenly, log_sum_exp
from somnicta.sleep.drift import FEWEST_ROWS, Template, least_gain, mixing_shares
from somnicta.sleep.published.histograms import Bins, divergence
from somnicta.sleep.published.scorer import complete
from somnicta.sleep.published.selection import balanced_rows

MapMethod = Literal["moments", "genetic", "likelihood", "random"]

_MOST_COUNTED = 3000  # Rows in the histograms of a search.
_MOST_WEIGHED = 300  # Rows whose likelihood a search weighs, which costs far more.
_NUDGE = 0.01
_UNLABELLED = ("", UNKNOWN)


class Transform(TypedDict):
    """For each column, ``(x - centre) * scale + centre + translate``."""

    translate: Floats
    scale: Floats


class StoredMap(TypedDict):
    """A fitted transform, the divergence that it leaves, and the centre about which it scales."""

    transformation: Transform
    cost: float
    centre: Floats


@dataclass(frozen=True, eq=False)
class _Reference:
    name: str
    rows: Floats
    bins: Bins
    mixture: Template


class Mapper:
    """Carries the features of a drifted recording onto those of a template.

    Call `create_template`, then `map`. A map scales each column about the mean of the rows that
    it was fitted to, and then shifts it. Rows with NaN are mapped but not fitted to.

    Attributes
    ----------
    N
        How many transforms `fit_map` tries.
    SHIFT_RANGE, SCALE_RANGE
        The bounds of the three searches. `fit_moments` has none.
    COREGISTRATION_CLASS_BAN
        Stages that `fit_map` does not match.
    MAPS
        The map of each name.
    TEMPLATE, TEMPLATE_CLASS, CLASSES, X_RANGE
        The template's histograms, those of each of its stages, the stages, and the range of each
        column's bins.
    """

    def __init__(self) -> None:
        self.N = 1000
        self.SHIFT_RANGE = [-5.0, 5.0]
        self.SCALE_RANGE = [0.9, 1.25]
        self.COREGISTRATION_CLASS_BAN = ["N1"]
        self.MAPS: dict[str, StoredMap] = {}
        self._reference: _Reference | None = None

    def create_template(
        self, x: ArrayLike, y: ArrayLike | None = None, name: str = "Template"
    ) -> None:
        """Take rows of shape (epochs, features) as the template, and forget all earlier maps.

        Labels in `y` tell the stages apart, with ``""`` for none. Without them, clusters stand
        in. `name` is what messages call the template.
        """
        rows, kept = _fitting_rows(_matrix(x))
        labels = _labels(y, kept)
        self.CLASSES = np.setdiff1d(labels, _UNLABELLED)
        codes = np.where(np.isin(labels, self.CLASSES), np.searchsorted(self.CLASSES, labels), -1)
        mixture = Template.fit(rows, codes if len(self.CLASSES) > 1 else None, logs=False)
        bins = Bins.around(rows)
        self._reference = _Reference(name, rows[evenly(len(rows), _MOST_COUNTED)], bins, mixture)
        self.X_RANGE, self.TEMPLATE = bins.limits, bins.histograms(rows)
        self.TEMPLATE_CLASS = {c: bins.histograms(rows[labels == c]) for c in self.CLASSES.tolist()}
        self.MAPS = {}

    def get_probabilities(self, x: ArrayLike) -> Floats:
        """The histogram of each column over the template's bins, of shape (features, 200)."""
        rows, _ = _fitting_rows(self._rows(x), fewest=1)
        return self._template().bins.histograms(rows)

    def map(
        self,
        x: ArrayLike,
        name: str,
        model: EpochClassifier | None = None,
        popsize: int = 15,
        seed: int | None = None,
        *,
        method: MapMethod | None = None,
        **de_kwargs: Any,
    ) -> Floats:
        """A mapped copy of rows. The map is fitted once for each name, and then reused.

        Parameters
        ----------
        x
            Shape (epochs, features).
        name
            What the map is stored under, in `MAPS`.
        model, popsize, seed, **de_kwargs
            Passed to the search.
        method
            ``"moments"`` is `fit_moments`, and the default. Given a `model` the default is
            ``"likelihood"``, `fit_genetic_likelihood`, and given `de_kwargs` it is ``"genetic"``,
            `fit_genetic`. ``"random"`` takes the best of `fit_map`.
        """
        rows = self._rows(x)
        method = method or ("likelihood" if model else "genetic" if de_kwargs else "moments")
        check_option("method", method, get_args(MapMethod))
        if name not in self.MAPS:
            if method == "moments":
                transform, cost = self.fit_moments(rows)
            elif method == "genetic":
                transform, cost = self.fit_genetic(rows, None, popsize, seed, **de_kwargs)
            elif method == "likelihood":
                search = self.fit_genetic_likelihood
                transform, cost = search(rows, None, popsize, model, seed, **de_kwargs)
            else:
                costs, transforms = self.fit_map(rows)
                transform, cost = transforms[costs.argmin()], float(costs.min())
            centre = rows[complete(rows)].mean(axis=0)
            self.MAPS[name] = StoredMap(transformation=transform, cost=cost, centre=centre)
        return _apply(rows, self.MAPS[name]["transformation"], self.MAPS[name]["centre"])

    def fit_moments(self, x: ArrayLike) -> tuple[Transform, float]:
        """Match each column's mean and variance to the template's stages, mixed as they are in `x`.

        Returns the transform, which is none unless the drift is clear, and the divergence of the
        mapped rows' histograms from the template's.
        """
        rows, _ = _fitting_rows(self._rows(x))
        affine, centre = self._template().mixture.match(rows).affine, rows.mean(axis=0)
        transform = Transform(translate=affine(centre) - centre, scale=affine.matrix.sum(axis=0))
        return transform, self._cost(rows, transform)

    def fit_genetic(
        self,
        x: ArrayLike,
        y: ArrayLike | None = None,
        popsize: int = 15,
        seed: int | None = None,
        **de_kwargs: Any,
    ) -> tuple[Transform, float]:
        """Search for the transform whose histograms diverge least from the template's.

        The template's stages are first weighted as they are mixed in `x`: by the labels `y` if
        all of them are the template's, and otherwise by estimate. `popsize`, `seed` and
        `de_kwargs` go to `scipy.optimize.differential_evolution`. Returns as `fit_moments` does.
        """
        rows, kept = _fitting_rows(self._rows(x))
        target, bins = self._remixed(rows, _labels(y, kept)), self._template().bins
        sample, centre = rows[evenly(len(rows), _MOST_COUNTED)], rows.mean(axis=0)

        def cost(transform: Transform) -> float:
            return divergence(target, bins.histograms(_apply(sample, transform, centre)))

        # The template's histograms are a sample too, so chance moves the cost twice as much.
        return self._evolve(cost, rows, len(sample) // 2, popsize, seed, de_kwargs)

    def fit_genetic_likelihood(
        self,
        x: ArrayLike,
        y: ArrayLike | None = None,
        popsize: int = 15,
        model: EpochClassifier | None = None,
        seed: int | None = None,
        **de_kwargs: Any,
    ) -> tuple[Transform, float]:
        """As `fit_genetic`, but for the highest mean log-likelihood under a fitted `model`.

        `x` must have passed through the model's ``transform``. A row that `y` labels with one of
        the model's stages is judged under that stage alone.
        """
        if model is None:
            raise SomnictaError("The likelihood search needs a fitted classifier as model.")
        rows, kept = _fitting_rows(self._rows(x))
        chosen, centre = evenly(len(rows), _MOST_WEIGHED), rows.mean(axis=0)
        named = _labels(y, kept)[chosen, None] == model.STATES.astype(str)
        excluded = named.any(axis=1, keepdims=True) & ~named
        jacobian = _stretching_costs(model, self._template().rows)

        def cost(transform: Transform) -> float:
            fit = _mean_fit(model, _apply(rows[chosen], transform, centre), excluded)
            return -float(fit + jacobian @ np.log(transform["scale"]))

        return self._evolve(cost, rows, len(chosen), popsize, seed, de_kwargs)

    def fit_map(
        self,
        x: ArrayLike,
        y: ArrayLike | None = None,
        bias: Mapping[str, float] = MappingProxyType({"REM": 2}),
    ) -> tuple[Floats, list[Transform]]:
        """The cost of each of `N` random transforms, always the same ones, and the transforms.

        The cost is the divergence from the template. With labels `y` (``""`` for none) the stages
        are balanced first, and each one's own divergence is added, times its `bias`.
        """
        rows, kept = _fitting_rows(self._rows(x))
        centre, bins = rows.mean(axis=0), self._template().bins
        terms = [(1.0, self.TEMPLATE, rows)]
        if y is not None:
            if not self.TEMPLATE_CLASS:
                raise SomnictaError("Labels need a labelled template. Pass y to create_template.")
            labels = _labels(y, kept)
            balanced = balanced_rows(np.unique(labels, return_inverse=True)[1])
            terms = [(1.0, self.TEMPLATE, rows[balanced])] + [
                (bias.get(stage, 1.0), histograms, rows[labels == stage])
                for stage, histograms in self.TEMPLATE_CLASS.items()
                if stage in labels and stage not in self.COREGISTRATION_CLASS_BAN
            ]
        # The legacy generator, in a private instance, repeats the published draws.
        low, high = self._bounds().T
        draws = np.random.RandomState(0).uniform(low, high, (self.N, len(low)))
        transforms, costs = [_split(draw) for draw in draws], np.zeros(self.N)
        for weight, target, members in terms:
            sample = members[evenly(len(members), _MOST_COUNTED)]
            moved = (bins.histograms(_apply(sample, each, centre)) for each in transforms)
            costs += [weight * divergence(target, histograms) for histograms in moved]
        return costs, transforms

    def _template(self) -> _Reference:
        if self._reference is None:
            raise SomnictaError("There is no template. Call create_template first.")
        return self._reference

    def _rows(self, x: ArrayLike) -> Floats:
        rows, template = _matrix(x), self._template()
        if rows.shape[1] != template.rows.shape[1]:
            raise SomnictaError(
                f'x has {rows.shape[1]} columns, but the template "{template.name}" has '
                f"{template.rows.shape[1]}. Give the same features."
            )
        return rows

    def _cost(self, rows: Floats, transform: Transform) -> float:
        mapped = _apply(rows, transform, rows.mean(axis=0))
        return divergence(self.TEMPLATE, self._template().bins.histograms(mapped))

    def _bounds(self) -> Floats:
        return np.repeat([self.SHIFT_RANGE, self.SCALE_RANGE], len(self.TEMPLATE), axis=0)

    def _remixed(self, rows: Floats, labels: Any) -> Floats:
        """The template's histograms, had its stages been mixed as they are in these rows."""
        if np.isin(labels, self.CLASSES).all():
            parts = (np.mean(labels == c) * each for c, each in self.TEMPLATE_CLASS.items())
            return np.asarray(sum(parts))
        reference = self._template()
        membership = reference.mixture.membership(reference.rows)
        shares = reference.mixture.membership(reference.mixture.match(rows)(rows)).mean(axis=0)
        weights = membership @ (shares / np.maximum(membership.mean(axis=0), 1e-12))
        return reference.bins.histograms(reference.rows, weights)

    def _evolve(
        self,
        cost: Callable[[Transform], float],
        rows: Floats,
        n_judged: int,
        popsize: int,
        seed: int | None,
        options: dict[str, Any],
    ) -> tuple[Transform, float]:
        """Differential evolution from the moment match, kept only if it clearly beats no map."""
        from scipy.optimize import Bounds, differential_evolution

        low, high = self._bounds().T
        inset = 1e-6 * (high - low)
        start = self.fit_moments(rows)[0]
        first = np.clip(np.append(start["translate"], start["scale"]), low + inset, high - inset)
        settings: dict[str, Any] = {"x0": first, "atol": 1e-3, "popsize": popsize, "rng": seed}

        def objective(vector: Floats) -> float:
            return cost(_split(vector))

        found = differential_evolution(objective, Bounds(low, high), **settings | options)
        best = Transform(translate=np.zeros(rows.shape[1]), scale=np.ones(rows.shape[1]))
        if cost(best) - found.fun > least_gain(n_judged, rows.shape[1]):
            best = _split(found.x)
            if (np.minimum(found.x - low, high - found.x) < 1e-3 * (high - low)).any():
                warn("The map reached a bound. Widen SHIFT_RANGE or SCALE_RANGE to go further.")
        return best, self._cost(rows, best)


def _mean_fit(model: EpochClassifier, rows: Floats, excluded: Mask | bool = False) -> float:
    """The mean log-likelihood of rows at their own mix of stages, with outliers bounded."""
    log_density = np.where(excluded, -np.inf, model.log_density(rows))
    fits = log_sum_exp(log_density + np.log(mixing_shares(log_density)))
    return float(np.maximum(fits, np.median(fits) - model.log_lik_margin).mean())


def _stretching_costs(model: EpochClassifier, template: Floats) -> Floats:
    """The log-likelihood that the template loses as the log of each column's scale grows.

    For true densities each is 1, the Jacobian's weight. A classifier's are wider on purpose, and
    with a weight of 1 a search would stretch even its own training rows to fill them.
    """
    rows = template[evenly(len(template), _MOST_WEIGHED)]
    nudges = [_NUDGE * axis * (rows - rows.mean(axis=0)) for axis in np.eye(rows.shape[1])]
    losses = [_mean_fit(model, rows - nudge) - _mean_fit(model, rows + nudge) for nudge in nudges]
    return np.asarray(np.divide(losses, 2 * _NUDGE))


def _matrix(x: ArrayLike) -> Floats:
    rows = np.asarray(x, dtype=np.float64)
    if rows.ndim != 2:
        raise SomnictaError(f"x has shape {rows.shape}. Give it as (epochs, features).")
    return rows


def _fitting_rows(rows: Floats, fewest: int = FEWEST_ROWS) -> tuple[Floats, Mask]:
    kept = complete(rows)
    if kept.sum() < fewest:
        raise SomnictaError(f"x has {kept.sum()} complete rows, but at least {fewest} are needed.")
    return rows[kept], kept


def _labels(y: ArrayLike | None, kept: Mask) -> Any:
    labels = np.full(len(kept), "") if y is None else np.asarray(y).astype(str)
    if labels.shape != kept.shape:
        raise SomnictaError(f"x has {len(kept)} rows, but y has shape {labels.shape}.")
    return labels[kept]


def _split(vector: Floats) -> Transform:
    return Transform(translate=vector[: len(vector) // 2], scale=vector[len(vector) // 2 :])


def _apply(rows: Floats, transform: Transform, centre: Floats) -> Floats:
    return rows * transform["scale"] + (centre * (1 - transform["scale"]) + transform["translate"])

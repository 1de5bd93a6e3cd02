"""Checking the rows, labels, times and options that the classifiers are given."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from somnicta.core.arrays import Floats, Integers, Mask
from somnicta.core.errors import SomnictaError, quoted, warn
from somnicta.core.stages import UNKNOWN
from somnicta.core.time import SECOND, to_ticks
from somnicta.sleep.emission import UNLABELLED
from somnicta.sleep.published.scorer import complete

Classes = NDArray[Any]
"""Labels of any one type."""

_JITTER = 0.01  # Share of an epoch by which a rounded time may be off.


def check_option(name: str, value: object, options: Iterable[object]) -> None:
    """Refuse a value that is not one of the options."""
    if value not in list(options):
        raise SomnictaError(f"{name} is {value!r}, but must be one of {quoted(options)}.")


def checked_labels(y: ArrayLike, count: int) -> Classes:
    """One label for each of so many rows."""
    labels: Classes = column_or_1d(y, warn=True)
    if len(labels) != count:
        raise SomnictaError(f"There are {count} rows but {len(labels)} labels. Give one for each.")
    unscored = pd.isna(labels) | (labels.astype(str) == UNKNOWN)
    if unscored.any():
        raise SomnictaError(
            f"{unscored.sum()} of the labels are {UNKNOWN} or NaN, which is no stage to learn. "
            "Leave those rows out."
        )
    check_classification_targets(labels)
    return labels


def training_rows(estimator: Any, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Classes, Mask]:
    """The rows and labels to fit to, and which rows are complete enough to use."""
    rows = validate_data(estimator, X, dtype=np.float64, ensure_all_finite=False)
    labels, kept = checked_labels(y, len(rows)), complete(rows)
    classes = np.unique(labels[kept])
    if len(classes) < 2:
        raise SomnictaError(
            f"The complete rows hold {len(classes)} class ({quoted(classes) or 'none'}). "
            "Train on at least two."
        )
    if not kept.all():
        warn(f"{np.sum(~kept)} of {len(rows)} training rows hold NaN or inf, and are left out.")
    return rows, labels, kept


def fitted_rows(estimator: Any, X: ArrayLike) -> Floats:
    """Rows with the columns that an estimator was fitted to. NaN stands for any lost value."""
    check_is_fitted(estimator)
    rows: Floats = validate_data(
        estimator, X, reset=False, dtype=np.float64, ensure_all_finite=False, ensure_min_samples=0
    )
    return np.where(complete(rows)[:, None], rows, np.nan)


def without_nan(scores: Floats) -> Floats:
    """Scores with equal probabilities in each rejected row, since scikit-learn takes no NaN."""
    return np.where(np.isnan(scores), 1 / scores.shape[1], scores)


def best_labels(scores: Floats, classes: Classes) -> Classes:
    """The class with the highest score in each row, and ``UNKNOWN`` for a row of NaN.

    scikit-learn's metrics refuse text among numbers, so numbered classes get -1 instead, or the
    next number below theirs.
    """
    codes = np.where(np.isnan(scores).any(axis=1), -1, scores.argmax(axis=1))
    if classes.dtype.kind in "biuf":
        return np.append(classes, min(int(classes.min()), 0) - 1)[codes]
    return np.append(classes.astype(object), UNKNOWN)[codes]


@dataclass(frozen=True, eq=False)
class Timeline:
    """Rows laid out in order, with a blank wherever one does not follow on from the last.

    Attributes
    ----------
    places
        Where each row lies.
    """

    places: Integers

    @classmethod
    def of(cls, start_time: Any, count: int, epoch: float | None = None) -> Self:
        """Lay out so many epochs by their starts. They last `epoch` seconds, or the usual step."""
        if np.shape(start_time) != (count,):
            raise SomnictaError(
                f"There are {count} rows, but start_time has shape {np.shape(start_time)}. "
                "Give one time for each row."
            )
        ticks, _ = to_ticks(start_time, "start_time")
        steps = np.diff(ticks, prepend=ticks[:1]) / SECOND
        epoch = epoch or float(np.median(steps))
        breaks = np.abs(steps - epoch) > _JITTER * epoch
        return cls(np.arange(count) + np.cumsum(breaks))

    def spread(self, values: NDArray[Any], blank: float = UNLABELLED) -> NDArray[Any]:
        """A value for each row, with `blank` in the places between."""
        size = self.places.max(initial=0) + 1
        spread = np.full((size, *values.shape[1:]), blank, dtype=values.dtype)
        spread[self.places] = values
        return spread

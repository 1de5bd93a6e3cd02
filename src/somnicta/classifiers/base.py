"""What every epoch classifier does: extract features, fit, score and annotate a signal."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Literal, Self, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from somnicta.classifiers import inputs, signals
from somnicta.classifiers.inputs import Classes, Timeline
from somnicta.core.arrays import Floats, Integers, Mask, softmax
from somnicta.core.errors import SomnictaError
from somnicta.core.features import Fault, fault_reasons
from somnicta.core.hypnogram import Hypnogram
from somnicta.core.recording import Recording, checked_rate
from somnicta.core.time import SECOND
from somnicta.features.extraction import epoch_grid, extract
from somnicta.features.published import BANDS, PublishedFeatures
from somnicta.sleep.published.rejection import Floor, FloorRule
from somnicta.sleep.published.scorer import Design
from somnicta.sleep.screening import without_noise

Signal = ArrayLike | Recording


@dataclass(eq=False, repr=False)
class EpochClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """The interface of the epoch classifiers. `KDEBayesianModel` describes the parameters."""

    fbands: ArrayLike = BANDS
    segm_size: float = 30
    fs: float = 200
    bands_to_erase: ArrayLike = ()
    _: KW_ONLY
    nfft: int | None = 12_000
    log_lik_floor: Floor = "auto"
    log_lik_quantile: float = 0.001
    log_lik_margin: float = 30.0
    regularize: bool = True

    _published: ClassVar[dict[str, object]] = {"log_lik_floor": "quantile", "regularize": False}

    def __post_init__(self) -> None:
        self._recipe()  # A wrong band should not wait for the first signal.

    @classmethod
    def as_published(cls, **parameters: Any) -> Self:
        """The classifier with every published method in place of its repair, faults included."""
        settings: dict[str, Any] = cls._published | parameters
        return cls(**settings)

    @property
    def feature_names(self) -> list[str]:
        """The names of one channel's features."""
        return list(self._recipe().columns)

    @property
    def STATES(self) -> Classes:
        """The stages that were fitted, sorted. The same as ``classes_``."""
        check_is_fitted(self)
        return self.classes_

    @overload
    def extract_features(self, signal: ArrayLike, return_names: Literal[False] = ...) -> Floats: ...
    @overload
    def extract_features(
        self, signal: ArrayLike, return_names: Literal[True]
    ) -> tuple[Floats, list[str]]: ...
    def extract_features(
        self, signal: ArrayLike, return_names: bool = False
    ) -> Floats | tuple[Floats, list[str]]:
        """The features of one epoch at the rate `fs`, with their names if `return_names`.

        They are NaN for an epoch that is constant or largely missing.
        """
        values, names = self.extract_features_bulk([signal], [self.fs], return_names=True)
        return (values[0], names) if return_names else values[0]

    def extract_features_bulk(
        self,
        list_of_signals: Sequence[ArrayLike],
        fsamp_list: ArrayLike,
        return_names: bool = False,
        *,
        checked: bool = False,
        stimulation: float | None = None,
    ) -> tuple[Floats, Any]:
        """The features of many epochs.

        Parameters
        ----------
        list_of_signals
            Epochs of `segm_size` seconds, NaN where missing.
        fsamp_list
            The rate of each in Hz, or one rate for all.
        return_names
            Whether the features come with their names, rather than with the model's `fs`.
        checked
            Whether clipped, mostly flat and artefactual epochs get NaN, as in `predict_signal`.
        stimulation
            A stimulation frequency in Hz whose lines are removed. It implies `checked`.

        Returns
        -------
        tuple
            An array of shape (epochs, features), and the rate or the names.
        """
        recipe = self._recipe()
        values = signals.bulk_features(
            list_of_signals,
            fsamp_list,
            recipe,
            self.segm_size,
            checked=checked,
            stimulation=stimulation,
        )
        names = self._names(values.shape[1] // len(recipe.columns))
        return values, names if return_names else self.fs

    def fit(self, X: ArrayLike, y: ArrayLike, start_time: ArrayLike | None = None) -> Self:
        """Fit the transform, a density for each stage and the out-of-distribution floor.

        Parameters
        ----------
        X
            Shape (epochs, features). Rows with NaN are left out, with a warning.
        y
            A label for each row. A stage needs only one row.
        start_time
            When each epoch starts, in seconds. A causal model counts transitions from it.
        """
        rule = FloorRule(self.log_lik_floor, self.log_lik_quantile, self.log_lik_margin)
        design = self._design(rule)
        rows, labels, kept = inputs.training_rows(self, X, y)
        classes, codes = np.unique(labels[kept], return_inverse=True)
        timeline = None
        if start_time is not None:
            timeline = Timeline(Timeline.of(start_time, len(rows), self.segm_size).places[kept])
        self.scorer_, self.train_max_log_lik_ = design.fit(rows[kept], codes, len(classes))
        self.log_lik_floor_ = -np.inf if self.scorer_.floor is None else self.scorer_.floor
        self.classes_: Classes = classes
        self._fit_decoding(rows[kept], codes, timeline)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """The rows in the space of the densities."""
        rows = inputs.fitted_rows(self, X)
        return self.scorer_.projection(rows)

    def log_density(self, Z: ArrayLike) -> Floats:
        """The log density under each stage, of rows that are already transformed."""
        check_is_fitted(self)
        rows, width = np.asarray(Z, dtype=np.float64), len(self.scorer_.projection.offset)
        if rows.shape[1:] != (width,):
            raise SomnictaError(
                f"The rows have shape {rows.shape}, but the model's densities have {width} "
                "dimensions. Pass them through its transform first."
            )
        return self.scorer_.densities.log_density(rows)

    def max_log_likelihood(self, X: ArrayLike) -> Floats:
        """The log density of each row under its best stage, which is what the floor judges."""
        return np.asarray(self.log_density(self.transform(X)).max(axis=1))

    def scores(self, X: ArrayLike, start_time: ArrayLike | None = None) -> pd.DataFrame:
        """The probability of each stage for each row, NaN where the row is rejected.

        Rows are independent unless `start_time` gives the second at which each epoch starts.
        Smoothing and decoding then act within each run of consecutive, accepted epochs.
        """
        rows = inputs.fitted_rows(self, X)
        timeline = None
        if start_time is not None:
            timeline = Timeline.of(start_time, len(rows), self.segm_size)
        return pd.DataFrame(self._scores(rows, timeline), columns=self.classes_)

    def predict_proba(self, X: ArrayLike, start_time: ArrayLike | None = None) -> Floats:
        """The `scores` as an array, with equal probabilities for a rejected row."""
        return inputs.without_nan(self.scores(X, start_time).to_numpy())

    def predict(self, X: ArrayLike, start_time: ArrayLike | None = None) -> Classes:
        """The most probable stage of each row, and ``UNKNOWN`` (-1 among numbers) if rejected."""
        return inputs.best_labels(self.scores(X, start_time).to_numpy(), self.classes_)

    def preprocess_signal(
        self, signal: Signal, fs: float | None = None, datarate_threshold: float = 0.85
    ) -> tuple[list[NDArray[Any]], Floats, Floats]:
        """The epochs with at least that share of samples present, their starts and their ends."""
        recording = signals.as_recording(signal, fs)
        self._names(len(recording.signals))
        grid = epoch_grid(recording, self._recipe(), self.segm_size)
        limit = signals.most_lost(datarate_threshold)
        onsets = grid.onsets[~signals.holes(recording, grid, np.ones(grid.count, bool), limit)]
        epochs = [np.squeeze(signals.epoch_at(recording, onset, grid.step)) for onset in onsets]
        return epochs, onsets / SECOND, (onsets + grid.step) / SECOND

    def predict_signal(
        self,
        signal: Signal,
        fs: float | None = None,
        datarate_threshold: float = 0.85,
        *,
        stimulation: object = None,
    ) -> pd.DataFrame:
        """Stage a continuous signal.

        Parameters
        ----------
        signal
            Samples, NaN where missing, or a `somnicta.Recording`.
        fs
            The rate of the samples in Hz. It need not be the model's.
        datarate_threshold
            The share of an epoch that must be present. Other epochs get no row.
        stimulation
            The stimulation frequency in Hz, or a schedule.

        Returns
        -------
        pandas.DataFrame
            ``annotation``, ``start``, ``end`` and ``duration`` of each run of a stage, in seconds.
            An epoch that fails a signal check or is out of distribution is ``UNKNOWN``.
        """
        return signals.annotation_table(*self._stage(signal, fs, datarate_threshold, stimulation))

    def predict_signal_scores(
        self,
        signal: Signal,
        fs: float | None = None,
        datarate_threshold: float = 0.85,
        *,
        stimulation: object = None,
    ) -> pd.DataFrame:
        """The `scores` behind `predict_signal`, for the epochs of `preprocess_signal`."""
        hypnogram, hole = self._stage(signal, fs, datarate_threshold, stimulation)
        scores = np.column_stack(list(hypnogram.probabilities.values()))
        return pd.DataFrame(scores[~hole], columns=self.classes_)

    def predict_hypnogram(
        self,
        signal: Signal,
        fs: float | None = None,
        datarate_threshold: float = 0.85,
        *,
        stimulation: object = None,
    ) -> Hypnogram:
        """What `predict_signal` finds, for every epoch and with the reason for each ``UNKNOWN``."""
        return self._stage(signal, fs, datarate_threshold, stimulation)[0]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _design(self, rule: FloorRule) -> Design:
        raise NotImplementedError

    def _fit_decoding(self, rows: Floats, codes: Integers, timeline: Timeline | None) -> None:
        raise NotImplementedError

    def _decode(self, probabilities: Floats, accepted: Mask, timeline: Timeline | None) -> Floats:
        """The final scores, from each row's posterior with equal priors."""
        raise NotImplementedError

    def _names(self, n_channels: int) -> list[str]:
        """The names of the features of so many channels, if the model takes that many."""
        if n_channels != 1:
            raise SomnictaError(
                f"The signal has {n_channels} channels, but {type(self).__name__} takes one. "
                "Pick one, or use MultiChannelMVGaussBayesClassifier."
            )
        return self.feature_names

    def _looks_ahead(self) -> bool:
        return True

    def _recipe(self) -> PublishedFeatures:
        bands = signals.as_bands(self.fbands, "fbands")
        erased = signals.as_bands(self.bands_to_erase, "bands_to_erase")
        return PublishedFeatures(bands, erased, checked_rate(self.fs), int(self.nfft or 0))

    def _scores(self, rows: Floats, timeline: Timeline | None) -> Floats:
        evidence = self.scorer_.judge(rows)
        accepted = ~evidence.outlier
        scores = self._decode(softmax(evidence.log_likelihood), accepted, timeline)
        return np.where(accepted[:, None], scores, np.nan)

    def _stage(
        self, signal: Signal, fs: float | None, datarate_threshold: float, stimulation: object
    ) -> tuple[Hypnogram, Mask]:
        """The hypnogram of a signal, and which of its epochs have too few samples."""
        check_is_fitted(self)
        recording, limit = signals.as_recording(signal, fs), signals.most_lost(datarate_threshold)
        width = len(self._names(len(recording.signals)))
        if width != self.n_features_in_:
            raise SomnictaError(
                f"The signal gives {width} features, but the model was fitted to "
                f"{self.n_features_in_}. Give the channels and bands that it was trained on."
            )
        table = extract(
            recording, self._recipe(), self.segm_size, stimulation=stimulation, most_lost=limit
        )
        causal = not self._looks_ahead()
        faults = without_noise(table, causal=causal).faults.max(axis=0)
        rows = np.where(faults[:, None] > 0, np.nan, np.hstack(list(table.values)))
        scores = self._scores(rows, Timeline(np.arange(len(rows))))
        faults[(faults == 0) & np.isnan(scores[:, 0])] = Fault.OUT_OF_DISTRIBUTION
        stages = inputs.best_labels(scores, self.classes_.astype(str)).astype(str)
        probabilities = dict(zip(map(str, self.classes_), scores.T, strict=True))
        hypnogram = Hypnogram(stages, table.grid, probabilities, fault_reasons(faults), causal)
        damaged = (table.faults == Fault.MISSING).any(axis=0)
        return hypnogram, signals.holes(recording, table.grid, damaged, limit)

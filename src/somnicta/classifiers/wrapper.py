"""The published scheme for stimulation: one model for each frequency."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from somnicta.classifiers.base import Signal
from somnicta.classifiers.inputs import check_option
from somnicta.classifiers.models import KDEBayesianModel
from somnicta.core.arrays import Floats, Labels
from somnicta.core.errors import SomnictaError, quoted, warn
from somnicta.core.recording import as_channels
from somnicta.core.stages import UNKNOWN, stage_names
from somnicta.features.published import BANDS, Bands
from somnicta.features.stimulation import stimulation_lines
from somnicta.sleep.published.scorer import complete
from somnicta.sleep.published.selection import Selector

_MODEL_FS = 250
_DATARATE = 0.85
_TOP = BANDS[-1][1]
_N1_BECOMES = {"keep": "N1", "merge": "N2", "drop": UNKNOWN}


@dataclass(eq=False)
class SleepClassifierWrapper:
    """One `KDEBayesianModel` for each stimulation frequency, with that frequency's bands erased.

    Parameters
    ----------
    n_jobs, selector
        Passed to each model.
    n1
        Whether N1 is kept as a stage, merged into N2, or dropped as published.

    Attributes
    ----------
    MODEL
        The model of each frequency in Hz, where 0 is stimulation off.
    dropped
        How many epochs the last `train` left out, by reason.
    """

    n_jobs: int | None = 10
    _: KW_ONLY
    n1: Literal["keep", "merge", "drop"] = "keep"
    selector: Selector = "discriminant"
    MODEL: dict[float, KDEBayesianModel] = field(default_factory=dict, init=False, repr=False)
    dropped: dict[str, int] = field(default_factory=dict, init=False, repr=False)

    def train(self, X: ArrayLike, df: pd.DataFrame, fs: float = _MODEL_FS) -> None:
        """Train a model for each frequency that occurs, in place of any earlier ones.

        A frequency within the bands of the features also learns from the epochs with
        stimulation off.

        Parameters
        ----------
        X
            Shape (epochs, samples): epochs of 30 s, NaN where missing.
        df
            The ``annotation`` and the stimulation ``freq`` in Hz of each epoch.
        fs
            The rate of `X` in Hz.
        """
        self.MODEL = {}
        epochs = as_channels(X)
        labels, frequencies = self._read(df, len(epochs))
        scored = labels != UNKNOWN
        present = np.isfinite(epochs).mean(axis=1) >= _DATARATE
        wanted, spoiled = scored & present, np.zeros(len(epochs), dtype=bool)
        for frequency in np.unique(frequencies).tolist():
            model = self._model(frequency, fs)
            rows = np.full((len(epochs), len(model.feature_names)), np.nan)
            for setting in {frequency, 0} if frequency <= _TOP else {frequency}:
                chosen = np.flatnonzero(wanted & (frequencies == setting))
                rows[chosen], _ = model.extract_features_bulk(
                    [epochs[row] for row in chosen], fs, checked=True, stimulation=setting
                )
            usable, own = complete(rows), frequencies == frequency
            spoiled |= wanted & own & ~usable
            if (usable & own).any() and len(set(labels[usable])) > 1:
                self.MODEL[frequency] = model.fit(rows[usable], labels[usable])
            else:
                warn(f"There is no model for {frequency:g} Hz: it has too few usable epochs.")
        reasons = {"label": ~scored, "datarate": scored & ~present, "signal": spoiled}
        self.dropped = {reason: int(mask.sum()) for reason, mask in reasons.items()}

    def predict_signal(
        self, X: Signal, fs: float, stim_freq: float, datarate_threshold: float = _DATARATE
    ) -> pd.DataFrame:
        """The annotations of a continuous signal at any rate, by the model of `stim_freq` Hz."""
        if stim_freq not in self.MODEL:
            trained = quoted(f"{frequency:g}" for frequency in self.MODEL) or "none"
            raise SomnictaError(
                f"No model is trained for {stim_freq} Hz, only for: {trained}. Train on epochs at "
                "that frequency, or use SleepStager, whose one model serves any."
            )
        model = self.MODEL[stim_freq]
        return model.predict_signal(X, fs, datarate_threshold, stimulation=stim_freq)

    def _read(self, df: pd.DataFrame, count: int) -> tuple[Labels, Floats]:
        check_option("n1", self.n1, _N1_BECOMES)
        if len(df) != count or not {"annotation", "freq"} <= set(df.columns):
            raise SomnictaError(
                f"df has {len(df)} rows of {quoted(df.columns)}, but must give the "
                f'"annotation" and "freq" of each of the {count} epochs.'
            )
        frequencies = pd.to_numeric(df["freq"], errors="coerce").to_numpy(np.float64)
        if wrong := df["freq"][~(np.isfinite(frequencies) & (frequencies >= 0))].tolist():
            raise SomnictaError(f'A "freq" is {wrong[0]!r}. Give a number in Hz, or 0 for off.')
        labels = stage_names(df["annotation"].to_numpy())
        return np.where(labels == "N1", _N1_BECOMES[self.n1], labels), frequencies

    def _model(self, frequency: float, fs: float) -> KDEBayesianModel:
        return KDEBayesianModel(
            fs=_MODEL_FS,
            bands_to_erase=_erased_bands(frequency, fs),
            selector=self.selector,
            Selector2=False,
            n_jobs=self.n_jobs,
        )


def _erased_bands(frequency: float, fs: float) -> Bands:
    """A band about each harmonic, or its alias, that reaches into the bands of the features."""
    reach = min(frequency / 4, 1.0)
    lines = stimulation_lines(frequency, fs)
    return tuple((line - reach, line + reach) for line in lines[lines - reach < _TOP].tolist())

"""Feature rows for users to keep, look at, or train on later."""

from dataclasses import replace
from typing import Any

import numpy as np

from somnicta.core.features import FeatureTable
from somnicta.core.hypnogram import Hypnogram
from somnicta.core.recording import Recording
from somnicta.core.time import Duration
from somnicta.core.work import Work
from somnicta.features.wavelets import WaveletRecipe
from somnicta.sleep.inputs import eeg_of
from somnicta.sleep.methods import method_named
from somnicta.sleep.preparation import Preparation, epoch_of
from somnicta.sleep.screening import without_noise
from somnicta.sleep.training import stages_of


def compute_features(
    recording: Recording,
    labels: Hypnogram | None = None,
    *,
    method: str = "default",
    epoch: Duration | None = None,
    stimulation: Any = None,
    work: Work | None = None,
) -> FeatureTable:
    """Compute one row of features per epoch and EEG channel.

    Parameters
    ----------
    recording
        The signals.
    labels
        A hypnogram, which gives the table its ``stage`` column.
    method
        Whose features to compute: a method of `SleepStager`, or ``"pretrained"``.
    epoch
        Length of an epoch in seconds. The default is that of the labels, or else 30.
    stimulation
        The stimulation frequency in Hz, or a schedule of (onset, duration, frequency).
    work
        Where features are computed, and who hears of progress.

    Returns
    -------
    FeatureTable
        NaN where an epoch fails the signal checks. ``to_frame()`` gives a DataFrame.
    """
    eeg = eeg_of(recording)
    lowest = min(signal.fs for signal in eeg.signals)
    recipe = WaveletRecipe() if method == "pretrained" else method_named(method).recipe(lowest)
    preparation = Preparation(stimulation=stimulation, work=work)
    table = preparation.table(eeg, recipe, epoch_of(epoch, [labels]), labels)
    # Judged on the past alone, so that causal staging of the table knows nothing of the future.
    table = without_noise(table, causal=True)
    table.values[table.faults > 0] = np.nan
    return table if labels is None else replace(table, stages=stages_of(table, labels))

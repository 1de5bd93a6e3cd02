"""The labelled nights to train on, from feature tables or from recordings with hypnograms."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from somnicta import SleepStager, read_hypnogram, read_recording
from somnicta.core.arrays import Floats, Integers, Mask
from somnicta.core.features import FeatureTable
from somnicta.io.feature_tables import read_feature_table
from somnicta.io.tables import is_table
from somnicta.sleep.emission import UNLABELLED, Rows
from somnicta.sleep.preparation import Preparation
from somnicta.sleep.pretrained.measures import measure
from somnicta.sleep.training import stages_of


@dataclass(frozen=True)
class Night:
    """One channel of one recording.

    Attributes
    ----------
    measures, usable, codes
        Each epoch's measures, whether it can be trusted, and its label.
    frontal
        Whether the electrode lay near the forehead, so that others can be imitated from it.
    """

    measures: Floats
    usable: Mask
    codes: Integers
    frontal: bool


def read_labelled(path: Path, labels: Path | None, channels: list[str] | None) -> FeatureTable:
    """The scalp model's features of a table or a recording, with the stage of each epoch."""
    source = read_feature_table(path) if is_table(path) else read_recording(path, channels)
    hypnogram = read_hypnogram(labels) if labels else None
    table = Preparation().table_for(SleepStager.pretrained().model, source, hypnogram)
    return replace(table, stages=stages_of(table, hypnogram))


def nights_of(table: FeatureTable, *, frontal: bool) -> list[Night]:
    """A night for each channel of a labelled table."""
    training = Preparation().for_model(SleepStager.pretrained().model, table, None)
    nights = []
    for channel in range(training.n_channels):
        rows = Rows.of(training.tables[0], channel)
        measures, measured = measure(rows.values)
        usable = rows.usable & measured
        codes = np.where(usable, training.codes[0], UNLABELLED)
        nights.append(Night(measures, usable, codes, frontal))
    return [night for night in nights if (night.codes >= 0).any()]

"""The labelled nights to train on, from feature tables or from recordings with hypnograms."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from somnicta.core.arrays import Floats, Integers, Labels, Mask
from somnicta.core.channels import eeg_channels
from somnicta.core.errors import SomnictaError
from somnicta.core.features import FeatureTable
from somnicta.core.stages import STAGES, UNKNOWN
from somnicta.features.extraction import extract
from somnicta.features.wavelets import TABLE_COLUMNS, WaveletRecipe
from somnicta.io.feature_tables import read_feature_table
from somnicta.io.hypnograms import read_hypnogram
from somnicta.io.recordings import read_recording
from somnicta.io.tables import is_table
from somnicta.sleep.emission import UNLABELLED
from somnicta.sleep.pretrained.measures import measure
from somnicta.sleep.pretrained.model import EPOCH


@dataclass(frozen=True)
class Night:
    """One channel of one recording: each epoch's measures, whether it is usable, and its label."""

    measures: Floats
    usable: Mask
    codes: Integers


def read_nights(path: Path, labels: Path | None, channels: list[str] | None) -> Iterator[Night]:
    """A night for each EEG channel of a recording, or the one night of a table."""
    table = read_feature_table(path) if is_table(path) else _features(path, channels)
    if table.grid.epoch != EPOCH or not set(TABLE_COLUMNS) <= set(table.columns):
        raise SomnictaError(f"{path} needs 30 s rows with the columns {', '.join(TABLE_COLUMNS)}.")
    stages = read_hypnogram(labels).stages_on(table.grid) if labels else table.stages
    if stages is None:
        raise SomnictaError(f"{path} has no stage column. Give its hypnogram with --labels.")
    codes = _codes(stages, labels or path)
    columns = [table.columns.index(name) for name in TABLE_COLUMNS]
    for values, faults in zip(table.values, table.faults, strict=True):
        measures, measured = measure(values[:, columns])
        usable = measured & (faults == 0)
        if not (codes[usable] >= 0).any():
            raise SomnictaError(f"A channel of {path} has no usable epoch with a label.")
        yield Night(measures, usable, np.where(usable, codes, UNLABELLED))


def _features(path: Path, channels: list[str] | None) -> FeatureTable:
    recording = read_recording(path, channels)
    if not channels:
        recording = read_recording(path, eeg_channels(recording))
    return extract(recording, WaveletRecipe(), EPOCH)


def _codes(stages: Labels, source: Path) -> Integers:
    codes = {UNKNOWN: UNLABELLED} | {stage: code for code, stage in enumerate(STAGES)}
    if others := set(stages.tolist()) - set(codes):
        raise SomnictaError(f'{source} has the stage "{min(others)}". Use {", ".join(STAGES)}.')
    return np.array([codes[stage] for stage in stages.tolist()])

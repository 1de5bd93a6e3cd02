"""What an emission model is given, and what it must provide."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from somnicta.core.arrays import Floats, Integers, Mask, Singles
from somnicta.core.features import FeatureTable

UNLABELLED = -1


@dataclass(frozen=True)
class Rows:
    """The features of one channel over the consecutive epochs of one recording.

    Attributes
    ----------
    values
        Shape (epochs, columns). Rows that are not usable may hold anything.
    usable
        Which rows can be trusted. Context never reaches across one that cannot.
    timed
        Whether the rows are in order of time. If not, an unusable row parts each from the next.
    """

    values: Singles
    usable: Mask
    timed: bool = True

    @classmethod
    def of(cls, table: FeatureTable, channel: int) -> "Rows":
        """The rows of one channel of a table."""
        return cls(table.values[channel], table.faults[channel] == 0, table.timed)


@dataclass(frozen=True)
class Evidence:
    """What the rows of one channel say about the stages.

    Attributes
    ----------
    log_likelihood
        Shape (epochs, stages), up to a constant per row. Finite in every usable row.
    outlier
        Which rows are unlike anything seen in training.
    """

    log_likelihood: Floats
    outlier: Mask


def pool(log_likelihoods: Sequence[Floats], usable: Sequence[Mask]) -> tuple[Floats, Mask]:
    """The mean log-likelihood over each epoch's usable channels, and whether it has any."""
    counts = np.sum(usable, axis=0)
    total = np.sum(log_likelihoods, axis=0, where=np.array(usable)[..., None])
    return total / np.maximum(counts, 1)[:, None], counts > 0


class Emission(Protocol):
    """Weighs the stages for one channel. It is a storable dataclass, kept in the model."""

    @property
    def memory(self) -> int:
        """How many earlier rows causal evidence for a row can depend on."""

    def evidence(self, rows: Rows, *, causal: bool) -> Evidence:
        """The evidence in each row. If `causal`, it depends on no later row."""


@dataclass(frozen=True)
class TrainingSet:
    """Labelled recordings with the same channels, columns and epoch length.

    Attributes
    ----------
    tables
        The features of each recording, its unlabelled epochs included.
    codes
        For each table, the index in `stages` of each epoch's label, or `UNLABELLED`.
    stages
        The stage names.
    """

    tables: tuple[FeatureTable, ...]
    codes: tuple[Integers, ...]
    stages: tuple[str, ...]

    @property
    def n_channels(self) -> int:
        """Number of channels."""
        return len(self.tables[0].channels)

    @property
    def counts(self) -> dict[str, int]:
        """The number of labelled epochs of each stage."""
        codes = self.joined_codes()
        return {stage: int((codes == code).sum()) for code, stage in enumerate(self.stages)}

    def joined(self, channel: int) -> tuple[Rows, Integers]:
        """All rows of a channel and their codes, with an unusable row after each recording."""
        parts = [Rows.of(table, channel) for table in self.tables]
        blank = np.full((1, parts[0].values.shape[1]), np.nan, dtype=np.float32)
        values = np.concatenate([block for part in parts for block in (part.values, blank)])
        usable = np.concatenate([np.append(part.usable, False) for part in parts])
        return Rows(values, usable), self.joined_codes()

    def joined_codes(self) -> Integers:
        """The codes of all recordings, with an unlabelled epoch after each."""
        return np.concatenate([np.append(codes, UNLABELLED) for codes in self.codes])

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


def pool(
    log_likelihoods: Sequence[Floats], usable: Sequence[Mask], seen: Mask | None = None
) -> tuple[Floats, Mask]:
    """The mean log-likelihood over each epoch's usable channels, and whether it has any.

    `seen`, of shape (channels, stages), says which stages each channel was trained on. A channel
    leaves the others to the channels that know them.
    """
    votes, voting = np.array(log_likelihoods), np.array(usable)[..., None]
    if seen is not None and not seen.all():
        # Stages now have different voters, so each channel's arbitrary constant must go.
        votes = np.where(voting, votes, 0)
        votes -= votes.max(axis=2, keepdims=True)
        informed = voting & seen[:, None]
        voting = np.where(informed.any(axis=0), informed, voting)
    counts = voting.sum(axis=0)
    return votes.sum(axis=0, where=voting) / np.maximum(counts, 1), counts[:, 0] > 0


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

    @property
    def seen(self) -> Mask:
        """Shape (channels, stages): whether the channel has a usable epoch of the stage."""
        seen = np.zeros((self.n_channels, len(self.stages)), dtype=bool)
        for table, codes in zip(self.tables, self.codes, strict=True):
            channels, epochs = np.nonzero((table.faults == 0) & (codes >= 0))
            seen[channels, codes[epochs]] = True
        return seen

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

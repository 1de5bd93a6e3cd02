"""What a feature recipe is given, and what it must provide."""

from dataclasses import dataclass
from typing import Protocol

from somnicta.core.arrays import Floats, Singles


@dataclass(frozen=True)
class Epochs:
    """Epochs of one channel that passed the signal checks, free of dropouts and stimulation.

    Attributes
    ----------
    samples
        Shape (epochs, samples). Each epoch has mean 0 and a range of about 1, so that single
        precision serves at any gain and offset.
    scale
        What each epoch must be multiplied by to regain the recording's units.
    fs
        Sampling frequency in Hz.
    """

    samples: Singles
    scale: Floats
    fs: float


class Recipe(Protocol):
    """How samples become features. A recipe is a storable dataclass, kept in the model."""

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the features."""

    @property
    def minimum_fs(self) -> float:
        """The lowest sampling frequency, in Hz, at which the features mean the same."""

    def compute(self, epochs: Epochs) -> Singles:
        """Features of shape (epochs, columns), each row from its own epoch alone."""

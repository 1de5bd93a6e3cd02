"""The table of one row per epoch, on which every step after feature extraction works."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from somnicta.core.arrays import Labels, Singles
from somnicta.core.grid import Grid
from somnicta.core.time import SECOND, moment_ticks

if TYPE_CHECKING:
    import pandas as pd

Faults = NDArray[np.uint8]
"""An array of `Fault` codes."""


class Fault(IntEnum):
    """Why an epoch of a channel cannot be staged. Where channels differ, the highest is told."""

    NONE = 0
    MISSING = 1
    FLAT = 2
    CLIPPED = 3
    ARTEFACT = 4
    STIMULATION_CHANGE = 5
    OUT_OF_DISTRIBUTION = 6
    SEIZURE = 7

    @property
    def reason(self) -> str:
        """The fault in words, and an empty text for none."""
        return self.name.lower().replace("_", " ") if self else ""


def fault_reasons(faults: Faults) -> NDArray[np.object_]:
    """Each fault in words, and an empty text where there is none."""
    return np.array([fault.reason for fault in Fault], dtype=object)[faults]


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """Features of every epoch of a timeline, gaps included.

    Attributes
    ----------
    values
        Shape (channels, epochs, columns), NaN where a value is lacking.
    faults
        Shape (channels, epochs).
    grid
        When the epochs lie.
    columns
        The names of the features.
    channels
        The names of the channels. A user's own table has one channel with an empty name.
    stages
        A label per epoch, if the table came with them.
    name
        What messages call the table.
    timed
        Whether the rows came with times. If not, they are independent of each other.
    levels
        Shape (channels, epochs): the log of the sustained amplitude, if computed from a signal.
    """

    values: Singles = field(repr=False)
    faults: Faults = field(repr=False)
    grid: Grid
    columns: tuple[str, ...]
    channels: tuple[str, ...] = ("",)
    stages: Labels | None = field(default=None, repr=False)
    name: str = "the table"
    timed: bool = True
    levels: Singles | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return self.grid.count

    def named_columns(self) -> dict[str, Singles]:
        """Each feature of each channel, as ``channel/feature`` where there are several."""
        prefixes = [f"{name}/" for name in self.channels] if len(self.channels) > 1 else [""]
        return {
            prefix + column: values[:, index]
            for prefix, values in zip(prefixes, self.values, strict=True)
            for index, column in enumerate(self.columns)
        }

    def to_frame(self) -> "pd.DataFrame":
        """One row per epoch: ``onset``, ``stage`` if labelled, the features, ``time`` if known."""
        import pandas as pd

        columns: dict[str, Any] = {"onset": self.grid.onsets / SECOND}
        if self.stages is not None:
            columns["stage"] = self.stages
        columns |= self.named_columns()
        if self.grid.start:
            origin, clock = moment_ticks(self.grid.start)
            columns["time"] = clock.show(origin + self.grid.onsets)
        return pd.DataFrame(columns)

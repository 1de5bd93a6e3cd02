"""An unbroken row of equal epochs, on which hypnograms and feature tables are laid out."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from somnicta.core.arrays import Integers
from somnicta.core.errors import SomnictaError
from somnicta.core.limits import check_epoch_count
from somnicta.core.time import SECOND, Clock, Ticks, common_clock, moment_ticks, ticks_between


@dataclass(frozen=True)
class Grid:
    """When each epoch lies.

    Attributes
    ----------
    count
        Number of epochs, those in gaps included.
    step
        Length of an epoch in ticks.
    first
        Onset of the first epoch, in ticks from second 0.
    start
        Date and time of second 0, if known.
    clock_only
        Whether the source gave only dates and times, so that second 0 need not be the start of
        any recording.
    """

    count: int
    step: int
    first: int = 0
    start: datetime | None = None
    clock_only: bool = False

    def __post_init__(self) -> None:
        check_epoch_count(self.count, "The record")

    @property
    def epoch(self) -> float:
        """Length of an epoch in seconds."""
        return self.step / SECOND

    @property
    def onsets(self) -> Ticks:
        """The onset of each epoch, in ticks from second 0."""
        return self.first + self.step * np.arange(self.count, dtype=np.int64)

    def origin(self, clock: Clock | None, name: str = "the other input") -> int:
        """The ticks of second 0 on another input's clock. Add them to `onsets` to join the two."""
        if clock is None or (clock.kind == "seconds" and not self.clock_only):
            return 0
        ticks, own = moment_ticks(self.start) if self.start else (0, Clock())
        common_clock({"the epochs": own, name: clock})
        return ticks

    def locate(self, other: "Grid", names: tuple[str, str]) -> Integers:
        """The index of the epoch that holds the middle of each of `other`'s, or -1.

        `names` says what messages call this grid and the other.
        """
        index = (other.onsets + other.step // 2 + self.lag(other, names) - self.first) // self.step
        return np.where((index >= 0) & (index < self.count), index, -1)

    def lag(self, other: "Grid", names: tuple[str, str]) -> int:
        """The ticks from our second 0 to the other's: by clock if both have one, else none."""
        if self.start and other.start:
            return ticks_between(self.start, other.start, names)
        if self.clock_only or other.clock_only:
            timed, untimed = names if self.start else names[::-1]
            raise SomnictaError(
                f"Times in {timed} are dates and times, but {untimed} has no start time to line "
                "them up with. Give seconds from the start of the recording."
            )
        return 0

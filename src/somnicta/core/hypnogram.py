"""A sleep stage for every epoch."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from somnicta.core.arrays import Floats, Labels, true_runs
from somnicta.core.errors import SomnictaError
from somnicta.core.grid import Grid
from somnicta.core.intervals import Intervals
from somnicta.core.stages import UNKNOWN, in_stage_order, stage_name
from somnicta.core.time import SECOND, Duration, duration_ticks, moment_ticks

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Hypnogram:
    """A stage for every epoch of a timeline, gaps included.

    Build one with `from_stages` or `somnicta.read_hypnogram`.

    Attributes
    ----------
    stages
        One name per epoch. ``UNKNOWN`` marks an epoch that is not scored.
    grid
        When the epochs lie.
    probabilities
        For each stage that a model knows, its probability per epoch, NaN where ``UNKNOWN``.
        Empty for an expert's labels.
    reasons
        Why each ``UNKNOWN`` epoch was not staged, and an empty text for the others.
    causal
        Whether each stage was decided without any later sample.
    """

    stages: Labels
    grid: Grid
    probabilities: Mapping[str, Floats] = field(default_factory=dict, repr=False)
    reasons: NDArray[np.object_] | None = field(default=None, repr=False)
    causal: bool = False

    @classmethod
    def from_stages(
        cls,
        stages: Iterable[object],
        epoch: Duration = 30,
        *,
        onset: Duration = 0,
        start: datetime | None = None,
        causal: bool = False,
    ) -> Self:
        """Label consecutive epochs.

        Parameters
        ----------
        stages
            Stage names in any usual spelling, or of your own stage set.
        epoch
            Length of an epoch, in seconds.
        onset
            Seconds from the start of the recording to the first epoch.
        start
            Date and time of the start of the recording.
        causal
            Whether each stage was decided without any later sample.
        """
        if isinstance(stages, str):
            raise SomnictaError(f'The stages are the text "{stages}". Give one name per epoch.')
        labels = [str(label) for label in stages]
        names = {label: stage_name(label) for label in set(labels)}
        step = duration_ticks(epoch, "The epoch length", positive=True)
        grid = Grid(len(labels), step, duration_ticks(onset, "The onset"), start)
        return cls(np.array([names[label] for label in labels], dtype=np.str_), grid, causal=causal)

    def __len__(self) -> int:
        return len(self.stages)

    @property
    def epoch(self) -> float:
        """Length of an epoch in seconds."""
        return self.grid.epoch

    @property
    def onsets(self) -> Floats:
        """Seconds from the start of the recording to each epoch."""
        return self.grid.onsets / SECOND

    @property
    def start(self) -> datetime | None:
        """Date and time of second 0, if known."""
        return self.grid.start

    @property
    def stage_set(self) -> tuple[str, ...]:
        """The stages that occur or have a probability, ``UNKNOWN`` aside."""
        return in_stage_order([*set(self.stages.tolist()), *self.probabilities])

    @property
    def confidence(self) -> Floats:
        """The highest probability of each epoch, NaN where there is none."""
        if not self.probabilities:
            return np.full(len(self), np.nan)
        return np.asarray(np.max(list(self.probabilities.values()), axis=0))

    def time_in(self, *stages: str) -> Intervals:
        """The time spent in any of these stages, in ticks from second 0."""
        first, last = true_runs(np.isin(self.stages, stages))
        return Intervals(first * self.grid.step, last * self.grid.step).shifted(self.grid.first)

    def confident(self, least: float) -> Self:
        """The hypnogram with ``UNKNOWN`` wherever the top probability is below `least`."""
        if not self.probabilities or not 0 <= least <= 1:
            raise SomnictaError(
                "Keeping the confident epochs needs a hypnogram with probabilities, as staging "
                f"writes it, and a least confidence from 0 to 1 (given: {least})."
            )
        return replace(self, stages=np.where(self.confidence >= least, self.stages, UNKNOWN))

    def stages_on(
        self, grid: Grid, names: tuple[str, str] = ("the labels", "the signal")
    ) -> Labels:
        """The stage at the middle of each epoch of another grid, ``UNKNOWN`` outside this one."""
        return np.append(self.stages, UNKNOWN)[self.grid.locate(grid, names)]

    def to_frame(self) -> "pd.DataFrame":
        """One row per epoch: ``onset``, ``duration``, ``stage``, ``p_<STAGE>``..., ``reason``.

        A ``time`` column follows where the start is known.
        """
        import pandas as pd

        columns: dict[str, Any] = {"onset": self.onsets, "duration": self.epoch}
        columns["stage"] = self.stages
        columns |= {f"p_{stage}": values for stage, values in self.probabilities.items()}
        columns["reason"] = "" if self.reasons is None else self.reasons
        if self.start:
            origin, clock = moment_ticks(self.start)
            columns["time"] = clock.show(origin + self.grid.onsets)
        return pd.DataFrame(columns)

"""The files that tell a patient's history, as `cycles` and `forecast` take them."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from cyclopts import Parameter

from somnicta.cli.terminal import note
from somnicta.core.events import Events
from somnicta.core.hypnogram import Hypnogram
from somnicta.core.rows import usual_step
from somnicta.core.series import Series
from somnicta.core.time import SECOND, describe_duration, duration_ticks
from somnicta.io.events import read_events, read_recorded, read_series
from somnicta.io.hypnograms import read_hypnogram
from somnicta.io.options import TableOptions


class History(NamedTuple):
    """What the files hold."""

    seizures: Events
    recorded: Events | None
    signal: Series | None
    hypnogram: Hypnogram | None


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class HistoryFlags:
    """The files of a patient's history.

    Attributes
    ----------
    seizures
        Table with the onset of each seizure, and perhaps a patient column.
    recorded
        Table with the onset and duration (or end) of each stretch in which a seizure would have
        been noticed. By default, all the time that the inputs span.
    signal
        Table with a time column and one column per marker, such as hourly spike counts.
    signal_delay
        How long after its time a row of the signal became known: 1h for hourly counts that are
        stamped with the start of their hour.
    hypnogram
        The patient's sleep. A forecast needs it staged with --causal.
    """

    seizures: Path
    recorded: Path | None = None
    signal: Path | None = None
    signal_delay: str | None = None
    hypnogram: Path | None = None

    @property
    def paths(self) -> list[Path | None]:
        """The files, ``None`` where not given."""
        return [self.seizures, self.recorded, self.signal, self.hypnogram]

    def read(self, tables: TableOptions) -> History:
        """Read the files that are given."""
        history = History(
            read_events(self.seizures, tables),
            read_recorded(self.recorded, tables) if self.recorded else None,
            read_signal(self.signal, self.signal_delay, self.seizures, tables)
            if self.signal
            else None,
            read_hypnogram(self.hypnogram, tables) if self.hypnogram else None,
        )
        if self.recorded is None:
            note("Taking all the time that the inputs span as recorded. Give gaps with --recorded.")
        return history


def read_signal(
    path: Path, delay: str | None, seizures: Path | None, tables: TableOptions
) -> Series:
    """Read a signal, with each row moved to the time at which it became known."""
    signal = read_series(path, tables)
    lag = duration_ticks(delay or 0, "The signal's delay")
    if delay is None and seizures and path.samefile(seizures) and len(signal) > 1:
        # A row that counts a step's seizures cannot be known before that step is over.
        lag = usual_step(signal.times)
        later = describe_duration(lag / SECOND)
        note(f"{path} also holds the seizures, so each row counts as known {later} later.")
    return replace(signal, times=signal.times + lag)

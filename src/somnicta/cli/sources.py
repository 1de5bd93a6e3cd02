"""Reading what the sleep commands share: signals or features, stimulation and seizures."""

from collections.abc import Sequence
from pathlib import Path

from somnicta.cli.options import TableFlags
from somnicta.cli.recording_options import RecordingFlags
from somnicta.core.errors import SomnictaError, quoted
from somnicta.core.events import Events
from somnicta.core.features import FeatureTable
from somnicta.core.recording import Recording
from somnicta.io.events import read_events, read_schedule
from somnicta.io.feature_tables import read_feature_table
from somnicta.io.tables import is_table


def read_source(
    paths: Sequence[Path], recordings: RecordingFlags, tables: TableFlags
) -> Recording | FeatureTable:
    """One table of features, or any number of recordings as one timeline."""
    if not any(map(is_table, paths)):
        return recordings.read(paths, tables.timezone)
    if len(paths) > 1:
        raise SomnictaError(
            f"{quoted(paths)} cannot form one timeline, since a table of features stands alone. "
            "Give one at a time."
        )
    if recordings.channel:
        raise SomnictaError(f"{paths[0]} holds features and has no channels. Leave out --channel.")
    return read_feature_table(paths[0], tables)


def schedule_path(stimulation: str | None) -> Path | None:
    """The file that ``--stimulation`` names, unless it gives a frequency."""
    return Path(stimulation) if stimulation and _frequency(stimulation) is None else None


def read_stimulation(stimulation: str | None, tables: TableFlags) -> object:
    """A frequency in Hz, a schedule, or ``None``."""
    path = schedule_path(stimulation)
    return read_schedule(path, tables) if path else _frequency(stimulation or "")


def read_seizures(path: Path | None, tables: TableFlags) -> Events | None:
    """The known seizures, if a file is given."""
    return read_events(path, tables) if path else None


def _frequency(text: str) -> float | None:
    try:
        return float(text.casefold().removesuffix("hz").replace(",", "."))
    except ValueError:
        return None

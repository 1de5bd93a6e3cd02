"""Recorded time, as the scoring commands take it."""

from pathlib import Path

from somnicta.cli.options import TableFlags
from somnicta.core.errors import SomnictaError
from somnicta.core.events import Events
from somnicta.core.time import SECOND, duration_ticks
from somnicta.io.events import read_recorded


def recorded_spans(
    recorded: Path | None, duration: str | None, seizures: Events, tables: TableFlags
) -> Events | None:
    """The spans of ``--recorded``, the one span of ``--duration``, or ``None`` for neither."""
    if duration is None:
        return None if recorded is None else read_recorded(recorded, tables)
    if recorded is not None:
        raise SomnictaError("Give either --recorded or --duration, not both.")
    if seizures.clock and seizures.clock.kind != "seconds":
        raise SomnictaError(
            "--duration counts from second 0, but the seizures have dates and times. "
            "Give the start and the end in a table, with --recorded."
        )
    return Events.of([(0, duration_ticks(duration, "--duration", positive=True) / SECOND)])

"""``somnicta compare``."""

from pathlib import Path
from typing import Literal

from somnicta.cli.options import NO_TABLE_FLAGS, TableFlags
from somnicta.cli.terminal import show
from somnicta.io.hypnograms import read_hypnogram
from somnicta.sleep.comparison import agreement


def compare(
    reference: Path,
    other: Path,
    /,
    *,
    merge: Literal[2, 3, 4] | None = None,
    json: bool = False,
    tables: TableFlags = NO_TABLE_FLAGS,
) -> None:
    """Measure the agreement of two hypnograms.

    Epochs are joined by time. Those that the reference leaves UNKNOWN are skipped, and the
    other's UNKNOWN counts as wrong.

    Parameters
    ----------
    reference
        The hypnogram taken as true.
    other
        The hypnogram to judge.
    merge
        Compare on 4 stages (wake, light, deep, REM), 3 (wake, NREM, REM) or 2 (wake, sleep).
    json
        Print the figures as JSON.
    """
    pair = (read_hypnogram(path, tables) for path in (reference, other))
    result = agreement(*pair, merge=merge, names=(str(reference), str(other)))
    show(str(result), result.to_dict(), as_json=json)

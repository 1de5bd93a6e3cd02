"""``somnicta summarize``."""

from pathlib import Path

from somnicta.cli.options import NO_TABLE_FLAGS, TableFlags
from somnicta.cli.terminal import show
from somnicta.core.errors import SomnictaError
from somnicta.io.hypnograms import read_hypnogram
from somnicta.sleep import statistics


def summarize(
    hypnogram: Path,
    /,
    *,
    lights_out: str | None = None,
    lights_on: str | None = None,
    wake: tuple[str, ...] = (),
    json: bool = False,
    tables: TableFlags = NO_TABLE_FLAGS,
) -> None:
    """Give the sleep statistics of a hypnogram.

    A record of up to 16 hours is one night. A longer one gets a row for each sleep period, and
    one for each day with its confidence and its share of UNKNOWN.

    Parameters
    ----------
    hypnogram
        The stages.
    lights_out
        Time from the start of the recording at which the night begins, such as 45min.
    lights_on
        Time from the start of the recording at which it ends.
    wake
        A stage of your own that is not sleep. Repeat for more.
    json
        Print the figures as JSON.
    """
    stages = read_hypnogram(hypnogram, tables)
    try:
        summary = statistics.summarize(
            stages, lights_out=lights_out, lights_on=lights_on, wake=wake
        )
    except SomnictaError as error:
        raise SomnictaError(f"{hypnogram}: {error}") from error
    show(str(summary), summary.to_dict(), as_json=json)

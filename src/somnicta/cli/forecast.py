"""``somnicta forecast``."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from somnicta.cli.history import HistoryFlags
from somnicta.cli.options import NO_TABLE_FLAGS, TableFlags
from somnicta.cli.terminal import note
from somnicta.forecasting.text import counted
from somnicta.io.files import check_output
from somnicta.io.tables.writing import check_table_name, write_table
from somnicta.risk.forecaster import Method, forecast_seizures, require_causal


def forecast(
    *,
    history: HistoryFlags,
    step: str,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    method: Method = "combined",
    ahead: str = "0",
    tables: TableFlags = NO_TABLE_FLAGS,
) -> None:
    """Forecast seizures from their history, the clock, markers and sleep.

    Writes, for each step, the probability of at least one onset in it, using only what was known
    when the step began. `somnicta score --forecast` takes the table as it is.

    Parameters
    ----------
    step
        Length of a step, such as 10min, 1h or 1d.
    output
        The table to write, ending in .csv or .tsv.
    method
        combined draws on everything given, time-of-day on the clock alone, and moving-average on
        the last 90 days' rate.
    ahead
        How far to go on past the end of recorded time, such as 7d.
    """
    check_output(output, history.paths)
    check_table_name(output)
    seizures, recorded, signal, hypnogram = history.read(tables)
    require_causal(hypnogram, str(history.hypnogram))
    table = forecast_seizures(
        seizures,
        recorded,
        step=step,
        signal=signal,
        hypnogram=hypnogram,
        method=method,
        ahead=ahead,
    )
    write_table(table, output)
    note(f"Wrote {counted(len(table), 'step')} to {output}.")

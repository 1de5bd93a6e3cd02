"""``somnicta cycles``."""

from typing import Any

from somnicta.cli.history import HistoryFlags
from somnicta.cli.options import NO_TABLE_FLAGS, TableFlags
from somnicta.cli.terminal import show
from somnicta.risk.cycles import LONGEST, cycles_in
from somnicta.risk.record import Record
from somnicta.risk.states import states_in


def cycles(
    *,
    history: HistoryFlags,
    longest: str = LONGEST,
    seed: int = 0,
    json: bool = False,
    tables: TableFlags = NO_TABLE_FLAGS,
) -> None:
    """Find daily and multi-day cycles of seizures, and their risk by sleep state.

    The tests allow for clusters of seizures, for gaps and for the search over periods.

    Parameters
    ----------
    longest
        The longest period to seek. It is cut to a quarter of the record.
    seed
        Seed of the test between sleep states.
    json
        Print the figures as JSON.
    """
    records = Record.per_patient(*history.read(tables))
    results = {patient: _findings(record, longest, seed) for patient, record in records.items()}
    if len(results) == 1:
        show(*results.popitem()[1], as_json=json)
        return
    text = "\n\n".join(f"Patient {patient}: {text}" for patient, (text, _) in results.items())
    figures = {patient: figures for patient, (_, figures) in results.items()}
    show(text, {"patients": figures}, as_json=json)


def _findings(record: Record, longest: str, seed: int) -> tuple[str, dict[str, Any]]:
    report = cycles_in(record, longest)
    if record.hypnogram is None:
        return str(report), report.to_dict()
    risk = states_in(record, record.hypnogram, seed)
    return f"{report}\n\nBy sleep state\n{risk}", report.to_dict() | {"states": risk.to_dict()}

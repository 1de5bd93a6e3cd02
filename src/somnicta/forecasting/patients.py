"""Telling patients apart, so that nobody's alarms meet another's seizures."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from somnicta.core.arrays import equal_runs
from somnicta.core.errors import SomnictaError, quoted
from somnicta.core.events import Events
from somnicta.core.series import Series

Table = Events | Series | None
T = TypeVar("T")


def patient_names(tables: Mapping[str, Table], shared: Table = None) -> list[str]:
    """The patients named in any table, sorted.

    Among several patients every table must say whose each row is, except for the `shared` one.
    """
    names: set[str] = set()
    for table in (*tables.values(), shared):
        if table is not None and table.patients is not None:
            names.update(table.patients[equal_runs(table.patients)[0]].tolist())
    patients = sorted(names)
    for name, table in tables.items():
        if len(patients) > 1 and table and table.patients is None:
            raise SomnictaError(
                f"There are the patients {quoted(patients)}, but no patient column in {name}. "
                f'Add one, or pick a patient, as with --where "patient={patients[0]}".'
            )
    return patients


def check_one_patient(tables: Mapping[str, Table], shared: Table = None) -> None:
    """Refuse tables that hold several patients."""
    if len(patients := patient_names(tables, shared)) > 1:
        raise SomnictaError(
            f"The inputs hold the patients {quoted(patients)}. "
            "Give one patient at a time, or score the cohort with assess()."
        )


def for_each(patients: list[str], job: Callable[[str], T]) -> dict[str, T]:
    """The result of a job for each patient. An error names the patient."""
    results = {}
    for patient in patients:
        try:
            results[patient] = job(patient)
        except SomnictaError as error:
            raise SomnictaError(f'Patient "{patient}": {error}') from error
    return results

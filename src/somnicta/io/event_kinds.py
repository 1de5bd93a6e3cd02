"""Telling seizures from the other rows of an annotation table."""

import re

import numpy as np

from somnicta.core.errors import SomnictaError, quoted, warn
from somnicta.core.stages import UNKNOWN, folded, known_stage
from somnicta.io.options import by_key
from somnicta.io.tables.table import Table

_SEIZURE = re.compile(
    r"\bsz|seiz|\bictal|crise|anfall|focal|generali[sz]ed|tonic|clonic|absence|spasm|\bf?[bg]tc"
)
_BACKGROUND = re.compile(r"bckg|background|^impd")
_NO_SEIZURE = re.compile(r"(no|non|not).?(seiz|sz)|(inter|pre|post).?ictal|art[ei]fact|^spikes?$")
_ENDING = re.compile(r"\b(end|offset|stop)\b")
_BIDS_COLUMNS = ("trial_type", "eventType")


def seizure_rows(table: Table, *, others_expected: bool = False) -> Table:
    """The table without background and without other annotations that are mixed with seizures.

    A table that names no seizure is all events, such as alarms, unless `others_expected`. Its
    labels may then say when they fell, as "asleep" or "interictal" do, and drop no row.
    """
    bids = table.find(*_BIDS_COLUMNS)
    column = table.chosen("event") or bids or table.find("annotation", "Event", "Label", "type")
    filtered = map(table.headed, by_key(table.options.where, "--where"))
    if column is None or column in filtered or table.denies("event"):
        return table
    labels, which = table.categories(column)
    kinds = np.array([_kind(label) for label in labels], dtype=np.str_)
    if not (others_expected or "seizure" in kinds):
        dropped = ("background", "stage") if column == bids else "background"
        return table.take(~np.isin(kinds, dropped)[which])
    # A column of seizure types has too many spellings to know, so only a denial stands out.
    typed = column == table.find("type")
    doubtful = ("denied",) if typed else ("denied", "other")
    others = [label for label, kind in zip(labels, kinds, strict=True) if kind in doubtful]
    remedy = f"Say which rows are seizures with --where {column}=VALUE, once for each value."
    if others and column != bids:
        raise SomnictaError(f"{table.name} mixes seizures with {quoted(others)}. {remedy}")
    if others:
        warn(f"The events {quoted(others)} are not read as seizures. {remedy}")
    return table.take(np.isin(kinds, ("seizure", "other") if typed else "seizure")[which])


def _kind(label: str) -> str:
    text = folded(label).replace("_", " ")
    if _BACKGROUND.search(text):
        return "background"
    if known_stage(label) not in (None, UNKNOWN):
        return "stage"
    if _NO_SEIZURE.search(text):
        return "denied"
    return "seizure" if _SEIZURE.search(text) and not _ENDING.search(text) else "other"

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
_BACKGROUND = re.compile(r"bckg|background|(no|non|not).?(seiz|sz)|(inter|pre|post).?ictal|^impd")
_ENDING = re.compile(r"\b(end|offset|stop)\b")
_BIDS_COLUMNS = ("trial_type", "eventType")


def seizure_rows(table: Table, *, others_expected: bool = False) -> Table:
    """The table without background and without other annotations that are mixed with seizures.

    A table that names no seizure is all events, such as alarms, unless `others_expected`.
    """
    bids = table.find(*_BIDS_COLUMNS)
    column = table.chosen("event") or bids or table.find("annotation", "Event", "Label")
    if column is None or column in map(table.headed, by_key(table.options.where, "--where")):
        return table
    labels, which = table.categories(column)
    kinds = np.array([_kind(label) for label in labels], dtype=np.str_)
    others = [label for label, kind in zip(labels, kinds, strict=True) if kind == "other"]
    if not (others_expected or "seizure" in kinds):
        return table.take((kinds != "background")[which])
    remedy = f"Say which rows are seizures with --where {column}=VALUE, once for each value."
    if others and column != bids:
        raise SomnictaError(f"{table.name} mixes seizures with {quoted(others)}. {remedy}")
    if others:
        warn(f"The events {quoted(others)} are not read as seizures. {remedy}")
    return table.take((kinds == "seizure")[which])


def _kind(label: str) -> str:
    text = folded(label).replace("_", " ")
    if _BACKGROUND.search(text) or known_stage(label) not in (None, UNKNOWN):
        return "background"
    return "seizure" if _SEIZURE.search(text) and not _ENDING.search(text) else "other"

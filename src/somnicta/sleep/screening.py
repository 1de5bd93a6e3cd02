"""Faults that show only beyond the single epoch: known seizures, and a level far from usual."""

from dataclasses import replace

import numpy as np

from somnicta.core.errors import SomnictaError, quoted, warn
from somnicta.core.events import Events
from somnicta.core.features import Fault, FeatureTable
from somnicta.core.intervals import Intervals
from somnicta.core.time import Clock, Duration, duration_ticks
from somnicta.features.quality import level_faults

POSTICTAL = "15min"


def without_noise(table: FeatureTable, *, causal: bool) -> FeatureTable:
    """The table with a fault on each epoch that is far louder or fainter than those around it."""
    if table.levels is None:
        return table
    faults = [level_faults(levels, causal=causal) for levels in table.levels]
    return replace(table, faults=np.maximum(table.faults, faults))


def without_seizures(table: FeatureTable, seizures: object, postictal: Duration) -> FeatureTable:
    """The table with a fault on each epoch that a seizure or its aftermath touches."""
    margin = max(duration_ticks(postictal, "The postictal margin"), 1)
    if seizures is None:
        return table
    events = Events.of(seizures, "the seizures")
    if events.patients is not None and len(patients := np.unique(events.patients)) > 1:
        raise SomnictaError(
            f"The seizures belong to several patients: {quoted(patients)}. "
            "Keep one, as with --where patient=NAME."
        )
    spoiled = Intervals(events.onsets, events.ends + margin)
    onsets = table.grid.onsets + table.grid.origin(events.clock, "the seizures")
    touched = spoiled.overlap(onsets, onsets + table.grid.step) > 0
    if events.clock == Clock() and not touched.any():
        warn(
            f"None of the {len(events)} seizures lies within {table.name}, counting from its start."
        )
    return replace(table, faults=np.maximum(table.faults, touched * np.uint8(Fault.SEIZURE)))

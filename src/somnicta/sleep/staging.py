"""Applying a model to a feature table."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

import numpy as np

from somnicta.core.arrays import Floats, Mask
from somnicta.core.errors import SomnictaError, warn
from somnicta.core.features import Fault, Faults, FeatureTable, fault_reasons
from somnicta.core.grid import Grid
from somnicta.core.hypnogram import Hypnogram
from somnicta.core.stages import UNKNOWN
from somnicta.core.work import Work
from somnicta.sleep.emission import Emission, Rows, pool
from somnicta.sleep.model import Model
from somnicta.sleep.screening import without_noise


def stage_table(
    model: Model, table: FeatureTable, *, causal: bool, executor: Executor | None = None
) -> Hypnogram:
    """The hypnogram of a table that has the model's columns and some of its channels."""
    decoder, causal = model.classifier.decoding(causal)
    rows = table if table.timed else parted(table)
    log_likelihood, faults = _weigh(model, rows, causal=causal, executor=executor)
    probabilities = decoder.decode(log_likelihood, faults == 0, causal=causal)
    own = slice(None, None, 1 if table.timed else 2)
    return to_hypnogram(model, probabilities[own], faults[own], table.grid, causal=causal)


def combine(
    log_likelihoods: Sequence[Floats], outliers: Sequence[Mask], faults: Faults, seen: Mask | None
) -> tuple[Floats, Faults]:
    """Each epoch's log-likelihoods from its good channels, and the fault if it has none."""
    foreign = np.array(outliers) & (faults == 0)
    faults = np.where(foreign, np.uint8(Fault.OUT_OF_DISTRIBUTION), faults)
    pooled, usable = pool(log_likelihoods, list(faults == 0), seen)
    return pooled, np.where(usable, np.uint8(Fault.NONE), faults.max(axis=0))


def to_hypnogram(
    model: Model, probabilities: Floats, faults: Faults, grid: Grid, *, causal: bool
) -> Hypnogram:
    """The most probable stage of each epoch, and ``UNKNOWN`` where there is a fault."""
    codes = np.where(faults == 0, probabilities.argmax(axis=1), -1)
    columns = np.where(faults == 0, probabilities.T, np.nan)
    return Hypnogram(
        np.array([*model.stages, UNKNOWN])[codes],
        grid,
        dict(zip(model.stages, columns, strict=True)),
        fault_reasons(faults),
        causal,
    )


def without_drift(model: Model, table: FeatureTable) -> FeatureTable:
    """The table with each channel's features mapped onto those of training."""
    if not model.templates:
        raise SomnictaError("This model normalises each recording itself. Leave out --drift.")
    values = table.values.copy()
    for channel, index in enumerate(_places(model, table)):
        usable = table.faults[channel] == 0
        rows = values[channel, usable]
        values[channel, usable] = model.templates[index].match(rows)(rows)
    return replace(table, values=values)


def warn_if_foreign(hypnogram: Hypnogram, name: str) -> None:
    """Warn where so much is out of distribution that the remaining stages are in doubt too."""
    foreign = np.count_nonzero(hypnogram.reasons == Fault.OUT_OF_DISTRIBUTION.reason)
    if foreign > np.count_nonzero(hypnogram.stages != UNKNOWN):
        warn(
            f"Most of {name} is unlike the model's training data. Check the channel, give any "
            "stimulation with --stimulation, or train on labels from this recording."
        )


def parted(table: FeatureTable) -> FeatureTable:
    """The table with a missing row after each row, so that none is context for another."""
    values, faults = table.values.repeat(2, axis=1), table.faults.repeat(2, axis=1)
    values[:, 1::2], faults[:, 1::2] = np.nan, Fault.MISSING
    grid = replace(table.grid, count=2 * len(table))
    return replace(table, values=values, faults=faults, grid=grid)


def _weigh(
    model: Model, table: FeatureTable, *, causal: bool, executor: Executor | None
) -> tuple[Floats, Faults]:
    table, places = without_noise(table, causal=causal), _places(model, table)
    tasks = [
        partial(_evidence, model.classifier.emissions[index], Rows.of(table, channel), causal)
        for channel, index in enumerate(places)
    ]
    log_likelihoods, outliers = zip(*Work(executor).run(tasks, len(tasks)), strict=True)
    seen = None if model.seen is None else model.seen[places]
    return combine(log_likelihoods, outliers, table.faults, seen)


def _places(model: Model, table: FeatureTable) -> list[int]:
    """Which of the model's emission models serves each channel of the table."""
    several = len(model.channels) > 1
    return [model.channels.index(name) if several else 0 for name in table.channels]


def _evidence(emission: Emission, rows: Rows, causal: bool) -> tuple[Floats, Mask]:
    evidence = emission.evidence(rows, causal=causal)
    return evidence.log_likelihood, evidence.outlier

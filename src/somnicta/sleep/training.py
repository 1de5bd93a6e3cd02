"""From labelled recordings or tables to a training set, and from that to a model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from somnicta.core.arrays import Integers, Labels
from somnicta.core.errors import SomnictaError, quoted, warn
from somnicta.core.features import Fault, FeatureTable
from somnicta.core.grid import Grid
from somnicta.core.hypnogram import Hypnogram
from somnicta.core.recording import Recording
from somnicta.core.stages import UNKNOWN, in_stage_order
from somnicta.core.time import SECOND, describe_duration
from somnicta.features.recipe import Recipe
from somnicta.sleep.drift import Template
from somnicta.sleep.emission import UNLABELLED, TrainingSet
from somnicta.sleep.methods import method_named
from somnicta.sleep.model import Model
from somnicta.sleep.screening import without_noise
from somnicta.sleep.staging import parted


@dataclass(frozen=True)
class Example:
    """The features of one recording, and a label for each of its epochs."""

    table: FeatureTable
    labels: Labels

    @classmethod
    def of(cls, table: FeatureTable, labels: Hypnogram | None) -> "Example":
        """Join labels to a table by time. With none given, the table's own are used."""
        stages = stages_of(table, labels)
        table = without_noise(table, causal=False)
        if not table.timed:
            table, stages = parted(table), stages.repeat(2)
        stages = np.where((table.faults == 0).any(axis=0), stages, UNKNOWN)
        if (stages == UNKNOWN).all():
            raise SomnictaError(
                f"No epoch of {table.name} has both a label and usable signal. "
                "Check the labels and the channel."
            )
        return cls(table, stages)


def stages_of(table: FeatureTable, labels: Hypnogram | None) -> Labels:
    """The label of each of a table's epochs, from a hypnogram or else from the table itself."""
    if labels is None:
        if table.stages is None:
            raise SomnictaError(
                f"There are no labels for {table.name}. Give a hypnogram with --labels, or a "
                'table with a "stage" column.'
            )
        return table.stages
    stages = labels.stages_on(table.grid, ("the labels", table.name))
    if (stages == UNKNOWN).all() and (labels.stages != UNKNOWN).any():
        raise SomnictaError(
            f"The labels do not overlap {table.name}: they cover {_extent(labels.grid)}, and it "
            f"covers {_extent(table.grid)}. Check that they belong together and share a clock."
        )
    return stages


def label_phase(labels: Hypnogram | None, recording: Recording, step: int) -> int:
    """The ticks by which epochs must start late to coincide with those that were scored."""
    if labels is None:
        return 0
    lag = labels.grid.lag(Grid(0, step, start=recording.start), ("the labels", recording.name))
    return (labels.grid.first - lag) % step


def training_set(examples: Sequence[Example], stages: tuple[str, ...] | None = None) -> TrainingSet:
    """The examples on common channels, with their labels as codes of `stages` or of their own."""
    present = in_stage_order(
        {stage for example in examples for stage in set(example.labels.tolist())}
    )
    if stages is None and len(present) < 2:
        raise SomnictaError(
            f"The usable labels hold only {quoted(present)}. Training needs at least two stages."
        )
    if stages is not None and (foreign := [stage for stage in present if stage not in stages]):
        raise SomnictaError(
            f"The labels hold {quoted(foreign)}, but the model knows only {quoted(stages)}. "
            "Train a new model for your own stages."
        )
    if len({example.table.grid.step for example in examples}) > 1:
        lengths = quoted(sorted({f"{example.table.grid.epoch:g} s" for example in examples}))
        raise SomnictaError(f"The inputs have epochs of different lengths: {lengths}.")
    stages = stages or present
    channels = _labelled_channels(examples)
    return TrainingSet(
        tuple(_on_channels(example.table, channels) for example in examples),
        tuple(_codes(example.labels, stages) for example in examples),
        stages,
    )


def fit_model(method: str, training: TrainingSet, recipe: Recipe | None) -> Model:
    """Train by the named method."""
    first = training.tables[0]
    templates = []
    for rows, codes in map(training.joined, range(training.n_channels)):
        templates.append(Template.fit(rows.values[rows.usable], codes[rows.usable]))
    classifier = method_named(method).fit(training)
    channels = () if first.channels == ("",) else first.channels
    return Model(
        method,
        training.stages,
        first.grid.epoch,
        recipe,
        first.columns,
        channels,
        classifier,
        tuple(templates),
        seen=training.seen,
    )


def _codes(labels: Labels, stages: tuple[str, ...]) -> Integers:
    return np.select([labels == stage for stage in stages], range(len(stages)), UNLABELLED)


def _labelled_channels(examples: Sequence[Example]) -> tuple[str, ...]:
    """The channels that are usable in a fair share of the labelled epochs."""
    counts: dict[str, int] = {}
    for example in examples:
        usable = (example.table.faults[:, example.labels != UNKNOWN] == 0).sum(axis=1)
        for name, count in zip(example.table.channels, usable.tolist(), strict=True):
            counts[name] = counts.get(name, 0) + count
    poor = [name for name, count in counts.items() if count < max(counts.values()) / 4]
    if poor:
        warn(f"Too few labelled epochs are usable in {quoted(poor)}, which training leaves out.")
    return tuple(name for name in counts if name not in poor)


def _on_channels(table: FeatureTable, channels: tuple[str, ...]) -> FeatureTable:
    """The table on exactly these channels, missing throughout on those that it lacks."""
    if table.channels == channels:
        return replace(table, levels=None)
    rows = [table.channels.index(name) if name in table.channels else -1 for name in channels]
    faults = np.where(np.array(rows)[:, None] < 0, np.uint8(Fault.MISSING), table.faults[rows])
    return replace(table, values=table.values[rows], faults=faults, channels=channels, levels=None)


def _extent(grid: Grid) -> str:
    origin = f"{grid.start:%Y-%m-%d %H:%M:%S} + " if grid.start else ""
    length = describe_duration(grid.count * grid.epoch)
    return f"{length} from {origin}{grid.first / SECOND:,.0f} s"

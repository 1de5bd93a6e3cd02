"""From the arguments of `SleepStager` to feature tables and training sets."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from somnicta.core.errors import SomnictaError
from somnicta.core.events import Events
from somnicta.core.features import FeatureTable
from somnicta.core.frames import is_frame
from somnicta.core.hypnogram import Hypnogram
from somnicta.core.limits import MAX_SAMPLING_FREQUENCY
from somnicta.core.recording import Recording
from somnicta.core.rows import USUAL_EPOCH
from somnicta.core.time import SECOND, Clock, Duration, duration_ticks
from somnicta.core.work import Work
from somnicta.features.extraction import extract
from somnicta.features.recipe import Recipe
from somnicta.sleep.emission import TrainingSet
from somnicta.sleep.inputs import (
    as_input,
    by_channel,
    channels_for,
    columns_for,
    eeg_of,
    find_channels,
    with_columns,
    without_sparse_columns,
)
from somnicta.sleep.methods import method_named
from somnicta.sleep.model import Model
from somnicta.sleep.screening import POSTICTAL, without_seizures
from somnicta.sleep.training import Example, label_phase, training_set

Source = Recording | FeatureTable


@dataclass(frozen=True)
class Preparation:
    """What is known about the recordings besides their samples, and where the work runs."""

    stimulation: Any = None
    seizures: Any = None
    postictal: Duration = POSTICTAL
    work: Work | None = None

    def table_for(
        self, model: Model, source: Source, labels: Hypnogram | None = None
    ) -> FeatureTable:
        """The features that a model needs, on the epochs of `labels` if there are any."""
        if isinstance(source, FeatureTable):
            return self.table(columns_for(model, source), None, model.epoch, labels)
        return self.table(channels_for(model, source), model.recipe, model.epoch, labels)

    def for_model(self, model: Model, sources: Any, labels: Any) -> TrainingSet:
        """The training set with which to adapt a model."""
        examples = [
            Example.of(own.table_for(model, source, hypnogram), hypnogram)
            for source, hypnogram, own in self._each(sources, labels)
        ]
        if len({example.table.columns for example in examples}) > 1:
            examples = [replace(e, table=with_columns(e.table, model.columns)) for e in examples]
        return training_set(examples, model.stages)

    def for_method(
        self, method: str, epoch: Duration | None, sources: Any, labels: Any
    ) -> tuple[TrainingSet, Recipe | None]:
        """The training set for a new model, and the recipe that gives its features from signal."""
        inputs, hypnograms, settings = zip(*self._each(sources, labels), strict=True)
        aligned, recipe = _alike(list(inputs), method)
        epoch = epoch_of(epoch, hypnograms)
        examples = [
            Example.of(own.table(source, recipe, epoch, hypnogram), hypnogram)
            for source, hypnogram, own in zip(aligned, hypnograms, settings, strict=True)
        ]
        return training_set(examples), recipe

    def table(
        self, source: Source, recipe: Recipe | None, epoch: Duration, labels: Hypnogram | None
    ) -> FeatureTable:
        """A table as it is, or a recording's features by `recipe`, with seizures marked."""
        if isinstance(source, Recording) and recipe:
            step = duration_ticks(epoch, "The epoch length", positive=True)
            first = label_phase(labels, source, step)
            source = extract(
                source, recipe, epoch, first=first, stimulation=self.stimulation, work=self.work
            )
        elif self.stimulation is not None:
            raise SomnictaError(
                f"Stimulation is removed from samples, and {source.name} holds features. "
                "Give the stimulation when computing them."
            )
        if not isinstance(source, FeatureTable) or not len(source):
            raise SomnictaError(
                f"There is less than one epoch in {source.name}. Give a longer stretch."
            )
        return without_seizures(source, self.seizures, self.postictal)

    def _each(self, sources: Any, labels: Any) -> Iterator[tuple[Source, Hypnogram | None, Self]]:
        """Each source with its own labels, stimulation and seizures."""
        if not isinstance(sources, list | tuple):
            labels = labels[0] if isinstance(labels, list | tuple) and len(labels) == 1 else labels
            yield as_input(sources, labelled=labels is None), _hypnogram(labels), self
            return
        count = len(sources)
        if not isinstance(labels, list | tuple):
            labels = [None] * count if labels is None else [labels]
        if not count or len(labels) != count:
            raise SomnictaError(
                f"There are {count} recordings and {len(labels)} hypnograms. Give one of each."
            )
        stimulation = _own_stimulation(self.stimulation, count)
        seizures = _own_seizures(self.seizures, count)
        for index, (source, hypnogram) in enumerate(zip(sources, labels, strict=True)):
            own = replace(self, stimulation=stimulation[index], seizures=seizures[index])
            yield as_input(source, labelled=hypnogram is None), _hypnogram(hypnogram), own


def epoch_of(epoch: Duration | None, labels: Iterable[Hypnogram | None]) -> Duration:
    """The epoch length that was asked for, or that of the first labels, or the usual one."""
    scored = (hypnogram.epoch for hypnogram in labels if hypnogram is not None)
    return next(scored, USUAL_EPOCH / SECOND) if epoch is None else epoch


def _alike(sources: list[Source], method: str) -> tuple[list[Source], Recipe | None]:
    """The sources on the channels or columns of the first, and the recipe that fits them."""
    recordings = [source for source in sources if isinstance(source, Recording)]
    tables = [source for source in sources if isinstance(source, FeatureTable)]
    if recordings and tables:
        raise SomnictaError(
            f"{recordings[0].name} is a signal, but {tables[0].name} holds features. "
            "Train on one kind."
        )
    if recordings:
        names = eeg_of(recordings[0]).channels
        found = [find_channels(recording, names) for recording in recordings]
        lowest = min(signal.fs for recording in found for signal in recording.signals)
        return list(found), method_named(method).recipe(lowest)
    tables = without_sparse_columns([with_columns(table, tables[0].columns) for table in tables])
    # A table that `somnicta features` wrote gives a model that stages recordings too.
    recipe = method_named(method).recipe(MAX_SAMPLING_FREQUENCY)
    if by_channel(tables[0]).columns == recipe.columns:
        return [by_channel(table) for table in tables], recipe
    return list(tables), None


def _hypnogram(labels: object) -> Hypnogram | None:
    if labels is None or isinstance(labels, Hypnogram):
        return labels
    raise SomnictaError(
        f"The labels are a {type(labels).__name__}, which says nothing of their times. "
        "Pass them through somnicta.read_hypnogram or Hypnogram.from_stages first."
    )


def _own_stimulation(value: Any, count: int) -> list[Any]:
    """One entry for each recording. A list of (onset, duration, frequency) is a single entry."""
    listed = isinstance(value, list) and len(value) == count
    rows = listed and all(np.array(item, dtype=object).shape == (3,) for item in value)
    return value if listed and not rows else [value] * count


def _own_seizures(value: Any, count: int) -> list[Any]:
    """One entry for each recording. A list of times or of (start, end) is a single entry."""
    if isinstance(value, list) and len(value) == count and all(map(_is_collection, value)):
        return value
    if value is not None and count > 1 and Events.of(value, "the seizures").clock == Clock():
        raise SomnictaError(
            "The seizures are in seconds, which could count from any of the recordings. "
            "Give dates and times, or one list of seizures for each recording."
        )
    return [value] * count


def _is_collection(value: object) -> bool:
    return value is None or isinstance(value, list | np.ndarray | Events) or is_frame(value)

"""Cross-validation in which no subject is in both training and testing."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from nights import Night, nights_of

from somnicta import Hypnogram
from somnicta.core.errors import SomnictaError
from somnicta.core.features import FeatureTable
from somnicta.sleep.comparison import Agreement, agreement
from somnicta.sleep.model import Model
from somnicta.sleep.staging import stage_table


class Scored(NamedTuple):
    """A labelled table, whom it came from, and whether its electrode lay near the forehead."""

    subject: str
    table: FeatureTable
    frontal: bool


def all_nights(records: Sequence[Scored]) -> list[Night]:
    """Every channel of every record, to train on."""
    return [night for each in records for night in nights_of(each.table, frontal=each.frontal)]


def folds(records: Sequence[Scored], count: int) -> Iterator[tuple[list[Scored], list[Scored]]]:
    """The records to train on and to test on. Subjects take turns, in the order of their names."""
    subjects = sorted({record.subject for record in records})
    if not 2 <= count <= len(subjects):
        raise SomnictaError(
            f"Cannot part {len(subjects)} subjects into {count} folds. "
            "Give at least 2 folds, and no more than there are subjects."
        )
    for fold in range(count):
        tested = set(subjects[fold::count])
        yield (
            [record for record in records if record.subject not in tested],
            [record for record in records if record.subject in tested],
        )


def held_out(
    records: Sequence[Scored], count: int, fit: Callable[[list[Night]], Model]
) -> Iterator[tuple[Scored, Model]]:
    """Each record, with a model that never saw its subject."""
    for known, tested in folds(records, count):
        model = fit(all_nights(known))
        yield from ((record, model) for record in tested)


def pooled_agreement(pairs: Sequence[tuple[Scored, Model]], *, causal: bool) -> Agreement:
    """How each record's staging by its model agrees with its labels, over all epochs together."""
    truth = np.concatenate([record.table.stages for record, _ in pairs])
    staged = [stage_table(model, record.table, causal=causal).stages for record, model in pairs]
    return agreement(Hypnogram.from_stages(truth), Hypnogram.from_stages(np.concatenate(staged)))

"""Saving a model, and checking on loading that a file holds a working one."""

import numpy as np

from somnicta.core.features import FeatureTable
from somnicta.core.grid import Grid
from somnicta.core.stages import stage_name
from somnicta.core.time import duration_ticks
from somnicta.features.recipe import Epochs
from somnicta.io.archive import read_archive, reported_as_damage, write_archive
from somnicta.io.files import PathLike
from somnicta.sleep import methods, pretrained  # noqa: F401  (They register what a file may hold.)
from somnicta.sleep.emission import Rows
from somnicta.sleep.model import Model
from somnicta.sleep.staging import stage_table

_TRIAL_EPOCHS = 5


def save_model(model: Model, path: PathLike) -> None:
    """Write a model file."""
    write_archive(model, path)


def load_model(path: PathLike) -> Model:
    """Read a model file, and refuse one that is damaged."""
    model = read_archive(path)
    with reported_as_damage(path), np.errstate(all="raise", under="ignore"):
        if not (isinstance(model, Model) and _is_whole(model) and _runs(model)):
            raise ValueError("inconsistent model")
        return model


def _is_whole(model: Model) -> bool:
    names = (model.method, *model.stages, *model.columns, *model.channels)
    emissions = model.classifier.emissions
    return (
        all(isinstance(name, str) for name in names)
        and len({stage_name(stage) for stage in model.stages}) == len(model.stages) > 1
        and len(emissions) == max(len(set(model.channels)), 1)
        and len(model.templates) in (0, len(emissions))
        and (model.seen is None or model.seen.shape == (len(emissions), len(model.stages)))
        and (not model.recipe or model.recipe.columns[: len(model.columns)] == model.columns)
        and isinstance(model.epoch, int | float)
        and all(isinstance(emission.memory, int) and emission.memory >= 0 for emission in emissions)
    )


def _runs(model: Model) -> bool:
    """Whether the parts fit together, which a few made-up epochs show better than any schema."""
    generator = np.random.default_rng(0)
    channels, columns = model.channels or ("",), (model.recipe or model).columns
    if model.recipe:
        fs = max(model.recipe.minimum_fs, 100.0)
        seconds = np.clip(model.epoch, 1, 60)
        samples = generator.random((1, min(int(fs * seconds), 2**20)), dtype=np.float32) - 0.5
        if model.recipe.compute(Epochs(samples, np.ones(1), fs)).shape[1] != len(columns):
            return False
    values = generator.random((len(channels), _TRIAL_EPOCHS, len(columns)), dtype=np.float32)
    grid = Grid(_TRIAL_EPOCHS, duration_ticks(model.epoch, "its epoch length", positive=True))
    table = FeatureTable(values, np.zeros(values.shape[:2], np.uint8), grid, columns, channels)
    for template in model.templates:
        template.components.log_density(values[0])
    return all(_gives_probabilities(model, table, causal) for causal in (False, True))


def _gives_probabilities(model: Model, table: FeatureTable, causal: bool) -> bool:
    stage_table(model, table, causal=causal)
    # Made-up rows are outliers, which staging would pass over, so they are decoded regardless.
    decoder, causal = model.classifier.decoding(causal)
    for channel, emission in enumerate(model.classifier.emissions):
        rows = Rows.of(table, channel)
        evidence = emission.evidence(rows, causal=causal).log_likelihood
        if not np.isfinite(decoder.decode(evidence, rows.usable, causal=causal)).all():
            return False
    return True

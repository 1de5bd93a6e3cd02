"""The scalp model as a whole: assembled from its networks, loaded, and adapted to a patient."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import cast

from somnicta.core.stages import STAGES
from somnicta.features.wavelets import TABLE_COLUMNS, WaveletRecipe
from somnicta.io.archive import read_archive
from somnicta.sleep.decoder import Decoder
from somnicta.sleep.emission import TrainingSet
from somnicta.sleep.model import Classifier, Model
from somnicta.sleep.pretrained.emission import ScalpEmission
from somnicta.sleep.pretrained.ensemble import Networks

EPOCH = 30.0


@cache
def load() -> Model:
    """The model that ships with the package."""
    model: Model = read_archive(Path(__file__).with_name("scalp.model"))
    return model


def assemble(networks: Networks) -> Model:
    """The model that stages any number of scalp channels with these networks."""
    # The networks see their neighbours themselves, so a decoder would count them twice.
    decoder = Decoder.independent(len(STAGES))
    return Model(
        method="pretrained",
        stages=STAGES,
        epoch=EPOCH,
        recipe=WaveletRecipe(),
        columns=TABLE_COLUMNS,
        channels=(),
        classifier=Classifier((ScalpEmission(networks),), decoder, decoder),
        scalp_only=True,
    )


def adapt(model: Model, training: TrainingSet) -> Model:
    """A scalp model corrected by a patient's labels, on top of any earlier correction."""
    emission = cast(ScalpEmission, model.classifier.emissions[0]).adapted(training)
    return replace(model, classifier=replace(model.classifier, emissions=(emission,)))

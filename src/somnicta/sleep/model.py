"""A fitted model: a feature recipe, an emission model per channel, and decoders."""

from collections.abc import Callable
from dataclasses import dataclass

from somnicta.core.arrays import Mask
from somnicta.core.state import storable
from somnicta.features.recipe import Recipe
from somnicta.sleep.decoder import Decoder
from somnicta.sleep.drift import Template
from somnicta.sleep.emission import Emission, TrainingSet


@storable("classifier")
@dataclass(frozen=True, eq=False)
class Classifier:
    """What turns feature rows into stage probabilities.

    Attributes
    ----------
    emissions
        One per channel. The log-likelihoods of an epoch's good channels are averaged.
    offline, causal
        The decoder for each way of staging. With no `offline` one, staging is always causal.
    """

    emissions: tuple[Emission, ...]
    offline: Decoder | None
    causal: Decoder

    def decoding(self, causal: bool) -> tuple[Decoder, bool]:
        """The decoder for the way of staging that is asked for, and whether it is causal."""
        return (self.causal, True) if causal or self.offline is None else (self.offline, False)


@dataclass(frozen=True)
class Method:
    """A named way to train.

    Attributes
    ----------
    recipe
        Gives the recipe for recordings whose lowest sampling frequency is the argument, in Hz.
    fit
        Trains on feature rows, from that recipe or from a user's own table.
    """

    recipe: Callable[[float], Recipe]
    fit: Callable[[TrainingSet], Classifier]


@storable("model")
@dataclass(frozen=True, eq=False)
class Model:
    """Everything that a model file holds.

    Attributes
    ----------
    method
        The name of the method that trained it.
    stages
        The stage names, in the order of the classifier's columns.
    epoch
        Length of an epoch in seconds.
    recipe
        How to compute the features from a recording. A model of a user's own table has none.
    columns
        The names of the features.
    channels
        The channel of each emission model. With none, the one emission model serves any number
        of channels.
    classifier
        What turns the features into probabilities.
    templates
        For each emission model, how the training rows were distributed. Mapping drift needs them.
    scalp_only
        Whether intracranial channels are refused.
    seen
        Shape (channels, stages): which stages each channel was trained on, if not all.
    """

    method: str
    stages: tuple[str, ...]
    epoch: float
    recipe: Recipe | None
    columns: tuple[str, ...]
    channels: tuple[str, ...]
    classifier: Classifier
    templates: tuple[Template, ...] = ()
    scalp_only: bool = False
    seen: Mask | None = None

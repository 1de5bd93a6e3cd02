"""The published sleep classifiers under their known names, as scikit-learn estimators."""

from somnicta.classifiers.densities import multivariate_normal_
from somnicta.classifiers.mapper import Mapper
from somnicta.classifiers.markov import SleepStageProbabilityMarkovChainFilter
from somnicta.classifiers.models import (
    KDEBayesianCausalModel,
    KDEBayesianModel,
    KDEBayesianModelNC,
    MVGaussBayesianCausalModel,
    MVGaussBayesianModel,
)
from somnicta.classifiers.multichannel import MultiChannelMVGaussBayesClassifier
from somnicta.classifiers.structure import SleepStructureClassifier
from somnicta.classifiers.wrapper import SleepClassifierWrapper
from somnicta.core.stages import UNKNOWN

UNKNOWN_LABEL = UNKNOWN
"""The label of an epoch that cannot be classified."""

__all__ = [
    "UNKNOWN_LABEL",
    "KDEBayesianCausalModel",
    "KDEBayesianModel",
    "KDEBayesianModelNC",
    "MVGaussBayesianCausalModel",
    "MVGaussBayesianModel",
    "Mapper",
    "MultiChannelMVGaussBayesClassifier",
    "SleepClassifierWrapper",
    "SleepStageProbabilityMarkovChainFilter",
    "SleepStructureClassifier",
    "multivariate_normal_",
]

"""The published classifiers as named methods of `SleepStager`."""

import math
from functools import partial

import numpy as np

from somnicta.features.published import BANDS, PublishedFeatures
from somnicta.sleep.emission import TrainingSet
from somnicta.sleep.model import Classifier, Method
from somnicta.sleep.published.markov import Chain
from somnicta.sleep.published.scorer import Design, Scorer
from somnicta.sleep.published.selection import Steps

TEMPER = 0.7
"""The power to which likelihoods are raised in decoding, since epochs repeat each other."""


def _recipe(fs: float) -> PublishedFeatures:
    """The published features, with the bands cut short where the rate cannot hold them."""
    top = math.floor((fs - 1) / 2)
    bands = tuple((low, min(high, top)) for low, high in BANDS if low < top)
    return PublishedFeatures(bands or BANDS)


def _fit(design: Design, training: TrainingSet, *, causal: bool = False) -> Classifier:
    scorers = tuple(_scorer(design, training, channel) for channel in range(training.n_channels))
    decoder = Chain.neutral(len(training.stages)).updated(training.joined_codes()).decoder(TEMPER)
    return Classifier(scorers, None if causal else decoder, decoder)


def _scorer(design: Design, training: TrainingSet, channel: int) -> Scorer:
    rows, codes = training.joined(channel)
    kept = rows.usable & (codes >= 0)
    return design.fit(rows.values[kept].astype(np.float64), codes[kept], len(training.stages))[0]


METHODS = {
    "kde": Method(_recipe, partial(_fit, Design("kde"))),
    "kde-nc": Method(_recipe, partial(_fit, Design("kde", Steps(z_score=False)))),
    "kde-causal": Method(_recipe, partial(_fit, Design("kde"), causal=True)),
    "gaussian": Method(_recipe, partial(_fit, Design("gaussian"))),
    "gaussian-causal": Method(_recipe, partial(_fit, Design("gaussian"), causal=True)),
    # On uncorrelated axes, naive Bayes no longer counts the same evidence many times.
    "naive-bayes": Method(_recipe, partial(_fit, Design("naive-bayes", Steps(sparse=False)))),
}
"""Each method by its name."""

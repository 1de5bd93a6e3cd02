"""The published classifiers as named methods of `SleepStager`."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from somnicta.core.state import storable
from somnicta.features.published import BANDS, PublishedFeatures
from somnicta.sleep.emission import Evidence, Rows, TrainingSet
from somnicta.sleep.model import Classifier, Method
from somnicta.sleep.published.markov import Chain
from somnicta.sleep.published.scorer import Design, Scorer
from somnicta.sleep.published.selection import Steps
from somnicta.sleep.scaling import Scaling

TEMPER = 0.7
"""The power to which likelihoods are raised in decoding, since epochs repeat each other."""


@storable("scaled-scorer")
@dataclass(frozen=True, eq=False)
class _Emission:
    """A scorer behind a scaling, since a user's table may hold linear powers."""

    scaling: Scaling
    scorer: Scorer

    @property
    def memory(self) -> int:
        return 0

    def evidence(self, rows: Rows, *, causal: bool) -> Evidence:
        """The evidence in each row, which is causal either way."""
        return self.scorer.judge(np.where(rows.usable[:, None], self.scaling(rows), np.nan))


def _recipe(fs: float) -> PublishedFeatures:
    """The published features, with the bands cut short where the rate cannot hold them."""
    top = math.floor((fs - 1) / 2)
    bands = tuple((low, min(high, top)) for low, high in BANDS if low < top)
    return PublishedFeatures(bands or BANDS)


def _fit(design: Design, training: TrainingSet, *, causal: bool = False) -> Classifier:
    emissions = tuple(_emission(design, training, index) for index in range(training.n_channels))
    decoder = Chain.neutral(len(training.stages)).updated(training.joined_codes()).decoder(TEMPER)
    return Classifier(emissions, None if causal else decoder, decoder)


def _emission(design: Design, training: TrainingSet, channel: int) -> _Emission:
    rows, codes = training.joined(channel)
    kept = rows.usable & (codes >= 0)
    scaling = Scaling.fit(rows.values[kept])
    scorer, _ = design.fit(scaling(rows)[kept], codes[kept], len(training.stages))
    return _Emission(scaling, scorer)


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

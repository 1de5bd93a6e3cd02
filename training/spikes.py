"""Interictal spikes, added to the measures of sleepers who had none."""

from functools import cache

import numpy as np
from numpy.random import Generator

from somnicta.core.arrays import Floats, Integers
from somnicta.features.recipe import Epochs
from somnicta.features.wavelets import RATE, table_rows
from somnicta.sleep.pretrained.measures import MEASURES, POWERS, measure

_KINDS = 256
_IN_TEMPLATE = 12  # Spikes in the epoch from which a kind's measures are taken.
_LEVELS = slice(MEASURES.index("cD5"), MEASURES.index("cD2") + 1)  # Those with a burstiness.
_BANDWIDTHS = 0.5 ** np.array([5, 4, 3, 2])
_NREM = np.array([0, 0.4, 0.8, 1, -0.5, 0])  # How far each stage code brings spikes out.


def add_spikes(measures: Floats, codes: Integers, random: Generator) -> None:
    """Add spikes of one shape and size, from a few an hour to dozens a minute, in place."""
    powers, bursts = np.hsplit(measures, [len(POWERS)])
    spike, spike_bursts = np.hsplit(_templates()[random.integers(_KINDS)], [len(POWERS)])
    rate = np.exp(random.uniform(-2.5, 2.2) + random.uniform(0, 1.4) * _NREM[codes])
    amounts = random.poisson(rate)[:, None] / _IN_TEMPLATE
    background = np.median(np.exp(powers[:, _LEVELS]) @ _BANDWIDTHS)
    height = np.exp(random.uniform(np.log(4), np.log(20)) + random.normal(0, 0.15, amounts.shape))
    added = amounts * height**2 * background * np.exp(spike)
    powers[:] = np.log(np.exp(powers) + added)

    # Burstiness is a divergence from evenness, so it parts into that between the coefficients
    # with and without a spike, and that of the background.
    share = (added / np.exp(powers))[:, _LEVELS]
    width = (amounts * np.exp(-np.exp(spike_bursts))).clip(1e-6, 0.5)
    inside = share + (1 - share) * width
    between = inside * np.log(inside / width) + (1 - inside) * np.log((1 - inside) / (1 - width))
    bursts[:] = np.log(between + (1 - share**2) * np.exp(bursts))


@cache
def _templates() -> Floats:
    """The measures of epochs that hold only spikes of height 1, with a slow wave after each."""
    random = np.random.default_rng(0)
    sharp, slow, wave = random.uniform((0.01, 0.05, 0), (0.04, 0.12, 0.7), (_KINDS, 3)).T[..., None]
    samples = random.normal(0, 1e-4, (_KINDS, 30 * RATE))
    for onset in np.linspace(1, 28, _IN_TEMPLATE) + random.random(_IN_TEMPLATE):
        time = np.arange(30 * RATE) / RATE - onset
        samples += wave * _bump(time / slow - 2.5) - _bump(time / sharp)
    samples -= samples.mean(axis=1, keepdims=True)
    return measure(table_rows(Epochs(samples.astype(np.float32), np.ones(_KINDS), RATE)))[0]


def _bump(time: Floats) -> Floats:
    return np.exp(-np.square(time) / 2)

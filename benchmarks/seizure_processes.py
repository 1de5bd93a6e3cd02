"""Seizure processes and gaps that share no code with ``somnicta.simulate``. Times are in days.

Each process takes a random generator and the relative risk of every hour, and gives about one
onset a day.
"""

import numpy as np
from scipy.signal import lfilter

DAY = 86_400


def independent(rng, risk):
    hours = np.arange(len(risk)).repeat(rng.poisson(risk / 24))
    return (hours + rng.random(len(hours))) / 24


def bursts(rng, risk):
    """Each leader has a geometric number of followers, two on average, within hours."""
    leaders = independent(rng, risk / 3)
    parents = leaders.repeat(rng.geometric(1 / 3, len(leaders)) - 1)
    return np.append(leaders, parents + rng.exponential(2 / 24, len(parents)))


def aftershocks(rng, risk):
    """Every second seizure sets off another, after a power-law delay of minutes to months."""
    generations = [independent(rng, risk / 2)]
    while len(last := generations[-1]):
        parents = last.repeat(rng.poisson(0.5, len(last)))
        children = parents + rng.pareto(0.5, len(parents)) / 24
        generations.append(children[children < len(risk) / 24])
    return np.concatenate(generations)


def renewal(rng, risk):
    """Gamma-distributed intervals with a coefficient of variation of 1.6."""
    elapsed = np.append(0, np.cumsum(risk / 24))
    marks = np.cumsum(rng.gamma(0.4, 2.5, len(risk)))
    return np.interp(marks[marks < elapsed[-1]], elapsed, np.arange(len(elapsed)) / 24)


def drifting(rng, risk):
    """The log of the rate wanders with a memory of three days and a deviation of 0.7."""
    kept = np.exp(-1 / 72)
    drift = lfilter([np.sqrt(1 - kept**2)], [1, -kept], rng.normal(size=len(risk) + 500))[500:]
    return independent(rng, risk * np.exp(0.7 * drift - 0.25))


def bad_spells(rng, risk):
    """Spells of about two days, eight days apart, have six times the rate."""
    changes = np.cumsum(rng.exponential(np.tile([8, 2], len(risk))))
    bad = np.searchsorted(changes, np.arange(len(risk)) / 24) % 2
    return independent(rng, risk * np.where(bad, 3, 0.5))


def new_drug(rng, risk):
    """The rate falls to a third, once."""
    later = np.arange(len(risk)) > rng.uniform(0.2, 0.8) * len(risk)
    return independent(rng, risk * np.where(later, 0.5, 1.5))


def outages(rng, days):
    """Five gaps of 3 to 20 days."""
    return rng.uniform(0, days, 5), rng.uniform(3, 20, 5)


def dropouts(rng, days):
    """A gap of up to 3 days every 9 days or so."""
    return rng.uniform(0, days, days // 9), rng.uniform(0.2, 3, days // 9)


def weekends(rng, days):
    return np.arange(rng.integers(7), days, 7), 2


def charging(rng, days):
    """Nearly four hours every evening."""
    return np.arange(days) + rng.normal(0.8, 0.03, days), 0.15


def patient(process, gaps, days, seed, period=None):
    """Onsets and recorded spans in seconds. A period makes the risk ``exp(cos(phase))``."""
    rng = np.random.default_rng(seed)
    turns = np.arange(days * 24) / (24 * (period or np.inf)) + rng.random()
    risk = np.exp(np.cos(2 * np.pi * turns))
    onsets = np.sort(process(rng, risk / risk.mean()))
    starts, lengths = gaps(rng, days)
    order = np.argsort(starts)
    resumes = np.append(0, np.maximum.accumulate((starts + lengths)[order]))
    spans = np.column_stack([resumes, np.append(starts[order], days)])
    spans = spans[spans[:, 1] > spans[:, 0]]
    return onsets[np.searchsorted(spans.ravel(), onsets) % 2 == 1] * DAY, spans * DAY


CASES = [
    (independent, weekends),
    (bursts, outages),
    (bursts, dropouts),
    (aftershocks, outages),
    (renewal, dropouts),
    (drifting, charging),
    (bad_spells, dropouts),
    (new_drug, dropouts),
]

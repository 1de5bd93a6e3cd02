"""Training examples: stretches of nights, as other people, montages and devices might give them."""

from typing import NamedTuple

import numpy as np
from nights import Night
from numpy.random import Generator
from spikes import add_spikes

from somnicta.core.arrays import Floats, Integers, Mask
from somnicta.core.stages import AWAKE, STAGES
from somnicta.sleep.emission import UNLABELLED
from somnicta.sleep.pretrained.measures import LOWEST_GAMMA, MEASURES, POWERS
from somnicta.sleep.pretrained.network import BASELINE_ROWS, run_numbers

STRETCH = 112
"""Consecutive rows in an example. Those after them are drawn from the rest of its baseline."""

_DRAWN = 64
_CLIP = 12
_BOUT = 100
_GAUSSIAN = -0.32  # The log burstiness of steady noise.
_WAKE = STAGES.index(AWAKE)
_OCULAR = np.array([0.8, 0.3, 0, 0, 0.3, 0])  # By stage code, the last being unlabelled.
_KEPT_CHANCES = np.array([0.6, 0.6, 0.5, 0.5, 0.5, 0])
_N2, _LIGHT = STAGES.index("N2"), [STAGES.index("N1"), STAGES.index("REM")]
_POWERS = slice(len(POWERS))
_BURSTS = slice(len(POWERS), None)
_SLOW, _ALPHA, _FAST, _BETA, _GAMMA = map(MEASURES.index, ("cA5", "cD3", "cD2", "beta", "gamma"))
_LOG_HZ = np.log([0.7, 2.2, 4.5, 9, 17, 1.3, 5.7, 10, 18, 37])  # The middle of each of POWERS.
_WHITE_NOISE = np.log([1, 1, 1, 1, 1, 0.16, 0.18, 0.22, 0.7, 0.62])  # Its power in each.
_SMOOTH = np.linalg.cholesky(
    np.exp(-0.5 * np.square((_LOG_HZ[:, None] - _LOG_HZ) / 0.9)) + 1e-3 * np.eye(len(POWERS))
)


class Example(NamedTuple):
    """The measures of all rows, how many rows each stands for, and the stretch's labels."""

    measures: Floats
    weights: Floats
    codes: Integers


def draw_example(night: Night, random: Generator, *, causal: bool) -> Example:
    """A random stretch of a night, with a sample of what its baselines would rest on."""
    rows = _skewed_mix(night, random)
    first, stop = _stretch(night.usable[rows], random)
    # A nap has little to make a baseline of, and a mere clip has nothing.
    reach = int(random.integers(200)) if random.random() < 0.1 else BASELINE_ROWS
    reach = 0 if stop - first < _CLIP and random.random() < 0.5 else reach
    after = rows[:0] if causal else rows[stop : stop + reach]
    others = np.concatenate([rows[max(first - reach, 0) : first], after])
    drawn = random.choice(others if others.size else rows, _DRAWN)
    chosen = np.concatenate([np.resize(rows[first:stop], STRETCH), drawn])
    filled = np.arange(STRETCH) < stop - first
    weights = np.append(filled, np.full(_DRAWN, others.size / _DRAWN)) * night.usable[chosen]
    measures, codes = night.measures[chosen], night.codes[chosen]
    if random.random() < 0.15:
        _lengthen_day(weights[STRETCH:], codes[STRETCH:] == _WAKE, random)
    if night.frontal and random.random() < (0.25 if (codes > _WAKE).any() else 0.7):
        _move_back(measures, codes, random)
    if random.random() < (0.1 if (codes > _WAKE).any() else 0.4):
        _keep_still(measures, codes == _WAKE, random)
    if random.random() < 0.15:
        add_spikes(measures, codes, random)
    if random.random() < 0.55:
        _change_device(measures, random)
    return Example(measures, weights, np.where(filled, codes[:STRETCH], UNLABELLED))


def _skewed_mix(night: Night, random: Generator) -> Integers:
    """The rows of the whole night or, at times, of only its wake or some of its stages."""
    kind = random.random()
    rows = np.arange(len(night.codes))
    if kind < 0.1:
        asleep = np.flatnonzero(night.codes > _WAKE)
        # Wake in bed is the hard kind, and the daytime before and after would swamp it.
        in_bed = rows[asleep[0] : asleep[-1]] if asleep.size and kind < 0.07 else rows
        kept = in_bed[night.codes[in_bed] == _WAKE]
    elif kind < 0.16:
        stages = random.random(len(_KEPT_CHANCES)) < _KEPT_CHANCES
        stages[_LIGHT] &= stages[_N2]  # Nobody is in N1 or REM for hours and never in N2.
        kept = rows[stages[night.codes]]
        if stages.sum() < 3:  # Only wake lasts for hours with so little change.
            kept = kept[random.integers(max(kept.size - _BOUT, 1)) :][:_BOUT]
    else:
        return rows
    return kept if kept.size > 20 else rows


def _stretch(usable: Mask, random: Generator) -> tuple[int, int]:
    """Where a stretch starts and stops. It lies in one run, and some are very short."""
    middle = random.choice(np.flatnonzero(usable))
    runs = run_numbers(usable)
    run = np.flatnonzero(runs == runs[middle])
    length = min(int(random.integers(1, _CLIP)) if random.random() < 0.04 else STRETCH, run.size)
    first = min(max(middle - length // 2, run[0]), run[-1] + 1 - length)
    return first, first + length


def _lengthen_day(weights: Floats, awake: Mask, random: Generator) -> None:
    """Let the baseline's wake outweigh its sleep, as it does at bedtime or around a nap."""
    total = weights.sum()
    weights[awake] *= np.exp(random.uniform(1, 6))
    weights *= total / max(weights.sum(), 1)


def _move_back(measures: Floats, codes: Integers, random: Generator) -> None:
    """Imitate an electrode further from the forehead: less eye and muscle, and more alpha."""
    awake = (codes == _WAKE)[:, None]
    distance, tilt, alpha, calm = random.random(4)
    slow = np.maximum(measures[:, _SLOW] - measures[:, _ALPHA] - 3.2, 0)
    ocular = distance * np.outer(slow * _OCULAR[codes], [1, 1, 0.75, 0.2, 0, 1, 0.6, 0.1, 0, 0])
    measures[:, _POWERS] += (
        tilt * np.array([-0.4, -0.2, 0, 0.7, 0.5, -0.3, 0, 0.7, 0.4, 0])
        + awake * alpha * np.array([0, 0, 0.2, 0.8, 0.4, 0, 0.3, 1, 0.3, 0])
        - awake * calm * np.array([0, 0, 0, 0, 0.2, 0, 0, 0, 0.3, 1])
        - ocular
    )
    blinks = measures[:, _BURSTS][:, :2]
    blinks -= 0.6 * distance * awake * np.maximum(blinks + 0.3, 0)


def _keep_still(measures: Floats, awake: Mask, random: Generator) -> None:
    """Imitate someone who lies awake without moving: one epoch of their wake, over and over."""
    if awake.any():
        own = measures[awake]
        typical = (own.mean(axis=0) + own[random.integers(len(own))]) / 2
        typical[_POWERS] += _SMOOTH @ random.normal(0, 0.3, len(POWERS))
        typical[_BURSTS] += random.uniform(0.3, 1) * (_GAUSSIAN - typical[_BURSTS])
        jitter = random.normal(0, 0.08, own.shape)
        measures[awake] = typical + random.uniform(0.2, 0.6) * (own - own.mean(axis=0)) + jitter


def _change_device(measures: Floats, random: Generator) -> None:
    """Colour the spectrum, and at times add a noise floor or a low anti-alias filter."""
    powers = measures[:, _POWERS]
    powers += _SMOOTH @ random.normal(0, 0.3, len(POWERS)) + random.normal(0, 0.2) * (_LOG_HZ - 2)
    powers += random.normal(0, 0.4) * np.array([1, 0, 0, 0, 0, 0.6, 0, 0, 0, 0])  # High-pass.
    if random.random() < 0.4:
        floor = np.median(powers[:, _FAST]) + random.uniform(-4, -1)
        np.logaddexp(powers, floor + _WHITE_NOISE, out=powers)
    if random.random() < 0.6:
        loss = random.exponential(1.0) if random.random() < 0.8 else random.uniform(2, 6)
        powers -= loss * np.array([0, 0, 0, 0, 0.02, 0, 0, 0, 0.03, 1])
    powers[:, _GAMMA] = np.maximum(powers[:, _GAMMA], powers[:, _BETA] + LOWEST_GAMMA)
    measures[:, _BURSTS] += random.normal(0, 0.04, len(MEASURES) - len(POWERS))

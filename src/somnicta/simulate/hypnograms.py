"""Synthetic sleep architecture: cycles within a night, and nights within weeks."""

import math
from collections.abc import Iterator
from datetime import datetime

import numpy as np

from somnicta.core.arrays import Integers
from somnicta.core.errors import SomnictaError
from somnicta.core.grid import Grid
from somnicta.core.hypnogram import Hypnogram
from somnicta.core.stages import STAGES
from somnicta.core.time import SECOND

EPOCH = 30
EPOCHS_PER_DAY = 86_400 // EPOCH
_PER_HOUR = 3600 // EPOCH
_BEDTIME = 23 * _PER_HOUR
_AWAKE, _N1, _N2, _N3, _REM = range(len(STAGES))


def simulate_hypnogram(
    hours: float = 8, *, seed: int = 0, start: datetime | None = None
) -> Hypnogram:
    """Stages of someone who goes to bed near 23:00 and stays there for about 8 hours.

    Cycles last about 90 minutes. Deep sleep fades and REM grows through the night, brief
    awakenings break in, and one day in five has an afternoon nap.

    Parameters
    ----------
    hours
        Length of the record, from minutes to years.
    seed
        The same seed gives the same stages, and a longer record continues a shorter one.
    start
        Date and time of second 0. The first day has no nap, so 10 hours from 09:00 are all
        wake. By default the record has no clock and begins at bedtime.
    """
    if not 1 <= hours * _PER_HOUR < math.inf:
        raise SomnictaError(f"Cannot simulate {hours} hours. Give at least one {EPOCH} s epoch.")
    grid = Grid(round(hours * _PER_HOUR), EPOCH * SECOND, start=start)
    clock = _BEDTIME if start is None else start.hour * _PER_HOUR + start.minute * 60 // EPOCH
    # The timeline begins at midnight a day early, since a record may start during a night.
    first = EPOCHS_PER_DAY + clock
    days = (first + grid.count) // EPOCHS_PER_DAY + 1
    codes = np.full((days + 1) * EPOCHS_PER_DAY, _AWAKE, dtype=np.int8)
    for day in range(days):
        for onset, sleep in _sleeps(np.random.default_rng([seed, day]), regular=day < 2):
            codes[day * EPOCHS_PER_DAY + onset :][: len(sleep)] = sleep
    return Hypnogram(np.array(STAGES)[codes[first:][: grid.count]], grid)


def _sleeps(rng: np.random.Generator, *, regular: bool) -> Iterator[tuple[int, Integers]]:
    """Each sleep that begins on one day, with its first epoch counted from midnight."""
    if not regular and rng.random() < 0.2:
        nap = _bouts(rng, [(_N1, 4), (_N2, 25), (_N1, 1)])
        yield round(rng.uniform(13.5, 16) * _PER_HOUR), nap
    delay = 0 if regular else round(np.clip(rng.normal(0, 0.6), -2, 2) * _PER_HOUR)
    night = [_bouts(rng, [(_AWAKE, 14)]), *(_cycle(rng, number) for number in range(8))]
    length = round(np.clip(rng.normal(7.7, 0.5), 6, 9) * _PER_HOUR)
    yield _BEDTIME + delay, np.concatenate(night)[:length]


def _cycle(rng: np.random.Generator, number: int) -> Integers:
    deep = 36 * 0.55**number
    dreaming = min(12 + 5 * number, 27)
    descent = [(_N1, 4), (_N2, 13 + 3 * number), (_N3, deep * 0.7), (_N2, 4), (_N3, deep * 0.3)]
    ascent = [(_N2, 12 + 3 * number), (_REM, dreaming), (_AWAKE, 3 + number)]
    codes = _bouts(rng, descent + ascent)
    for onset in rng.integers(len(codes), size=rng.poisson(2.5)):
        arousal = np.repeat([_AWAKE, _N1], rng.geometric([0.6, 0.5]))
        codes[onset : onset + len(arousal)] = arousal[: len(codes) - onset]
    return codes


def _bouts(rng: np.random.Generator, plan: list[tuple[int, float]]) -> Integers:
    """Stage codes for a plan of stages and their mean lengths in minutes."""
    codes, minutes = zip(*plan, strict=True)
    lengths = rng.gamma(9, np.divide(minutes, 9)) * 60 / EPOCH
    return np.repeat(codes, np.rint(lengths).astype(np.int64))

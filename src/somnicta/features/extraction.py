"""From a recording to its feature table, in bounded chunks that do not depend on each other."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from somnicta.core.arrays import Singles
from somnicta.core.errors import SomnictaError
from somnicta.core.features import Fault, Faults, FeatureTable
from somnicta.core.grid import Grid
from somnicta.core.recording import Channel, Recording, Samples
from somnicta.core.rows import check_gaps
from somnicta.core.time import SECOND, Duration, Ticks, duration_ticks
from somnicta.core.work import Work
from somnicta.features.dropouts import bridge
from somnicta.features.epoching import cut_epochs, epoch_length, epoch_onsets, sample_range
from somnicta.features.quality import MOST_LOST, check_artefacts, check_stuck, normalise
from somnicta.features.recipe import Epochs, Recipe
from somnicta.features.stimulation import Schedule, remove_stimulation

SHORTEST_EPOCH = 1 * SECOND
_BATCH_SAMPLES = 2**18  # Small enough to stay in the processor's cache.


class EpochRows(NamedTuple):
    """The features, faults and log amplitudes of some epochs of one channel."""

    values: Singles
    faults: Faults
    levels: Singles


def extract(
    recording: Recording,
    recipe: Recipe,
    epoch: Duration = 30,
    *,
    first: int = 0,
    stimulation: object = None,
    most_lost: float = MOST_LOST,
    work: Work | None = None,
) -> FeatureTable:
    """Compute the features of every complete epoch of every channel.

    Parameters
    ----------
    recording
        The signals. Each channel is read at its own rate.
    recipe
        Which features to compute.
    epoch
        Length of an epoch, in seconds.
    first
        Onset of the first epoch, in ticks.
    stimulation
        The stimulation frequency in Hz, or a schedule.
    most_lost
        The share of an epoch that may be missing and still be bridged.
    work
        Where the chunks run, and how large they are. Neither changes the result.
    """
    work = work or Work()
    grid = epoch_grid(recording, recipe, epoch, first)
    schedule = Schedule.of(stimulation, grid)
    shape = (len(recording.signals), grid.count)
    whole = EpochRows(*_missing(shape, recipe))
    onsets = range(grid.first, grid.first + grid.count * grid.step, grid.step)
    places = list(_chunks(recording, onsets, work.chunk_samples))
    tasks = (
        _Chunk(
            _portion(recording.signals[row], onsets[own]), onsets[own], recipe, schedule, most_lost
        )
        for row, own in places
    )
    for place, part in zip(places, work.run(tasks, len(places)), strict=True):
        whole.values[place], whole.faults[place], whole.levels[place] = part
    channels = tuple(recording.channels)
    return FeatureTable(
        whole.values,
        whole.faults,
        grid,
        recipe.columns,
        channels,
        name=recording.name,
        levels=whole.levels,
    )


def epoch_grid(recording: Recording, recipe: Recipe, epoch: Duration, first: int = 0) -> Grid:
    """The complete epochs of a recording, if the recipe can work on them."""
    step = duration_ticks(epoch, "The epoch length", positive=True)
    if step < SHORTEST_EPOCH:
        raise SomnictaError(f"Epochs of {step / SECOND:g} s are too short. The least is 1 s.")
    for signal in recording.signals:
        if signal.fs < recipe.minimum_fs:
            raise SomnictaError(
                f'Channel "{signal.name}" of {recording.name} is sampled at {signal.fs:g} Hz, but '
                f"the features need at least {recipe.minimum_fs:g} Hz. "
                "Pick another channel, or train a model at this rate."
            )
    check_gaps(recording.recorded.starts, recording.recorded.stops, step, recording.name)
    count = max(len(epoch_onsets(s, s.n_samples, first, step)) for s in recording.signals)
    return Grid(count, step, first, recording.start)


def epoch_rows(
    raw: Samples,
    fs: float,
    recipe: Recipe,
    onsets: Ticks | None = None,
    schedule: Schedule | None = None,
    most_lost: float = MOST_LOST,
) -> EpochRows:
    """Check, clean and describe epochs of shape (epochs, samples), each from itself alone."""
    rows = EpochRows(*_missing((len(raw),), recipe))
    size = max(1, _BATCH_SAMPLES // raw.shape[1])
    for batch in (slice(first, first + size) for first in range(0, len(raw), size)):
        samples, scale, faults = normalise(raw[batch], most_lost)
        check_stuck(samples, fs, faults)
        if schedule is not None and onsets is not None:
            spoiled = remove_stimulation(samples, onsets[batch], fs, schedule)
            faults = np.where(faults > 0, faults, spoiled)
        bridge_and_centre(samples, fs, faults)
        amplitude = check_artefacts(samples, fs, faults)
        good = faults == 0 if faults.any() else slice(None)
        if not faults.all():
            rows.values[batch][good] = recipe.compute(Epochs(samples[good], scale[good], fs))
            rows.levels[batch][good] = np.log(amplitude * scale)[good]
        rows.faults[batch] = faults
    # A recipe that takes logs finds nothing to measure in a signal with empty bands.
    rows.faults[(rows.faults == 0) & ~np.isfinite(rows.values).all(axis=1)] = Fault.FLAT
    return rows


@dataclass(frozen=True)
class _Chunk:
    """Consecutive epochs of one channel, which a worker reads for itself."""

    channel: Channel
    onsets: range
    recipe: Recipe
    schedule: Schedule | None
    most_lost: float

    def __call__(self) -> EpochRows:
        raw, onsets = cut_epochs(self.channel, self.onsets), np.array(self.onsets)
        return epoch_rows(raw, self.channel.fs, self.recipe, onsets, self.schedule, self.most_lost)


def _chunks(recording: Recording, onsets: range, samples: int) -> Iterator[tuple[int, slice]]:
    """The channel and epochs of each chunk that holds any signal, in order of time."""
    size = max(1, samples // max(epoch_length(onsets.step, s.fs) for s in recording.signals))
    starts = np.array(onsets[::size])
    filled = [
        s.recorded.overlap(starts, starts + size * onsets.step) > 0 for s in recording.signals
    ]
    for chunk, row in np.argwhere(np.transpose(filled)).tolist():
        yield row, slice(chunk * size, (chunk + 1) * size)


def _portion(channel: Channel, onsets: range) -> Channel:
    return channel.portion(*sample_range(channel, onsets))


def _missing(shape: tuple[int, ...], recipe: Recipe) -> tuple[Singles, Faults, Singles]:
    values = np.full((*shape, len(recipe.columns)), np.nan, dtype=np.float32)
    faults = np.full(shape, Fault.MISSING, dtype=np.uint8)
    return values, faults, np.full(shape, np.nan, dtype=np.float32)


def bridge_and_centre(samples: Singles, fs: float, faults: Faults) -> None:
    """Fill the dropouts of normalised epochs and remove their means, in place."""
    samples[faults > 0] = 0
    sums = np.einsum("es->e", samples)
    for row in np.flatnonzero(np.isnan(sums)):
        bridge(samples[row], fs)
        sums[row] = samples[row].sum()
    samples -= (sums / samples.shape[1])[:, None]

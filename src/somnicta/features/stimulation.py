"""Removing the artefact of electrical stimulation, each epoch from its own samples alone."""

import math

import numpy as np

from somnicta.core.arrays import Floats, Mask, Singles, equal_runs, true_runs
from somnicta.core.features import Fault, Faults
from somnicta.core.time import SECOND, Ticks
from somnicta.features.lines import stimulation_lines
from somnicta.features.pulse_fit import locked_share, typical_size
from somnicta.features.pulses import bridged_steps, fit_artefact, shows_pulses
from somnicta.features.schedule import Schedule

__all__ = ["Schedule", "remove_stimulation", "stimulation_lines"]

_MARGIN = 1.0  # Seconds by which a switch may be early or late, and in which it settles.
_LEAST_PULSES = 3  # A stretch with fewer pulses, samples or share of the epoch shows no lines.
_LEAST_SAMPLES = 96
_LEAST_SHARE = 0.1
_OUTLIER = 7  # Size of a step that is a pulse, over the typical one.
_FAILED = 3  # Size of the steps left under stimulation, over those without, that is no EEG.
_MOST_LOCKED = 0.25  # Share of the power left that may follow the phase of the stimulator.
_PULSE_REACH = 0.15  # Seconds dropped on each side of such a step.
_SHORT_GAP = 0.04  # Seconds over which the signal's level carries on.
_LEAST_LEFT = 0.3  # Share of an epoch that must remain.
_BLOCK = 0.5  # Seconds to which a switch that was not stated is placed.
_LOUDER = 3  # Largest steps on one side of such a switch, over those on the other.
_MOST_STRETCHES = 5

_Period = tuple[int, int, float]  # First sample, end and frequency.
_Stretch = tuple[int, int, bool]  # First sample, end, and whether it looks stimulated.


def remove_stimulation(samples: Singles, onsets: Ticks, fs: float, schedule: Schedule) -> Faults:
    """Remove and bridge the stimulation lines that stand above the local spectrum, in place.

    Each setting within an epoch is cleaned by itself. Pulses that remain about a switch, or in
    a stretch too short to show lines, become dropouts, as does a stretch whose power still follows
    the stimulator's phase. The stimulator may also pause while the schedule has it on.
    An epoch with no artefact is untouched.

    Parameters
    ----------
    samples
        Shape (epochs, samples), NaN in dropouts.
    onsets
        When each epoch begins.
    fs
        Sampling frequency in Hz.
    schedule
        When stimulation is on.

    Returns
    -------
    numpy.ndarray
        For each epoch of which too little is left, `Fault.ARTEFACT` if its pulses could not be
        removed, and otherwise `Fault.STIMULATION_CHANGE`.
    """
    faults = np.zeros(len(samples), dtype=np.uint8)
    margin, length = round(_MARGIN * SECOND), math.ceil(samples.shape[1] / fs * SECOND)
    for row, onset in enumerate(onsets.tolist()):
        periods = [
            (math.ceil((start - onset) * fs / SECOND), math.ceil((stop - onset) * fs / SECOND), hz)
            for start, stop, hz in schedule.periods(onset - margin, onset + length + margin)
        ]
        if periods and samples[row].any():
            faults[row] = _clean(samples[row], fs, periods)
    return faults


def _clean(epoch: Singles, fs: float, stated: list[_Period]) -> Fault:
    """Clean one epoch, given each period near it."""
    signal = epoch.astype(np.float64)
    steps = _steps(signal)
    periods = [part for period in stated for part in _without_pauses(period, steps, fs)]
    doubtful = _near([edge for period in periods for edge in period[:2]], _MARGIN * fs, epoch.size)
    steps[doubtful] = np.nan
    artefact, found, off = np.zeros(epoch.size), False, ~doubtful
    spoiled = np.zeros_like(off)
    for first, last, frequency in periods:
        span = slice(max(first, 0), max(last, 0))
        off[span] = False
        if _too_short(steps[span], frequency / fs, epoch.size):
            doubtful[span] = True
        elif (fit := fit_artefact(steps[span], frequency / fs, fs)) is not None:
            artefact[span], found = bridged_steps(fit), True
            spoiled[span] = locked_share(fit, fs) > _MOST_LOCKED
    signal -= np.cumsum(artefact)
    dropped = _stray_pulses(signal, doubtful, off, fs) if doubtful.any() else doubtful
    dropped = dropped | spoiled
    if found or dropped.any():
        signal[dropped] = np.nan
        if dropped.any() and np.mean(~np.isnan(signal)) < _LEAST_LEFT:
            return Fault.ARTEFACT if spoiled.any() else Fault.STIMULATION_CHANGE
        epoch[:] = _levelled(signal, fs)
    return Fault.NONE


def _too_short(steps: Floats, rate: float, epoch_size: int) -> bool:
    least = max(_LEAST_SAMPLES, _LEAST_PULSES / rate, _LEAST_SHARE * epoch_size)
    return bool(np.count_nonzero(~np.isnan(steps)) < least)


def _without_pauses(period: _Period, steps: Floats, fs: float) -> list[_Period]:
    """A period, cut wherever its artefact is seen to start, stop or change in strength."""
    first, last, frequency = period
    begin, rate = max(first, 0), frequency / fs
    within = steps[begin : max(last, 0)]
    block = math.ceil(max(_BLOCK * fs, 1.5 / rate))
    parts, confirmed = [], []
    for start, stop, loud in _by_loudness(within, block) or _by_level(within, block):
        inner = within[start:stop]
        if _too_short(inner, rate, steps.size):  # It may end a train that lies beyond the epoch.
            on = loud and (start == 0 or stop == within.size)
        else:
            on = shows_pulses(inner, rate)
        confirmed.append(on and loud)
        # Pulses so narrow that few are sampled show no lines, but their stretch is no pause.
        peak = np.fmax.reduce(np.abs(inner[block:-block]), initial=0)
        if on or _LOUDER * peak > np.nanmax(np.abs(within)):
            end = begin + stop if stop < within.size else last
            parts.append((begin + start if start else first, end, frequency))
    return parts if any(confirmed) and not all(confirmed) else [period]


def _by_loudness(steps: Floats, block: int) -> list[_Stretch]:
    """The loud and the quiet stretches, if the steps fall clearly into a few."""
    blocks = np.abs(steps[: steps.size // block * block]).reshape(-1, block)
    whole = np.isnan(blocks).sum(axis=1) < block / 4
    firsts, peaks = np.flatnonzero(whole) * block, np.fmax.reduce(blocks[whole], axis=1)
    # A lone block is no stretch. It may hold the jump in level with which a train begins.
    peaks[1:-1] = np.sort([peaks[:-2], peaks[1:-1], peaks[2:]], axis=0)[1]
    levels = np.sort(peaks[peaks > 0])
    if levels.size < 2 or levels[-1] < _LOUDER * levels[0]:
        return []
    # The block that holds a switch may lie between the two levels, so a gap may skip one.
    lower = np.append(levels[0], levels[:-2])
    widest = int(np.argmax(levels[1:] / lower))
    loud = peaks > lower[widest]
    starts, stops = equal_runs(loud)
    if levels[widest + 1] < _LOUDER * lower[widest] or starts.size > _MOST_STRETCHES:
        return []
    edges = np.concatenate([[0], firsts[1:], [steps.size]])
    return list(
        zip(edges[starts].tolist(), edges[stops].tolist(), loud[starts].tolist(), strict=True)
    )


def _by_level(steps: Floats, block: int) -> list[_Stretch]:
    """The two sides of a lasting jump. Fast pulses of one sign pile up into little else."""
    if steps.size < 2 * block:
        return []
    known = np.nan_to_num(steps)
    at, level = int(np.abs(known).argmax()), np.cumsum(known)
    before, after = level[max(at - block, 0) : at], level[at : at + block]
    if not before.size:
        return []
    jump = abs(np.median(after) - np.median(before))
    ripple = max(typical_size(side - np.median(side)) for side in (before, after))
    lasting = min(jump, abs(known[at])) > _LOUDER * ripple
    return [(0, at, True), (at, steps.size, True)] if lasting else []


def _stray_pulses(signal: Floats, doubtful: Mask, off: Mask, fs: float) -> Mask:
    """The samples about every doubtful step that is far larger than the trusted ones.

    All the stimulated part is doubtful if it is still far rougher than the part that is `off`.
    """
    steps = _steps(signal)
    known = ~np.isnan(steps)
    if not (doubtful & known).any():
        return np.zeros_like(doubtful)
    clean, cleaned = steps[known & off], steps[known & ~off & ~doubtful]
    if min(clean.size, cleaned.size) >= _LEAST_SAMPLES and cleaned.std() > _FAILED * clean.std():
        return ~off
    trusted = steps[known & ~doubtful]
    size = typical_size(trusted if trusted.size >= _LEAST_SAMPLES else steps[known])
    pulses = np.flatnonzero(doubtful & (np.abs(steps) > _OUTLIER * size))
    return _near(pulses.tolist(), _PULSE_REACH * fs, signal.size)


def _steps(signal: Floats) -> Floats:
    return np.concatenate([[np.nan], signal[1:] - signal[:-1]])


def _near(indices: list[int], reach: float, size: int) -> Mask:
    """Which samples lie within reach of any of these, which may lie outside the epoch."""
    near = np.zeros(size, dtype=bool)
    for index in indices:
        near[max(index - round(reach), 0) : max(index + round(reach), 0)] = True
    return near


def _levelled(signal: Floats, fs: float) -> Floats:
    """The signal without the shifts of level that unseen pulses leave across its dropouts."""
    lost = np.isnan(signal)
    if not lost.any():
        return signal
    firsts, lasts = true_runs(lost)
    inner = (firsts > 0) & (lasts < signal.size)
    firsts, lasts = firsts[inner], lasts[inner]
    jumps = signal[lasts] - signal[firsts - 1]
    large = np.abs(jumps) > _OUTLIER * typical_size(np.diff(signal[~lost]))
    shifts = np.zeros(signal.size)
    shifts[lasts] = jumps * (large | (lasts - firsts > _SHORT_GAP * fs))
    return signal - np.cumsum(shifts)

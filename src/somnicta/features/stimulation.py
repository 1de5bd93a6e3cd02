"""Removing the artefact of electrical stimulation, each epoch from its own samples alone."""

import math

import numpy as np

from somnicta.core.arrays import Floats, Mask, Singles, true_runs
from somnicta.core.features import Fault, Faults
from somnicta.core.time import SECOND, Ticks
from somnicta.features.lines import stimulation_lines
from somnicta.features.pulses import artefact_steps, typical_size
from somnicta.features.schedule import Schedule

__all__ = ["Schedule", "remove_stimulation", "stimulation_lines"]

_MARGIN = 1.0  # Seconds by which a switch may be early or late, and in which it settles.
_LEAST_PULSES = 3  # A stretch with fewer pulses or samples shows no lines.
_LEAST_SAMPLES = 96
_OUTLIER = 7  # Size of a step that is a pulse, over the typical one.
_FAILED = 3  # Size of the steps left under stimulation, over those without, that is no EEG.
_PULSE_REACH = 0.15  # Seconds dropped on each side of such a step.
_SHORT_GAP = 0.04  # Seconds over which the signal's level carries on.
_LEAST_LEFT = 0.3  # Share of an epoch that must remain.


def remove_stimulation(samples: Singles, onsets: Ticks, fs: float, schedule: Schedule) -> Faults:
    """Remove and bridge the stimulation lines that stand above the local spectrum, in place.

    Each setting within an epoch is cleaned by itself. Pulses that remain about a switch, or in
    a stretch too short to show lines, become dropouts. An epoch with no artefact is untouched.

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
        For each epoch, `Fault.STIMULATION_CHANGE` if too little of it is left.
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


def _clean(epoch: Singles, fs: float, periods: list[tuple[int, int, float]]) -> Fault:
    """Clean one epoch, given the first sample, end and frequency of each period near it."""
    signal = epoch.astype(np.float64)
    doubtful = _near([edge for period in periods for edge in period[:2]], _MARGIN * fs, epoch.size)
    steps = _steps(signal)
    steps[doubtful] = np.nan
    artefact, found, off = np.zeros(epoch.size), False, ~doubtful
    for first, last, frequency in periods:
        span = slice(max(first, 0), max(last, 0))
        off[span] = False
        usable = np.count_nonzero(~np.isnan(steps[span]))
        if usable < max(_LEAST_SAMPLES, _LEAST_PULSES * fs / frequency):
            doubtful[span] = True
        elif (estimate := artefact_steps(steps[span], frequency / fs)) is not None:
            artefact[span], found = estimate, True
    signal -= np.cumsum(artefact)
    dropped = _stray_pulses(signal, doubtful, off, fs) if doubtful.any() else doubtful
    if found or dropped.any():
        signal[dropped] = np.nan
        if dropped.any() and np.mean(~np.isnan(signal)) < _LEAST_LEFT:
            return Fault.STIMULATION_CHANGE
        epoch[:] = _levelled(signal, fs)
    return Fault.NONE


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

"""A fitted artefact: how well it fits, and how to correct it for pulses that vary in height.

As in `pulses`, signals are steps from sample to sample and frequencies are in cycles per sample.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from somnicta.core.arrays import Floats, Mask

_PARTS = 30
_SD_PER_MEDIAN = 1.4826  # Of the magnitude of normal values.
_PHASES = 24  # Groups of steps by the stimulator's phase, at most.
_PHASE_STEPS = 128  # Steps in such a group, at least.
_LOCKED_STEP = 1 / 128  # Seconds in each of those steps.


@dataclass(frozen=True, eq=False)
class Fit:
    """An artefact, what it leaves (0 where unknown), its frequency and its number of parameters.

    `rates` are the lines that it removes, if it is made of lines. `spectrum` is the local spectrum
    of what is left, if fitting has already needed it.
    """

    artefact: Floats
    residual: Floats
    known: Mask
    rate: float
    parameters: int
    rates: Floats | None = None
    spectrum: Floats | None = None

    @cached_property
    def share(self) -> float:
        """The share of the signal's degrees of freedom that is left."""
        return max(int(np.count_nonzero(self.known)) - self.parameters, 1) / self.known.size

    @cached_property
    def cost(self) -> float:
        """Log of the cross-validated power left, taken part by part so that no burst rules it."""
        counts = _part_sums(self.known)
        power = _part_sums(self.residual**2)[counts > 0] / counts[counts > 0]
        return float(np.log(power + 1e-30).mean()) - 2 * math.log(self.share)


def locked_share(fit: Fit, fs: float) -> float:
    """The share of the power left that comes and goes with the stimulator's phase.

    EEG is as loud at one phase as at any other, so the quiet phases show how much is EEG.
    """
    # At a high rate, single steps would stress frequencies that no stage depends on.
    lag = max(1, round(_LOCKED_STEP * fs))
    left = np.convolve(fit.residual, np.ones(lag), "same")
    power = (left**2 / loudness(left, fit.known))[fit.known]
    count = min(_PHASES, power.size // (_PHASE_STEPS * lag))
    if count < 2:
        return 0
    order = np.argsort(np.flatnonzero(fit.known) * fit.rate % 1)
    groups = power[order][: power.size // count * count].reshape(count, -1).mean(axis=1) + 1e-30
    return float(1 - np.sort(groups)[count // 4] / groups.mean())


def settles(fit: Fit) -> bool:
    """Whether a fit leaves no sign of the artefact."""
    left, removed = fit.residual**2, fit.artefact**2
    total, sixth = left.sum(), left.size // 6
    ends, middle = left[:sixth].sum() + left[-sixth:].sum(), left[2 * sixth : -2 * sixth].sum()
    misplaced_pulse = left.max() > max(0.05 * removed.max(), 40 * total / left.size)
    left_at_pulses = left @ removed * left.size > 1.5 * total * removed.sum()
    # A wrong frequency errs most at the ends.
    if misplaced_pulse or left_at_pulses or ends > 4 * middle or total > 0.1 * removed.sum():
        return False
    # A drift of gain or of phase leaves, part by part, the artefact's own shape or its slope.
    shapes = np.array([fit.artefact[1:-1], fit.artefact[2:] - fit.artefact[:-2]])
    explained = _part_sums(shapes * fit.residual[1:-1]) ** 2 / (_part_sums(shapes**2) + 1e-30)
    return bool(explained.sum() < 0.05 * total)


def with_gain(fit: Fit) -> Fit:
    """The fit under a slowly changing gain, if that is clearly better: impedance drifts."""
    size, varied = fit.known.size, fit
    energy = _part_sums(fit.artefact**2 * fit.known)
    centres = _part_sums(fit.artefact**2 * fit.known * np.arange(size))[energy > 0]
    if not centres.size:
        return fit
    for _ in range(3):
        gains = _part_sums(varied.residual * fit.artefact)[energy > 0] / energy[energy > 0]
        change = np.interp(np.arange(size), centres / energy[energy > 0], gains) * fit.artefact
        varied = _changed(varied, change)
        if varied.cost > fit.cost - 0.15:
            return fit
    return varied


def with_heights(fit: Fit) -> Fit:
    """The fit with each pulse scaled by itself, if that is better: heights may wander."""
    cycles, power = np.arange(fit.known.size) * fit.rate, fit.artefact**2 * fit.known
    centre = np.angle(power @ np.exp(2j * np.pi * cycles)) / (2 * np.pi)
    pulse = np.floor(cycles - centre + 1.5).astype(np.int64)
    energy, pull = np.bincount(pulse, power), np.bincount(pulse, fit.artefact * fit.residual)
    # A pulse that was barely sampled says little about its height, so it keeps the usual one.
    noise = typical_size(fit.residual[fit.known]) ** 2
    spread = np.sum(pull**2 - noise * energy) / (energy @ energy + 1e-30)
    if spread <= 0:
        return fit
    shrunk = energy + noise / spread + 1e-30
    change = (pull / shrunk)[pulse] * fit.artefact
    varied = _changed(fit, change, round(np.sum(energy / shrunk)))
    return varied if varied.cost < fit.cost else fit


def _changed(fit: Fit, change: Floats, parameters: int = 0) -> Fit:
    return replace(
        fit,
        artefact=fit.artefact + change,
        residual=fit.residual - change * fit.known,
        parameters=fit.parameters + parameters,
        spectrum=None,
    )


def typical_size(values: Floats) -> float:
    """The standard deviation of values about 0, taken from their median so as to ignore spikes."""
    return _SD_PER_MEDIAN * float(np.partition(np.abs(values), values.size // 2)[values.size // 2])


def local_size(values: Floats, least: float) -> Floats:
    """For each value, the `typical_size` of its part, but no less than `least`."""
    size = _part_size(values.size)
    parts = np.resize(values, (math.ceil(values.size / size), size))
    sizes = _SD_PER_MEDIAN * np.partition(np.abs(parts), size // 2)[:, size // 2]
    return np.asarray(np.maximum(sizes, least).repeat(size)[: values.size])


def loudness(residual: Floats, known: Mask) -> Floats:
    """For each sample, the power about it over the mean. No part counts as silent."""
    power = _part_sums(residual**2) / np.maximum(_part_sums(known), 1) + 1e-30
    power = np.maximum(power, np.median(power) / 2)
    centres = (np.arange(power.size) + 0.5) * _part_size(known.size)
    return np.asarray(np.interp(np.arange(known.size), centres, power / power.mean()))


def _part_size(size: int) -> int:
    return max(64, math.ceil(size / _PARTS))


def _part_sums(values: Floats | Mask) -> Floats:
    firsts = np.arange(0, values.shape[-1], _part_size(values.shape[-1]))
    return np.asarray(np.add.reduceat(values, firsts, axis=-1, dtype=np.float64))

"""Estimating the artefact of a pulse train within one stretch of signal.

The artefact is a function of the stimulator's phase. Three descriptions of it suit three cases,
and the one that explains most is used:

- pulses that fall on the same samples again and again: the mean over those repeats;
- any other frequency: sinusoids at the harmonics and aliases that stand out;
- sharp edges that no filter has rounded, whose aliases are countless: straight pieces over phase.

All work on the steps from each sample to the next. Steps of EEG have a nearly level spectrum, so
that slow waves do not leak into the estimate. Frequencies are in cycles per sample.
"""

import math
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from somnicta.core.arrays import Floats, Integers, Mask
from somnicta.features import lines

Amplitudes = NDArray[np.complex64]

_PARTS = 30
_ROUNDS = 6
_SLOW = 17  # Samples.
_MANY_REPEATS = 6
_FEW_LINES = 0.04  # Parameters per sample.
_PIECE = 96  # Samples in a straight piece, before it is split.
_PIECES_HANDICAP = 0.25  # Pieces can also absorb bursts of EEG, so they must win clearly or be few.


@dataclass(frozen=True, eq=False)
class _Fit:
    """An artefact, what it leaves (0 where unknown), its number of parameters and its lines.

    `spectrum` is the local spectrum of what is left, if fitting has already needed it.
    """

    artefact: Floats
    residual: Floats
    known: Mask
    parameters: int
    rates: Floats = field(default_factory=lambda: np.zeros(0))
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


def artefact_steps(steps: Floats, rate: float) -> Floats | None:
    """What to subtract from a signal's steps to remove and bridge the lines of a pulse train.

    Parameters
    ----------
    steps
        The change from each sample to the next, NaN where it is not to be used.
    rate
        The stated pulses per sample.

    Returns
    -------
    numpy.ndarray or None
        A value for every step, the unused ones too, or ``None`` if no line stands out.
    """
    known = ~np.isnan(steps)
    steps = np.where(known, steps, 0)
    fit = _fit_repeats(steps, known, rate)
    if fit is None or not _needs_no_rival(fit):
        fit = _best_fit(steps, known, rate, fit)
    if fit is None:
        return None
    spectrum = (
        lines.local_spectrum(fit.residual, fit.share) if fit.spectrum is None else fit.spectrum
    )
    # The refill follows the signal's loudness. Scaling its steps instead would make it wander.
    refill = np.cumsum(lines.bridging(spectrum, fit.rates, steps.size))
    refill = (refill - refill.mean()) * np.sqrt(_loudness(fit.residual, known))
    return np.asarray(fit.artefact - np.diff(refill, prepend=refill[0]))


def typical_size(values: Floats) -> float:
    """The standard deviation of values about 0, taken from their median so as to ignore spikes."""
    return 1.4826 * float(np.partition(np.abs(values), values.size // 2)[values.size // 2])


def _needs_no_rival(fit: _Fit) -> bool:
    """Whether a few lines settle the matter. Very many may be standing in for a sharp edge."""
    return fit.parameters < _FEW_LINES * fit.known.size and _settles(fit)


def _settles(fit: _Fit) -> bool:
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


def _best_fit(steps: Floats, known: Mask, stated: float, repeats: _Fit | None) -> _Fit | None:
    prominence = lines.fine_prominence(steps)
    # Narrow pulses have weak low harmonics, but their magnitude has strong ones.
    evidence = prominence + lines.fine_prominence(np.abs(steps))
    rate = lines.true_rate(evidence, stated)
    fits = [] if repeats is None else [repeats]
    if lines.is_present(
        lines.at_rates(evidence, _apart(np.arange(1, 49), rate, steps.size) * rate)
    ):
        sinusoids, rate = _fit_sinusoids(steps, known, rate, prominence)
        fits.append(sinusoids)
    best = min(fits, key=lambda fit: fit.cost, default=None)
    if best is None or _needs_no_rival(best):
        return best
    best, pieces = _with_gain(best), _fit_pieces(steps, known, rate)
    handicap = _PIECES_HANDICAP * (2 * pieces.parameters > best.parameters)
    return pieces if pieces.cost + handicap < best.cost else best


def _fit_repeats(steps: Floats, known: Mask, rate: float) -> _Fit | None:
    """The standing lines of the mean repeat, if the sampled pulses repeat at least twice."""
    period, place, bins = _repeat(rate, steps.size)
    count = int(np.count_nonzero(known))
    if not 1 < period <= count / 1.8:
        return None
    mean = np.bincount(place, steps) / np.maximum(np.bincount(place, known), 1)
    if count >= _MANY_REPEATS * period:  # A plain mean would copy a burst into every repeat.
        weights = known / _loudness((steps - mean[place]) * known, known)
        mean = np.bincount(place, weights * steps) / (np.bincount(place, weights) + 1e-30)
    spectrum = lines.local_spectrum((steps - mean[place]) * known, (count - period) / steps.size)
    amplitudes = np.fft.rfft(mean)
    power = np.abs(amplitudes[bins] / period) ** 2 * count
    prominence = power / (lines.at_rates(spectrum, bins / period) + 1e-30)
    if not lines.is_present(prominence):
        return None
    bins, kept = bins[lines.standing(prominence)], np.zeros_like(amplitudes)
    kept[bins] = amplitudes[bins]
    artefact = np.fft.irfft(kept, period)[place]
    return _Fit(artefact, (steps - artefact) * known, known, 2 * bins.size, bins / period, spectrum)


@lru_cache(maxsize=8)
def _repeat(rate: float, size: int) -> tuple[int, Integers, Integers]:
    """The period of a sampled train, each sample's place in it, and the bin of each harmonic.

    The period is 1 if the train does not repeat within `size` samples.
    """
    ratio = Fraction(rate).limit_denominator(size)
    pulses, period = ratio.as_integer_ratio() if abs(ratio - rate) * size < 1e-6 else (0, 1)
    bins = np.arange(1, period // 2 + 1) * pulses % period
    return period, np.arange(size) % period, np.minimum(bins, period - bins)


def _fit_sinusoids(
    steps: Floats, known: Mask, rate: float, prominence: Floats
) -> tuple[_Fit, float]:
    """The least-squares fit of the standing harmonics, and the frequency that it finds."""
    harmonics = np.arange(1, max(steps.size // 12, math.floor(0.5 / rate)) + 1)
    time = np.arange(steps.size) - np.flatnonzero(known).mean()
    heights = lines.at_rates(prominence, harmonics * rate)
    strong = lines.standing(heights) & (heights > 1e-4 * heights.max())
    orders = _apart(harmonics[strong], rate, steps.size / 3)
    # Weak lines show only once the strong ones are gone, and each fit sharpens the frequency.
    for _ in range(_ROUNDS):
        rates = np.multiply(orders, rate, dtype=np.float64)
        waves = _Sinusoids(rates, steps.size)
        amplitudes, residual = waves.fit(steps, known)
        fit = _Fit(waves.add_up(amplitudes), residual, known, 2 * orders.size, rates)
        slope = waves.add_up((2j * np.pi * orders * amplitudes).astype(np.complex64)) * time * known
        error = (slope @ residual) / (slope @ slope + 1e-30)
        rate += error
        if error * (slope @ residual) > 0.02 * (residual @ residual):
            continue
        heights = lines.at_rates(lines.fine_prominence(residual), harmonics * rate)
        heights[orders - 1] = np.inf
        further = _apart(harmonics[lines.standing(heights)], rate, 64 * steps.size)
        if heights[further - 1].max(initial=0, where=~np.isin(further, orders)) < lines.CLEAR:
            break
        orders = further
    return fit, rate


def _apart(orders: Integers, rate: float, resolution: float) -> Integers:
    """The lowest of the harmonics that appear within each ``1 / resolution`` of the spectrum."""
    places = np.rint(lines.alias(orders * rate) * resolution)
    return np.sort(orders[np.unique(places, return_index=True)[1]])


class _Sinusoids:
    """Sinusoids of given frequencies, as products of a coarse and a fine table of phases."""

    def __init__(self, rates: Floats, size: int) -> None:
        width = math.isqrt(size) + 1
        angles = 2 * np.pi * (np.outer([1, width], np.arange(width))[..., None] * rates % 1)
        angles = angles.astype(np.float32)
        self.fine, self.coarse = np.cos(angles) + 1j * np.sin(angles)
        self.size = size

    def add_up(self, amplitudes: Amplitudes) -> Floats:
        rows = (self.coarse * amplitudes).conj().view(np.float32) @ self.fine.view(np.float32).T
        return np.asarray(rows.ravel()[: self.size], dtype=np.float64)

    def project(self, signal: Floats) -> Amplitudes:
        rows = np.zeros((len(self.fine),) * 2, dtype=np.float32)
        rows.ravel()[: self.size] = signal
        partial = (rows @ self.fine.view(np.float32)).view(np.complex64)
        return np.asarray((partial * self.coarse).sum(axis=0).conj())

    def fit(self, signal: Floats, known: Mask) -> tuple[Amplitudes, Floats]:
        """Amplitudes and residual by conjugate gradients, which bear lines that coincide."""
        residual, direction = signal, self.project(signal)
        amplitudes, pull = np.zeros_like(direction), float(np.vdot(direction, direction).real)
        for _ in range(40):
            if pull <= 1e-4 * self.size * (residual @ residual):
                break
            change = self.add_up(direction) * known
            length = pull / float(change @ change)
            amplitudes, residual = amplitudes + length * direction, residual - length * change
            gradient, previous = self.project(residual), pull
            pull = float(np.vdot(gradient, gradient).real)
            direction = gradient + pull / previous * direction
        return amplitudes, residual


def _fit_pieces(steps: Floats, known: Mask, rate: float) -> _Fit:
    """Straight pieces over phase, broken at every jump and halved where they do not fit."""
    phases = np.arange(steps.size, dtype=np.float64) * rate % 1
    order = np.flatnonzero(known)[np.argsort(phases[known])]
    phase, value = phases[order], steps[order]
    jumps = np.diff(value, prepend=np.inf)
    noise = typical_size(jumps) / math.sqrt(2)
    breaks = np.abs(jumps) > 7 * noise
    breaks[::_PIECE] = True
    for _ in range(4):
        firsts = np.flatnonzero(breaks)
        sizes = np.diff(firsts, append=value.size)
        fitted = _straight(phase, value, firsts, sizes)
        misfit = np.add.reduceat((value - fitted) ** 2, firsts) / noise**2 if noise else 0 * sizes
        breaks[(firsts + sizes // 2)[misfit > 1.5 * sizes + 4 * np.sqrt(2 * sizes)]] = True
    artefact = np.interp(phases, phase, fitted)
    artefact[order] = fitted
    residual = (steps - artefact) * known
    # Small errors in the steps add up to slow waves. The same pieces, fitted to the samples
    # themselves, err at fast frequencies instead, so they supply the slow part.
    summed, slow = np.cumsum(artefact), np.zeros(steps.size)
    samples = summed + np.cumsum(residual)
    slow[order] = _straight(phase, samples[order], firsts, sizes) - summed[order]
    slow = np.interp(np.arange(steps.size), np.flatnonzero(known), slow[known])
    slow = lines.moving_mean(lines.moving_mean(slow, _SLOW), _SLOW)
    artefact += np.diff(slow, prepend=slow[0])
    return _Fit(artefact, residual, known, int(np.minimum(sizes, 2).sum()))


def _straight(x: Floats, y: Floats, firsts: Integers, sizes: Integers) -> Floats:
    """The least-squares line through each run of points."""

    def mean(values: Floats) -> Floats:
        return np.repeat(np.add.reduceat(values, firsts) / sizes, sizes)

    x = x - mean(x)
    return mean(y) + x * mean(x * y) / (mean(x * x) + 1e-14)


def _with_gain(fit: _Fit) -> _Fit:
    """The fit under a slowly changing gain, if that is clearly better: impedance drifts."""
    size, varied = fit.known.size, fit
    energy = _part_sums(fit.artefact**2 * fit.known)
    centres = _part_sums(fit.artefact**2 * fit.known * np.arange(size))[energy > 0]
    if not centres.size:
        return fit
    for _ in range(3):
        gains = _part_sums(varied.residual * fit.artefact)[energy > 0] / energy[energy > 0]
        change = np.interp(np.arange(size), centres / energy[energy > 0], gains) * fit.artefact
        artefact, residual = varied.artefact + change, varied.residual - change * fit.known
        varied = replace(varied, artefact=artefact, residual=residual, spectrum=None)
        if varied.cost > fit.cost - 0.15:
            return fit
    return varied


def _loudness(residual: Floats, known: Mask) -> Floats:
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

"""Estimating the artefact of a pulse train within one stretch of signal.

The artefact is a function of the stimulator's phase. Three descriptions of it suit three cases,
and the one that explains most is used:

- pulses that fall on the same samples again and again: the mean over those repeats;
- any other frequency: sinusoids at the harmonics and aliases that stand out;
- sharp edges that no filter has rounded, whose aliases are countless: straight pieces over phase.

Slow pulses are then scaled one by one. If part of them is still left, a slower second try follows.

All work on the steps from each sample to the next. Steps of EEG have a nearly level spectrum, so
that slow waves do not leak into the estimate. Frequencies are in cycles per sample.
"""

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache

import numpy as np

from somnicta.core.arrays import Floats, Integers, Mask
from somnicta.features import lines
from somnicta.features.pulse_fit import (
    Fit,
    local_size,
    locked_share,
    loudness,
    settles,
    typical_size,
    with_gain,
    with_heights,
)
from somnicta.features.sinusoids import Sinusoids

_ROUNDS = 6
_WORTH_A_ROUND = 0.02  # Share of the power left that a better frequency would remove.
_SLOW = 17  # Samples over which the slow part of a fit is smoothed.
_MANY_REPEATS = 6
_SLOW_TRAIN = 1 / 6  # Faster pulses cannot be told apart, and so not scaled one by one.
_FEW_LINES = 0.04  # Parameters per sample.
_PIECE = 96  # Samples in a straight piece, before it is split.
_PIECES_HANDICAP = 0.25  # Pieces can also absorb bursts of EEG, so they must win clearly or be few.

# For the second try:
_MANY_PIECES = 0.08  # Parameters per sample.
_WANDER = 0.05  # Share by which pulses may differ in height.
_DENSE_LINES = 10  # Hz. Slower pulses can have more lines than the search for them can find.
_SUSPECT = 0.2  # Share of the power left that is locked to the phase. Chance gives about 0.1.
_CREEP = 0.5  # Samples by which pulses that seem to repeat are taken to move in a stretch.


def fit_artefact(steps: Floats, rate: float, fs: float) -> Fit | None:
    """The artefact of a pulse train in a signal's steps.

    Parameters
    ----------
    steps
        The change from each sample to the next, NaN where it is not to be used.
    rate
        The stated pulses per sample.
    fs
        Sampling frequency in Hz.

    Returns
    -------
    Fit or None
        The best fit, which covers the unused steps too, or ``None`` if no line stands out.
    """
    known, steps = ~np.isnan(steps), np.nan_to_num(steps)
    repeats = _fit_repeats(steps, known, rate)
    if repeats is None or not settles(repeats):
        fit = _best_fit(steps, known, rate, repeats)
    elif _is_small(repeats):
        return repeats
    else:
        fit = _against_pieces(steps, repeats, rate)
    if fit is None or not _suspect(fit, fs):
        return fit
    return _second_try(steps, rate, fs, [fit] if repeats is None else [fit, repeats])


def shows_pulses(steps: Floats, rate: float) -> bool:
    """Whether `fit_artefact` would find an artefact, which is quicker to tell than to fit it."""
    known, steps = ~np.isnan(steps), np.nan_to_num(steps)
    return _fit_repeats(steps, known, rate) is not None or _search(steps, rate)[2]


def bridged_steps(fit: Fit) -> Floats:
    """What to subtract from the steps to remove the artefact and refill its lines."""
    if fit.rates is None:
        return fit.artefact
    spectrum = (
        lines.local_spectrum(fit.residual, fit.share) if fit.spectrum is None else fit.spectrum
    )
    # The refill follows the signal's loudness. Scaling its steps instead would make it wander.
    refill = np.cumsum(lines.bridging(spectrum, fit.rates, fit.known.size))
    refill = (refill - refill.mean()) * np.sqrt(loudness(fit.residual, fit.known))
    return np.asarray(fit.artefact - np.diff(refill, prepend=refill[0]))


def _is_small(fit: Fit) -> bool:
    """Whether a fit has few lines. Very many may be standing in for a sharp edge."""
    return fit.parameters < _FEW_LINES * fit.known.size


def _search(steps: Floats, stated: float) -> tuple[float, Floats, bool]:
    """The true frequency, the fine prominence of the steps, and whether a train shows in them."""
    prominence = lines.fine_prominence(steps)
    # Narrow pulses have weak low harmonics, but their magnitude has strong ones.
    evidence = prominence + lines.fine_prominence(np.abs(steps))
    rate = lines.true_rate(np.sqrt(np.sqrt(evidence)), stated)
    harmonics = _apart(np.arange(1, 49), rate, steps.size) * rate
    return rate, prominence, lines.is_present(lines.at_rates(evidence, harmonics))


def _best_fit(steps: Floats, known: Mask, stated: float, repeats: Fit | None) -> Fit | None:
    rate, prominence, present = _search(steps, stated)
    fits = [] if repeats is None else [repeats]
    if present:
        sinusoids, rate = _fit_sinusoids(steps, known, rate, prominence)
        fits.append(sinusoids)
    best = _cheapest(fits) if fits else None
    if best is None or (_is_small(best) and settles(best)):
        return best
    best = with_gain(best)
    if rate <= _SLOW_TRAIN:
        best = with_heights(best)
    return _against_pieces(steps, best, rate)


def _against_pieces(steps: Floats, best: Fit, rate: float) -> Fit:
    """A fit of lines, or straight pieces if they are better."""
    pieces = _fit_pieces(steps, best.known, rate)
    handicap = _PIECES_HANDICAP * (2 * pieces.parameters > best.parameters)
    return pieces if pieces.cost + handicap < best.cost else best


def _suspect(fit: Fit, fs: float) -> bool:
    return locked_share(fit, fs) > _SUSPECT or _swallows(fit)


def _swallows(fit: Fit) -> bool:
    """Whether straight pieces are so many that they take in the pulses sample by sample."""
    return fit.rates is None and fit.parameters > _MANY_PIECES * fit.known.size


def _second_try(steps: Floats, stated: float, fs: float, earlier: list[Fit]) -> Fit:
    """The best of further fits, which allow for uneven heights and a misjudged frequency."""
    known = earlier[0].known
    # Where pulses creep past the samples, beats can pass for harmonics and mislead the search.
    folded = lines.folding_rate(np.abs(steps) - np.abs(steps[known]).mean() * known, stated)
    sinusoids, rate = _fit_sinusoids(steps, known, folded, lines.fine_prominence(steps))
    fits = [*earlier, sinusoids, _fit_pieces(steps, known, rate, _WANDER)]
    if stated > _SLOW_TRAIN:
        # Fast pulses leave too few clean samples, so to swallow them only hides the failure.
        return _cheapest(fit for fit in fits if not _swallows(fit))
    fits.append(_fit_pieces(steps, known, stated * (1 + _CREEP / steps.size), _WANDER))
    best = _cheapest(map(with_heights, fits))
    if stated * fs < _DENSE_LINES and _suspect(best, fs):
        best = _cheapest([best, with_heights(_fit_all_harmonics(steps, known, rate))])
    return best


def _cheapest(fits: Iterable[Fit]) -> Fit:
    return min(fits, key=lambda fit: fit.cost)


def _fit_repeats(steps: Floats, known: Mask, rate: float) -> Fit | None:
    """The standing lines of the mean repeat, if the sampled pulses repeat at least twice."""
    period, place, bins = _repeat(rate, steps.size)
    count = int(np.count_nonzero(known))
    if not 1 < period <= count / 1.8:
        return None
    mean = np.bincount(place, steps) / np.maximum(np.bincount(place, known), 1)
    if count >= _MANY_REPEATS * period:  # A plain mean would copy a burst into every repeat.
        weights = known / loudness((steps - mean[place]) * known, known)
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
    return Fit(
        artefact, (steps - artefact) * known, known, rate, 2 * bins.size, bins / period, spectrum
    )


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
) -> tuple[Fit, float]:
    """The least-squares fit of the standing harmonics, and the frequency that it finds."""
    harmonics = np.arange(1, max(steps.size // 12, math.floor(0.5 / rate)) + 1)
    heights = lines.at_rates(prominence, harmonics * rate)
    strong = lines.standing(heights) & (heights > 1e-4 * heights.max())
    orders = _apart(harmonics[strong], rate, steps.size / 3)
    # Weak lines show only once the strong ones are gone, and each fit sharpens the frequency.
    for _ in range(_ROUNDS):
        fit, _, slope = _fit_orders(steps, known, rate, orders)
        error, matters = _rate_error(slope, fit.residual)
        rate += error
        if matters:
            continue
        heights = lines.at_rates(lines.fine_prominence(fit.residual), harmonics * rate)
        heights[orders - 1] = np.inf
        further = _apart(harmonics[lines.standing(heights)], rate, 64 * steps.size)
        if heights[further - 1].max(initial=0, where=~np.isin(further, orders)) < lines.CLEAR:
            break
        orders = further
    return fit, rate


def _fit_all_harmonics(steps: Floats, known: Mask, rate: float) -> Fit:
    """As many harmonics as the steps can bear, for lines so dense that none stands out."""
    orders = np.arange(1, steps.size // 6 + 1)
    for _ in range(_ROUNDS // 2):
        fit, waves, slope = _fit_orders(steps, known, rate, orders)
        # So many lines can mimic most of a change in frequency. Only the rest measures it.
        slope = waves.fit(slope, known)[1]
        error, matters = _rate_error(slope, fit.residual)
        if not matters:
            break
        rate += error
    return fit


def _fit_orders(
    steps: Floats, known: Mask, rate: float, orders: Integers
) -> tuple[Fit, Sinusoids, Floats]:
    """The fit of these harmonics, their waves, and how the fit changes with the frequency."""
    rates = np.multiply(orders, rate, dtype=np.float64)
    waves = Sinusoids(rates, steps.size)
    amplitudes, residual = waves.fit(steps, known)
    time = np.arange(steps.size) - np.flatnonzero(known).mean()
    slope = waves.add_up((2j * np.pi * orders * amplitudes).astype(np.complex64)) * time * known
    fit = Fit(waves.add_up(amplitudes), residual, known, rate, 2 * orders.size, rates)
    return fit, waves, slope


def _rate_error(slope: Floats, residual: Floats) -> tuple[float, bool]:
    """The change in frequency that explains most of a residual, and whether it explains much."""
    pull = float(slope @ residual)
    error = pull / float(slope @ slope + 1e-30)
    return error, error * pull > _WORTH_A_ROUND * float(residual @ residual)


def _apart(orders: Integers, rate: float, resolution: float) -> Integers:
    """The lowest of the harmonics that appear within each ``1 / resolution`` of the spectrum."""
    places = np.rint(lines.alias(orders * rate) * resolution)
    return np.sort(orders[np.unique(places, return_index=True)[1]])


def _fit_pieces(steps: Floats, known: Mask, rate: float, wander: float = 0) -> Fit:
    """Straight pieces over phase, broken at every jump and halved where they do not fit.

    `wander` is the share by which pulses may differ in height without breaking a piece.
    """
    phases = np.arange(steps.size, dtype=np.float64) * rate % 1
    order = np.flatnonzero(known)[np.argsort(phases[known])]
    phase, value = phases[order], steps[order]
    jumps = np.diff(value, prepend=np.inf)
    # A burst of EEG is no edge, so each step is held against the noise of its own time.
    scatter = np.zeros(steps.size)
    scatter[order[1:]] = jumps[1:]
    noise = local_size(scatter, typical_size(jumps) + 1e-15)[order] / math.sqrt(2)
    noise = np.hypot(noise, wander * value)
    breaks = np.abs(jumps) > 7 * np.maximum(noise, np.roll(noise, 1))
    breaks[::_PIECE] = True
    for _ in range(4):
        firsts = np.flatnonzero(breaks)
        sizes = np.diff(firsts, append=value.size)
        fitted = _straight(phase, value, firsts, sizes)
        misfit = np.add.reduceat(((value - fitted) / noise) ** 2, firsts)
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
    return Fit(artefact, residual, known, rate, int(np.minimum(sizes, 2).sum()))


def _straight(x: Floats, y: Floats, firsts: Integers, sizes: Integers) -> Floats:
    """The least-squares line through each run of points."""

    def mean(values: Floats) -> Floats:
        return np.repeat(np.add.reduceat(values, firsts) / sizes, sizes)

    x = x - mean(x)
    return mean(y) + x * mean(x * y) / (mean(x * x) + 1e-14)

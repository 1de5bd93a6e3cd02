"""Signal checks: which epochs cannot be trusted, and why.

Every check is free of gain and offset. Each looks for a fault that lasts or that no brain could
make, so that movement during wake and interictal spikes pass. A cheap screen comes first, and
only the epochs that it picks out get a closer look.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from somnicta.core.arrays import Floats, Mask, Singles, true_runs
from somnicta.core.features import Fault, Faults
from somnicta.core.recording import Samples
from somnicta.features.spectra import segment_power

_LEVEL_REACH = 240  # Epochs on each side that set the amplitude which counts as usual.
LEVEL_MEMORY = 2 * _LEVEL_REACH
"""How many earlier epochs a causal `level_faults` can depend on."""

MOST_LOST = 0.3  # Share of an epoch that may be missing or flat and still be bridged.
_SHORTEST_FLAT = 0.5  # Seconds.
_MOST_CLIPPED = 0.1  # Share of samples on the rails, if they are hit throughout the epoch.
_RAIL = 0.5 - 1e-6  # The extremes of a normalised epoch.
_PARTS = 10  # An epoch's sustained amplitude is the median over so many parts.
_LOUDEST = np.log(15)  # Sustained amplitude over the usual one.
_FAINTEST = np.log(100)  # The usual amplitude over the sustained one.
_RANGES = (1e-36, 1e36)  # Of an epoch. Single precision can normalise nothing beyond.
_LARGEST_JUMP = 15  # Height of an instant, lasting step over the sustained amplitude.
_WHITE_RANGE = 2.2  # White noise keeps its bands, and its parts, within this ratio of power.


def normalise(raw: Samples, most_lost: float = MOST_LOST) -> tuple[Singles, Floats, Faults]:
    """Bring each epoch to a range of 1 about 0, and find those missing, flat or clipped.

    Returns the samples, NaN in dropouts and 0 in faulty epochs, each epoch's scale, and faults.
    """
    low, high = raw.min(axis=1), raw.max(axis=1)
    damaged = ~(np.isfinite(low) & np.isfinite(high))
    if damaged.any():
        raw = np.where(np.isfinite(raw), raw, np.nan)
        low, high = np.fmin.reduce(raw, axis=1), np.fmax.reduce(raw, axis=1)
    scale = high.astype(np.float64) - low
    # A filter that rings down over a flat line leaves ever smaller numbers, but never 0.
    faults = np.where(scale > _RANGES[0], Fault.NONE, Fault.FLAT).astype(np.uint8)
    faults[scale > _RANGES[1]] = Fault.ARTEFACT
    scale[faults > 0] = 1
    samples = np.empty(raw.shape, dtype=np.float32)
    with np.errstate(over="ignore"):
        np.subtract(raw, (low / 2 + high / 2)[:, None], out=samples, casting="same_kind")
    samples *= (1 / scale)[:, None].astype(np.float32)
    lost = np.isnan(samples[damaged]).mean(axis=1)
    faults[np.flatnonzero(damaged)[lost > most_lost]] = Fault.MISSING
    samples[faults > 0] = 0
    return samples, scale, faults


def check_stuck(samples: Singles, fs: float, faults: Faults) -> None:
    """Mark epochs that are clipped or mostly flat, and turn brief flat stretches into dropouts."""
    sparse = samples[:, :: max(1, int(fs * _SHORTEST_FLAT / 4))].copy()
    repeats = sparse[:, 1:] == sparse[:, :-1]
    still = (repeats[:, 2:] & repeats[:, 1:-1] & repeats[:, :-2]).any(axis=1)
    railed = (np.abs(sparse) > _RAIL).mean(axis=1) > _MOST_CLIPPED / 2
    for row in np.flatnonzero((still | railed) & (faults == 0)):
        faults[row] = _stuck(samples[row], fs)
    samples[faults > 0] = 0


def check_artefacts(samples: Singles, fs: float, faults: Faults) -> Singles:
    """Mark white noise and electrode pops in centred epochs; give their sustained amplitudes."""
    parts = samples[:, : samples.shape[1] // _PARTS * _PARTS].reshape(len(samples), _PARTS, -1)
    power = np.vecdot(parts, parts) / parts.shape[2]
    spread = np.sort(power - np.square(np.einsum("eps->ep", parts) / parts.shape[2]), axis=1)
    amplitude: Singles = np.sqrt(np.maximum(spread[:, _PARTS // 2], 1e-14))

    lag = max(1, round(fs / 32))
    likeness = np.vecdot(samples[:, lag:], samples[:, :-lag]) / samples.shape[1]
    steady = spread[:, -2] < _WHITE_RANGE * spread[:, 1]
    suspects = np.flatnonzero(steady & (np.abs(likeness) < 0.4 * power.mean(axis=1)))
    if suspects.size:
        faults[suspects[_is_white(samples[suspects], fs)]] = Fault.ARTEFACT
    for row in np.flatnonzero((amplitude * _LARGEST_JUMP < 1) & (faults == 0)):
        if _largest_step(samples[row], fs) > _LARGEST_JUMP * amplitude[row]:
            faults[row] = Fault.ARTEFACT
    return amplitude


def level_faults(levels: Singles, *, causal: bool) -> Faults:
    """Mark epochs far louder or fainter throughout than those around or, if causal, before them.

    `levels` holds the log amplitude of each epoch, and NaN where there is none. A faint epoch
    is what filtering or resampling makes of a flat line.
    """
    loud = _stands_out(levels, _LOUDEST, 0.4, causal)
    # Only a clear minority is faint, or the EEG beside a long noise would be.
    faint = _stands_out(np.where(loud, np.nan, -levels), _FAINTEST, 0.6, causal)
    return np.select([loud, faint], [Fault.ARTEFACT, Fault.FLAT], Fault.NONE).astype(np.uint8)


def _stands_out(levels: Singles, margin: float, share: float, causal: bool) -> Mask:
    """Which levels exceed over that share of their neighbours by the margin."""
    above = np.zeros(len(levels), dtype=bool)
    suspects = np.flatnonzero(levels - margin > np.fmin.reduce(levels, initial=np.inf))
    if not suspects.size:
        return above
    after = 0 if causal else _LEVEL_REACH
    padded = np.pad(levels, (_LEVEL_REACH, after), constant_values=np.nan)
    around = sliding_window_view(padded, _LEVEL_REACH + after + 1)
    for rows in np.array_split(suspects, suspects.size // 4096 + 1):
        lower = (around[rows] < levels[rows, None] - margin).sum(axis=1)
        above[rows] = lower > share * np.isfinite(around[rows]).sum(axis=1)
    return above


def _stuck(epoch: Singles, fs: float) -> Fault:
    firsts, lasts = true_runs(epoch[1:] == epoch[:-1])
    long = lasts - firsts >= _SHORTEST_FLAT * fs
    firsts, lasts = firsts[long], lasts[long] + 1
    railed = np.abs(epoch) > _RAIL
    # A rail that holds for a while is a saturated amplifier, and the swing belongs to the epoch.
    idle = ~railed[firsts]
    if (lasts - firsts)[idle].sum() + np.isnan(epoch).sum() > MOST_LOST * epoch.size:
        return Fault.FLAT
    share = railed.mean()
    if share > _MOST_CLIPPED:
        parts = [part.any() for part in np.array_split(railed, _PARTS)]
        if share > 0.6 or np.mean(parts) >= 0.9:
            return Fault.CLIPPED
    for first, last in zip(firsts[idle], lasts[idle], strict=True):
        epoch[first:last] = np.nan
    return Fault.NONE


def _is_white(samples: Singles, fs: float) -> Mask:
    """Whether the spectrum is level from 2 to 20 Hz, where that of any brain falls."""
    length = min(round(fs), samples.shape[1])
    power = segment_power(samples, length, length // 2, bins=21).mean(axis=1)[:, 2:]
    bands = power[:, : power.shape[1] // 2 * 2].reshape(len(samples), -1, 2).mean(axis=2)
    return np.asarray(bands.max(axis=1) < _WHITE_RANGE * bands.min(axis=1))


def _largest_step(epoch: Singles, fs: float) -> float:
    """The height of the sharpest jump, as far as it is both instant and lasting."""
    width, hold = max(1, round(0.008 * fs)), max(3, round(0.08 * fs))
    jumps = epoch[width:] - epoch[:-width]
    at = int(np.abs(jumps).argmax())
    before, after = epoch[max(0, at - hold) : at + 1], epoch[at + width : at + width + hold]
    rise = np.sort(after)[after.size // 2] - np.sort(before)[before.size // 2]
    return min(abs(float(jumps[at])), abs(float(rise)))

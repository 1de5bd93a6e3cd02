"""The default method: recentred features, an ensemble of discriminants, a calibrated decoder."""

from dataclasses import dataclass, replace

import numpy as np

from somnicta.core.arrays import Floats, Integers, Mask, softmax
from somnicta.core.state import storable
from somnicta.core.time import HOUR
from somnicta.features.bands import BandRecipe
from somnicta.sleep.calibration import best_power
from somnicta.sleep.context import LiveWindow, Window, overlapping_blocks
from somnicta.sleep.decoder import Decoder, count_transitions
from somnicta.sleep.densities import Gaussians, Moments
from somnicta.sleep.emission import Evidence, Rows, TrainingSet, pool
from somnicta.sleep.ensemble import BOUND, Ensemble
from somnicta.sleep.folds import blocked_folds, recording_folds, without_fold
from somnicta.sleep.model import Classifier, Method
from somnicta.sleep.recentring import Recentring
from somnicta.sleep.scaling import Scaling

_TEMPER = 1 / 3
_FOLDS = 3
_LONGEST_REACH = 2880  # Epochs.
_OFFLINE_POWER, _CAUSAL_POWER = 0.39, 0.28  # What usually calibrates the next night.


@storable("default")
@dataclass(frozen=True, eq=False)
class DefaultEmission:
    """The default method's evidence from one channel.

    Attributes
    ----------
    scaling, recentring
        Bring the rows to the scale of training, and find outliers.
    offline, causal
        The ensembles that see context on both sides, and before the epoch alone.
    bias
        Added to each stage's log-likelihood, so that a rare stage needs more evidence.
    """

    scaling: Scaling
    recentring: Recentring
    offline: Ensemble
    causal: Ensemble
    bias: Floats

    @property
    def memory(self) -> int:
        """How many earlier rows causal evidence for a row can depend on."""
        return self.recentring.memory + self.causal.memory

    def evidence(self, rows: Rows, *, causal: bool) -> Evidence:
        """The evidence in each row."""
        count = len(rows.usable)
        whole = Evidence(np.empty((count, self.bias.size)), np.empty(count, dtype=bool))
        for own, wide, inner in overlapping_blocks(count, 8 * self.memory, self.memory):
            part = self._evidence(Rows(rows.values[wide], rows.usable[wide], rows.timed), causal)
            whole.log_likelihood[own] = part.log_likelihood[inner]
            whole.outlier[own] = part.outlier[inner]
        return whole

    def _evidence(self, rows: Rows, causal: bool) -> Evidence:
        values, moved = self.scaling(rows), np.zeros(len(rows.usable))
        window = Window(self.recentring.reach, 0 if causal else self.recentring.reach)
        strangeness = self.recentring.strangeness(values, rows.usable, window)
        if rows.timed and strangeness.any():
            values, moved = self.recentring.correct(values, rows.usable, strangeness, window)
        outlier = rows.usable & self.recentring.outliers(values, moved)
        ensemble = self.causal if causal else self.offline
        typical = rows.usable & ~outlier
        log_likelihood = ensemble.log_likelihood(values, typical) + self.bias
        if not causal and moved[typical].any():
            own = _self_taught(values, typical, log_likelihood)
            log_likelihood += (own - log_likelihood) * moved[:, None] / 2
        return Evidence(log_likelihood, outlier)


class DefaultFollower:
    """Gives the causal evidence of a `DefaultEmission` for rows that arrive in batches."""

    def __init__(self, emission: DefaultEmission) -> None:
        self._emission = emission
        self._window = LiveWindow(emission.recentring.reach)
        self._values = np.empty((0, emission.scaling.logged.size))
        self._typical = np.empty(0, dtype=bool)

    def __call__(self, rows: Rows) -> Evidence:
        """The evidence in the next rows."""
        emission, recentring = self._emission, self._emission.recentring
        values = emission.scaling(rows)
        strangeness = recentring.strangeness(values, rows.usable, self._window)
        values, moved = recentring.correct(values, rows.usable, strangeness, self._window)
        self._window.advance()
        outlier = rows.usable & recentring.outliers(values, moved)
        values = np.concatenate([self._values, values])
        typical = np.concatenate([self._typical, rows.usable & ~outlier])
        context = slice(-emission.causal.memory, None)
        self._values, self._typical = values[context].copy(), typical[context].copy()
        log_likelihood = emission.causal.log_likelihood(values, typical) + emission.bias
        return Evidence(log_likelihood[-len(outlier) :], outlier)


def fit_default(training: TrainingSet) -> Classifier:
    """Fit an emission model to each channel, and calibrate the decoders on held-out labels."""
    codes, n_stages = training.joined_codes(), len(training.stages)
    reach = min(12 * HOUR // training.tables[0].grid.step, _LONGEST_REACH)
    emissions, channels = [], []
    for channel in range(training.n_channels):
        rows, _ = training.joined(channel)
        labelled = rows.usable & (codes >= 0)
        scaling = Scaling.fit(rows.values[labelled])
        values = scaling(rows)
        offline, causal = (
            Ensemble.fit(values, rows.usable, codes, n_stages, causal=mode)
            for mode in (False, True)
        )
        recentring = Recentring.fit(values[labelled], codes[labelled], n_stages, reach)
        emissions.append(
            DefaultEmission(scaling, recentring, offline, causal, _bias(codes, n_stages))
        )
        channels.append((values, rows.usable))
    decoder = _decoder(codes, n_stages)
    powers = (_held_out_power(training, channels, causal=mode) for mode in (False, True))
    return Classifier(tuple(emissions), *(replace(decoder, sharpen=power) for power in powers))


DEFAULT = Method(BandRecipe.at_rate, fit_default)


def _self_taught(values: Floats, usable: Mask, log_likelihood: Floats) -> Floats:
    """A second opinion, from a discriminant fitted to a new night's own provisional stages."""
    rows = values.clip(-BOUND, BOUND)
    moments = Moments.weighted(rows[usable], softmax(_TEMPER * log_likelihood[usable]))
    return Gaussians.of(moments, moments.covariances(np.inf, diagonal=0.01)).log_density(rows)


def _shares(codes: Integers, n_stages: int) -> Floats:
    counts = np.bincount(codes[codes >= 0], minlength=n_stages) + 1.0
    return np.asarray(counts / counts.sum())


def _bias(codes: Integers, n_stages: int) -> Floats:
    return np.log(_shares(codes, n_stages)) / 2


def _decoder(codes: Integers, n_stages: int) -> Decoder:
    """Counted transitions, on top of a few that say only that stages tend to last."""
    transitions = count_transitions(codes, n_stages, prior=0.5 + 5 * np.eye(n_stages))
    return Decoder(transitions, _shares(codes, n_stages), _TEMPER)


def _held_out_power(
    training: TrainingSet, channels: list[tuple[Floats, Mask]], *, causal: bool
) -> float:
    """The power that calibrates probabilities for epochs whose labels were hidden."""
    several = len(training.tables) > 1
    folds = (recording_folds if several else blocked_folds)(training, _FOLDS)
    codes, n_stages = training.joined_codes(), len(training.stages)
    probabilities, truth = [np.empty((0, n_stages))], [codes[:0]]
    for fold in range(_FOLDS):
        rest = without_fold(training, folds, fold)
        known, seen = rest.joined_codes(), rest.seen
        able = np.flatnonzero(seen.any(axis=1))
        if not able.size or (known == codes).all():
            continue
        voters = [channels[channel] for channel in able]
        votes = [
            Ensemble.fit(*rows, known, n_stages, causal=causal).log_likelihood(*rows)
            for rows in voters
        ]
        pooled, usable = pool(votes, [usable for _, usable in voters], seen[able])
        pooled += _bias(known, n_stages)
        decoded = _decoder(known, n_stages).decode(pooled, usable, causal=causal)
        tested = usable & (known != codes) & np.isin(codes, known)
        probabilities.append(decoded[tested])
        truth.append(codes[tested])
    usual = _CAUSAL_POWER if causal else _OFFLINE_POWER
    return best_power(np.concatenate(probabilities), np.concatenate(truth), usual)

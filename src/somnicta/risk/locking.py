"""How strongly seizures prefer one phase of a cycle."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import i0e, i1e

from somnicta.core.arrays import Floats, Integers
from somnicta.risk.course import HOURS_PER_DAY, Course

_NEIGHBOURHOOD = 0.75  # Of the cycle's frequency, to either side.
_MOST_NEIGHBOURS = 100
_LEAST_SPREAD = 0.01


@dataclass(frozen=True, eq=False)
class PhaseLocking:
    """The preference of seizures for a phase of a cycle.

    Attributes
    ----------
    strength
        The phase-locking value, from 0 (no preference) to 1 (always the same phase), as it would
        be if every phase were recorded equally long.
    phase
        The preferred phase in radians, from 0 to 2 pi. Phase 0 is midnight for the time of day,
        and otherwise the peak of the cycle.
    p_value
        The chance of so strong a preference in seizures that only cluster. It allows for the
        other tests in the same report.
    counts, hours
        The seizures and the recorded hours in equal bins of phase, from 0 on.
    """

    strength: float
    phase: float
    p_value: float
    counts: Integers = field(repr=False)
    hours: Floats = field(repr=False)

    @property
    def rates(self) -> Floats:
        """Seizures per recorded hour in each bin of phase, NaN where none of it was recorded."""
        unknown = np.full(len(self.hours), np.nan)
        return np.asarray(np.divide(self.counts, self.hours, out=unknown, where=self.hours > 0))


def phase_locking(
    onset_phases: Floats, phases: Floats, hours: Floats, p_value: float, bins: int
) -> PhaseLocking:
    """Describe the phases of onsets, given the `hours` recorded at each of `phases`."""
    pull = _von_mises(_unit_vectors(onset_phases), _unit_vectors(phases), hours)
    concentration = float(np.hypot(*pull))
    turn = (0, 2 * np.pi)
    return PhaseLocking(
        strength=float(i1e(concentration) / i0e(concentration)),
        phase=float(np.arctan2(pull[1], pull[0]) % (2 * np.pi)),
        p_value=p_value,
        # The nudge keeps an onset on the hour out of the bin before it.
        counts=np.histogram(onset_phases + 1e-12, bins, turn)[0],
        hours=np.histogram(phases, bins, turn, weights=hours)[0],
    )


def locking_p_value(course: Course, phases: Floats, period: float) -> float | None:
    """The chance that a course follows the phases so closely, or ``None`` if it cannot be told.

    The course is also set against copies of the cycle that gain or lose whole turns over the
    record. Clusters line up with those as readily as with the true cycle, and locking does not.
    Shifting the seizures would be no test, as it leaves their locking to a steady cycle intact.
    """
    seen = course.weights > 0
    weights, totals = course.weights[seen], course.totals[seen]
    vectors = _unit_vectors(phases[seen])
    days = len(weights) * max(course.spacing, 1 / HOURS_PER_DAY)
    turns = min(int(_NEIGHBOURHOOD * days / period), _MOST_NEIGHBOURS, (len(weights) - 1) // 2)
    if turns < 1:
        return None
    vectors -= np.average(vectors, axis=0, weights=weights)
    variances, axes = np.linalg.eigh(np.cov(vectors.T, aweights=weights))
    if variances[0] < _LEAST_SPREAD:
        return None
    # Uneven coverage leaves less of one direction than of the other; even them out.
    evened = vectors @ (axes / np.sqrt(variances)) @ axes.T @ np.array([1, 1j])
    residuals = totals - weights * totals.sum() / weights.sum()
    power = np.abs(np.fft.fft(residuals * evened)) ** 2
    others = power[1 : turns + 1].sum() + power[-turns:].sum()
    return float((others / (others + power[0])) ** (2 * turns)) if power.max() > 1e-12 else 1.0


def _unit_vectors(phases: Floats) -> Floats:
    return np.column_stack([np.cos(phases), np.sin(phases)])


def _von_mises(onsets: Floats, phases: Floats, hours: Floats) -> Floats:
    """The vector v for which a rate of exp(v . phase) explains the onsets best."""
    target, pull = onsets.mean(axis=0), np.zeros(2)
    ridge = 1e-4  # Keeps the fit finite when all onsets share one phase.
    phases, hours = phases[hours > 0], hours[hours > 0]
    for _ in range(50):
        heights = phases @ pull
        weights = hours * np.exp(heights - heights.max())
        weights /= weights.sum()
        mean = weights @ phases
        slope = target - mean - ridge * pull
        curvature = (phases.T * weights) @ phases - np.outer(mean, mean) + ridge * np.eye(2)
        step = np.linalg.solve(curvature, slope)
        pull = pull + step / max(1, np.hypot(*step) / (1 + np.hypot(*pull)))
        if np.hypot(*step) < 1e-6:
            break
    return pull

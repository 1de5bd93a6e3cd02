"""The flags of every command that scores alarms or a forecast."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

from cyclopts import Group, Parameter

from somnicta.forecasting.nulls import N_SHIFTS
from somnicta.forecasting.policy import Denominator

Repeated = Annotated[tuple[str, ...], Parameter(show_default=False)]
"""A flag that may be given several times, or not at all."""


@Parameter(name="*", group=Group("Rules", sort_key=5))
@dataclass(frozen=True, kw_only=True)
class RuleFlags:
    """How alarms fire, which seizures and hours count, and how chance is sampled.

    Attributes
    ----------
    refractory
        The least time between a forecast's alarms. The occurrence period by default.
    rising_edge
        Fire only where the score crosses the threshold from below.
    firing_window
        Apply the threshold to the firing power: the share of this much past time with a score
        of at least --firing-cutoff.
    firing_cutoff
        The score from which a step adds to the firing power.
    lead_gap
        Score only seizures that begin at least this long after the last one ended.
    postictal
        Time after a seizure's end that is not interictal. By default the occurrence period,
        from its onset.
    fp_denominator
        Count false alarms per interictal hour, or per recorded hour in total.
    n_shifts
        Number of random shifts.
    seed
        Seed of the shifts.
    """

    refractory: str | None = None
    rising_edge: bool = False
    firing_window: str | None = None
    firing_cutoff: float = 0.5
    lead_gap: str = "0"
    postictal: str | None = None
    fp_denominator: Denominator = "interictal"
    n_shifts: Annotated[int, Parameter(name="--shifts")] = N_SHIFTS
    seed: int = 0

    @property
    def keywords(self) -> dict[str, Any]:
        """The flags as arguments of `somnicta.forecasting.assess`."""
        return asdict(self)


NO_RULE_FLAGS = RuleFlags()

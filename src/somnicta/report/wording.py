"""Numbers and nulls in the words that the figures and the page share."""

import math
from typing import NamedTuple

from somnicta.core.time import describe_duration
from somnicta.risk import Cycle


class NullWords(NamedTuple):
    """A null hypothesis: its label, what the forecaster has to beat, and who catches by chance."""

    name: str
    rival: str
    agent: str


NULLS = {
    "shift": NullWords("Chance", "chance", "the same alarms at random times"),
    "daily": NullWords(
        "The clock", "the clock", "the same alarms, at the same hours, on other days"
    ),
    "sleep": NullWords(
        "Sleep state", "the sleep state", "the same warnings moved within each sleep state"
    ),
    "surrogate": NullWords(
        "Shuffled seizures", "shuffled seizures", "seizures with shuffled intervals"
    ),
    "schelter": NullWords("Random alarms", "random alarms", "as many false alarms at random"),
    "snyder": NullWords("Random warnings", "random warnings", "as much warning at random"),
}


def p_value(value: float) -> str:
    """A p-value as ``p = 0.03``, with enough digits to show its side of 0.05."""
    if math.isnan(value):
        return "p n/a"
    if value < 0.001:
        return "p < 0.001"
    return f"p = {value:.4f}" if abs(value - 0.05) < 0.001 else f"p = {value:.2g}"


def percent(share: float) -> str:
    """A share in percent, which says 0% or 100% only where that is exact."""
    if math.isnan(share):
        return "n/a"
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return f"{share:.1%}" if 0 < share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"


def listed(items: list[str]) -> str:
    """Items as ``a, b and c``."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def sentences(*parts: object) -> str:
    """Those of the sentences that are there, as one text."""
    return " ".join(str(part) for part in parts if part)


def rounded(value: float) -> str:
    """A number to two significant digits or to a whole number, whichever shows more."""
    if not math.isfinite(value):
        return "n/a"
    decimals = 1 - math.floor(math.log10(abs(value))) if value else 0
    return f"{value:z,.{min(max(decimals, 0), 6)}f}"


def minutes(value: float) -> str:
    """A duration, given in minutes, that may be undefined."""
    return describe_duration(60 * value) if value > 0 else "0 min" if value == 0 else "n/a"


def cycle_name(cycle: Cycle) -> str:
    """A cycle as ``a daily cycle`` or ``a cycle of 5.0 days``."""
    return "a daily cycle" if cycle.period_days == 1 else f"a cycle of {cycle.period_days:.1f} days"

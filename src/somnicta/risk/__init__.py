"""Seizure cycles, seizures by sleep state, and the baseline forecasters that a model must beat."""

from typing import TYPE_CHECKING

from somnicta._lazy import lazy_names

if TYPE_CHECKING:
    from somnicta.risk.cycles import Cycle as Cycle
    from somnicta.risk.cycles import CycleReport as CycleReport
    from somnicta.risk.cycles import find_cycles as find_cycles
    from somnicta.risk.forecaster import baseline_forecasts as baseline_forecasts
    from somnicta.risk.forecaster import forecast_seizures as forecast_seizures
    from somnicta.risk.locking import PhaseLocking as PhaseLocking
    from somnicta.risk.periodogram import Periodogram as Periodogram
    from somnicta.risk.states import StateRate as StateRate
    from somnicta.risk.states import StateRisk as StateRisk
    from somnicta.risk.states import seizures_by_state as seizures_by_state

__all__, __getattr__ = lazy_names(
    __name__,
    {
        "seizures_by_state": "states",
        "StateRisk": "states",
        "StateRate": "states",
        "find_cycles": "cycles",
        "CycleReport": "cycles",
        "Cycle": "cycles",
        "Periodogram": "periodogram",
        "PhaseLocking": "locking",
        "forecast_seizures": "forecaster",
        "baseline_forecasts": "forecaster",
    },
)

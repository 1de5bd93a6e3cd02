"""Synthetic patients for the demo, tests and benchmarks."""

from somnicta.simulate.hypnograms import simulate_hypnogram
from somnicta.simulate.patients import simulate_sleep
from somnicta.simulate.seizures import SimulatedSeizures, simulate_seizures
from somnicta.simulate.stimulation import Pulse, add_stimulation

__all__ = [
    "Pulse",
    "SimulatedSeizures",
    "add_stimulation",
    "simulate_hypnogram",
    "simulate_seizures",
    "simulate_sleep",
]

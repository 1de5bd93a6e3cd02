"""Synthetic patients for the demo, tests and benchmarks."""

from somnicta.simulate.hypnograms import simulate_hypnogram
from somnicta.simulate.patients import simulate_sleep

__all__ = ["simulate_hypnogram", "simulate_sleep"]

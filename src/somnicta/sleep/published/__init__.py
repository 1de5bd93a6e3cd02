"""The parts of the published classifiers, and the methods that `SleepStager` makes of them."""

from somnicta.sleep.published.methods import METHODS

__all__ = ["METHODS"]

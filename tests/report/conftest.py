import numpy as np
import pandas as pd
import pytest

from somnicta.simulate import simulate_hypnogram, simulate_seizures

DAY = 86_400


class Month:
    """Thirty days in which seizures come almost only from N2, and forecasts of them."""

    recorded = ((0, 30 * DAY),)
    times = np.arange(0, 30 * DAY, 600.0)
    hypnogram = simulate_hypnogram(30 * 24, seed=1)
    seizures = simulate_seizures(
        30, per_day=2, clustering=0, hypnogram=hypnogram, state_risk={"N2": 100}, seed=1
    ).onsets

    def forecast(self, high):
        return pd.DataFrame({"time": self.times, "probability": np.where(high, 0.8, 0.01)})

    @property
    def oracle(self):
        return self.forecast(np.isin(self.times, self.seizures // 600 * 600))

    @property
    def clock(self):
        return self.forecast(self.times % DAY < 8 * 3600)


@pytest.fixture(scope="session")
def month():
    return Month()

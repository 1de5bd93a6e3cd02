import pytest

from somnicta import SleepStager
from somnicta.simulate import simulate_sleep


@pytest.fixture(scope="session")
def first_night():
    """A simulated recording of 5 h at 100 Hz and its labels."""
    return simulate_sleep(5, 100, seed=1)


@pytest.fixture(scope="session")
def next_night():
    """The samples and labels of the same patient's next night."""
    recording, labels = simulate_sleep(4, 100, seed=2)
    return recording.read("EEG"), labels


@pytest.fixture(scope="session")
def stager(first_night):
    return SleepStager().fit(*first_night)

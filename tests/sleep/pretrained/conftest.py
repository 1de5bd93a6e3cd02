import pytest

from somnicta import SleepStager
from somnicta.simulate import simulate_sleep


@pytest.fixture(scope="package")
def ready():
    return SleepStager.pretrained()


@pytest.fixture(scope="package")
def night():
    """Four hours of samples at 200 Hz, and their stages."""
    recording, labels = simulate_sleep(4, 200)
    return recording.read("EEG"), labels

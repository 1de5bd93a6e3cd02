"""Sleep staging for long EEG and intracranial recordings, and scoring of seizure forecasts."""

from typing import TYPE_CHECKING

from somnicta._lazy import lazy_names

if TYPE_CHECKING:
    from somnicta.core.errors import SomnictaError as SomnictaError
    from somnicta.core.hypnogram import Hypnogram as Hypnogram
    from somnicta.core.recording import Recording as Recording

__version__ = "0.1.0"

__all__, __getattr__ = lazy_names(
    __name__,
    {
        "Hypnogram": "core.hypnogram",
        "Recording": "core.recording",
        "SleepStager": "sleep.stager",
        "SomnictaError": "core.errors",
        "read_hypnogram": "io.hypnograms",
        "read_recording": "io.recordings",
    },
)

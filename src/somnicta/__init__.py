"""Sleep staging for long EEG and intracranial recordings, and scoring of seizure forecasts."""

from typing import TYPE_CHECKING

from somnicta._lazy import lazy_names

if TYPE_CHECKING:
    from somnicta.core.errors import SomnictaError as SomnictaError
    from somnicta.core.hypnogram import Hypnogram as Hypnogram
    from somnicta.core.recording import Recording as Recording
    from somnicta.core.work import Work as Work
    from somnicta.io.hypnograms import read_hypnogram as read_hypnogram
    from somnicta.io.hypnograms import to_mne_annotations as to_mne_annotations
    from somnicta.io.hypnograms import write_hypnogram as write_hypnogram
    from somnicta.io.recordings import read_recording as read_recording
    from somnicta.sleep.stager import SleepStager as SleepStager

__version__ = "0.1.0"

__all__, __getattr__ = lazy_names(
    __name__,
    {
        "Hypnogram": "core.hypnogram",
        "Recording": "core.recording",
        "SleepStager": "sleep.stager",
        "SomnictaError": "core.errors",
        "Work": "core.work",
        "read_hypnogram": "io.hypnograms",
        "read_recording": "io.recordings",
        "to_mne_annotations": "io.hypnograms",
        "write_hypnogram": "io.hypnograms",
    },
)

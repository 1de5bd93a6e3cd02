"""Reading and writing hypnograms."""

from typing import TYPE_CHECKING

from somnicta._lazy import lazy_names

if TYPE_CHECKING:
    from somnicta.io.hypnograms.reading import read_hypnogram as read_hypnogram
    from somnicta.io.hypnograms.writing import check_hypnogram_name as check_hypnogram_name
    from somnicta.io.hypnograms.writing import to_mne_annotations as to_mne_annotations
    from somnicta.io.hypnograms.writing import write_hypnogram as write_hypnogram

__all__, __getattr__ = lazy_names(
    __name__,
    {
        "check_hypnogram_name": "writing",
        "read_hypnogram": "reading",
        "to_mne_annotations": "writing",
        "write_hypnogram": "writing",
    },
)

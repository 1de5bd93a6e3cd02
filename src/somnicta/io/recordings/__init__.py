"""Reading recordings: EDF, BDF, MEF3 and MNE's formats, singly or joined into one timeline."""

from somnicta.io.recordings.reader import read_recording

__all__ = ["read_recording"]

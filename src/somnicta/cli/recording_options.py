"""The flags of every command that reads a recording."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from getpass import getpass

from cyclopts import Parameter

from somnicta.core.recording import Recording
from somnicta.io.files import PathLike
from somnicta.io.recordings import read_recording
from somnicta.io.recordings.mef import PasswordNeededError


@Parameter(name="*", group="Recordings", show_default=False)
@dataclass(frozen=True)
class RecordingFlags:
    """How to read recordings.

    Parameters
    ----------
    channel
        A channel to use, or A-B for the difference of two. Repeat it for more.
    unit
        The true unit of the EEG (nV, uV, mV or V), where the file's is wrong.
    """

    channel: tuple[str, ...] = ()
    unit: str | None = None

    def read(self, paths: PathLike | Sequence[PathLike], timezone: str | None) -> Recording:
        """Open the paths as one timeline, and ask at a terminal for a password if one is needed."""
        read = partial(
            read_recording, paths, self.channel or None, timezone=timezone, unit=self.unit
        )
        try:
            return read()
        except PasswordNeededError:
            if not sys.stdin.isatty():
                raise
        return read(password=getpass("MEF3 password: "))


NO_RECORDING_FLAGS = RecordingFlags()

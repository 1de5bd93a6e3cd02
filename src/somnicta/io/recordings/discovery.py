"""Which files are recordings, and in which format."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from somnicta.core.errors import SomnictaError
from somnicta.io.edf.header import is_edf

Format = Literal["edf", "mef", "mne"]

_SUFFIXES: dict[Format, tuple[str, ...]] = {
    "edf": (".edf", ".bdf", ".rec"),
    "mef": (".mefd", ".mefd.tar"),
    "mne": (".vhdr", ".fif", ".fif.gz", ".set", ".gdf", ".cnt", ".mff", ".lay", ".eeg", ".ns3"),
}
_BRAINVISION_COMPANIONS = (".eeg", ".vmrk")
_COPIES = ("derivatives", "sourcedata", "__MACOSX")


def file_format(path: Path) -> Format | None:
    """The reader that a path's name calls for."""
    name = path.name.lower()
    return next((kind for kind, endings in _SUFFIXES.items() if name.endswith(endings)), None)


def recording_files(path: Path) -> list[tuple[Path, Format]]:
    """The recording at a path, or those in a folder, in order of name.

    Subfolders count only where the folder itself holds no recording.
    """
    if not path.exists():
        raise SomnictaError(f"There is no file or folder {path}.")
    path = _main_file(path)
    if kind := file_format(path) or ("edf" if is_edf(path) else None):
        return [(path, kind)]
    if not path.is_dir():
        raise SomnictaError(
            f"{path} is no recording in a known format. Give EDF, BDF, MEF3, BrainVision or FIF, "
            "or open it with MNE and pass the Raw object."
        )
    found = list(_files_under(path))
    if not found:
        raise SomnictaError(f"The folder {path} holds no EDF, BDF, MEF3, BrainVision or FIF file.")
    return found


def _files_under(folder: Path) -> Iterator[tuple[Path, Format]]:
    entries = sorted((e for e in folder.iterdir() if not e.name.startswith(".")), key=_by_name)
    found = [(e, kind) for e in entries if (kind := file_format(e)) and _main_file(e) == e]
    yield from found
    for entry in [] if found else entries:
        if entry.is_dir() and not entry.is_symlink() and entry.name not in _COPIES:
            yield from _files_under(entry)


def _main_file(path: Path) -> Path:
    """The header of a BrainVision recording for its data or markers, or else the path itself."""
    if path.suffix.lower() in _BRAINVISION_COMPANIONS and path.with_suffix(".vhdr").exists():
        return path.with_suffix(".vhdr")
    return path


def _by_name(path: Path) -> str:
    """A key that puts ``part2`` before ``part10``."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name)

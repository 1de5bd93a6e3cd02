"""Keeping the finished chunks of a long job on disk, so that an interrupted run can resume."""

import hashlib
import io
import shutil
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from somnicta import __version__
from somnicta.core.work import Result
from somnicta.io.files import PathLike

# Where BrainVision, EEGLAB and Persyst keep the samples and markers that go with a header.
_COMPANIONS = (".eeg", ".vmrk", ".fdt", ".dat")


@dataclass(frozen=True)
class FolderCheckpoint:
    """One small file of feature rows for each finished chunk."""

    folder: Path

    def load(self, position: int) -> Result | None:
        """A chunk's result, unless it was never written in full."""
        try:
            with self._file(position).open("rb") as file, np.load(file) as arrays:
                return tuple(arrays.values())
        except (OSError, EOFError, ValueError, zipfile.BadZipFile):
            return None

    def save(self, position: int, result: Result) -> None:
        """Keep a chunk's result."""
        content = io.BytesIO()  # A zip is written in many small steps, each slow on a disk.
        np.savez(content, *result)
        self.folder.mkdir(parents=True, exist_ok=True)
        self._file(position).write_bytes(content.getbuffer())

    def _file(self, position: int) -> Path:
        return self.folder / f"{position}.npz"


@dataclass(frozen=True)
class Finished:
    """Which outputs in a folder are the untouched result of which job."""

    folder: Path

    def holds(self, output: Path, job: str) -> bool:
        """Whether `output` is as this job left it."""
        return output.is_file() and self._mark(output, job).exists()

    def add(self, output: Path, job: str) -> None:
        """Record that this job has written `output`."""
        mark = self._mark(output, job)
        mark.parent.mkdir(exist_ok=True)
        mark.touch()

    def _mark(self, output: Path, job: str) -> Path:
        return self.folder / ".cohort.resume" / fingerprint([output], job)


@contextmanager
def resumable(output: PathLike, job: str) -> Iterator[FolderCheckpoint]:
    """A checkpoint in a hidden folder beside `output`, which goes once the block has succeeded.

    Only a run with the same `job` fingerprint finds what an earlier one left.
    """
    root = Path(output).with_name(f".{Path(output).name}.resume")
    yield FolderCheckpoint(root / job)
    shutil.rmtree(root, ignore_errors=True)


def fingerprint(inputs: Iterable[PathLike | None], *settings: object) -> str:
    """A name for a job, which changes with any of its files, any setting and our version."""
    states = sorted(
        (str(file), file.stat().st_size, file.stat().st_mtime_ns)
        for path in inputs
        if path is not None
        for file in _files_behind(Path(path).resolve())
        if file.is_file()
    )
    return hashlib.sha256(repr((__version__, states, settings)).encode()).hexdigest()[:24]


def _files_behind(path: Path) -> list[Path]:
    """A file with its companions, or what a folder holds, hidden entries such as ours aside."""
    if not path.is_dir():
        return [path, *map(path.with_suffix, _COMPANIONS)]
    return [
        file
        for file in path.rglob("*")
        if not any(part.startswith(".") for part in file.relative_to(path).parts)
    ]

"""The table that lists a cohort's recordings."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from somnicta.core.errors import SomnictaError
from somnicta.io.files import PathLike
from somnicta.io.options import DEFAULT_OPTIONS, TableOptions
from somnicta.io.tables.formats import is_table
from somnicta.io.tables.reading import read_table
from somnicta.io.tables.table import Table

_HEADINGS = {
    "recording": ("recording", "recordings", "input", "file", "filename", "path", "folder"),
    "output": ("output",),
    "model": ("model",),
    "channel": ("channel", "channels"),
    "stimulation": ("stimulation",),
    "seizures": ("seizures",),
}


@dataclass(frozen=True)
class Entry:
    """One recording to stage. What a manifest leaves empty is ``None``, or no channels."""

    recording: Path
    output: str
    model: Path | None
    channels: tuple[str, ...]
    stimulation: str | None
    seizures: Path | None


def read_manifest(path: PathLike, options: TableOptions = DEFAULT_OPTIONS) -> list[Entry]:
    """Read one entry per row, with paths taken from the manifest's own folder.

    The column ``recording`` is needed. ``output``, ``model``, ``channel`` (several parted by
    ``|``), ``stimulation`` and ``seizures`` may follow.
    """
    table = read_table(path, options, [name for names in _HEADINGS.values() for name in names])
    if not len(table):
        raise SomnictaError(f"{path} lists no recording. Add a row for each.")
    listed = table.header[0] if len(table.header) == 1 else table.require(*_HEADINGS["recording"])
    table.refuse(listed, ~table.given(listed), "names no recording. Fill it in, or delete the row.")
    folder = Path(path).parent
    recordings = [_path(folder, cell) for cell in table.texts(listed).tolist()]
    return list(
        map(
            Entry,
            recordings,
            _outputs(table, recordings),
            [_path(folder, cell) if cell else None for cell in _cells(table, "model")],
            map(_channels, _cells(table, "channel")),
            [_stimulation(folder, cell) for cell in _cells(table, "stimulation")],
            [_path(folder, cell) if cell else None for cell in _cells(table, "seizures")],
        )
    )


def _cells(table: Table, field: str) -> list[str]:
    """The texts of an optional column, empty where missing."""
    column = table.find(*_HEADINGS[field])
    if column is None:
        return [""] * len(table)
    return list(map(str, np.where(table.given(column), table.texts(column), "")))


def _path(folder: Path, cell: str) -> Path:
    return folder / cell.replace("\\", "/")  # Lists are often made on Windows.


def _channels(cell: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, cell.split("|"))))


def _stimulation(folder: Path, cell: str) -> str | None:
    """A frequency as it is typed, or the path of a schedule."""
    return str(_path(folder, cell)) if is_table(cell) else cell or None


def _outputs(table: Table, recordings: list[Path]) -> list[str]:
    """A different file name for each row: the stated one, or else the recording's own."""
    stems = [Path(path.name.removesuffix(".gz").removesuffix(".tar")).stem for path in recordings]
    repeats = Counter(stem.casefold() for stem in stems)
    names: dict[str, str] = {}
    for stated, stem, path in zip(_cells(table, "output"), stems, recordings, strict=True):
        own = stem if repeats[stem.casefold()] == 1 else f"{path.parent.resolve().name}_{stem}"
        name = stated if Path(stated).suffix else f"{stated or own}.tsv"
        if Path(name).name != name:
            raise SomnictaError(
                f'The output "{name}" in {table.name} has a folder. Give only a file name there, '
                "and the folder with -o."
            )
        if name.casefold() in names:
            raise SomnictaError(
                f"Several rows of {table.name} would write {name}. "
                'Give each a name of its own in an "output" column.'
            )
        names[name.casefold()] = name
    return list(names.values())

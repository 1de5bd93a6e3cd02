"""The table that lists a cohort's recordings."""

from dataclasses import dataclass
from pathlib import Path

from somnicta.core.errors import SomnictaError
from somnicta.io.files import PathLike
from somnicta.io.options import DEFAULT_OPTIONS, TableOptions
from somnicta.io.tables import read_table

_RECORDING_NAMES = ("recording", "input", "file", "filename", "path")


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
    table = read_table(path, options)
    folder = Path(path).parent

    def texts(*names: str) -> list[str]:
        column = next(filter(None, map(table.find, names)), None)
        return table.texts(column).tolist() if column else [""] * len(table)

    rows = zip(
        table.texts(table.require(*_RECORDING_NAMES)).tolist(),
        *(texts(name) for name in ("output", "model", "stimulation", "seizures")),
        texts("channel", "channels"),
        strict=True,
    )
    entries = [
        Entry(
            folder / recording,
            output or f"{Path(recording).name.removesuffix('.gz').rsplit('.', 1)[0]}.tsv",
            folder / model if model else None,
            tuple(name.strip() for name in channels.split("|") if name.strip()),
            str(folder / setting) if setting and (folder / setting).is_file() else setting or None,
            folder / seizures if seizures else None,
        )
        for recording, output, model, setting, seizures, channels in rows
        if recording
    ]
    _check_outputs(entries, table.name)
    return entries


def _check_outputs(entries: list[Entry], name: str) -> None:
    if not entries:
        raise SomnictaError(f"{name} lists no recording.")
    seen = set()
    for entry in entries:
        if Path(entry.output).name != entry.output:
            raise SomnictaError(f'The output "{entry.output}" in {name} must be a plain file name.')
        if entry.output.casefold() in seen:
            raise SomnictaError(
                f"Several rows of {name} would write {entry.output}. "
                'Give each a name of its own in an "output" column.'
            )
        seen.add(entry.output.casefold())

"""Writing files so that a failure leaves nothing half-written and no input is lost."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from somnicta.core.errors import SomnictaError

PathLike = str | os.PathLike[str]


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """A scratch path of the same name, which replaces `path` once the block has succeeded."""
    check_output(path)
    target = Path(path).resolve()
    try:
        with TemporaryDirectory(prefix=".somnicta-", dir=target.parent) as folder:
            scratch = Path(folder, target.name)
            yield scratch
            scratch.replace(target)
    except OSError as error:
        raise SomnictaError(f"Cannot write {path}: {error.strerror or error}.") from error


def check_output(path: PathLike | None, inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuse, before any work, an output that cannot be written or would replace an input.

    An existing file inside an input folder counts as an input.
    """
    if path is None:
        return
    target = Path(path)
    if not target.parent.is_dir():
        raise SomnictaError(f"Cannot write {path}: there is no folder {target.parent}.")
    if not target.exists():
        return
    if not target.is_file():
        raise SomnictaError(f"Cannot write {path}: it is not a file. Give a file name.")
    for source in (Path(source) for source in inputs if source is not None):
        inside = source.is_dir() and target.resolve().is_relative_to(source.resolve())
        if inside or (source.exists() and target.samefile(source)):
            raise SomnictaError(f"Writing {path} would overwrite an input. Choose another name.")

"""The demo's folder, in which only files that the demo itself wrote are ever replaced."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from somnicta.core.errors import SomnictaError, quoted
from somnicta.report.provenance import checksum

_LEDGER = ".somnicta-demo"


@contextmanager
def demo_folder(folder: Path, names: Iterable[str]) -> Iterator[Path]:
    """A scratch folder, whose files of these names move to `folder` once the block has succeeded.

    A ledger of checksums tells the files of an earlier run from a user's own or edited ones.
    """
    targets = [folder / name for name in names]
    if folder.exists() and not folder.is_dir():
        raise SomnictaError(f"{folder} is a file. Give the demo a folder.")
    _refuse_foreign(folder, targets)
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".somnicta-", dir=folder) as name:
        scratch = Path(name)
        yield scratch
        _refuse_foreign(folder, targets)
        (scratch / _LEDGER).write_text("\n".join(checksum(scratch / t.name) for t in targets))
        for target in [*targets, folder / _LEDGER]:
            (scratch / target.name).replace(target)


def _refuse_foreign(folder: Path, targets: list[Path]) -> None:
    ledger = folder / _LEDGER
    ours = ledger.read_text(errors="replace").split() if ledger.is_file() else []
    foreign = [
        path.name
        for path in targets
        if path.is_symlink() or (path.exists() and not (path.is_file() and checksum(path) in ours))
    ]
    if foreign:
        raise SomnictaError(
            f"{folder} holds {quoted(foreign)}, which the demo did not write or which changed "
            "since. Move them away, or give the demo another folder."
        )

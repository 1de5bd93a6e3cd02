"""What a file's name says of its format."""

from pathlib import Path

from somnicta.io.files import PathLike

TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")


def is_packed(path: PathLike) -> bool:
    """Whether the name ends in ``.gz``."""
    return Path(path).suffix.lower() == ".gz"


def suffix_of(path: PathLike) -> str:
    """The extension in lower case, not counting a final ``.gz``."""
    return Path(Path(path).stem if is_packed(path) else path).suffix.lower()


def is_table(path: PathLike) -> bool:
    """Whether a file is named as a table, and so is no recording."""
    return suffix_of(path) in TEXT_SUFFIXES + WORKBOOK_SUFFIXES and not Path(path).is_dir()

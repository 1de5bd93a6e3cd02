"""The contents of a text file, plain or gzipped, within the limits on size."""

import gzip
import json
import zlib
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from somnicta.core.errors import SomnictaError
from somnicta.io.files import PathLike
from somnicta.io.tables.formats import is_packed

MAX_BYTES = 512 * 2**20
MAX_EXPANSION = 100

_ALWAYS_UNPACKED = 8 * 2**20
# A table has too little prose to tell code pages apart. Left open, the choice garbles even UTF-8.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_32", "cp1252", "latin_1"]


def read_text(path: PathLike, encoding: str | None = None) -> str:
    """The text of a file in Unicode or Western Windows encoding, or in the one that is named."""
    candidates = [encoding] if encoding else _ENCODINGS
    match = from_bytes(_read_bytes(Path(path)), cp_isolation=candidates, threshold=1.0).best()
    if match is None:
        raise SomnictaError(f"{path} is not {encoding or 'plain'} text. Save it as UTF-8.")
    return str(match)


def read_sidecar(path: Path) -> dict[str, Any]:
    """The fields of a JSON sidecar, or none if there is no such file."""
    if not path.is_file():
        return {}
    text = read_text(path)
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise SomnictaError(f"{path} is not valid JSON ({error}). Correct it.") from error
    return fields if isinstance(fields, dict) else {}


def unpacked_limit(path: PathLike) -> int:
    """The most bytes to which a compressed file of this size may unpack."""
    return min(MAX_BYTES, max(_ALWAYS_UNPACKED, MAX_EXPANSION * Path(path).stat().st_size))


def check_size(size: int, limit: int, path: PathLike) -> None:
    """Refuse a file that holds more than `limit` bytes."""
    if size > limit:
        raise SomnictaError(
            f"{path} holds more than its limit of {limit // 2**20} MB. "
            "Unpack it if it is compressed, or else split it."
        )


def check_file(path: PathLike) -> None:
    """Refuse a path that is missing or is a folder."""
    if Path(path).is_dir():
        raise SomnictaError(f"{path} is a folder. Give a file.")
    if not Path(path).exists():
        raise SomnictaError(f"There is no file {path}. Check the name.")


def _read_bytes(path: Path) -> bytes:
    check_file(path)
    check_size(path.stat().st_size, MAX_BYTES, path)
    limit = unpacked_limit(path) if is_packed(path) else MAX_BYTES
    content = bytearray()
    try:
        with gzip.open(path) if is_packed(path) else path.open("rb") as file:
            while block := file.read(2**20):
                content += block
                check_size(len(content), limit, path)
    except (OSError, EOFError, zlib.error) as error:
        raise SomnictaError(f"Cannot read {path}: {error}.") from error
    return bytes(content)

"""What it takes to repeat a report: which files, and which versions."""

import hashlib
from pathlib import Path


def checksum(path: Path) -> str:
    """The SHA-256 digest of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

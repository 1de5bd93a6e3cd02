"""The model file: a zip of one JSON document and ``.npy`` arrays, with a format version."""

import io
import json
import math
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from somnicta import __version__
from somnicta.core.errors import SomnictaError
from somnicta.core.state import Arrays, flatten, restore
from somnicta.io.files import PathLike, atomic_path

FORMAT = 1
MAX_BYTES = 256 * 2**20
MAX_DOCUMENT_BYTES = 8 * 2**20
_DOCUMENT = "model.json"


def write_archive(value: object, path: PathLike) -> None:
    """Store a storable value. The same value always gives the same bytes."""
    arrays: Arrays = {}
    document = {"format": FORMAT, "written_by": __version__, "model": flatten(value, arrays)}
    members = {_DOCUMENT: json.dumps(document, indent=1).encode()}
    for name, array in arrays.items():
        buffer = io.BytesIO()
        np.lib.format.write_array(buffer, array, version=(1, 0), allow_pickle=False)
        members[f"{name}.npy"] = buffer.getvalue()
    _check_sizes(
        {name: len(content) for name, content in members.items()}, f"Cannot write {path}: "
    )
    with atomic_path(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def read_archive(path: PathLike) -> Any:
    """The value that `write_archive` stored."""
    with reported_as_damage(path), zipfile.ZipFile(path) as archive:
        _check_sizes({member.filename: member.file_size for member in archive.infolist()})
        document = json.loads(_read_member(archive, _DOCUMENT))
        if document["format"] != FORMAT:
            raise SomnictaError(
                f"it has format {document['format']}, and this version of Somnicta reads "
                f"format {FORMAT}. Upgrade Somnicta"
            )
        arrays = {
            name.removesuffix(".npy"): _parse_array(_read_member(archive, name))
            for name in set(archive.namelist())
            if name.endswith(".npy")
        }
        return restore(document["model"], arrays)


@contextmanager
def reported_as_damage(path: PathLike) -> Iterator[None]:
    """Put any failure in the block down to the model file, whose content could be anything."""
    try:
        yield
    except SomnictaError as error:
        raise SomnictaError(f"Cannot load {path}: {str(error).rstrip('.')}.") from error
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise SomnictaError(f"Cannot load {path}: {error.strerror}.") from error
    except Exception as error:
        raise SomnictaError(
            f"{path} is damaged or is no Somnicta model. Copy it again, or train a new one."
        ) from error


def _check_sizes(sizes: dict[str, int], lead: str = "") -> None:
    if sum(sizes.values()) > MAX_BYTES or sizes.get(_DOCUMENT, 0) > MAX_DOCUMENT_BYTES:
        raise SomnictaError(
            f"{lead}it unpacks to {sum(sizes.values()) >> 20:,} MB. The limit for a model is "
            f"{MAX_BYTES >> 20} MB, of which {MAX_DOCUMENT_BYTES >> 20} MB may be text."
        )


def _read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    member = archive.getinfo(name)
    # Only these two methods unpack in steps, so that a false size cannot exhaust memory.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile(name)
    with archive.open(member) as stream:
        return stream.read(member.file_size)


def _parse_array(content: bytes) -> NDArray[Any]:
    """An array of numbers, allocated only if its header agrees with the bytes that follow."""
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    size = math.prod(shape) * dtype.itemsize
    if dtype.kind not in "biuf" or size != len(content) - stream.tell():
        raise ValueError("not an array of numbers")
    array = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    if np.isnan(array).any():
        raise ValueError("not an array of numbers")
    return array

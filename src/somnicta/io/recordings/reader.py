"""From paths or an MNE object to one recording."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

from somnicta.core.channel_kinds import BRAIN_KINDS
from somnicta.core.channels import kinds_of, source_channels, with_channels
from somnicta.core.errors import SomnictaError, warn
from somnicta.core.recording import Channel, Recording
from somnicta.core.zones import zone_named
from somnicta.io.files import PathLike
from somnicta.io.recordings.discovery import Format, recording_files
from somnicta.io.recordings.edf import read_edf
from somnicta.io.recordings.mef import read_mef
from somnicta.io.recordings.mne_raw import raw_part, read_with_mne
from somnicta.io.recordings.part import Part
from somnicta.io.recordings.timeline import Placed, join, place
from somnicta.io.recordings.units import check_unit, in_microvolts, unit_doubts

if TYPE_CHECKING:
    from mne.io import BaseRaw

_MAYBE_BRAIN = ("", *BRAIN_KINDS)


def read_recording(
    source: "PathLike | BaseRaw | Iterable[PathLike | BaseRaw]",
    channels: str | Sequence[str] | None = None,
    *,
    timezone: str | tzinfo | None = None,
    unit: str | None = None,
    password: str | None = None,
) -> Recording:
    """Open a recording, without loading its samples.

    Parameters
    ----------
    source
        An EDF, BDF, MEF3, BrainVision or FIF file, an MNE ``Raw``, several of these, or a
        folder. Several become one timeline, each at its own start, with the gaps between them.
    channels
        The channels to keep, in that order. ``"A-B"`` derives a bipolar channel where none has
        that name. The default is every signal, in file order.
    timezone
        The zone of the clock by which the files were stamped, such as ``"Europe/Prague"``.
        Starts that are in UTC already (MEF3, FIF) are shown in it.
    unit
        The true unit of the stored numbers (``"nV"``, ``"uV"``, ``"mV"`` or ``"V"``), where the
        file's is wrong. It holds for the chosen channels, or else for all that may be EEG.
    password
        The password of an encrypted MEF3 session. The default is the environment variable
        ``SOMNICTA_MEF_PASSWORD``.

    Returns
    -------
    Recording
        Channels at their native rates, with voltages in microvolts.

    Warns
    -----
    SomnictaWarning
        If files overlap, or one has a fault that can be read around.
    """
    if unit is not None:
        check_unit(unit)
    zone = None if timezone is None else zone_named(timezone)
    several = isinstance(source, Iterable) and not isinstance(source, str)
    sources = list(cast("Iterable[PathLike | BaseRaw]", source if several else [source]))
    parts = _parts(sources, password)
    name = _name(sources, parts)
    names = None if channels is None else np.atleast_1d(channels).tolist()
    needed = _needed(parts, names, name) if names else None
    placed, start = place([_calibrated(part, unit, needed) for part in parts], zone)
    recording = Recording(_joined(placed, chosen=names is not None), start, name)
    if names is not None:
        recording = with_channels(recording, names)
    for doubt in unit_doubts(recording.signals):
        warn(f"{name}: {doubt}")
    return recording


def _joined(placed: Sequence[Placed], *, chosen: bool) -> tuple[Channel, ...]:
    """The channels that join. One that does not is an error if it was chosen or may be EEG."""
    signals, clashes = join(placed)
    for signal in signals:
        if clash := clashes.get(signal.name):
            if chosen or signal.kind in _MAYBE_BRAIN:
                raise SomnictaError(f"{clash} Read the two groups of files separately.")
            warn(f"{clash} It is left out.")
    return tuple(signal for signal in signals if signal.name not in clashes)


def _parts(sources: Sequence["PathLike | BaseRaw"], password: str | None) -> list[Part]:
    """The files that hold samples, each once."""
    parts: dict[object, Part] = {}
    for source in sources:
        if not isinstance(source, str | os.PathLike):
            parts[id(source)] = raw_part(source)
            continue
        files = recording_files(Path(source).expanduser())
        found = {path.resolve(): _read(path, kind, password) for path, kind in files}
        if pair := _two_patients(found.values()):
            raise SomnictaError(
                f"{pair} are marked as of different patients, and a folder is one patient's "
                "timeline. If they are of one patient, name the files in place of the folder."
            )
        parts.update(found.items())
    if pair := _two_patients(parts.values()):
        warn(f"{pair} are marked as of different patients. Check that they belong together.")
    _tell_notes(parts.values())
    filled = [part for part in parts.values() if part.signals]
    if not filled:
        raise SomnictaError(
            f"{_name(sources, list(parts.values()))} holds no samples. If it holds annotations, "
            "give it as labels."
            if parts
            else "No recording is given."
        )
    return filled


def _read(path: Path, kind: Format, password: str | None) -> Part:
    try:
        if kind == "mef":
            part = read_mef(path, password)
        else:
            part = read_edf(path) if kind == "edf" else read_with_mne(path)
    except OSError as error:
        raise SomnictaError(f"Cannot read {path}: {error.strerror}.") from error
    if not path.name.startswith("sub-"):
        return part
    from somnicta.io.recordings.sidecars import with_sidecars  # The table reader is slow to load.

    return with_sidecars(part, path)


def _two_patients(parts: Iterable[Part]) -> str:
    """Two files that are marked as of different patients, or an empty text."""
    files = list(
        {part.patient: part.name for part in parts if part.patient and part.signals}.values()
    )
    return " and ".join(files[:2]) if len(files) > 1 else ""


def _tell_notes(parts: Iterable[Part]) -> None:
    """Warn once of each fault, however many files share it."""
    files = defaultdict(list)
    for part in parts:
        for note in part.notes:
            files[note].append(part.name)
    for note, names in files.items():
        warn(f"{_first_of(names)}: {note}")


def _name(sources: Sequence["PathLike | BaseRaw"], parts: Sequence[Part]) -> str:
    if len(sources) == 1 and isinstance(sources[0], str | os.PathLike):
        return os.fspath(sources[0])
    return _first_of([part.name for part in parts])


def _first_of(names: Sequence[str]) -> str:
    return f"{names[0]} (and {len(names) - 1:,} more)" if len(names) > 1 else names[0]


def _needed(parts: Sequence[Part], names: Sequence[str], name: str) -> set[str]:
    """The channels, as the files call them, that the chosen ones are or are derived from."""
    montage = {signal.name: signal for part in parts for signal in part.signals}
    everything = Recording(tuple(montage.values()), name=name)
    return {signal.name for wanted in names for signal in source_channels(everything, wanted)}


def _calibrated(part: Part, unit: str | None, needed: set[str] | None) -> Part:
    """The needed channels of a file, each with its kind and in microvolts if it is a voltage."""
    signals = []
    for signal, kind in zip(part.signals, kinds_of(part.signals), strict=True):
        if needed is None or signal.name in needed:
            stated = unit if needed or kind in _MAYBE_BRAIN else None
            signals.append(in_microvolts(replace(signal, kind=kind), stated or signal.unit))
    return replace(part, signals=tuple(signals))

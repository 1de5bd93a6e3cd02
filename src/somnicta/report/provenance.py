"""What it takes to repeat a report: the files, the settings and the versions."""

import hashlib
import platform
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from somnicta import __version__
from somnicta.forecasting import Assessment, Cohort
from somnicta.io.files import PathLike
from somnicta.report.sections import Table
from somnicta.report.study import Study

_LARGEST_HASHED = 2**30  # Bytes. Reading more would take longer than the report.
_DIGITS = 16
_SECONDS = ("sph", "sop", "refractory", "firing_window", "lead_gap", "postictal")
_FIRING = ("threshold", "refractory", "rising_edge", "firing_window", "firing_cutoff")


def provenance(
    study: Study, files: Mapping[str, Sequence[PathLike]], settings: Mapping[str, object]
) -> list[Table]:
    """The tables with which a report ends."""
    inputs = [(role, *_described(Path(path))) for role, paths in files.items() for path in paths]
    used = dict(_settings(study)) | dict(settings)
    versions = {"somnicta": __version__, "Python": platform.python_version()}
    versions |= {name: version(name) for name in ("numpy", "scipy", "matplotlib")}
    caption = f"The checksum is the first {_DIGITS} digits of SHA-256, for files up to 1 GB."
    tables = [
        Table("Files", ("Input", "Name", "Bytes", "Checksum"), inputs, caption, wide=True),
        Table("Settings", (), list(used.items())),
        Table("Versions", (), list(versions.items())),
    ]
    return [table for table in tables if table.rows]


def checksum(path: Path) -> str:
    """The SHA-256 digest of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _described(path: Path) -> tuple[str, str, str]:
    """The name, size and checksum. The folders above are left out, as they often name people."""
    if not path.is_file():
        return path.name, "", ""
    size = path.stat().st_size
    return path.name, f"{size:,}", checksum(path)[:_DIGITS] if size <= _LARGEST_HASHED else ""


def _settings(study: Study) -> Iterator[tuple[str, object]]:
    if study.hypnogram:
        yield "epoch", f"{study.hypnogram.epoch:g} s"
        yield "staged causally", study.hypnogram.causal
    if study.records:
        yield "seed", study.scoring.get("seed", 0)
    if result := study.assessment:
        each = result.patients.values() if isinstance(result, Cohort) else [result]
        rules = [dict(_rules(own)) for own in each]
        for name in rules[0]:
            values = {own[name] for own in rules}
            yield name, values.pop() if len(values) == 1 else "each patient's own"


def _rules(result: Assessment) -> Iterator[tuple[str, object]]:
    report = result.report
    for name, value in report.policy.to_dict().items():
        if value is not None and (result.stream or name not in _FIRING):
            yield name.replace("_", " "), f"{value:.15g} s" if name in _SECONDS else value
    if result.stream:
        yield "settings tried", report.n_thresholds
    if result.windows:
        for name in ("sph", "sop"):
            tried = {getattr(own.policy, name) for own in result.windows.reports}
            yield f"{name} tried", ", ".join(f"{value:.15g} s" for value in sorted(tried))
    yield "chance", ", ".join(result.tests)
    yield "shifts", report.n_shifts

"""The report as one HTML file, with its figures inside it and nothing to fetch."""

import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from io import BytesIO

from jinja2 import Environment, PackageLoader, StrictUndefined

from somnicta.io.files import PathLike, atomic_path, check_output
from somnicta.report import style
from somnicta.report.provenance import provenance
from somnicta.report.sections import Picture, sections
from somnicta.report.sentences import findings
from somnicta.report.study import Study

TITLE = "Somnicta report"


def write_report(
    study: Study,
    path: PathLike,
    *,
    title: str = TITLE,
    files: Mapping[str, Sequence[PathLike]] | None = None,
    settings: Mapping[str, object] | None = None,
) -> None:
    """Write the findings, their figures and the settings as one self-contained HTML page.

    The page shows no date and, of a recording's header, only a channel's name and the time of day.

    Parameters
    ----------
    study
        The inputs.
    path
        The file to write, whole or not at all.
    title
        The page's heading.
    files
        The files behind each input, such as ``{"seizures": ["seizures.csv"]}``, to list with
        their checksums.
    settings
        Further settings to list.
    """
    files = files or {}
    check_output(path, [source for sources in files.values() for source in sources])
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"png": _png, "unbroken": _unbroken}
    page = templates.get_template("page.html").render(
        title=title,
        findings=findings(study),
        sections=sections(study) | {"To repeat this": provenance(study, files, settings or {})},
    )
    with atomic_path(path) as scratch:
        # A file's name may hold bytes that are no text.
        scratch.write_text(page, encoding="utf-8", errors="replace")


def _unbroken(text: str) -> str:
    """Text in which no line ends inside a p-value."""
    return re.sub(r"\(p ([=<]) ", "(p\N{NO-BREAK SPACE}\\1\N{NO-BREAK SPACE}", text)


def _png(picture: Picture) -> str:
    image = BytesIO()
    style.figure_of(picture.drawn).savefig(image, format="png", dpi=style.DOTS_PER_INCH)
    return b64encode(image.getvalue()).decode()

"""Results on standard output; progress and remarks on standard error."""

import json
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from somnicta.core.plain import plain
from somnicta.core.progress import Progress

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def show(text: str, figures: Mapping[str, object] | None = None, *, as_json: bool = False) -> None:
    """Print a result as text or, if asked, its figures as JSON."""
    print(json.dumps(plain(figures), indent=2, allow_nan=False) if as_json else _inert(text))


def note(text: str) -> None:
    """Print a remark that is no part of the result."""
    print(_inert(text), file=sys.stderr)


@contextmanager
def progress_bar(label: str) -> Iterator[Progress | None]:
    """A callback that draws a progress bar, or ``None`` where there is no terminal to draw on."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import console, markup, progress

    with progress.Progress(console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task(markup.escape(_inert(label)), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _inert(text: str) -> str:
    """Text without the control characters through which a file could drive the terminal."""
    return _CONTROL.sub("?", text)

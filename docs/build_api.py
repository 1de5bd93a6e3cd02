"""Build docs/api.md from the docstrings: ``python docs/build_api.py``."""

import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

PAGE = Path(__file__).with_name("api.md")
MODULES = (
    *("somnicta", "somnicta.sleep", "somnicta.forecasting", "somnicta.risk", "somnicta.report"),
    *("somnicta.classifiers", "somnicta.simulate", "somnicta.io.events", "somnicta.io.tables"),
)
_SECTION = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
_LISTS = ("Parameters", "Other Parameters", "Attributes", "Returns", "Yields", "Raises", "Warns")


def reference() -> str:
    """The whole page. Whatever several modules or classes share is described once."""
    parts = [
        "# API reference",
        "`python docs/build_api.py` builds this page from the docstrings. The package is typed, so "
        "an editor shows the types that are left out here.",
        "\n".join(f"- [{name}](#{name.replace('.', '')})" for name in MODULES),
    ]
    seen: set[int] = set()
    for module in map(import_module, MODULES):
        parts += [f"## {module.__name__}", _markdown(module.__doc__)]
        for name, value in _exports(module):
            if id(value) not in seen:
                seen.add(id(value))
                parts += [f"### {name}", *_described(name, value, seen)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _exports(module: ModuleType) -> list[tuple[str, Any]]:
    """The functions and classes in ``__all__``, or else the public ones that the module defines."""
    own = (n for n, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__)
    names = sorted(getattr(module, "__all__", own), key=str.casefold)
    values = ((name, getattr(module, name)) for name in names if not name.startswith("_"))
    return [(name, value) for name, value in values if callable(value)]


def _described(name: str, value: Any, seen: set[int]) -> Iterator[str]:
    text = inspect.getdoc(value) or ""
    # Results are not built by users, and say so by having no parameters.
    if not inspect.isclass(value) or "\nParameters\n" in text:
        yield _call(name, value)
    yield _markdown(text)
    if inspect.isclass(value):
        yield from _members(name, value, seen)


def _members(owner: str, kind: type, seen: set[int]) -> Iterator[str]:
    shared = []
    for name in (name for name in dir(kind) if not name.startswith("_")):
        member = inspect.getattr_static(kind, name)
        function = member.func if isinstance(member, cached_property) else member
        function = getattr(function, "fget", None) or getattr(function, "__func__", function)
        if not (inspect.isfunction(function) and function.__module__.startswith("somnicta")):
            continue
        if id(function) in seen:
            shared.append(f"`{name}`")
            continue
        seen.add(id(function))
        is_value = isinstance(member, property | cached_property)
        head = f"`{owner}.{name}`" if is_value else _call(f"{owner}.{name}", function)
        yield f"**{head}**: {_markdown(inspect.getdoc(getattr(kind, name)))}"
    if shared:
        yield f"As described above: {', '.join(shared)}."


def _call(name: str, function: Any) -> str:
    """The signature without its types, and with only the defaults that read as values."""
    parameters = [
        parameter.replace(annotation=parameter.empty, default=_default(parameter))
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name not in ("self", "cls")
    ]
    return f"`{name}{inspect.Signature(parameters)}`".replace("=Ellipsis", "=...")


def _default(parameter: inspect.Parameter) -> object:
    value = parameter.default
    plain = isinstance(value, str | int | float | tuple | None)
    return value if plain or value is parameter.empty else ...


def _markdown(docstring: str | None) -> str:
    """A NumPy-style docstring as Markdown."""
    summary, *sections = _SECTION.split(inspect.cleandoc(docstring or "").replace("``", "`"))
    parts = [summary.strip()]
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title in _LISTS:
            entries = re.split(r"\n(?=\S)", body.strip())
            parts += [f"{title}:", "\n".join(map(_entry, entries))]
        else:
            parts += [f"{title}:", f"```text\n{body.strip()}\n```"]
    return "\n\n".join(parts)


def _entry(text: str) -> str:
    head, _, description = text.partition("\n")
    return f"- `{head}`" + f": {' '.join(description.split())}" * bool(description.strip())


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")

"""The manual's examples run, and its links lead somewhere."""

import re
import runpy
import shlex
import shutil
from itertools import takewhile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!\w+:)([^)#\s]*)(?:#([^)\s]+))?\)")


def examples(page):
    """The language and the code of each block, padded so that tracebacks give the page's lines."""
    text = page.read_text(encoding="utf-8")
    return [
        (block[1], "\n" * text.count("\n", 0, block.start(2)) + block[2])
        for block in FENCE.finditer(text)
        if block[1] in ("python", "sh")
    ]


def commands(code):
    """The arguments of each ``somnicta`` line, up to a pipe or a redirection."""
    for line in code.replace("\\\n", " ").splitlines():
        if line.startswith("somnicta "):
            words = shlex.split(line, comments=True)[1:]
            if words != ["demo"]:  # The fixture has run that one.
                yield list(takewhile(lambda word: word not in ("|", ">"), words))


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.filterwarnings("ignore::somnicta.core.errors.SomnictaWarning")
@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run_in_the_demo_folder(page, demo, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(demo.folder, tmp_path / "somnicta-demo"))
    names = {"__name__": "__main__"}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page, "exec"), names)
            continue
        for arguments in commands(code):
            outcome = cli(*arguments)
            assert outcome.status == 0, f"somnicta {shlex.join(arguments)}\n{outcome.err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    for path, anchor in LINK.findall(prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), f"{page.name} links to {path}"
        assert not anchor or anchor in anchors(target), f"{target.name} has no heading #{anchor}"


def test_the_api_reference_is_current():
    builder = runpy.run_path(str(ROOT / "docs" / "build_api.py"))
    current = builder["PAGE"].read_text(encoding="utf-8") == builder["reference"]()
    assert current, "Run: python docs/build_api.py"

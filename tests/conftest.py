import io
import json
import os
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from somnicta.cli.main import main

settings.register_profile("quick", max_examples=50, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings. Tests that ask for it are skipped where there is none."""
    folder = os.environ.get("SOMNICTA_DATA")
    if not folder:
        pytest.skip("SOMNICTA_DATA is not set")
    return Path(folder).resolve()


@dataclass(frozen=True)
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Runs a command in this process: ``cli("compare", a, b, "--json").json``."""

    def run(*arguments):
        capsys.readouterr()
        try:
            main([str(argument) for argument in arguments])
            status = 0
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    return run


@dataclass(frozen=True)
class Demo:
    folder: Path
    out: str


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """One run of ``somnicta demo``. Read its folder, but change only a copy."""
    folder = tmp_path_factory.mktemp("demo")
    with redirect_stdout(io.StringIO()) as out:
        main(["demo", str(folder)])
    return Demo(folder, out.getvalue())

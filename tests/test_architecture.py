import ast
from importlib import import_module
from pathlib import Path

import pytest

import somnicta

SOURCE = Path(somnicta.__file__).parent
MAY_IMPORT = {
    "core": "",
    "io": "core",
    "features": "core",
    "simulate": "core features",
    "sleep": "core io features",
    "classifiers": "core features sleep",
    "forecasting": "core",
    "risk": "core forecasting",
    "report": "core io features sleep forecasting risk",
    "demo": "core io features simulate sleep forecasting risk report",
    "cli": "core io features sleep forecasting risk report demo",
}


def imported_packages(package):
    for path in (SOURCE / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("somnicta."):
                yield node.module.split(".")[1]


@pytest.mark.parametrize("package", [path.parent.name for path in SOURCE.glob("*/__init__.py")])
def test_imports_run_one_way(package):
    assert set(imported_packages(package)) <= {package, "_lazy", *MAY_IMPORT[package].split()}


@pytest.mark.parametrize("name", ["somnicta", *(f"somnicta.{package}" for package in MAY_IMPORT)])
def test_every_exported_name_exists(name):
    package = import_module(name)
    assert all(hasattr(package, export) for export in getattr(package, "__all__", ()))

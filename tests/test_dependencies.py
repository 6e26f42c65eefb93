import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
PACKAGES = PROJECT["tool"]["importlinter"]["root_packages"]
DECLARED = {each.name: each.specifier for each in map(Requirement, PROJECT["project"]["dependencies"])}
OPTIONAL = {"jax", "IPython"}  # imported only where it is Keras's backend, and only inside a notebook


def imported_names(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


def test_every_imported_library_is_declared():
    names = {name for package in PACKAGES for path in (ROOT / package).rglob("*.py") for name in imported_names(path)}
    libraries, sources = names - {*PACKAGES, *OPTIONAL, *sys.stdlib_module_names}, packages_distributions()
    assert [name for name in libraries if DECLARED.keys().isdisjoint(map(canonicalize_name, sources[name]))] == []


@pytest.mark.parametrize("library", ["eventlet", "keras", "numpy", "python-engineio", "python-socketio"])
def test_libraries_whose_private_parts_are_used_are_bounded(library):
    assert {clause.operator for clause in DECLARED[library]} == {">=", "<"}

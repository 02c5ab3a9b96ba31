"""Imports point one way."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

import simulator

# Each may import only those after it.
LAYERS = (
    *("__main__", "cli", "api", "commands", "report", "storage", "analysis", "tournament"),
    *("planning", "workers", "cards", "exact", "training", "config", "engine", "bots/players"),
    *("bots/loading", "bots/purity", "bots", "compiler", "strategies", "games", "config/values"),
    *("config/origin", "common", "errors", "version"),
)
PACKAGE = Path(simulator.__file__).parent


def layer_of(name):
    """The package itself is above them all, since its names come from every layer."""
    parts = name.split(".")[1:]
    known = (layer for layer in ("/".join(parts[:2]), *parts[:1]) if layer in LAYERS)
    return next(map(LAYERS.index, known), -1)


def imported_by(node, package):
    match node:
        case ast.Import(names):
            return [alias.name for alias in names]
        case ast.ImportFrom(module, names, level):
            home = resolve_name("." * level + (module or ""), package)
            return [f"{home}.{alias.name}" for alias in names]
        case ast.Call(
            ast.Name("import_module" | "__import__") | ast.Attribute(attr="import_module"),
            [ast.Constant(name), *_],
        ):
            return [resolve_name(name, package)]
    return []


def upward_imports(file, text):
    """`file` is its path within the package."""
    module = ".".join(("simulator", *Path(file).with_suffix("").parts))
    assert layer_of(module) >= 0, f"give {file} a place in LAYERS"
    package = module.rpartition(".")[0]
    names = (name for node in ast.walk(ast.parse(text)) for name in imported_by(node, package))
    ours = (name for name in names if name.split(".")[0] == "simulator")
    return [name for name in ours if layer_of(name) < layer_of(module)]


def test_no_module_imports_from_a_layer_above_it():
    files = set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}
    found = {file: upward_imports(file.relative_to(PACKAGE), file.read_bytes()) for file in files}
    assert {file: names for file, names in found.items() if names} == {}


@pytest.mark.parametrize(
    ("file", "text", "upward"),
    [
        ("common/words.py", "import simulator.cli", "simulator.cli"),
        ("common/words.py", "import os, simulator.errors, simulator.api as a", "simulator.api"),
        ("common/words.py", "import simulator", "simulator"),
        ("common/words.py", "from simulator import errors, cli", "simulator.cli"),
        ("common/words.py", "from simulator import run", "simulator.run"),
        ("common/words.py", "from simulator import *", "simulator.*"),
        ("common/words.py", "from .. import cli", "simulator.cli"),
        ("common/__init__.py", "from ..cli.run import run", "simulator.cli.run.run"),
        ("common/words.py", "def later():\n    import simulator.cli", "simulator.cli"),
        ("common/words.py", "importlib.import_module('simulator.cli')", "simulator.cli"),
        ("common/words.py", "__import__('simulator.cli')", "simulator.cli"),
        ("errors.py", "from . import version, games", "simulator.games"),
        ("bots/faults.py", "from simulator.bots import cures, players", "simulator.bots.players"),
        ("bots/purity/probe.py", "from .. import faults, loading", "simulator.bots.loading"),
    ],
)
def test_every_form_of_import_is_seen(file, text, upward):
    assert upward_imports(file, text) == [upward]


def test_imports_from_below_and_beside_pass():
    text = "import simulators, simulator.errors\nfrom . import dice\nfrom ..common import words"
    assert upward_imports("games/race.py", text) == []


def test_a_new_folder_must_be_given_a_place():
    with pytest.raises(AssertionError, match="a place in LAYERS"):
        upward_imports("extras/new.py", "")

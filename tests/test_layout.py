"""Imports point one way."""

import ast
from graphlib import CycleError, TopologicalSorter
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


def imports_of(file, text):
    """The module's name, and those of ours that it imports. `file` is within the package."""
    module = ".".join(("simulator", *Path(file).with_suffix("").parts))
    package = module.rpartition(".")[0]
    names = (name for node in ast.walk(ast.parse(text)) for name in imported_by(node, package))
    ours = [name for name in names if name.split(".")[0] == "simulator"]
    return module.removesuffix(".__init__"), ours


def upward_imports(file, text):
    module, names = imports_of(file, text)
    assert layer_of(module) >= 0, f"give {file} a place in LAYERS"
    return [name for name in names if layer_of(name) < layer_of(module)]


def circle_in(texts):
    """Modules that import each other, also from within a function or only for a type."""
    imports = dict(imports_of(file, text) for file, text in texts.items())

    def module_of(name):
        return name if name in imports else name.rpartition(".")[0]

    graph = {module: set(map(module_of, names)) for module, names in imports.items()}
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return set(error.args[1])
    return set()


def test_no_modules_import_each_other():
    files = PACKAGE.rglob("*.py")
    assert circle_in({file.relative_to(PACKAGE): file.read_bytes() for file in files}) == set()


@pytest.mark.parametrize(
    "back",
    [
        "import simulator.storage.a",
        "from . import a",
        "def later():\n    from simulator.storage.a import name",
        "if TYPE_CHECKING:\n    from .a import Name",
    ],
)
def test_a_circle_is_seen_however_it_is_closed(back):
    texts = {"storage/a.py": "from .b import name", "storage/b/__init__.py": "from .. import c"}
    assert circle_in(texts | {"storage/c.py": ""}) == set()
    assert circle_in(texts | {"storage/c.py": back}) == {f"simulator.storage.{m}" for m in "abc"}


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

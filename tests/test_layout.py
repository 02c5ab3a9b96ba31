"""Imports point one way."""

import ast
from pathlib import Path

import simulator

# Each may import only those after it.
LAYERS = (
    *("__main__", "cli", "api", "commands", "report", "storage", "analysis", "tournament"),
    *("planning", "workers", "exact", "config", "engine", "bots/players", "bots/loading"),
    *("bots/purity", "bots", "compiler", "strategies", "games", "common", "errors", "version"),
)
PACKAGE = Path(simulator.__file__).parent


def layer_of(module):
    first, *rest = module.split(".")
    return LAYERS.index(f"{first}/{rest[0]}" if rest and f"{first}/{rest[0]}" in LAYERS else first)


def test_no_module_imports_from_a_layer_above_it():
    upward = []
    for file in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        name = ".".join(file.relative_to(PACKAGE).with_suffix("").parts)
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ImportFrom) and f"{node.module}.".startswith("simulator."):
                imported = f"{node.module}.{node.names[0].name}".removeprefix("simulator.")
                upward += [(name, imported)] * (layer_of(imported) < layer_of(name))
    assert upward == []

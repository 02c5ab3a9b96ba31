"""The syntax tree of a function, if the source that can be found is what Python is running."""

import ast
import inspect
import linecache
import warnings
from collections.abc import Iterator
from functools import cache
from types import CodeType
from typing import Any

from simulator.common.bytecode import nested_code

Definition = ast.FunctionDef | ast.Lambda
_OWN_SCOPES = (ast.Lambda, ast.ListComp, ast.GeneratorExp, ast.SetComp, ast.DictComp)


@cache
def variables_of(function: Definition) -> dict[str, Any]:
    """The names that a function binds, each with an `ast.Name` if it is only ever assigned."""
    bindings = sorted(_bindings(function), key=lambda found: not isinstance(found[1], ast.Name))
    return dict(bindings)


def _bindings(scope: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    for node in ast.iter_child_nodes(scope):
        match node:
            case ast.Name(id=name, ctx=ast.Store() | ast.Del()):
                yield name, node
            case ast.Global(names=names) | ast.Nonlocal(names=names):
                yield from ((name, node) for name in names)
            case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
                yield from ((alias.asname or alias.name, node) for alias in aliases)
            case _ if isinstance(node, _OWN_SCOPES):
                walruses = (part for part in ast.walk(node) if isinstance(part, ast.NamedExpr))
                yield from ((walrus.target.id, walrus) for walrus in walruses)
            case _:
                yield from _bindings(node)
                # As `def`, `class`, `except ... as` and the patterns of `match` give one.
                if given := getattr(node, "name", None) or getattr(node, "rest", None):
                    yield str(given), node


def syntax_of(code: CodeType) -> Definition | None:
    return _syntax_of(code, code.co_filename)  # code from two files can be equal


@cache
def _syntax_of(code: CodeType, file: str) -> Definition | None:
    text = "".join(linecache.getlines(file))
    for piece_by_piece in (False, True):  # as a file is compiled, or as a notebook's cell is
        tree, codes = _compiled(text, file, piece_by_piece)
        found = list(_definitions(tree, code.co_name, code.co_firstlineno))
        is_same = _essence(codes.get((code.co_name, code.co_firstlineno))) == _essence(code)
        if len(found) == 1 and is_same:  # two lambdas may share a line
            return found[0]
    return None


def _essence(code: object) -> object:
    if isinstance(code, tuple | frozenset):
        return type(code)(map(_essence, code))
    if not isinstance(code, CodeType):
        return type(code), code if isinstance(code, int) else repr(code)  # since 0.0 == -0.0
    names = code.co_names, code.co_varnames, code.co_freevars
    kind = code.co_flags & (inspect.CO_GENERATOR | inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
    return code.co_code, names, kind, list(map(_essence, code.co_consts))


@cache
def _compiled(
    text: str, file: str, piece_by_piece: bool
) -> tuple[ast.Module, dict[tuple[str, int], CodeType]]:
    """The tree, and the code in it by name and first line."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
            pieces = [ast.Module([part], []) for part in tree.body] if piece_by_piece else [tree]
            modules = [compile(piece, file, "exec", dont_inherit=True) for piece in pieces]
    except (SyntaxError, ValueError, RecursionError):
        return ast.Module([], []), {}
    return tree, {(c.co_name, c.co_firstlineno): c for m in modules for c in nested_code(m)}


def _definitions(tree: ast.AST, name: str, line: int) -> Iterator[Definition]:
    """Those of this name that start on this line. Only the nodes that span it are looked into."""
    nodes = [tree]
    for node in nodes:
        parts = node, *getattr(node, "decorator_list", ())
        first = min(getattr(part, "lineno", line) for part in parts)
        if first <= line <= getattr(node, "end_lineno", line):
            nodes += ast.iter_child_nodes(node)
        is_named = getattr(node, "name", "<lambda>") == name
        if isinstance(node, Definition) and is_named and first == line:
            yield node

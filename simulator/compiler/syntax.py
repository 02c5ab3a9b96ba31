"""The syntax tree of a function, if the source that can be found is what Python is running."""

import ast
import inspect
import linecache
import warnings
from collections.abc import Iterator
from functools import cache
from types import CodeType

Definition = ast.FunctionDef | ast.Lambda


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def syntax_of(code: CodeType) -> Definition | None:
    return _syntax_of(code, code.co_filename)  # code from two files can be equal


@cache
def _syntax_of(code: CodeType, file: str) -> Definition | None:
    text = "".join(linecache.getlines(file))
    for piece_by_piece in (False, True):  # as a file is compiled, or as a notebook's cell is
        found = _definitions(text, file, piece_by_piece).get((code.co_name, code.co_firstlineno))
        if found and _essence(found[1]) == _essence(code):
            return found[0]
    return None


def _essence(code: object) -> object:
    if not isinstance(code, CodeType):
        return type(code), code
    names = code.co_names, code.co_varnames, code.co_freevars
    kind = code.co_flags & (inspect.CO_GENERATOR | inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
    return code.co_code, names, kind, list(map(_essence, code.co_consts))


@cache
def _definitions(
    text: str, file: str, piece_by_piece: bool
) -> dict[tuple[str, int], tuple[Definition, CodeType]]:
    """By name and first line, except where two lambdas share those."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
            pieces = [ast.Module([part], []) for part in tree.body] if piece_by_piece else [tree]
            modules = [compile(piece, file, "exec", dont_inherit=True) for piece in pieces]
    except (SyntaxError, ValueError, RecursionError):
        return {}
    codes = {(c.co_name, c.co_firstlineno): c for module in modules for c in nested_code(module)}
    nodes: dict[tuple[str, int], list[Definition]] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            first_line = min(part.lineno for part in [node, *node.decorator_list])
            nodes.setdefault((node.name, first_line), []).append(node)
        elif isinstance(node, ast.Lambda):
            nodes.setdefault(("<lambda>", node.lineno), []).append(node)
    return {key: (n[0], codes[key]) for key, n in nodes.items() if len(n) == 1 and key in codes}

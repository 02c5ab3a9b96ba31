"""Which `return` gave an illegal answer. By the time that is known, its frame has gone."""

import ast
import linecache
import sys
from collections.abc import Callable
from contextlib import suppress
from types import FrameType

from simulator.bots.muting import muted


def method_at(file: str, line: int) -> ast.FunctionDef | None:
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse("".join(linecache.getlines(file)))):
            if isinstance(node, ast.FunctionDef) and line in _first_lines(node):
                return node
    return None


def _first_lines(function: ast.FunctionDef) -> list[int]:
    return [function.lineno, *(decorator.lineno for decorator in function.decorator_list)]


def way_out(method: ast.FunctionDef, answer: object, ask_again: Callable[[], object]) -> ast.stmt:
    """The `return`, or the last statement if it ran off its end, or the method if it is unclear."""
    ways: list[ast.stmt] = [way for way in _returns(method) if _may_give(way.value, answer)]
    if answer is None and not isinstance(method.body[-1], ast.Return):
        ways.append(method.body[-1])
    if len(ways) > 1:
        line = _line_left_by(method, ask_again)
        taken = [way for way in ways if way.lineno <= line <= (way.end_lineno or 0)]
        ways = taken[:1]
    return ways[0] if ways else method


def _returns(node: ast.AST) -> list[ast.Return]:
    parts = (part for part in ast.iter_child_nodes(node) if not isinstance(part, ast.FunctionDef))
    return [node] if isinstance(node, ast.Return) else [r for part in parts for r in _returns(part)]


def _may_give(value: ast.expr | None, answer: object) -> bool:
    if value is None or isinstance(value, ast.Constant):
        return repr(value and value.value) == repr(answer)
    return not isinstance(value, ast.Compare) or hasattr(answer, "dtype") or type(answer) is bool


def _line_left_by(method: ast.FunctionDef, ask_again: Callable[[], object]) -> int:
    """0 if it answers legally this time, as a bot with a state may."""
    line, before = 0, sys.getprofile()

    def note(frame: FrameType, event: str, _: object) -> None:
        nonlocal line
        if event == "return" and frame.f_code.co_name == method.name:
            line = frame.f_lineno

    with muted(), suppress(Exception, SystemExit):
        sys.setprofile(note)
        ask_again()
        line = 0
    sys.setprofile(before)
    return line

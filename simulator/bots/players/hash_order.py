"""A warning for a bot whose answers may go by the order of a set of text."""

import ast
import linecache
import os
from functools import cache

from simulator.bots.faults import place_of, said_at
from simulator.bots.loading.sources import parsed
from simulator.bots.ownership import is_users
from simulator.bots.purity.writes import last_name
from simulator.games.strategy import Strategy

_HASH_ORDER = (
    "hash order is not pinned in this process, so if the order of a set of text decides anything, "
    "a seed may not give the same results again. Use `sorted`, or set PYTHONHASHSEED=0 as the "
    "usual workers do."
)
_IGNORE_ORDER = ("sorted", "len", "sum", "any", "all")


def hash_order(bot: Strategy) -> list[str]:
    """A warning if the bot's file has sets and text, in a process that shuffles such sets."""
    is_in_order = os.environ.get("PYTHONHASHSEED") == "0"
    if is_in_order or not is_users(file := place_of(type(bot), "should_roll")[0]):
        return []
    line = _first_set("".join(linecache.getlines(file)))
    return [said_at((file, line), _HASH_ORDER)] if line else []


@cache
def _first_set(code: str) -> int:
    nodes = list(ast.walk(parsed(code)))
    idle: set[ast.AST] = set()  # docstrings, and sets whose order cannot show
    for node in nodes:
        match node:
            case ast.Expr(value=part) | ast.Compare(comparators=[part]):
                idle.add(part)
            case ast.Call(func, [part, *_], []) if last_name(func) in _IGNORE_ORDER:
                idle.add(part)
    used = [node for node in nodes if isinstance(node, ast.expr) and node not in idle]
    has_text = any(isinstance(getattr(node, "value", None), str) for node in used)
    lines = (
        node.lineno
        for node in used
        if isinstance(node, ast.Set | ast.SetComp)
        or (isinstance(node, ast.Call) and last_name(node.func) in ("set", "frozenset", "hash"))
    )
    return min(lines, default=0) if has_text else 0

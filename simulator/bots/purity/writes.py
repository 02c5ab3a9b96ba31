"""Where a function may change something that outlives the call."""

import ast
import dis
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from types import CodeType, FunctionType
from typing import NamedTuple

from simulator.bots.ownership import is_users
from simulator.bots.purity.copying import WRITING_METHODS
from simulator.compiler.syntax import Definition, nested_code, syntax_of

_METHODS = {
    *WRITING_METHODS,
    *("appendleft", "extendleft", "popleft", "rotate", "move_to_end", "subtract", "cache_clear"),
    *("fill", "put", "resize", "partition", "fit", "partial_fit", "__setattr__"),
}
_FUNCTIONS = {
    *("setattr", "delattr", "setitem", "delitem", "heappush", "heappop", "heapify", "heapreplace"),
    *("heappushpop", "insort", "insort_left", "insort_right", "copyto", "put", "place", "putmask"),
    *("fill_diagonal", "at", "next"),
}
_MAKERS = {
    *("list", "dict", "set", "sorted", "Counter", "defaultdict", "deque", "copy", "deepcopy"),
    *("zeros", "ones", "empty", "full", "array", "arange", "zeros_like", "fromkeys"),
    *("int", "float", "round", "len", "abs"),
}
_NEW = (
    *(ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp, ast.GeneratorExp),
    *(ast.BinOp, ast.UnaryOp, ast.Compare, ast.Constant, ast.JoinedStr),
)
_MODULES = ("np", "numpy", "operator")  # whose `add` and `append` change nothing
_STORES = ("STORE_SUBSCR", "STORE_SLICE", "STORE_ATTR", "STORE_GLOBAL", "DELETE_SUBSCR")


LOCAL, SELF, MODULE = range(3)


class Write(NamedTuple):
    target: str  # as it is written in the code, without any index
    line: int
    owner: int  # what the target starts with
    variable: str = ""  # a local one that holds what is changed, from the start of the line
    table: str = ""  # its last name, if all that is done is `table[key] = value`


def writes_of(code: CodeType) -> list[Write]:
    return _writes_of(code, code.co_filename)


@cache
def _writes_of(code: CodeType, file: str) -> list[Write]:
    if (tree := syntax_of(code)) is None:
        steps = (step for part in nested_code(code) for step in dis.get_instructions(part))
        may_write = (
            s for s in steps if s.opname in _STORES or str(s.argval) in _METHODS | _FUNCTIONS
        )
        return [Write("", (s.positions and s.positions.lineno) or 0, LOCAL) for s in may_write]
    own = _new_locals(tree, code)
    if code.co_name in ("__init__", "__post_init__"):
        own.add(code.co_varnames[0])
    local = {name for part in nested_code(code) for name in part.co_varnames + part.co_cellvars}
    owners = dict.fromkeys(local, LOCAL) | {"self": SELF}
    rebound = {(name.id, name.lineno) for name in _bindings(tree)}
    targets = (t for node in ast.walk(tree) if isinstance(node, ast.Assign) for t in node.targets)
    entries = [target for target in targets if isinstance(target, ast.Subscript)]
    writes = []
    for named, holder, line in _changes(tree):
        target, name = ast.unparse(named).partition("[")[0], getattr(holder, "id", "")
        if name not in own and not (holder and _is_new(holder)):
            variable = name if name in local and (name, line) not in rebound else ""
            table = last_name(holder) if holder and named in entries else ""
            writes.append(Write(target, line, owners.get(_root(target), MODULE), variable, table))
    return writes


def _bindings(tree: Definition) -> Iterator[ast.Name]:
    """Where a variable is given another object."""
    updated = {id(node.target) for node in ast.walk(tree) if isinstance(node, ast.AugAssign)}
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    return (n for n in names if isinstance(n.ctx, ast.Store) and id(n) not in updated)


def _root(target: str) -> str:
    return "" if ".__class__." in target else target.partition(".")[0]


def writes_beyond_self(bot: type) -> bool:
    """Whether any method of a bot may change its module or its class."""
    members = (member for cls in bot.__mro__ for member in vars(cls).values())
    functions = (getattr(member, "__func__", member) for member in members)
    codes = (
        f.__code__
        for f in functions
        if isinstance(f, FunctionType) and is_users(f.__code__.co_filename)
    )
    return any(write.owner == MODULE for code in codes for write in writes_of(code))


def _changes(tree: Definition) -> Iterator[tuple[ast.expr, ast.expr | None, int]]:
    """What is changed, the object that holds it, and the line."""
    kinds = ast.Global | ast.Nonlocal
    outer = {name for node in ast.walk(tree) if isinstance(node, kinds) for name in node.names}
    for node in ast.walk(tree):
        match node:
            case (
                ast.Subscript(ctx=ast.Store() | ast.Del())
                | ast.Attribute(ctx=ast.Store() | ast.Del())
            ):
                yield node, node.value, node.lineno
            case ast.Name(ctx=ast.Store() | ast.Del()) if node.id in outer:
                yield node, None, node.lineno
            case ast.AugAssign(target=ast.Name() as variable):
                yield variable, variable, node.lineno
            case ast.Attribute(attr=name) if name in _METHODS:
                if getattr(node.value, "id", "") in _MODULES:
                    continue
                yield node.value, node.value, node.lineno
            case ast.Call(args=[first, *_]) if last_name(node.func) in _FUNCTIONS:
                yield first, first, node.lineno
            case ast.keyword(arg="out" | "inplace"):
                yield node.value, None, node.lineno


def last_name(node: ast.AST) -> str:
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))


def _is_new(value: ast.expr) -> bool:
    return isinstance(value, _NEW) or (
        isinstance(value, ast.Call) and last_name(value.func) in _MAKERS
    )


def _stored(nodes: Iterable[ast.AST]) -> Counter[str]:
    """How often each variable is assigned."""
    names = (name for node in nodes for name in ast.walk(node) if isinstance(name, ast.Name))
    return Counter(name.id for name in names if not isinstance(name.ctx, ast.Load))


def _new_locals(tree: Definition, code: CodeType) -> set[str]:
    """The variables that only ever hold a container made within the call."""
    new: list[ast.AST] = []
    for node in ast.walk(tree):
        match node:
            case (
                ast.Assign(targets=[ast.Name() as name], value=value)
                | ast.AnnAssign(target=ast.Name() as name, value=ast.expr() as value)
            ) if _is_new(value):
                new.append(name)
            case ast.AugAssign(target=ast.Name() as name):
                new.append(name)
    given = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    local = {name for part in nested_code(code) for name in part.co_varnames + part.co_cellvars}
    return local - given - set(_stored([tree]) - _stored(new))

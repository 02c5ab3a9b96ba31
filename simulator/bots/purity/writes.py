"""Where a function may change something that outlives the call."""

import ast
from collections.abc import Iterator
from functools import cache
from types import CodeType, FunctionType
from typing import NamedTuple

from simulator.bots.ownership import is_own
from simulator.bots.purity.marking import WRITING_METHODS
from simulator.common.bytecode import line_of, nested_code, steps_of
from simulator.compiler.syntax import Definition, syntax_of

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
        may_write = (
            step
            for step in steps_of(code)
            if step.opname in _STORES or str(step.argval) in _METHODS | _FUNCTIONS
        )
        return [Write("", line_of(step), LOCAL) for step in may_write]
    local = {name for part in nested_code(code) for name in part.co_varnames + part.co_cellvars}
    own = local - _given_from_outside(tree)
    if code.co_name in ("__init__", "__post_init__"):
        own.add(code.co_varnames[0])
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
    """Where a variable is given another object, or deleted."""
    updated = {node.target for node in ast.walk(tree) if isinstance(node, ast.AugAssign)}
    for node in ast.walk(tree):
        if (
            isinstance(node, ast.Name)
            and not isinstance(node.ctx, ast.Load)
            and node not in updated
        ):
            yield node


def _root(target: str) -> str:
    return "" if ".__class__." in target else target.partition(".")[0]


def writes_beyond_self(bot: type) -> bool:
    """Whether any method of a bot may change its module or its class."""
    for cls in bot.__mro__:
        for member in vars(cls).values():
            function = getattr(member, "__func__", member)
            is_own_method = isinstance(function, FunctionType) and is_own(function)
            if is_own_method and any(w.owner == MODULE for w in writes_of(function.__code__)):
                return True
    return False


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


def _given_from_outside(tree: Definition) -> set[str]:
    """The variables that may hold something other than a container made within the call."""
    made_here = set()
    for node in ast.walk(tree):
        match node:
            case (
                ast.Assign(targets=[name], value=value)
                | ast.AnnAssign(target=name, value=ast.expr() as value)
            ) if _is_new(value):
                made_here.add(name)
    parameters = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    return parameters | {name.id for name in _bindings(tree) if name not in made_here}

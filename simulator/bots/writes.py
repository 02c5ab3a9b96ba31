"""Where a function may change something that outlives the call, and which of that is a cache."""

import ast
import dis
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from types import CodeType, FunctionType
from typing import NamedTuple

from simulator.bots.copying import WRITING_METHODS
from simulator.bots.faults import is_users
from simulator.compiler.syntax import Definition, nested_code, syntax_of

_METHODS = {
    *WRITING_METHODS,
    *("appendleft", "extendleft", "popleft", "rotate", "move_to_end", "subtract", "cache_clear"),
    *("fill", "put", "resize", "partition", "fit", "partial_fit", "__setattr__"),
}
_FUNCTIONS = {
    *("setattr", "delattr", "setitem", "delitem", "heappush", "heappop", "heapify", "heapreplace"),
    *("heappushpop", "insort", "insort_left", "insort_right", "copyto", "put", "place", "putmask"),
    *("fill_diagonal", "at"),
}
_MAKERS = {
    *("list", "dict", "set", "sorted", "Counter", "defaultdict", "deque", "copy", "deepcopy"),
    *("zeros", "ones", "empty", "full", "array", "arange", "zeros_like", "fromkeys"),
}
_NEW = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp, ast.BinOp)
_STORES = ("STORE_SUBSCR", "STORE_SLICE", "STORE_ATTR", "STORE_GLOBAL", "DELETE_SUBSCR")


LOCAL, SELF, MODULE = range(3)


class Write(NamedTuple):
    target: str  # as it is written in the code, without any index
    line: int
    owner: int  # what the target starts with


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
    return [
        Write(
            target := ast.unparse(named).partition("[")[0], line, owners.get(_root(target), MODULE)
        )
        for named, holder, line in _changes(tree)
        if not (isinstance(holder, ast.Name) and holder.id in own)
    ]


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
            case ast.Attribute(attr=name) if name in _METHODS:
                yield node.value, node.value, node.lineno
            case ast.Call(args=[first, *_]) if _last_name(node.func) in _FUNCTIONS:
                yield first, first, node.lineno
            case ast.keyword(arg="out" | "inplace"):
                yield node.value, None, node.lineno


def _last_name(node: ast.AST) -> str:
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))


def _is_new(value: ast.expr) -> bool:
    return isinstance(value, _NEW) or (
        isinstance(value, ast.Call) and _last_name(value.func) in _MAKERS
    )


def _stored(nodes: Iterable[ast.AST]) -> Counter[str]:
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


def caches(codes: Iterable[CodeType]) -> tuple[set[str], set[str]]:
    """The names of the dicts that only save work, and those that are only ever indexed."""
    mentions, memoising, indexed = Counter[str](), Counter[str](), Counter[str]()
    for code in codes:
        if (tree := syntax_of(code)) is None:
            return set(), set()
        for node in ast.walk(tree):
            mentions[_last_name(node)] += 1
            if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
                indexed[_last_name(node.value)] += 1
        if isinstance(tree, ast.FunctionDef):
            memoising.update(_memoised(tree))
    return tuple({n for n in some if some[n] == mentions[n]} for some in (memoising, indexed))  # type: ignore[return-value]


def _memoised(tree: ast.FunctionDef) -> Iterator[str]:
    """A dict's name, for each mention that it has in one of the two usual ways to memoise."""
    for place, node in enumerate(tree.body):
        match node:
            case ast.If(test=ast.Compare(left=key, ops=[test], comparators=[memo]), orelse=[]):
                entry, later = ast.unparse(ast.Subscript(memo, key)), tree.body[place + 1 :]
            case _:
                continue
        if isinstance(test, ast.NotIn):
            work, returns = node.body, None
        elif isinstance(test, ast.In) and ast.unparse(node.body[0]) == f"return {entry}" and later:
            *work, returns = later
            later = []
        else:
            continue
        match work:
            case [*steps, ast.Assign(targets=[target], value=value)] if (
                ast.unparse(target) == entry
            ):
                results = [entry, *[ast.unparse(value)] * isinstance(value, ast.Name)]
            case _:
                continue
        if returns and ast.unparse(returns) not in (f"return {result}" for result in results):
            continue
        if _follows_from(
            key, [*steps, value], later, tree, is_own=ast.unparse(memo).startswith("self.")
        ):
            rest = (n for part in (node.body[0], returns, *later) if part for n in ast.walk(part))
            loads = sum(
                isinstance(getattr(n, "ctx", None), ast.Load) and ast.unparse(n) == entry
                for n in rest
            )
            yield from [_last_name(memo)] * (2 + loads)


def _follows_from(
    key: ast.expr, work: list[ast.AST], later: list[ast.stmt], tree: ast.FunctionDef, is_own: bool
) -> bool:
    """Whether the work takes nothing from its call but the key, and leaves nothing else behind."""
    assigned, inside = _stored([tree]), _stored(work)
    given = {node.arg for node in ast.walk(tree.args) if isinstance(node, ast.arg)}
    parts = [key]
    for node in tree.body:
        match node:
            case ast.Assign(targets=[ast.Name(id=name)]) if name == ast.unparse(key):
                parts.append(node.value)
    parts = [
        one for part in parts for one in (part.elts if isinstance(part, ast.Tuple) else [part])
    ]
    in_key = {name.id for part in parts for name in ast.walk(part) if isinstance(name, ast.Name)}
    if any(assigned[name] + (name in given) > 1 for name in in_key):
        return False
    known = {ast.unparse(part) for part in parts} | ({"self"} if is_own else set())
    outside = given | set(assigned - inside)

    def takes_more(node: ast.AST) -> bool:
        if isinstance(node, ast.expr) and ast.unparse(node) in known:
            return False
        is_outside = isinstance(node, ast.Name) and node.id in outside
        return is_outside or any(map(takes_more, ast.iter_child_nodes(node)))

    used_later = {n.id for part in later for n in ast.walk(part) if isinstance(n, ast.Name)}
    return not any(map(takes_more, work)) and used_later.isdisjoint(inside)

"""Which of the dicts that a bot fills only save it work, and so are no state."""

import ast
import copy
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from types import CodeType

from simulator.bots.purity.writes import last_name, stored
from simulator.compiler.syntax import Definition, syntax_of


def caches(codes: Iterable[CodeType]) -> tuple[set[str], set[str]]:
    """The names of the dicts that only save work, and those that are only ever indexed."""
    mentions, memoising, indexed = Counter[str](), Counter[str](), Counter[str]()
    for code in codes:
        if (tree := syntax_of(code)) is None:
            return set(), set()
        if isinstance(tree, ast.FunctionDef):
            tree = copy.copy(tree)
            tree.body = _in_the_usual_form(tree.body)
            memoising.update(_memoised(tree))
        for node in ast.walk(tree):
            mentions[last_name(node)] += 1
            if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
                indexed[last_name(node.value)] += 1
    memos, read = ({n for n in some if some[n] == mentions[n]} for some in (memoising, indexed))
    return memos, read


def _in_the_usual_form(body: list[ast.stmt]) -> list[ast.stmt]:
    """With `try` and `get` put as `if key in memo`. It is only read, never run."""
    for place in range(len(body)):
        match body[place:]:
            case [
                ast.Try(
                    body=[ast.Return(value=ast.Subscript(value=memo, slice=key))],
                    handlers=[ast.ExceptHandler(type=ast.Name(id="KeyError"), body=work)],
                    orelse=[],
                    finalbody=[],
                ),
                *rest,
            ]:
                work = [step for step in work if not isinstance(step, ast.Pass)]
                return [*body[:place], _if_known(memo, key), *work, *rest]
            case [
                ast.Assign(
                    targets=[ast.Name(id=name)],
                    value=ast.Call(ast.Attribute(value=memo, attr="get"), [key], []),
                ),
                ast.If(test=test, body=work, orelse=[]),
                *rest,
            ]:
                found = ast.unparse(test), [ast.unparse(step) for step in work]
                if found == (f"{name} is not None", [f"return {name}"]):
                    return [*body[:place], _if_known(memo, key), *rest]
                if found[0] == f"{name} is None" and list(map(ast.unparse, rest)) == [
                    f"return {name}"
                ]:
                    return [*body[:place], _if_known(memo, key), *work, *rest]
    return body


def _if_known(memo: ast.expr, key: ast.expr) -> ast.stmt:
    test = ast.unparse(ast.Compare(key, [ast.In()], [memo]))
    return ast.parse(f"if {test}: return {ast.unparse(ast.Subscript(memo, key))}").body[0]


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
        steps: list[ast.AST] = []
        stores = list(_last_stores(work, entry, steps))
        if not all(stores) or any(isinstance(n, ast.Return) for s in work for n in ast.walk(s)):
            continue
        if returns and not all(ast.unparse(returns).removeprefix("return ") in s for s in stores):
            continue
        if _follows_from(key, steps, later, tree, is_own=ast.unparse(memo).startswith("self.")):
            hit = [node.body[0], returns] if returns else later
            loads = sum(
                isinstance(getattr(n, "ctx", None), ast.Load) and ast.unparse(n) == entry
                for part in hit
                for n in ast.walk(part)
            )
            yield from [last_name(memo)] * (1 + len(stores) + loads)


def _last_stores(work: list[ast.stmt], entry: str, steps: list[ast.AST]) -> Iterator[set[str]]:
    """For each way through the work, all that then holds the entry: nothing if it is not stored.

    The rest of the work is added to `steps`.
    """
    steps += work[:-1]
    match work[-1:]:
        case [ast.If(test=test, body=body, orelse=otherwise)]:
            steps.append(test)
            yield from _last_stores(body, entry, steps)
            yield from _last_stores(otherwise, entry, steps)
        case [ast.Assign(targets=targets, value=value)] if entry in map(ast.unparse, targets):
            steps += [value, *(target for target in targets if ast.unparse(target) != entry)]
            yield {entry, *(n.id for n in (*targets, value) if isinstance(n, ast.Name))}
        case _:
            yield set()


def _follows_from(
    key: ast.expr, work: list[ast.AST], later: list[ast.stmt], tree: ast.FunctionDef, is_own: bool
) -> bool:
    """Whether the work takes nothing from its call but the key, and leaves nothing else behind."""
    assigned, inside = stored([tree]), stored(work)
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


def filling_lines(tree: Definition) -> set[int]:
    """Where a function seems to fill a cache, or to set something up on its first call.

    This is a guess, and far freer than `caches`: it is fit only to hold back a warning.
    """
    lines: set[int] = set()
    for node in ast.walk(tree):
        match node:
            case ast.If(test=test, body=body) if _tests_for_nothing(test):
                steps = [step for part in body for step in ast.walk(part)]
                if not any(_inputs(step, tree) for step in (test, *body)):
                    lines |= {step.lineno for step in steps if hasattr(step, "lineno")}
            case ast.Assign(targets=[*_, ast.Subscript(value=memo, slice=key)], value=value):
                if _is_looked_up(memo, tree) and _is_entry(memo, key, value, tree):
                    lines.add(node.targets[-1].lineno)
            case ast.Call(ast.Attribute(value=memo, attr="setdefault"), [key, value]):
                is_changed = isinstance(value, ast.List | ast.Dict | ast.Set | ast.Constant)
                if not is_changed and _is_entry(memo, key, value, tree):
                    lines.add(node.lineno)
    return lines


def _tests_for_nothing(test: ast.expr) -> bool:
    return bool(re.fullmatch(r"not [^ ]+(, '\w+'\))?|.+ is None|len\(.+\) == 0", ast.unparse(test)))


def _is_looked_up(memo: ast.expr, tree: Definition) -> bool:
    name = re.escape(ast.unparse(memo))
    return bool(
        re.search(
            rf" in {name}(?![\w\[])|{name}\.get\(|{name}\[.*\] (is|<|==) |KeyError",
            ast.unparse(tree),
        )
    )


def _is_entry(memo: ast.expr, key: ast.expr, value: ast.expr, tree: Definition) -> bool:
    """Whether the value is worked out from the key, and is neither a count nor a mere mark."""
    known = _inputs(key, tree) | _inputs(memo, tree)
    known |= {name.partition(".")[0] for name in known}  # `turn` may be handed on whole
    is_count = ast.unparse(memo) in map(ast.unparse, ast.walk(value))
    return _inputs(value, tree) <= known and not is_count and ast.unparse(value) != "True"


def _inputs(node: ast.AST, tree: Definition) -> set[str]:
    """What it takes from the call: arguments, their fields, and chance."""
    given = {one.arg for one in ast.walk(tree.args) if isinstance(one, ast.arg)} - {"self", "cls"}
    steps = [step for step in ast.walk(tree) if isinstance(step, ast.Assign | ast.AugAssign)]
    found, waiting = set[str](), [node]
    for part in waiting:
        match part:
            case ast.Attribute(attr="rules" | "players"):
                pass
            case ast.Attribute(value=ast.Name(id=name)) if name in given:
                found.add(ast.unparse(part))
            case _ if last_name(part) in (*given, "random"):
                found.add(last_name(part))
            case ast.Name(id=name):
                waiting += [
                    s.value for s in steps if name in stored([s]) and s.value not in waiting
                ]
            case _:
                waiting += ast.iter_child_nodes(part)
    return found

"""The words of refusals: what does not compile, and what to write instead."""

import ast
import enum
from collections.abc import MutableMapping, MutableSequence, MutableSet
from typing import Any

import numpy as np

from simulator.common.words import shortened
from simulator.compiler.values import Composite, Items

PLAINLY = "write it with numbers, `if` and loops"
IN_PREPARE = "use it in `prepare`, and keep the result in a list"
_CURES: dict[type, str] = {
    **dict.fromkeys((ast.Try, ast.ExceptHandler), "test with `if` instead"),
    **dict.fromkeys((ast.Global, ast.Nonlocal), "keep it on `self` instead"),
    **dict.fromkeys((ast.Import, ast.ImportFrom), "import at the top of the file"),
    **dict.fromkeys((ast.FunctionDef, ast.Lambda), "make it a method"),
    **dict.fromkeys((ast.Dict, ast.Set, ast.DictComp, ast.SetComp), "make it in `prepare`"),
    **dict.fromkeys((ast.Match, ast.MatchAs), "write `if` and `elif`"),
    ast.GeneratorExp: "put it straight into `for`, `sum`, `any`, `all`, `min` or `max`",
    ast.JoinedStr: "keep to texts that are written out",
    ast.NamedExpr: "assign on a line of its own",
    ast.Slice: "take one item at a time",
    ast.Starred: "name each item",
}
CURES_OF_CALLS: dict[Any, str] = {
    **dict.fromkeys((hasattr, getattr, setattr), "give it a starting value, and write its name"),
    **dict.fromkeys((range, zip), "it does straight after `for ... in`, with no named arguments"),
    enumerate: "it does straight after `for ... in`, counting from 0",
    **dict.fromkeys((sorted, reversed, map, filter, set), "write a `for` loop"),
    **dict.fromkeys((list, tuple, dict), "make it in `prepare`"),
    **dict.fromkeys((str, repr, format), _CURES[ast.JoinedStr]),
    sum: "give it one sequence, and add the rest",
    divmod: "write `//` and `%`",
    type: "`isinstance` does",
}


def not_compiling(node: ast.AST, cure: str = "") -> str:
    text = ast.unparse(node).strip().partition("\n")[0]
    shown = shortened(f"[{text}]" if isinstance(node, ast.Slice) else text.removesuffix(":"), 50)
    return f"`{shown}` does not compile; {cure or _CURES.get(type(node), PLAINLY)}"


def attribute_not_compiling(holder: Any, name: str) -> str:
    cure = "keep what it needs in plain attributes, set in `prepare`"
    if isinstance(holder, MutableSequence | MutableSet | MutableMapping):
        cure = "keep counts, or a list of a fixed length, and take one item at a time"
    elif isinstance(holder, Composite | tuple | np.ndarray | int | float | str):
        cure = PLAINLY
    return f"`.{name}` of {described(holder)} does not compile; {cure}"


def described(value: Any) -> str:
    if isinstance(value, Composite):
        return value.noun
    if isinstance(value, enum.Enum):
        return "an enum"
    if type(value) is int and abs(value) >= 2**53:
        return "an integer past 2 ** 53"
    if type(value) is np.ndarray:
        return "a whole array"
    cls = list if type(value) is Items else type(value)
    is_container = cls in (list, tuple, dict, set)
    return f"a whole {cls.__name__}" if is_container else f"a value of type `{cls.__name__}`"

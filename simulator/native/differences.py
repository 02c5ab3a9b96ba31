"""Code that numba would compile, but to something other than it means in Python."""

import operator
from typing import Any

from numba import types
from numba.core import ir

HAS_LISTS = "has_lists__"  # among a function's globals: whether its arrays may stand for lists
_WIDENED = {types.int8, types.int16, types.float32, *types.unsigned_domain}
_ARITHMETIC = {operator.add, operator.sub, operator.mul, operator.truediv, operator.pow}


def difference(step: Any, code: Any, type_of: Any) -> str:
    """Why this step of `code` must not be compiled, if so. `type_of` takes a variable's name."""
    if isinstance(step, ir.SetAttr):
        struct = type_of(step.target.name)
        field = getattr(struct, "fields", {}).get(step.attr)
        if field and _is_narrowed(given := type_of(step.value.name), struct.type_of(field)):
            example = "0.0" if isinstance(given, types.Float) else "0"
            return f"`{step.attr}` changes its type during a game; start it like {example}"
    if isinstance(step, ir.SetItem | ir.StaticSetItem):
        holds = getattr(type_of(step.target.name), "dtype", None)
        if _is_narrowed(type_of(step.value.name), holds):
            return "it stores a wider kind of number than its table starts with; start with floats"
        if _has_lists(code) and _is_slice(_definition(step.target, code), type_of):
            return "it writes to a slice of what may be a list; use `np.array` throughout"
    expr = getattr(step, "value", None)
    if not isinstance(expr, ir.Expr):
        return ""
    return _in_call(expr, type_of) if expr.op == "call" else _in_operation(expr, code, type_of)


def _in_call(expr: Any, type_of: Any) -> str:
    function, *kinds = (type_of(variable.name) for variable in expr.list_vars())
    key = getattr(function, "typing_key", None)
    if key is round and len(kinds) > 1:
        return "it rounds to digits; `round(10 * x) / 10` compiles"
    if key is range and any(isinstance(kind, types.Float) for kind in kinds):
        return "it gives `range` a float; divide with `//`"
    return ""


def _in_operation(expr: Any, code: Any, type_of: Any) -> str:
    operations, variables = _operations(expr), expr.list_vars()
    kinds = [type_of(variable.name) for variable in variables]
    if expr.op == "unary" and expr.fn is operator.invert and isinstance(kinds[0], types.Boolean):
        return "it applies `~` to a bool; write `not`"
    if operations and _has_lists(code) and any(isinstance(kind, types.Array) for kind in kinds):
        return "it applies an operator to what may be a whole list; write a `for` loop"
    # NumPy reckons within a small type, where numba widens it.
    is_small = [kind in _WIDENED or set(kinds) == {types.boolean} for kind in kinds]
    is_item = ["getitem" in getattr(_definition(v, code), "op", "") for v in variables]
    if operations & _ARITHMETIC and any(map(operator.and_, is_small, is_item)):
        return "it reckons with an item of a small NumPy type; make the array int64 or float64"
    return ""


def _has_lists(code: Any) -> bool:
    return bool(code.func_id.func.__globals__[HAS_LISTS])


def _definition(variable: Any, code: Any) -> Any:
    try:
        return code.get_definition(variable)
    except KeyError:  # it is set in several places
        return None


def _is_slice(expr: Any, type_of: Any) -> bool:
    is_item = "getitem" in getattr(expr, "op", "")
    return is_item and any(isinstance(type_of(v.name), types.SliceType) for v in expr.list_vars())


def _is_narrowed(given: Any, holds: Any) -> bool:
    return isinstance(holds, types.Boolean | types.Integer) and _rank(given) > _rank(holds)


def _rank(kind: Any) -> int:
    return isinstance(kind, types.Integer) + 2 * isinstance(kind, types.Float)


def _operations(expr: Any) -> set[Any]:
    """The operators in an expression, which numba makes a tree where it is over whole arrays."""
    if isinstance(expr, tuple):
        found = {expr[0]}.union(*map(_operations, expr[1]))
        return {fn for fn in found if getattr(fn, "__module__", "") == "_operator"}
    match getattr(expr, "op", ""):
        case "arrayexpr":
            return _operations(expr.expr)
        case "binop":
            return {expr.fn} - {operator.contains, operator.is_, operator.is_not}
        case "inplace_binop":
            return {expr.immutable_fn}
    return set()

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
    if isinstance(step, ir.SetItem | ir.StaticSetItem):
        holds, given = getattr(type_of(step.target.name), "dtype", None), type_of(step.value.name)
        if isinstance(holds, types.Boolean | types.Integer) and _rank(given) > _rank(holds):
            return "it stores a wider kind of number than its table starts with; start with floats"
    expr: Any = getattr(step, "value", None)
    if not isinstance(expr, ir.Expr):
        return ""
    kinds = [type_of(variable.name) for variable in expr.list_vars()]
    if expr.op == "unary" and expr.fn is operator.invert and isinstance(kinds[0], types.Boolean):
        return "it applies `~` to a bool; write `not`"
    if expr.op == "call" and getattr(type_of(expr.func.name), "typing_key", None) is round:
        has_digits = len(expr.args) + len(expr.kws) > 1
        return "it rounds to digits; `round(10 * x) / 10` compiles" * has_digits
    operations = _operations(expr)
    has_arrays = any(isinstance(kind, types.Array) for kind in kinds)
    if operations and has_arrays and code.func_id.func.__globals__[HAS_LISTS]:
        return "it applies an operator to what may be a whole list; write a `for` loop"
    if operations & _ARITHMETIC and any(_is_small_item(v, code, type_of) for v in expr.list_vars()):
        return "it reckons with an item of a small NumPy type; make the array int64 or float64"
    return ""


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


def _is_small_item(variable: Any, code: Any, type_of: Any) -> bool:
    """NumPy reckons within such a type, where numba widens it."""
    if type_of(variable.name) not in _WIDENED:
        return False
    try:
        return "getitem" in getattr(code.get_definition(variable), "op", "")
    except KeyError:  # it is set in several places
        return True

"""How users' code is compiled: so that it raises where machine numbers would part from Python's.

The caller then plays the game as Python, which gives either the right answer or a traceback.
"""

import math
import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, lowering
from numba.core.ir import Assign, Del, Var

from simulator.native.differences import difference
from simulator.native.pipeline import pipeline_with
from simulator.native.reach import Uncompilable

DOUBLE, INT = ir.DoubleType(), ir.IntType(64)
_LARGE = 2.0**62
_TO_INTEGER = (int, round, math.floor, math.ceil, math.trunc)


class CheckedLower(lowering.Lower):
    def pre_lower(self) -> None:
        super().pre_lower()
        self.is_assigned = {
            name: cgutils.alloca_once_value(self.builder, cgutils.false_bit)
            for name in self.func_ir.func_id.code.co_varnames
        }

    def lower_inst(self, step: Any) -> None:
        if reason := difference(step, self.func_ir, self.typeof):
            raise Uncompilable(reason, step.loc.filename, step.loc.line)
        self.require_assigned(step)
        super().lower_inst(step)

    def require_assigned(self, step: Any) -> None:
        """numba reads a variable with no value yet as 0. `x.1` is one of its versions of `x`."""
        if isinstance(step, Del):
            return
        names = [variable.name.partition(".")[0] for variable in step.list_vars()]
        target = None
        if isinstance(step, Assign):
            names.remove(target := step.target.name.partition(".")[0])
            is_version = isinstance(step.value, Var) and names == [target]
            if is_version or getattr(step.value, "op", "") in ("null", "undef"):
                return
        for name in filter(self.is_assigned.__contains__, names):
            self.require(self.builder.load(self.is_assigned[name]))
        if target in self.is_assigned:
            self.builder.store(cgutils.true_bit, self.is_assigned[target])

    def require(self, condition: Any) -> None:
        with cgutils.if_unlikely(self.builder, self.builder.not_(condition)):
            self.return_exception(ArithmeticError)

    def load_as(self, variable: Any, kind: Any) -> Any:
        value = self.loadvar(variable.name)
        return self.context.cast(self.builder, value, self.typeof(variable.name), kind)

    def is_within(self, value: Any, limit: float) -> Any:
        if value.type == INT:
            shifted = self.builder.add(value, INT(int(limit)))
            return self.builder.icmp_unsigned("<", shifted, INT(2 * int(limit) - 1))
        size = self.builder.call(self.module.declare_intrinsic("llvm.fabs", [value.type]), [value])
        return self.builder.fcmp_ordered("<", size, value.type(limit))

    def lower_binop(self, result: Any, expr: Any, operation: Any) -> Any:
        kinds = [self.typeof(side.name) for side in (expr.lhs, expr.rhs)]
        if all(isinstance(kind, types.Integer) for kind in kinds):
            self.require_no_overflow(expr, operation)
        value = super().lower_binop(result, expr, operation)
        if operation is operator.pow and result == types.float64:
            self.require(self.is_within(value, math.inf))
        return value

    def require_no_overflow(self, expr: Any, operation: Any) -> None:
        # Comparisons and floats vectorise, where LLVM's overflow flags do not.
        builder, sides = self.builder, (expr.lhs, expr.rhs)
        if operation in (operator.add, operator.sub):
            for side in sides:
                self.require(self.is_within(self.load_as(side, types.int64), _LARGE))
        elif operation in (operator.mul, operator.pow, operator.lshift, operator.rshift):
            a, b = (self.load_as(side, types.float64) for side in sides)
            power = self.module.declare_intrinsic("llvm.pow", [DOUBLE])
            if operation is not operator.mul:
                self.require(builder.fcmp_ordered(">=", b, DOUBLE(0)))
            if operation is operator.rshift:
                self.require(self.is_within(b, 64))
            elif operation is operator.pow:
                self.require(self.is_within(builder.call(power, [a, b]), _LARGE))
            else:
                b = builder.call(power, [DOUBLE(2), b]) if operation is operator.lshift else b
                self.require(self.is_within(builder.fmul(a, b), _LARGE))

    def require_roundable(self, value: Any) -> None:
        self.require(self.is_within(value, _LARGE))

    def lower_call(self, result: Any, expr: Any) -> Any:
        function = getattr(self.typeof(expr.func.name), "typing_key", None)
        is_float = len(expr.args) == 1 and self.typeof(expr.args[0].name) == types.float64
        if is_float and any(function is rounding for rounding in _TO_INTEGER):
            self.require_roundable(self.loadvar(expr.args[0].name))
        value = super().lower_call(result, expr)
        if getattr(function, "__module__", "") == "math" and result == types.float64:
            self.require(self.is_within(value, math.inf))
        return value


CHECKED = {
    "pipeline_class": pipeline_with(CheckedLower),
    "error_model": "python",
    "boundscheck": True,
}

"""How users' code is compiled for lanes: as `checked`, but with integers of 32 bits.

Vector units fit twice as many of those, cannot divide integers at all, and mostly cannot convert
64-bit ones. A function that met too large a number raises, and the other kernel plays the games.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.ir import Return

from simulator.native.checked import CHECKED, DOUBLE, INT, CheckedLower
from simulator.native.pipeline import pipeline_with

_NARROW, _FLOAT = ir.IntType(32), ir.FloatType()
_LIMIT = 2**23  # within this, a 32-bit float quotient rounds down to the right integer
_LARGEST_RESULT = 2**30
_OPERATIONS = (operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod)


class _Lower(CheckedLower):
    def pre_lower(self) -> None:
        super().pre_lower()
        builder: Any = self.builder
        # Each branch costs vector masks, so checks only set high bits here until the return.
        self.excess = cgutils.alloca_once(builder, _NARROW, zfill=True)
        to_float, to_integer = builder.sitofp, builder.fptosi

        def sitofp(value: Any, kind: Any, name: str = "") -> Any:
            return to_float(self.narrowed(value) if value.type == INT else value, kind)

        def fptosi(value: Any, kind: Any, name: str = "") -> Any:
            if (value.type, kind) != (DOUBLE, INT):
                return to_integer(value, kind)
            self.require(fits := self.is_within(value, _LARGEST_RESULT))
            return builder.sext(builder.select(fits, to_integer(value, _NARROW), _NARROW(0)), INT)

        # numba converts in many places, but always through these two.
        builder.sitofp, builder.fptosi = sitofp, fptosi

    def note(self, bits: Any) -> None:
        self.builder.store(self.builder.or_(self.builder.load(self.excess), bits), self.excess)

    def require(self, condition: Any) -> None:
        self.note(self.builder.sext(self.builder.not_(condition), _NARROW))

    def require_roundable(self, value: Any) -> None:
        """`fptosi` above has the stricter check."""

    def lower_inst(self, step: Any) -> None:
        if isinstance(step, Return):
            excess = self.builder.load(self.excess)
            super().require(self.builder.icmp_unsigned("<", excess, _NARROW(2 * _LIMIT)))
        super().lower_inst(step)

    def narrowed(self, value: Any) -> Any:
        builder, narrow = self.builder, self.builder.trunc(value, _NARROW)
        self.require(builder.icmp_signed("==", builder.sext(narrow, INT), value))
        self.note(builder.add(narrow, _NARROW(_LIMIT)))
        return narrow

    def lower_binop(self, result: Any, expr: Any, operation: Any) -> Any:
        if result != types.int64 or operation not in _OPERATIONS:
            return super().lower_binop(result, expr, operation)
        builder = self.builder
        a, b = (self.narrowed(self.load_as(side, types.int64)) for side in (expr.lhs, expr.rhs))
        if operation is operator.floordiv:
            return builder.sext(self.quotient(a, b), INT)
        if operation is operator.mod:
            return builder.sext(builder.sub(a, builder.mul(self.quotient(a, b), b)), INT)
        if operation is operator.mul:
            roughly = builder.fmul(builder.sitofp(a, _FLOAT), builder.sitofp(b, _FLOAT))
            self.require(self.is_within(roughly, _LARGEST_RESULT))
        return builder.sext(getattr(builder, operation.__name__)(a, b), INT)

    def quotient(self, a: Any, b: Any) -> Any:
        builder = self.builder
        self.require(can_divide := builder.icmp_signed("!=", b, _NARROW(0)))
        b = builder.select(can_divide, b, _NARROW(1))
        roughly = builder.fdiv(builder.sitofp(a, _FLOAT), builder.sitofp(b, _FLOAT))
        floor = self.module.declare_intrinsic("llvm.floor", [_FLOAT])
        return builder.fptosi(builder.call(floor, [roughly]), _NARROW)


NARROW = CHECKED | {"pipeline_class": pipeline_with(_Lower)}

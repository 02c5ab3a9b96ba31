"""How the simulator's own code is compiled: with no checks, on the promise that it never
indexes with a negative number, nor divides one.
"""

import operator
from typing import Any

from numba import types
from numba.core import cgutils, ir, lowering

from simulator.native.pipeline import pipeline_with, vectorise

_UNSIGNED = {operator.floordiv: "udiv", operator.mod: "urem"}


class _Lower(lowering.Lower):
    def pre_lower(self) -> None:
        super().pre_lower()
        # Loops over a few seats only lose by being unrolled, or vectorised as below.
        self.function.attributes.add("optsize")

    def lower_inst(self, step: Any) -> None:
        value = getattr(step, "value", None)
        if isinstance(step, ir.SetItem):
            self.assume_not_negative(step.index)
        elif isinstance(value, ir.Expr) and value.op == "getitem":
            self.assume_not_negative(value.index)
        super().lower_inst(step)
        if isinstance(step, ir.Jump | ir.Branch):
            vectorise(self.builder.block.terminator, width=1)

    def assume_not_negative(self, index: Any) -> None:
        kinds, values = [self.typeof(index.name)], [self.loadvar(index.name)]
        if isinstance(kinds[0], types.BaseTuple):
            kinds, values = list(kinds[0]), cgutils.unpack_tuple(self.builder, values[0])
        for kind, value in zip(kinds, values, strict=True):
            if isinstance(kind, types.Integer) and kind.signed:
                self.builder.assume(self.builder.icmp_signed(">=", value, value.type(0)))

    def lower_binop(self, result: Any, expr: Any, operation: Any) -> Any:
        if result != types.int64 or operation not in _UNSIGNED:
            return super().lower_binop(result, expr, operation)
        sides = (
            self.context.cast(self.builder, self.loadvar(side.name), self.typeof(side.name), result)
            for side in (expr.lhs, expr.rhs)
        )
        return getattr(self.builder, _UNSIGNED[operation])(*sides)


TRUSTED = {"pipeline_class": pipeline_with(_Lower), "error_model": "numpy", "boundscheck": False}

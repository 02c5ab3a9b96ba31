"""A numba type for a vector of 32-bit lanes, whose operators act on all lanes at once.

Arithmetic wraps, `>>` is unsigned, and comparisons are signed and give all bits or none.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.codegen import get_host_cpu_features
from numba.core.typeconv import Conversion
from numba.extending import intrinsic, lower_builtin, lower_cast, models, register_model
from numba.extending import type_callable as declare

# Lanes in one vector: one x86 register, since masks that span two are costly to repack.
WIDTH = 16 if "+avx512f" in get_host_cpu_features() else 8
LANE = ir.IntType(32)
VECTOR = ir.VectorType(LANE, WIDTH)
_ARITHMETIC = {
    operator.add: "add",
    operator.sub: "sub",
    operator.mul: "mul",
    operator.and_: "and_",
    operator.or_: "or_",
    operator.xor: "xor",
    operator.lshift: "shl",
    operator.rshift: "lshr",
}
_IN_PLACE = {operator.iadd: "add", operator.isub: "sub", operator.ior: "or_"}
_COMPARISONS = {operator.eq: "==", operator.ne: "!=", operator.gt: ">", operator.ge: ">="}


class Vector(types.Type):
    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, types.Integer) else None


vector = Vector("vector")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, VECTOR)


@lower_cast(types.IntegerLiteral, Vector)
@lower_cast(types.Integer, Vector)
def _spread(context: Any, builder: Any, source: Any, _: Any, value: Any) -> Any:
    lane = context.cast(builder, value, source, types.int32)
    first = builder.insert_element(VECTOR(ir.Undefined), lane, LANE(0))
    return builder.shuffle_vector(first, first, VECTOR(None))


def _define(operation: Any, emit: Any) -> None:
    @declare(operation)
    def _type(context: Any) -> Any:
        return lambda a, b: vector(vector, vector) if vector in (a, b) else None

    @lower_builtin(operation, Vector, Vector)
    def _lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return emit(builder, *args)


for _operation, _name in (_ARITHMETIC | _IN_PLACE).items():
    _define(_operation, lambda builder, a, b, name=_name: getattr(builder, name)(a, b))
for _operation, _name in _COMPARISONS.items():
    _define(
        _operation, lambda build, a, b, op=_name: build.sext(build.icmp_signed(op, a, b), VECTOR)
    )


class _KeptStore(ir.StoreInstr):
    def descr(self, text: list[str]) -> None:
        super().descr(text)
        text[-1] = text[-1].replace("store", "store volatile", 1)


def store(builder: Any, value: Any, place: Any) -> None:
    """As volatile, or LLVM makes a masked store of a `where`, which AMD's AVX2 does very slowly."""
    builder.store(value, place, align=4).__class__ = _KeptStore


def _is_set(builder: Any, mask: Any) -> Any:
    return builder.icmp_signed("!=", mask, VECTOR(None))


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(_is_set(builder, args[0]), args[1], args[2])

    return vector(vector, vector, vector), emit


@intrinsic
def high_product(typing: Any, a: Any, b: Any) -> Any:
    """The upper 32 bits of the unsigned product."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = ir.VectorType(ir.IntType(64), WIDTH)
        product = builder.mul(*(builder.zext(arg, wide) for arg in args))
        return builder.trunc(builder.lshr(product, wide([32] * WIDTH)), VECTOR)

    return vector(vector, vector), emit


@intrinsic
def as_bits(typing: Any, mask: Any) -> Any:
    """One bit for each lane that is not 0."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(_is_set(builder, args[0]), ir.IntType(WIDTH))
        return builder.zext(bits, ir.IntType(64))

    return types.uint64(vector), emit


@intrinsic
def pop_lowest(typing: Any, bits: Any) -> Any:
    """The number of the lowest bit that is set, and the bits without it."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lowest = builder.cttz(args[0], ir.IntType(1)(1))
        rest = builder.and_(args[0], builder.sub(args[0], args[0].type(1)))
        return context.make_tuple(builder, signature.return_type, [lowest, rest])

    return types.Tuple([types.int64, types.uint64])(types.uint64), emit


@intrinsic
def gather(typing: Any, table: Any, indices: Any) -> Any:
    """Look each lane up in an array of int32."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(table)(context, builder, args[0]).data
        found = VECTOR(ir.Undefined)
        for lane in map(LANE, range(WIDTH)):
            index = builder.zext(builder.extract_element(args[1], lane), ir.IntType(64))
            found = builder.insert_element(found, builder.load(builder.gep(data, [index])), lane)
        return found

    return vector(table, vector), emit

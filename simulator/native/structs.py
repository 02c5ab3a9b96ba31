"""A numba type for packed objects: a pointer whose attributes, properties and methods work."""

import dataclasses
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, typeof, types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_cast,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

from simulator.native.layout import (
    LANE_BITS,
    LANES,
    ROW_BYTES,
    WORD,
    Borrowed,
    Constant,
    Inline,
    Number,
    Pointer,
    Record,
    Refused,
)
from simulator.native.vectors import LANE, VECTOR, WIDTH, Vector, store, vector

INT = ir.IntType(64)
_NUMBERS = {"bool": types.boolean, "int": types.int64, "float": types.float64}


class Struct(types.Type):
    """`program` compiles the methods. With `above`, this is `super()` as seen from that class."""

    def __init__(self, record: Record, program: Any, above: type | None = None) -> None:
        self.record, self.program, self.above = record, program, above
        self.fields = {} if above else dict(record.fields)
        super().__init__(f"{record.cls.__name__}_{program.unique_name(record, above)}")

    @property
    def whole(self) -> "Struct":
        return Struct(self.record, self.program)

    def member(self, name: str) -> Any:
        ancestors = self.record.cls.__mro__
        start = ancestors.index(self.above) + 1 if self.above else 0
        return next((vars(cls)[name] for cls in ancestors[start:] if name in vars(cls)), None)

    def type_of(self, field: Any) -> Any:
        match field:
            case Number():
                return vector if self.record.lanes == WIDTH else _NUMBERS[field.kind]
            case Inline() if self.record.lanes:
                return Rows() if self.record.lanes == WIDTH else _array("int32", 1, "A", field)
            case Inline() | Borrowed():
                return _array(field.dtype, len(field.shape), "C", field)
            case Constant():
                return typeof(field.value)
            case Record():
                return Struct(field, self.program)
            case Pointer():
                return Struct(field.record, self.program)
            case Refused():
                raise TypingError(field.reason)


def _array(dtype: str, ndim: int, order: str, field: Inline | Borrowed) -> Any:
    return types.Array(from_dtype(np.dtype(dtype)), ndim, order, readonly=not field.writable)


class Rows(types.Type):
    """An array in a position that has lanes. `row` and `set_row` reach its elements."""

    def __init__(self) -> None:
        super().__init__("rows")


class Method(types.BoundFunction):
    def __init__(self, dispatcher: Any, this: Struct) -> None:
        self.function = types.Dispatcher(dispatcher)
        super().__init__(type("Call", (AbstractTemplate,), {"key": dispatcher}), this)

    def get_call_type(self, context: Any, args: Any, named: Any) -> Any:
        args = (self.this, *map(types.unliteral, args))
        return self.function.get_call_type(context, args, named).as_method()

    def get_impl_key(self, signature: Any) -> Any:
        return self.function.get_impl_key(signature)


for _opaque in (Struct, Rows, Method):
    register_model(_opaque)(models.OpaqueModel)


@infer_getattr
class _Attributes(AttributeTemplate):
    key = Struct

    def generic_resolve(self, struct: Struct, name: str) -> Any:
        if name in struct.fields:
            return struct.type_of(struct.fields[name])
        member = struct.member(name)
        if isinstance(member, property):
            return _getter(self.context, struct, member)[1].return_type
        function = struct.program.function(getattr(member, "__func__", member))
        if function is None or isinstance(member, classmethod):
            cure = "give it a starting value in the class, or check its spelling"
            raise TypingError(f"`{name}` is not there when a game starts; {cure}")
        if isinstance(member, staticmethod) or not hasattr(function, "overloads"):
            return self.context.resolve_value_type(function)
        return Method(function, struct.whole)


def _getter(typing: Any, struct: Struct, member: property) -> tuple[Any, Any]:
    getter = types.Dispatcher(struct.program.function(member.fget))
    return getter, getter.get_call_type(typing, (struct.whole,), {})


def _at(builder: Any, base: Any, offset: Any, kind: Any) -> Any:
    offset = INT(offset) if isinstance(offset, int) else offset
    return builder.bitcast(builder.gep(base, [offset], inbounds=True), kind.as_pointer())


def _load(builder: Any, base: Any, offset: int, kind: Any, fixed: bool = True) -> Any:
    """What is `fixed` may be kept in a register, whatever is stored or called meanwhile."""
    value = builder.load(_at(builder, base, offset, kind))
    if fixed:
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@lower_getattr_generic(Struct)
def _get(context: Any, builder: Any, struct: Struct, base: Any, name: str) -> Any:
    field = struct.fields.get(name)
    match field:
        case Number() if struct.record.lanes == WIDTH:
            return builder.load(_at(builder, base, field.offset, VECTOR), align=4)
        case Number():
            stored = _stored_as(struct, field)
            value = _load(
                builder, base, field.offset, context.get_value_type(stored), not field.writable
            )
            if (
                struct.record.lanes
                and field.kind == "int"
                and not (field.writable or name[0] == "_")
            ):
                # Knowing this, LLVM drops most checks for overflow.
                value.set_metadata(
                    "range", builder.module.add_metadata([LANE(0), LANE(1 << LANE_BITS)])
                )
            return context.cast(builder, value, stored, _NUMBERS[field.kind])
        case Inline() if struct.record.lanes == WIDTH:
            return builder.gep(base, [INT(field.offset)])
        case Inline() | Borrowed():
            return _view(context, builder, struct, base, field)
        case Constant():
            return context.get_constant_generic(builder, typeof(field.value), field.value)
        case Record():
            return base
        case Pointer():
            return _load(builder, base, field.offset, cgutils.voidptr_t)
    member = struct.member(name)
    if not isinstance(member, property):
        return base
    getter, signature = _getter(context.typing_context, struct, member)
    call = context.get_function(getter, signature)
    context.add_linking_libs(getattr(call, "libs", ()))
    return call(builder, [base])


def _stored_as(struct: Struct, field: Number) -> Any:
    if struct.record.lanes:
        return types.int32
    return types.float64 if field.kind == "float" else types.int64


def _view(context: Any, builder: Any, struct: Struct, base: Any, field: Inline | Borrowed) -> Any:
    kind = struct.type_of(field)
    item = context.get_data_type(kind.dtype)
    size = context.get_abi_sizeof(item)
    if isinstance(field, Inline):
        data, shape = _at(builder, base, field.offset, item), list(map(INT, field.shape))
    else:
        data = _load(builder, base, field.offset, item.as_pointer())
        shape = [
            INT(length) if length else _load(builder, base, field.offset + WORD * n, INT)
            for n, length in enumerate(field.shape, start=1)
        ]
    strides = [INT(size * LANES if struct.record.lanes else size)]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(kind)(context, builder)
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=INT(size), meminfo=None
    )
    return array._getvalue()


@lower_setattr_generic(Struct)
def _set(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    (struct, given), (base, value) = signature.args, args
    field = struct.fields.get(name)
    if not isinstance(field, Number) or not field.writable:
        raise TypingError(f"`{name}` cannot be set here; compiled code sets only its own numbers")
    if struct.record.lanes == WIDTH:
        value = context.cast(builder, value, given, vector)
        store(builder, value, _at(builder, base, field.offset, VECTOR))
        return
    stored = _stored_as(struct, field)
    value = context.cast(builder, value, given, stored)
    builder.store(value, _at(builder, base, field.offset, context.get_value_type(stored)))


@lower_cast(Struct, Struct)
def _from_parent(context: Any, builder: Any, parent: Struct, whole: Struct, base: Any) -> Any:
    if parent.whole != whole:
        raise TypingError("Can't unify two different objects")
    return base


def parent_of(owner: type) -> Any:
    """What `super()` means in a method of `owner`, as a function of `self`."""

    @intrinsic
    def parent(typing: Any, struct: Any) -> Any:
        above = Struct(struct.record, struct.program, owner)
        return above(struct), lambda context, builder, signature, args: args[0]

    return parent


def _part(lanes: int) -> Any:
    @intrinsic
    def part(typing: Any, rows: Any, first: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.gep(args[0], [builder.mul(args[1], INT(LANE.width // 8))], inbounds=True)

        kind = Struct(dataclasses.replace(rows.record, lanes=lanes), rows.program)
        return kind(rows, types.int64), emit

    return part


# Of a position that has lanes: one game, or as many games from that one on as fit a vector.
one_lane, some_lanes = _part(1), _part(WIDTH)


def _row_at(builder: Any, rows: Any, index: Any) -> Any:
    return _at(builder, rows, builder.mul(index, INT(ROW_BYTES)), VECTOR)


@intrinsic
def row(typing: Any, rows: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_row_at(builder, *args), align=4)

    return vector(rows, types.int64), emit


@intrinsic
def set_row(typing: Any, rows: Any, index: Any, value: Vector) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        store(builder, args[2], _row_at(builder, *args[:2]))

    return types.void(rows, types.int64, vector), emit


@intrinsic
def call(typing: Any, address: Any, state: Any, turn: Any) -> Any:
    """Call the machine code of an `Entry`, or a callback, at `address`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(INT, [arg.type for arg in args[1:]])
        return builder.call(builder.inttoptr(args[0], kind.as_pointer()), args[1:])

    return types.int64(types.int64, types.int64, turn), emit

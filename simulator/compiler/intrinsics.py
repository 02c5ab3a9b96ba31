"""What the simulator's own compiled code can do beyond Python: addresses, bits and vectors.

A vector has `WIDTH` lanes of 32 bits. Its arithmetic wraps, `>>` is unsigned, and a comparison is
signed and gives a mask: all bits in a lane, or none.
"""

from itertools import compress
from typing import Any

import numpy as np

from simulator.compiler.ir import BIT, FLOAT, INT, POINTER, Word, integer
from simulator.compiler.machine_code import has_feature
from simulator.compiler.trusted import MASK, VECTOR, WIDTH, Array, Trusted, intrinsic, item_type
from simulator.compiler.values import Struct

_WIDE, _POINTERS = f"<{WIDTH} x i64>", f"<{WIDTH} x ptr>"
# By a bit for each lane: the order that brings those lanes to the front.
_PACKED = np.array(
    [
        [*compress(range(WIDTH), (bits >> lane & 1 for lane in range(WIDTH))), *[0] * WIDTH][:WIDTH]
        for bits in range(1 << WIDTH)
    ],
    np.uint8,
)


@intrinsic
def call(t: Trusted, function: Any, *args: Any) -> Word:
    """Call the C function at an address, with integers and structures."""
    pointer = t.code.cast("inttoptr", t.word(function), POINTER)
    words = (arg.address if isinstance(arg, Struct) else t.word(arg) for arg in args)
    return t.code.value(INT, f"call i64 {pointer.name}({', '.join(map(str, words))})")


@intrinsic
def address_of(t: Trusted, value: Any) -> Word:
    holder = value if isinstance(value, Struct) else t.array(value)
    return t.code.cast("ptrtoint", holder.address, INT)


@intrinsic
def array_at(t: Trusted, address: Any, dtype: str) -> Array:
    return Array(t.code.cast("inttoptr", t.word(address), POINTER), integer(0), (), dtype)


@intrinsic
def bits_as_float(t: Trusted, bits: Any) -> Word:
    return t.code.cast("bitcast", t.word(bits), FLOAT)


@intrinsic
def float_as_bits(t: Trusted, value: Any) -> Word:
    return t.code.cast("bitcast", t.word(value, FLOAT), INT)


@intrinsic
def count_bits(t: Trusted, bits: Word) -> Word:
    return t.code.intrinsic(INT, "ctpop.i64", bits)


@intrinsic
def lowest_bit(t: Trusted, bits: Word) -> Word:
    return t.code.intrinsic(INT, "cttz.i64", bits, Word(BIT, "true"))


@intrinsic
def spread(t: Trusted, value: Any) -> Word:
    """A vector with the value in every lane."""
    return t.word(value, VECTOR)


@intrinsic
def lane_numbers(t: Trusted) -> Word:
    return Word(VECTOR, f"<{', '.join(f'i32 {lane}' for lane in range(WIDTH))}>")


def _place(t: Trusted, array: Any, start: Any) -> Word:
    return t.code.at(t.array(array).address, t.word(start), "i32")


@intrinsic
def load(t: Trusted, array: Any, start: Any) -> Word:
    return t.code.load(VECTOR, _place(t, array, start))


@intrinsic
def store(t: Trusted, array: Any, start: Any, value: Any) -> None:
    # As volatile, or LLVM makes a masked store of a `where`, which AMD's AVX2 does very slowly.
    t.code.do(f"store volatile {t.word(value, VECTOR)}, {_place(t, array, start)}, align 4")


def _is_set(t: Trusted, mask: Any) -> Word:
    return t.code.value(MASK, f"icmp slt {t.word(mask, VECTOR)}, zeroinitializer")


@intrinsic
def where(t: Trusted, mask: Any, chosen: Any, otherwise: Any) -> Word:
    return t.code.select(_is_set(t, mask), t.word(chosen, VECTOR), t.word(otherwise, VECTOR))


@intrinsic
def as_bits(t: Trusted, mask: Any) -> Word:
    """A bit for each lane of a mask."""
    return t.code.cast("zext", t.code.cast("bitcast", _is_set(t, mask), f"i{WIDTH}"), INT)


@intrinsic
def high_product(t: Trusted, a: Any, b: Any) -> Word:
    """The upper 32 bits of the unsigned product."""
    wide = [t.code.cast("zext", t.word(side, VECTOR), _WIDE) for side in (a, b)]
    high = t.code.value(_WIDE, f"lshr {t.code.reckon('mul', *wide)}, splat (i64 32)")
    return t.code.cast("trunc", high, VECTOR)


@intrinsic
def gather(t: Trusted, table: Any, indices: Word) -> Word:
    """Look each lane up in an array of `int32`, or of `uint8` with three bytes to spare."""
    array = t.array(table)
    item = item_type(array.dtype)
    places = t.code.value(_POINTERS, f"getelementptr {item}, {array.address}, {indices}")
    every, nothing = Word(MASK, "splat (i1 true)"), Word(VECTOR, "poison")
    name = f"masked.gather.v{WIDTH}i32.v{WIDTH}p0"
    found = t.code.intrinsic(VECTOR, name, places, Word("i32", "1"), every, nothing)
    return found if item == "i32" else t.code.reckon("and", found, t.word(255, VECTOR))


def _permuted(t: Trusted, lanes: Word, order: Word) -> Word:
    if has_feature("avx2"):
        return t.code.intrinsic(VECTOR, "x86.avx2.permd", lanes, order)
    result = Word(VECTOR, "poison")
    for lane in range(WIDTH):
        index = t.code.value("i32", f"extractelement {order}, i32 {lane}")
        index = t.code.reckon("and", index, Word("i32", str(WIDTH - 1)))
        found = t.code.value("i32", f"extractelement {lanes}, {index}")
        result = t.code.value(VECTOR, f"insertelement {result}, {found}, i32 {lane}")
    return result


@intrinsic
def pick(t: Trusted, lanes: Word, indices: Word) -> Word:
    """Look each lane up in a vector, by its index modulo the width."""
    return _permuted(t, lanes, indices)


@intrinsic
def packed(t: Trusted, lanes: Any, bits: Word) -> Word:
    """A vector that starts with the lanes whose bits are set."""
    row = t.code.load(f"<{WIDTH} x i8>", t.item(_PACKED, bits).address)
    return _permuted(t, t.word(lanes, VECTOR), t.code.cast("zext", row, VECTOR))

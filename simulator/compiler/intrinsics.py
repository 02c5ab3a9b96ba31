"""What the simulator's own compiled code can do beyond Python: addresses, bits and vectors."""

from typing import Any

import numpy as np

from simulator.compiler.ir import FLOAT, INT, POINTER, Word, integer
from simulator.compiler.machine_code import AVX2, instruction_set
from simulator.compiler.trusted import MASK, VECTOR, WIDTH, Array, Lanes, Trusted, intrinsic
from simulator.compiler.values import Struct

_PAIRS = f"<{WIDTH // 2} x i64>"


def _to_the_front(bits: int) -> list[int]:
    """The order that brings the lanes with these bits to the front."""
    chosen = [lane for lane in range(WIDTH) if bits >> lane & 1]
    return chosen + [0] * (WIDTH - len(chosen))


_TO_THE_FRONT = np.array([_to_the_front(bits) for bits in range(1 << WIDTH)], np.int32)


@intrinsic
def call(t: Trusted, function: Any, *args: Any) -> Word:
    """Call the C function at an address, with integers and structures."""
    pointer = t.code.cast("inttoptr", t.word(function), POINTER)
    words = (arg.address if isinstance(arg, Struct) else t.word(arg) for arg in args)
    return t.code.value(INT, f"call i64 {pointer.name}({', '.join(map(str, words))})")


@intrinsic
def address_of(t: Trusted, struct: Struct) -> Word:
    return t.code.cast("ptrtoint", struct.address, INT)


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
    return t.code.intrinsic(INT, "ctpop.i64", t.word(bits))


@intrinsic
def spread(t: Trusted, value: Any) -> Word:
    """A vector with the value in every lane."""
    return t.word(value, VECTOR)


@intrinsic
def lanes_from(t: Trusted, first: Any) -> Lanes:
    return Lanes(t.word(first))


def _is_set(t: Trusted, mask: Any) -> Word:
    return t.code.value(MASK, f"icmp slt {t.word(mask, VECTOR)}, zeroinitializer")


@intrinsic
def where(t: Trusted, mask: Any, chosen: Any, otherwise: Any) -> Word:
    return t.code.select(_is_set(t, mask), t.word(chosen, VECTOR), t.word(otherwise, VECTOR))


@intrinsic
def as_bits(t: Trusted, mask: Any) -> Word:
    """A bit for each lane of a mask."""
    return t.code.cast("zext", t.code.cast("bitcast", _is_set(t, mask), f"i{WIDTH}"), INT)


def _in_each_pair(value: int) -> Word:
    return Word(_PAIRS, f"<{', '.join([f'i64 {value}'] * (WIDTH // 2))}>")


@intrinsic
def high_product(t: Trusted, a: Any, b: Any) -> Word:
    """The upper 32 bits of the unsigned product."""
    # Even and odd lanes apart, since that needs no shuffle across a register's halves.
    code, pairs = t.code, [t.code.cast("bitcast", t.word(side, VECTOR), _PAIRS) for side in (a, b)]
    low, shift = _in_each_pair(2**32 - 1), _in_each_pair(32)
    even = code.reckon("mul", *(code.reckon("and", side, low) for side in pairs))
    odd = code.reckon("mul", *(code.reckon("lshr", side, shift) for side in pairs))
    order = (lane + (WIDTH if lane % 2 else 1) for lane in range(WIDTH))
    return t.shuffled(code.cast("bitcast", even, VECTOR), code.cast("bitcast", odd, VECTOR), order)


@intrinsic
def pick(t: Trusted, table: Any, indices: Word) -> Word:
    """Look each lane up in a vector, by its index modulo the width."""
    return _picked(t, t.word(table, VECTOR), indices)


@intrinsic
def only(t: Trusted, bits: Any, vector: Any) -> Word:
    """The lanes whose bits are set, brought to the front. The rest repeat the first of all."""
    order = t.code.load(VECTOR, t.item(t.constant(_TO_THE_FRONT), bits).address)
    if isinstance(vector, Lanes):
        return t.code.reckon("add", order, t.word(vector.first, VECTOR))
    return _picked(t, t.word(vector, VECTOR), order)


def _picked(t: Trusted, table: Word, indices: Word) -> Word:
    if instruction_set() is AVX2:
        return t.code.intrinsic(VECTOR, "x86.avx2.permd", table, indices)
    result = Word(VECTOR, "poison")
    for lane in range(WIDTH):
        index = t.code.value("i32", f"extractelement {indices}, i32 {lane}")
        index = t.code.reckon("and", index, Word("i32", str(WIDTH - 1)))
        found = t.code.value("i32", f"extractelement {table}, {index}")
        result = t.code.value(VECTOR, f"insertelement {result}, {found}, i32 {lane}")
    return result

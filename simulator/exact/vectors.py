"""Floats side by side, in compiled code. Each lane is rounded just as a single float is."""

from typing import Any

from simulator.compiler.ir import FLOAT, Word
from simulator.compiler.trusted import Trusted, intrinsic

LANES = 16
_VECTOR, _MASK = f"<{LANES} x {FLOAT}>", f"<{LANES} x i1>"


def _spread(t: Trusted, value: Any) -> Word:
    """A vector as it is, or a number in every lane."""
    if isinstance(value, Word) and value.type == _VECTOR:
        return value
    first = t.code.value(_VECTOR, f"insertelement {_VECTOR} poison, {t.word(value, FLOAT)}, i32 0")
    return t.code.value(_VECTOR, f"shufflevector {first}, {first}, <{LANES} x i32> zeroinitializer")


spread = intrinsic(_spread)


def _place(t: Trusted, array: Any, start: Any) -> Word:
    return t.code.at(t.array(array).address, t.word(start), FLOAT)


@intrinsic
def load(t: Trusted, array: Any, start: Any) -> Word:
    return t.code.value(_VECTOR, f"load {_VECTOR}, {_place(t, array, start)}, align 8")


@intrinsic
def store(t: Trusted, array: Any, start: Any, value: Word) -> None:
    t.code.do(f"store {value}, {_place(t, array, start)}, align 8")


@intrinsic
def plus(t: Trusted, a: Word, b: Word) -> Word:
    return t.code.reckon("fadd", a, b)


@intrinsic
def times(t: Trusted, a: Any, b: Word) -> Word:
    return t.code.reckon("fmul", _spread(t, a), b)


@intrinsic
def as_single(t: Trusted, lanes: Word) -> Word:
    """Rounded to 32 bits."""
    return t.code.cast("fpext", t.code.cast("fptrunc", lanes, f"<{LANES} x float>"), _VECTOR)


def _choose(t: Trusted, test: str, *values: Any) -> Word:
    a, b, then, otherwise = (_spread(t, value) for value in values)
    return t.code.select(t.code.value(_MASK, f"fcmp {test} {a}, {b.name}"), then, otherwise)


@intrinsic
def larger(t: Trusted, a: Word, b: Any) -> Word:
    return _choose(t, "ogt", a, b := _spread(t, b), a, b)


@intrinsic
def if_larger(t: Trusted, a: Any, b: Any, then: Any, otherwise: Any) -> Word:
    return _choose(t, "ogt", a, b, then, otherwise)


@intrinsic
def if_equal(t: Trusted, a: Any, b: Any, then: Any, otherwise: Any) -> Word:
    return _choose(t, "oeq", a, b, then, otherwise)

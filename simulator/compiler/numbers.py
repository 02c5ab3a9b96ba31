"""Python's numbers in machine code: a tag that says the type, and 64 bits.

These functions are compiled as trusted code. Each gives a tag and bits for the plain cases, in
which the machine and Python must agree, and `UNKNOWN` for the rest, which Python then works out.
Integers stay below 2 ** 53, so each is exactly a float as well.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from simulator.compiler.intrinsics import array_at, bits_as_float, call, float_as_bits

NONE, BOOL, WHOLE, REAL = range(4)  # a tag's kind
KIND, NUMPY = 3, 4
UNSET, TEXT, UNKNOWN = 4, 8, -1
_SMALL = 8  # the first tag of NumPy's narrower types, of which each has four to itself
_SMALL_INTEGERS = np.int8, np.int16, np.int32, np.uint8, np.uint16, np.uint32
TAGS: dict[type, int] = {
    type(None): NONE,
    bool: BOOL,
    int: WHOLE,
    float: REAL,
    np.bool_: NUMPY | BOOL,
    np.int64: NUMPY | WHOLE,
    np.float64: NUMPY | REAL,
    str: TEXT,
    np.float32: _SMALL | REAL,
    **{small: (_SMALL + 4 * number) | WHOLE for number, small in enumerate(_SMALL_INTEGERS)},
}
LIMIT = 2**53
Tagged = tuple[int, int]


def reckoned(
    plainly: Callable[..., Tagged], python: int, operation: int, s: int, a: int, t: int, b: int
) -> Tagged:
    """`python` is the address of three words: a function that asks Python, and room for its answer.

    What the function returns would be rubbish after a Ctrl-C within it.
    """
    # Two ints are so usual that it pays to test for them first, where the tags are not constants.
    tag, bits = plainly(WHOLE, a, WHOLE, b) if s == WHOLE and t == WHOLE else plainly(s, a, t, b)
    if tag == UNKNOWN:
        line = array_at(python, "int64")
        line[1] = UNKNOWN
        call(line[0], operation, s, a, t, b)
        tag, bits = line[1], line[2]
    return tag, bits


def never(s: int, a: int, t: int, b: int) -> Tagged:
    return UNKNOWN, 0


def _is_plain(tag: int) -> bool:
    """NumPy's bools and small types have arithmetic of their own."""
    return (tag < _SMALL) & (tag & KIND != NONE) & (tag != NUMPY | BOOL)


def _are_whole(s: int, t: int) -> bool:
    return _is_plain(s) & _is_plain(t) & (s & KIND != REAL) & (t & KIND != REAL)


def _float(tag: int, bits: int) -> Any:
    return bits_as_float(bits) if tag & KIND == REAL else float(bits)


def _whole(value: int, tags: int) -> Tagged:
    return (WHOLE | tags & NUMPY if -LIMIT < value < LIMIT else UNKNOWN), value


def _real(value: float, s: int, t: int) -> Tagged:
    tag = REAL | (s | t) & NUMPY if _is_plain(s) & _is_plain(t) else UNKNOWN
    return tag, float_as_bits(value)


def add(s: int, a: int, t: int, b: int) -> Tagged:
    return _whole(a + b, s | t) if _are_whole(s, t) else _real(_float(s, a) + _float(t, b), s, t)


def subtract(s: int, a: int, t: int, b: int) -> Tagged:
    return _whole(a - b, s | t) if _are_whole(s, t) else _real(_float(s, a) - _float(t, b), s, t)


def multiply(s: int, a: int, t: int, b: int) -> Tagged:
    product = _float(s, a) * _float(t, b)
    if _are_whole(s, t):
        return _whole(a * b if abs(product) < LIMIT else LIMIT, s | t)
    return _real(product, s, t)


def divide(s: int, a: int, t: int, b: int) -> Tagged:
    return _real(_float(s, a) / _float(t, b), s, t) if _float(t, b) != 0 else (UNKNOWN, 0)


def floor_divide(s: int, a: int, t: int, b: int) -> Tagged:
    if _are_whole(s, t) & (b > 0):
        return _whole(a // b if a >= 0 else -((b - 1 - a) // b), s | t)
    return UNKNOWN, 0


def remainder(s: int, a: int, t: int, b: int) -> Tagged:
    tag, quotient = floor_divide(s, a, t, b)
    return tag, a - quotient * b


def power(s: int, a: int, t: int, b: int) -> Tagged:
    return multiply(s, a, s, a) if _are_whole(s, t) & (t == WHOLE) & (b == 2) else (UNKNOWN, 0)


def _bitwise(value: int, s: int, t: int) -> Tagged:
    if (s == BOOL) & (t == BOOL):
        return BOOL, value
    return _whole(value, s | t) if _are_whole(s, t) else (UNKNOWN, 0)


def both(s: int, a: int, t: int, b: int) -> Tagged:
    return _bitwise(a & b, s, t)


def either(s: int, a: int, t: int, b: int) -> Tagged:
    return _bitwise(a | b, s, t)


def shift_left(s: int, a: int, t: int, b: int) -> Tagged:
    is_small = (abs(a) < 2**31) & (0 <= b < 31)
    return _whole(a << b, s | t) if _are_whole(s, t) & is_small else (UNKNOWN, 0)


def shift_right(s: int, a: int, t: int, b: int) -> Tagged:
    return _whole(a >> b, s | t) if _are_whole(s, t) & (0 <= b < 64) else (UNKNOWN, 0)


def _verdict(holds: bool, s: int, t: int) -> Tagged:
    return (BOOL | (s | t) & NUMPY if _is_plain(s) & _is_plain(t) else UNKNOWN), holds


def less(s: int, a: int, t: int, b: int) -> Tagged:
    return _verdict(a < b if _are_whole(s, t) else _float(s, a) < _float(t, b), s, t)


def at_most(s: int, a: int, t: int, b: int) -> Tagged:
    return _verdict(a <= b if _are_whole(s, t) else _float(s, a) <= _float(t, b), s, t)


def more(s: int, a: int, t: int, b: int) -> Tagged:
    return less(t, b, s, a)


def at_least(s: int, a: int, t: int, b: int) -> Tagged:
    return at_most(t, b, s, a)


def equal(s: int, a: int, t: int, b: int) -> Tagged:
    are_pythons = ((s <= REAL) | (s == TEXT)) & ((t <= REAL) | (t == TEXT))
    if are_pythons & ((s & KIND == NONE) | (t & KIND == NONE)):
        return BOOL, (s == t) & (a == b)
    return _verdict(a == b if _are_whole(s, t) else _float(s, a) == _float(t, b), s, t)


def unequal(s: int, a: int, t: int, b: int) -> Tagged:
    tag, holds = equal(s, a, t, b)
    return tag, not holds


def negated(s: int, a: int, t: int, b: int) -> Tagged:
    return _whole(-a, s) if _are_whole(s, s) else _real(bits_as_float(a ^ -(2**63)), s, s)


def size(s: int, a: int, t: int, b: int) -> Tagged:
    return _whole(abs(a), s) if _are_whole(s, s) else _real(abs(bits_as_float(a)), s, s)


def is_true(s: int, a: int, t: int, b: int) -> Tagged:
    """The empty text is number 0."""
    return BOOL, (bits_as_float(a) != 0 if s & KIND == REAL else a != 0)


def as_real(s: int, a: int, t: int, b: int) -> Tagged:
    return (REAL if s & KIND else UNKNOWN), float_as_bits(_float(s, a))


def as_whole(s: int, a: int, t: int, b: int) -> Tagged:
    if s & KIND == REAL:
        return (WHOLE, int(bits_as_float(a))) if abs(bits_as_float(a)) < LIMIT else (UNKNOWN, 0)
    return (WHOLE if s & KIND else UNKNOWN), a


def floor(s: int, a: int, t: int, b: int) -> Tagged:
    if ((s == REAL) | (s == WHOLE)) & (abs(_float(s, a)) < LIMIT):
        return WHOLE, math.floor(_float(s, a))
    return UNKNOWN, 0


def _real_where(is_safe: bool, s: int, value: Any) -> Tagged:
    """Python calls the same C library. It is left to say what happens at the edges."""
    return (REAL if is_safe & ((s == REAL) | (s == WHOLE)) else UNKNOWN), float_as_bits(value)


def exponential(s: int, a: int, t: int, b: int) -> Tagged:
    return _real_where(abs(_float(s, a)) < 700, s, math.exp(_float(s, a)))


def logarithm(s: int, a: int, t: int, b: int) -> Tagged:
    return _real_where(_float(s, a) > 0, s, math.log(_float(s, a)))


def root(s: int, a: int, t: int, b: int) -> Tagged:
    return _real_where(_float(s, a) > 0, s, math.sqrt(_float(s, a)))


def nearest(s: int, a: int, t: int, b: int) -> Tagged:
    """Halves go to the even neighbour."""
    tag, below = floor(s, a, t, b)
    half = below + 0.5
    if abs(below) >= LIMIT // 4:
        return UNKNOWN, 0
    return tag, below + ((_float(s, a) > half) | (_float(s, a) == half) & (below & 1))

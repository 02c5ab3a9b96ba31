"""Operations on tagged numbers: in machine code where that is plain, and otherwise by Python."""

import ast
import ctypes
import math
import struct
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from inspect import isbuiltin
from typing import Any

import numpy as np

from simulator.common.cache import cached_bytes, own_source
from simulator.compiler import numbers
from simulator.compiler.block import Block
from simulator.compiler.ir import INT, Word, integer
from simulator.compiler.machine_code import instruction_set
from simulator.compiler.numbers import KIND, LIMIT, REAL, TAGS, TEXT, UNKNOWN
from simulator.compiler.operators import OPERATORS
from simulator.compiler.trusted import Trusted
from simulator.compiler.values import Composite

PAIR = "{i64, i64}"
_TYPES = {tag: kind for kind, tag in TAGS.items()}
_PLAINLY: dict[Callable[..., Any], Callable[..., Any]] = {
    OPERATORS[ast.Add]: numbers.add,
    OPERATORS[ast.Sub]: numbers.subtract,
    OPERATORS[ast.Mult]: numbers.multiply,
    OPERATORS[ast.Div]: numbers.divide,
    OPERATORS[ast.FloorDiv]: numbers.floor_divide,
    OPERATORS[ast.Mod]: numbers.remainder,
    OPERATORS[ast.Pow]: numbers.power,
    OPERATORS[ast.BitAnd]: numbers.both,
    OPERATORS[ast.BitOr]: numbers.either,
    OPERATORS[ast.LShift]: numbers.shift_left,
    OPERATORS[ast.RShift]: numbers.shift_right,
    OPERATORS[ast.Eq]: numbers.equal,
    OPERATORS[ast.NotEq]: numbers.unequal,
    OPERATORS[ast.Lt]: numbers.less,
    OPERATORS[ast.LtE]: numbers.at_most,
    OPERATORS[ast.Gt]: numbers.more,
    OPERATORS[ast.GtE]: numbers.at_least,
    OPERATORS[ast.USub]: numbers.negated,
    abs: numbers.size,
    bool: numbers.is_true,
    float: numbers.as_real,
    int: numbers.as_whole,
    round: numbers.nearest,
    math.floor: numbers.floor,
    math.exp: numbers.exponential,
    math.log: numbers.logarithm,
    math.sqrt: numbers.root,
}
_OF_SEQUENCES = {"dist", "frexp", "fsum", "modf", "prod", "sumprod"}
FUNCTIONS = {
    *(abs, bool, float, int, pow, round),
    *(f for name, f in vars(math).items() if isbuiltin(f) and name not in _OF_SEQUENCES),
    *(np.abs, np.ceil, np.exp, np.floor, np.log, np.maximum, np.minimum, np.sqrt, np.tanh),
}


@dataclass(frozen=True)
class Number(Composite):
    noun = "a number, a text or None"
    tag: Word
    bits: Word


def whole(word: Word) -> Number:
    return Number(integer(numbers.WHOLE), word)


def plain_way(operation: Callable[..., Any], arguments: int) -> Callable[..., Any]:
    takes_two = operation in OPERATORS.values() and operation is not OPERATORS[ast.USub]
    if takes_two != (arguments == 2):
        return numbers.never
    return _PLAINLY.get(operation, numbers.never)


@cache
def subroutine(function: Any, fixed: tuple[Any, ...], arguments: int) -> tuple[str, list[str]]:
    """Trusted code that gives two integers: its symbol, and the text that it needs."""
    symbol = "@" + ".".join(part.__name__ for part in (function, *fixed))

    def write() -> bytes:
        return "\0".join(_written(symbol, function, fixed, arguments)).encode()

    # Those in `numbers` follow from the simulator's own code, and are most of a bot's assembly.
    is_ours = all(vars(numbers).get(part.__name__) is part for part in (function, *fixed))
    name = f"{own_source()[:32]}-{instruction_set().cpu}-{arguments}{symbol}"
    text = cached_bytes("assembly", name, write) if is_ours else write()
    return symbol, text.decode().split("\0")


def _written(symbol: str, function: Any, fixed: tuple[Any, ...], arguments: int) -> list[str]:
    translator, words = Trusted(Block(set())), [Word(INT, f"%a{n}") for n in range(arguments)]
    result, pair = translator.inline(function, [*fixed, *words], {}), Word(PAIR, "poison")
    for index, part in enumerate(result if type(result) is tuple else (numbers.WHOLE, result)):
        pair = translator.code.value(PAIR, f"insertvalue {pair}, {translator.word(part)}, {index}")
    translator.code.end(f"ret {pair}")
    head = f"internal {PAIR} {symbol}({', '.join(map(str, words))}) alwaysinline"
    return [*translator.code.needs, translator.code.text(head)]


class Python:
    """Works out for compiled code what is not plain. `line` is how that code reaches it."""

    def __init__(self) -> None:
        self._texts = {"": 0}
        self._operations: dict[tuple[Callable[..., Any], int], int] = {}
        self._callback = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 5)(self._work_out)
        self.line = np.array([ctypes.cast(self._callback, ctypes.c_void_p).value, 0, 0], np.int64)

    def number_of(self, operation: Callable[..., Any], arguments: int) -> int:
        return self._operations.setdefault((operation, arguments), len(self._operations))

    def tagged(self, value: Any) -> tuple[int, int]:
        """The tag is `UNKNOWN` for a value that has none."""
        tag = TAGS.get(type(value), UNKNOWN)
        if tag in (UNKNOWN, numbers.NONE):
            return tag, 0
        if tag == TEXT:
            return tag, self._texts.setdefault(value, len(self._texts))
        if tag & KIND == REAL:
            return tag, struct.unpack("q", struct.pack("d", value))[0]
        return (tag, int(value)) if abs(int(value)) < LIMIT else (UNKNOWN, 0)

    def _untagged(self, tag: int, bits: int) -> Any:
        if tag == TEXT:
            return list(self._texts)[bits]
        value = struct.unpack("d", struct.pack("q", bits))[0] if tag & KIND == REAL else bits
        return _TYPES[tag](value) if tag else None

    def _work_out(self, number: int, s: int, a: int, t: int, b: int) -> None:
        operation, arguments = list(self._operations)[number]
        values = (self._untagged(s, a), self._untagged(t, b))[:arguments]
        with suppress(Exception):
            if operation is math.copysign and math.isnan(values[-1]):
                return  # the machine's NaN need not have the sign of Python's
            result = operation(*values)
            if not isinstance(result, str) or result in self._texts:
                self.line[1:] = self.tagged(result)

"""The simulator's own loops: integers of 64 bits, floats, vectors and arrays, with no checks.

Such code promises never to index with a negative number, nor to divide one with `//` or `%`. The
bools and texts of its objects are constants, and a `raise` ends the whole call with `FAILED`.

A vector has `WIDTH` lanes of 32 bits. Its arithmetic wraps, `>>` is unsigned, and a comparison is
signed and gives a mask: all bits in a lane, or none. As an index it works as in NumPy, except that
a table's rows come back as one vector for each column.
"""

import ast
import ctypes
import hashlib
import math
import struct
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from types import FunctionType
from typing import Any

import numpy as np

from simulator.compiler.block import Block
from simulator.compiler.ir import BIT, FLOAT, INT, POINTER, Word, integer
from simulator.compiler.layout import Constant, address_offset, number_offset
from simulator.compiler.operators import OPERATORS
from simulator.compiler.translator import BLOCK, MISSING, Translator, range_of, struct_field
from simulator.compiler.values import Composite, Mismatch, Struct

FAILED = -1
WIDTH = 8  # lanes in a vector
VECTOR = f"<{WIDTH} x i32>"
MASK = f"<{WIDTH} x i1>"

# LLVM's instructions, for integers and for floats.
_INSTRUCTIONS: dict[type, tuple[str, str]] = {
    ast.Add: ("add", "fadd"),
    ast.Sub: ("sub", "fsub"),
    ast.Mult: ("mul", "fmul"),
    ast.Div: ("", "fdiv"),
    ast.FloorDiv: ("udiv", ""),
    ast.Mod: ("urem", ""),
    ast.BitAnd: ("and", ""),
    ast.BitOr: ("or", ""),
    ast.BitXor: ("xor", ""),
    ast.LShift: ("shl", ""),
    ast.RShift: ("ashr", ""),
    ast.Eq: ("icmp eq", "fcmp oeq"),
    ast.NotEq: ("icmp ne", "fcmp une"),
    ast.Lt: ("icmp slt", "fcmp olt"),
    ast.LtE: ("icmp sle", "fcmp ole"),
    ast.Gt: ("icmp sgt", "fcmp ogt"),
    ast.GtE: ("icmp sge", "fcmp oge"),
}


@dataclass(frozen=True)
class Array(Composite):
    """A contiguous array. All lengths but the first are constants."""

    address: Word
    length: Word
    inner: tuple[int, ...]
    dtype: str


@dataclass(frozen=True)
class Lanes(Composite):
    """The vector of the numbers from `first` on, which as an index needs only one load."""

    first: Word


def vectors(count: int, firsts: Any = None) -> Iterable[Any]:
    """For compiled loops: the `Lanes` that cover so many items, or so many from these `firsts`."""
    raise NotImplementedError


def item_type(dtype: str) -> str:
    kind = np.dtype(dtype)
    return {4: "float", 8: FLOAT}[kind.itemsize] if kind.kind == "f" else f"i{8 * kind.itemsize}"


def load_item(translator: Translator, dtype: str, place: Word) -> Word:
    """An array's item, widened to 64 bits."""
    word, kind = translator.code.load(item_type(dtype), place), np.dtype(dtype).kind
    how = {"f": "fpext", "i": "sext"}.get(kind, "zext")
    return translator.code.cast(how, word, FLOAT if kind == "f" else INT)


def intrinsic(write: Callable[..., Any]) -> Callable[..., Any]:
    """A function for compiled code only, given as `write(translator, *arguments)`."""

    def only_compiled(*_: Any) -> Any:
        raise NotImplementedError(f"{write.__name__} exists only in compiled code")

    vars(only_compiled)["write"] = write
    return only_compiled


class Trusted(Translator):
    def __init__(self, block: Block) -> None:
        super().__init__(block)
        self.touched: set[int] = set()  # the ids of the attributes that it has used
        self._last_load: tuple[Any, ...] = None, 0, None  # a vector, when, and from where

    def word(self, value: Any, type: str = "") -> Word:
        if isinstance(value, Lanes):
            return self.code.reckon("add", self.word(value.first, VECTOR), _vector_of(range(WIDTH)))
        if isinstance(value, float):
            value = Word(FLOAT, f"0x{struct.pack('>d', value).hex()}")
        elif not isinstance(value, Word):
            value = integer(value)
        return self.fitted(value, type or value.type)

    def fitted(self, word: Word, type: str) -> Word:
        if (word.type, type) == (INT, FLOAT):
            return self.code.cast("sitofp", word, FLOAT)
        if (word.type, type) == (INT, VECTOR):
            lane = self.code.cast("trunc", word, "i32")
            first = self.code.value(VECTOR, f"insertelement {VECTOR} poison, {lane}, i32 0")
            return self.shuffled(first, first, [0] * WIDTH)
        return super().fitted(word, type)

    def shuffled(self, a: Word, b: Word, order: Iterable[int]) -> Word:
        """These lanes of two vectors, laid end to end."""
        return self.code.value(VECTOR, f"shufflevector {a}, {b}, {_vector_of(order)}")

    def alike(self, *values: Any) -> list[Word]:
        words = list(map(self.word, values))
        widest = next((w.type for w in words if w.type != INT), INT)
        return [self.fitted(word, widest) for word in words]

    def lifted(self, value: Any) -> Any:
        if type(value) is tuple:
            return tuple(map(self.lifted, value))
        if isinstance(value, np.ndarray):
            return self.array(value)
        return self.word(value) if isinstance(value, int | float) else value

    def truth(self, value: Any) -> Word | bool:
        if not isinstance(value, Word):
            return bool(value)
        if value.type == FLOAT:
            return self.code.value(BIT, f"fcmp une {value}, 0.0")
        return value if value.type == BIT else self.code.test("ne", value, integer(0))

    def fail(self, reason: str) -> None:
        self.code.end(f"ret i64 {FAILED}")

    def operate(self, operator: ast.AST, *sides: Any) -> Any:
        kind, code = type(operator), self.code
        if not any(isinstance(side, Word | Lanes) for side in sides):
            return OPERATORS[kind](*sides)
        if kind is ast.Not:
            return self.operate(ast.Eq(), sides[0], 0)
        if kind is ast.Invert:
            return self.operate(ast.BitXor(), sides[0], -1)
        if kind is ast.USub:
            return self.operate(ast.Mult(), sides[0], -1)
        a, b = self.alike(*sides)
        if kind is ast.Div:
            a, b = self.word(a, FLOAT), self.word(b, FLOAT)
        if kind is ast.RShift and a.type == VECTOR:
            return code.reckon("lshr", a, b)
        for_integers, for_floats = _INSTRUCTIONS[kind]
        how = for_floats if a.type == FLOAT else for_integers
        if not isinstance(operator, ast.cmpop):
            return code.reckon(how, a, b)
        if a.type == VECTOR:  # all bits or none
            return code.cast("sext", code.value(MASK, f"{how} {a}, {b.name}"), VECTOR)
        return code.cast("zext", code.value(BIT, f"{how} {a}, {b.name}"), INT)

    def field(self, holder: Any, name: str, value: Any) -> Any:
        if isinstance(holder, Struct) and (found := struct_field(holder, name)):
            place = self.code.at(holder.address, found[0])
            if issubclass(found[1], ctypes.Array):
                return Array(place, integer(found[1]._length_), (), "int64")
            return self.code.load(INT, place)
        if isinstance(holder, Lanes):
            return holder.first
        if name == "shape":
            array = self.array(holder)
            return array.length, *array.inner
        value = getattr(holder, name)
        if type(value) in (int, float) or (id(holder), name) in self.block.written:
            place = self.code.at(BLOCK, number_offset(self.block, holder, name))
            return self.code.load(FLOAT if type(value) is float else INT, place)
        if not isinstance(value, int | None):
            self.touched.add(id(value))
        if isinstance(value, ctypes.Structure):
            # Unless told, LLVM loads the address anew after every store to a position.
            place = self.code.at(BLOCK, address_offset(self.block, value))
            address = self.code.value(POINTER, f"load ptr, {place}, !invariant.load !{{}}")
            return Struct(address, type(value), _NOTHING_FIXED)
        return value

    def set_attribute(self, holder: Any, name: str, value: Any) -> None:
        if isinstance(holder, Struct) and (found := struct_field(holder, name)):
            self.code.store(self.word(value, INT), self.code.at(holder.address, found[0]))
            return
        before = getattr(holder, name)
        if type(before) not in (int, float):
            self.block.written.add((id(holder), name))
        word = self.word(value, FLOAT if type(before) is float else INT)
        self.code.store(word, self.code.at(BLOCK, number_offset(self.block, holder, name)))

    def array(self, value: Any) -> Array:
        if isinstance(value, Array):
            return value
        if isinstance(value, tuple):
            return self.constant(np.array(value))
        assert value.flags.c_contiguous
        offset = address_offset(self.block, value)
        address = self.code.load(POINTER, self.code.at(BLOCK, offset))
        length = self.code.load(INT, self.code.at(BLOCK, offset + 8))
        return Array(address, length, value.shape[1:], value.dtype.name)

    def constant(self, array: Any) -> Array:
        """A table that is part of the code."""
        content = array.tobytes()
        symbol = f"@table.{hashlib.blake2b(content, digest_size=8).hexdigest()}"
        text = "\\" + content.hex("\\")
        definition = f'{symbol} = private constant [{len(content)} x i8] c"{text}", align 64'
        self.code.needs[definition] = None
        return Array(Word(POINTER, symbol), integer(len(array)), array.shape[1:], array.dtype.name)

    def _within(self, holder: Any, index: Any) -> tuple[Word, tuple[int, ...], str]:
        """The place, shape and type of an item or a row."""
        array, indices = self.array(holder), index if type(index) is tuple else (index,)
        place = array.address
        for depth, one in enumerate(indices):
            offset = self.operate(ast.Mult(), one, math.prod(array.inner[depth:]))
            place = self.code.at(place, self.word(offset, INT), item_type(array.dtype))
        return place, array.inner[len(indices) - 1 :], array.dtype

    def item(self, holder: Any, index: Any) -> Any:
        if isinstance(holder, tuple) and isinstance(index, int):
            return holder[index]
        if isinstance(index, Lanes):
            place = self._within(holder, index.first)[0]
            vector = self.code.load(VECTOR, place)
            self._last_load = vector, len(self.code), place
            return vector
        if isinstance(index, Word) and index.type == VECTOR:
            return self._gathered(holder, index)
        place, shape, dtype = self._within(holder, index)
        if shape:
            return Array(place, integer(shape[0]), shape[1:], dtype)
        return load_item(self, dtype, place)

    def _gathered(self, table: Any, indices: Word) -> Any:
        """A lane at a time, by way of memory: that is faster than a processor's own gather."""
        code, (vector, length, first) = self.code, self._last_load
        if (vector, length) != (indices, len(code)):
            code.store(indices, first := code.cell(VECTOR))
        table = self.array(table)
        item, found = item_type(table.dtype), []
        for lane in range(WIDTH):
            index = code.value("i32", f"load volatile i32, {code.at(first, lane, 'i32')}")
            place = self._within(table, code.cast("zext", index, INT))[0]
            found.append(code.load("<4 x i32>" if table.inner else item, place))
        if table.inner:
            return self._columns(found)
        vector = Word(f"<{WIDTH} x {item}>", "poison")
        for lane, value in enumerate(found):
            vector = code.value(vector.type, f"insertelement {vector}, {value}, i32 {lane}")
        return code.cast("zext", vector, VECTOR)

    def _columns(self, rows: list[Word]) -> tuple[Word, ...]:
        """Of a vector's worth of rows, each of four numbers."""
        evens = 0, 2, 8, 10, 4, 6, 12, 14  # within each half of a register
        odds = tuple(lane + 1 for lane in evens)
        found = [self.shuffled(rows[lane], rows[lane + 4], range(WIDTH)) for lane in range(4)]
        for _ in range(2):
            pairs = found[:2], found[2:]
            found = [self.shuffled(a, b, order) for order in (evens, odds) for a, b in pairs]
        return tuple(found)

    def set_item(self, holder: Any, index: Any, value: Any) -> None:
        if isinstance(index, Lanes):
            # Unless it is volatile, LLVM may make a masked store of it, which is slow on AMD.
            vector, place = self.word(value, VECTOR), self._within(holder, index.first)[0]
            self.code.do(f"store volatile {vector}, {place}, align 4")
            return
        place, shape, dtype = self._within(holder, index)
        if shape:
            raise Mismatch
        is_float = np.dtype(dtype).kind == "f"
        word = self.word(value, FLOAT if is_float else INT)
        narrowed = self.code.cast("fptrunc" if is_float else "trunc", word, item_type(dtype))
        self.code.store(narrowed, place)

    def each(self, node: ast.expr, visit: Callable[[Any], None]) -> None:
        callee = self.value(node.func) if isinstance(node, ast.Call) else None
        if isinstance(node, ast.Call) and callee in (range, vectors):
            args = self.arguments(node)[0]
        if callee is vectors and len(args) == 1:
            self.count(integer(0), self.word(args[0]), WIDTH, lambda first: visit(Lanes(first)))
        elif callee is vectors:
            count, firsts = self.word(args[0]), args[1]
            self.count(integer(0), count, 1, lambda n: visit(Lanes(self.item(firsts, n))))
        elif callee is range:
            start, stop, step = range_of(*args)
            if not isinstance(stop, Constant) or isinstance(start, Word):
                self.count(self.word(start), self.word(stop), step, visit)
            else:
                for index in range(start, stop, step):
                    visit(index)
        else:
            for value in self.value(node):
                visit(value)

    def special_call(self, callee: Any, node: ast.Call) -> Any:
        if isinstance(callee, FunctionType):
            write = vars(callee).get("write")
        else:
            write = _BUILT_IN.get(callee) if callable(callee) else None
        return write(self, *self.arguments(node)[0]) if write else MISSING


_NOTHING_FIXED: dict[str, Any] = {}


def _vector_of(numbers: Iterable[int]) -> Word:
    return Word(VECTOR, f"<{', '.join(f'i32 {number}' for number in numbers)}>")


def _extreme(name: str) -> Callable[..., Word]:
    def write(translator: Trusted, first: Any, second: Any) -> Word:
        a, b = translator.alike(first, second)
        if a.type == FLOAT:
            beyond = translator.operate(ast.Gt() if name == "max" else ast.Lt(), b, a)
            return translator.code.select(translator.code.cast("trunc", beyond, BIT), b, a)
        suffix = INT if a.type == INT else f"v{WIDTH}i32"
        return translator.code.intrinsic(a.type, f"s{name}.{suffix}", a, b)

    return write


def _abs(translator: Trusted, value: Word) -> Word:
    if value.type == FLOAT:
        return translator.code.intrinsic(FLOAT, "fabs.f64", value)
    return translator.code.intrinsic(INT, "abs.i64", value, Word(BIT, "false"))


def _floor(translator: Trusted, value: Word) -> Word:
    return translator.code.cast("fptosi", translator.code.intrinsic(FLOAT, "floor.f64", value), INT)


_BUILT_IN: dict[Any, Callable[..., Any]] = {
    min: _extreme("min"),
    max: _extreme("max"),
    abs: _abs,
    math.floor: _floor,
    **{
        function: lambda t, x, name=function.__name__: t.code.intrinsic(FLOAT, f"{name}.f64", x)
        for function in (math.exp, math.log, math.sqrt)
    },
    int: lambda t, value: t.code.cast("fptosi", t.word(value), INT),
    float: lambda t, value: t.word(value, FLOAT),
    bool: lambda t, value: t.operate(ast.NotEq(), value, 0),
    len: lambda t, value: len(value) if type(value) is tuple else t.array(value).length,
}

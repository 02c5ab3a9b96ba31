"""Where each attribute of an object lies in a block of memory."""

import ctypes
import dataclasses
import inspect
import struct
import sys
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import Enum
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.games.turn import Turn

WORD = 8
LANES = 64  # games played side by side; each word of a position is then a row of 32-bit lanes
ROW_BYTES = 4 * LANES
LANE_BITS = 21  # enough for every public number that a bot reads from a lane
READABLE = 4096  # bytes of any block that compiled code may load before it knows it needs them
_NUMBERS = {bool: "bool", int: "int", float: "float"}
_NUMPY_NUMBERS = {np.bool_: "bool", np.int64: "int", np.float64: "float"}


@dataclass(frozen=True)
class Number:
    offset: int
    kind: str
    writable: bool


@dataclass(frozen=True)
class Inline:
    """An array that lies within the block."""

    offset: int
    dtype: str
    shape: tuple[int, ...]
    writable: bool


@dataclass(frozen=True)
class Borrowed:
    """An array that lies elsewhere. The block holds its address, then its shape."""

    offset: int
    dtype: str
    shape: tuple[int | None, ...]  # the lengths that are compiled in
    writable: bool


@dataclass(frozen=True)
class Constant:
    """A value that is compiled in."""

    value: Any


@dataclass(frozen=True)
class Refused:
    reason: str


@dataclass(frozen=True)
class Record:
    """An object. One that is nested in another shares its block."""

    cls: type = field(repr=False)
    fields: tuple[tuple[str, Any], ...]
    lanes: int = 0  # how many lanes a value covers; 0 for plain words


@dataclass(frozen=True)
class Pointer:
    offset: int
    record: Record


def is_constant(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(is_constant, value))
    if type(value) is int:
        return -(2**63) <= value < 2**63
    return value is None or type(value) in (bool, float, str) or isinstance(value, np.number)


def as_array(value: Any) -> NDArray[Any] | None:
    """Arrays, lists and long tuples of numbers, as compiled code holds them."""
    if isinstance(value, list) or (type(value) is tuple and len(value) > 5):
        try:
            value = np.array(value)
        except (ValueError, TypeError):
            return None
        if not value.size:
            return None
    if type(value) in (np.ndarray, np.memmap) and value.dtype.kind in "biuf" and value.ndim:
        return np.ascontiguousarray(value) if value.dtype.isnative else None
    return None


def is_plain_object(value: Any) -> bool:
    if isinstance(value, type | ModuleType | Enum | dict | list | np.ndarray) or callable(value):
        return False
    if type(value).__module__.partition(".")[0] in sys.stdlib_module_names - {"types"}:
        return False  # such as a `random.Random`, whose state is not in its attributes
    return isinstance(value, Turn) or (
        hasattr(value, "__dict__") and not inspect.isdatadescriptor(value)
    )


def describe(value: Any) -> str:
    """What a value that does not compile is, and what would."""
    if type(value) is int:
        return "an integer past 64 bits; a float compiles"
    if isinstance(value, ModuleType) or callable(value):
        return "not available in compiled code; use it in `prepare` and keep the result in an array"
    if isinstance(value, list):
        return "a list that is empty or not all numbers; a NumPy array of fixed size compiles"
    return f"a {type(value).__name__}; numbers, tuples and NumPy arrays compile"


def constants(value: Any, names: Collection[str]) -> Record | Constant:
    """A frozen dataclass, such as the rules, compiled in as far as it is read."""
    if not dataclasses.is_dataclass(value):
        return Constant(value)
    read = (name for name in vars(value) if name in names)
    return Record(type(value), tuple((n, constants(getattr(value, n), names)) for n in read))


def row_offset(view: type[Turn], name: str) -> int:
    return int(getattr(view, name).offset) // WORD * ROW_BYTES


def position(
    view: type[Turn], *, writable: bool, lanes: int = 0, within: type[Turn] | None = None
) -> Record:
    """A position's fields. With `lanes` they lie in rows, in the order of the class `within`."""
    fields: list[tuple[str, Any]] = []
    for ancestor in view.__mro__:
        for name, kind in vars(ancestor).get("_fields_", ()):
            if not name or not hasattr(within or view, name):
                continue
            offset = row_offset(within or view, name) if lanes else getattr(view, name).offset
            if issubclass(kind, ctypes.Array):
                shape = (ctypes.sizeof(kind) // WORD,)
                fields.append((name, Inline(offset, "int64", shape, writable)))
            else:
                number = "bool" if kind is ctypes.c_bool else "int"
                fields.append((name, Number(offset, number, writable or name == "_draws")))
    return Record(view, tuple(fields), lanes)


class Block:
    """An object's attributes, as far as `names` mention them, packed for compiled code.

    Numbers are copied in, and can be set if `stored` names them. Arrays that are `owned` are
    copied in too. Other arrays are borrowed, and can be written only with `lend`.
    """

    def __init__(
        self,
        subject: Any,
        names: Collection[str],
        stored: Collection[str],
        owned: Collection[str] = (),
        lend: bool = False,
    ) -> None:
        self._names, self._stored, self._owned, self._lend = names, stored, owned, lend
        self._bytes = bytearray()
        self._open: list[int] = []
        self._names_of: dict[int, str] = {}
        self.arrays: dict[str, NDArray[Any]] = {}
        self.borrowed: list[Any] = []  # must outlive every use of the block
        self.changes = False
        self.record = self._record(subject)
        self._bytes += bytes(WORD)
        self.words = np.frombuffer(
            self._bytes + bytes(READABLE), np.int64, len(self._bytes) // WORD
        )

    def _put(self, data: bytes) -> int:
        offset = len(self._bytes)
        self._bytes += data + bytes(-len(data) % WORD)
        return offset

    def _record(self, subject: Any) -> Record:
        self._open.append(id(subject))
        fields = []
        for name in sorted(self._names):
            value = inspect.getattr_static(subject, name, _MISSING)
            if inspect.ismemberdescriptor(value):
                value = getattr(subject, name, _MISSING)
            is_method = hasattr(value, "__get__") and name not in getattr(subject, "__dict__", ())
            if value is not _MISSING and not is_method:
                fields.append((name, self._field(name, value)))
        return Record(type(subject), tuple(fields))

    def _field(self, name: str, value: Any) -> Any:
        kind = _NUMBERS.get(type(value)) or _NUMPY_NUMBERS.get(type(value))
        if kind and (kind != "int" or is_constant(value)):
            self.changes |= name in self._stored
            word = struct.pack("d", value) if kind == "float" else struct.pack("q", int(value))
            return Number(self._put(word), kind, name in self._stored)
        if (array := as_array(value)) is not None:
            other = self._names_of.setdefault(id(value), name)
            if other != name and {name, other} & set(self._owned):
                return Refused(f"`{name}` and `{other}` are one table that it writes; use one name")
            return self._array(name, array, is_list=isinstance(value, list))
        if is_constant(value):
            return Constant(value)
        if isinstance(value, Turn) and self._lend:
            record = position(type(value), writable=True, lanes=getattr(value, "lanes", 0))
            return Pointer(self._put(struct.pack("Q", ctypes.addressof(value))), record)
        if is_plain_object(value) and id(value) not in self._open:
            return self._record(value)
        return Refused(f"`{name}` is {describe(value)}")

    def _array(self, name: str, array: NDArray[Any], is_list: bool) -> Inline | Borrowed:
        self.arrays[name] = array
        if name in self._owned or (is_list and self._lend):
            self.changes = True
            return Inline(self._put(array.tobytes()), array.dtype.name, array.shape, True)
        self.borrowed.append(array)
        offset = self._put(struct.pack(f"{1 + array.ndim}Q", array.ctypes.data, *array.shape))
        # A bot's tables change shape with the rules, but ours have rows of one size.
        shape = (None, *array.shape[1:]) if self._lend else (None,) * array.ndim
        return Borrowed(offset, array.dtype.name, shape, self._lend)


_MISSING = object()

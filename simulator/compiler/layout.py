"""One of the simulator's own objects laid out in a block, with all that it holds."""

import ctypes
import math
from typing import Any

import numpy as np

from simulator.compiler.block import Block

_LONGEST_TUPLE = 64
_VECTOR_BYTES = 32


class Constant(int):
    """An attribute that is compiled in. A loop over so short a `range` is unrolled."""


def aligned(*shape: int, dtype: Any = np.float64) -> Any:
    """Zeros for vectors, none of which then lies across two lines of the processor's cache."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.zeros(size + _VECTOR_BYTES, np.uint8)
    return room[-room.ctypes.data % _VECTOR_BYTES :][:size].view(dtype).reshape(shape)


def number_offset(block: Block, holder: Any, name: str) -> int:
    return block.offset((id(holder), name), lambda: np.array(getattr(holder, name) + 0))


def address_offset(block: Block, value: Any) -> int:
    """Of an array, whose length follows, or of a ctypes structure."""
    block.borrowed.append(value)
    if isinstance(value, ctypes.Structure):
        return block.offset(id(value), lambda: [ctypes.addressof(value)])
    return block.offset(id(value), lambda: [value.ctypes.data, len(value)])


class Layout:
    """Objects with one `shape` compile to the same code, as far as it touches only the `known`."""

    def __init__(self, subject: Any, block: Block) -> None:
        self._block = block
        self.known: dict[int, int] = {}  # by id
        self.shape = repr(self._shape_of(subject))

    def _shape_of(self, value: Any) -> Any:
        if isinstance(value, int | float | None):
            return type(value).__name__, value
        if id(value) in self.known:
            return self.known[id(value)]
        is_array = isinstance(value, np.ndarray) and value.ndim > 0
        is_short = isinstance(value, tuple) and len(value) <= _LONGEST_TUPLE
        is_ours = type(value).__module__.startswith("simulator.") and hasattr(value, "__dict__")
        if not (is_array or is_short or is_ours or isinstance(value, ctypes.Structure)):
            return "opaque"
        self.known[id(value)] = len(self.known)
        if is_array or isinstance(value, ctypes.Structure):
            address_offset(self._block, value)
            return (value.dtype.name, value.shape[1:]) if is_array else type(value).__name__
        if is_short:
            return type(value).__name__, *map(self._shape_of, value)
        return type(value).__qualname__, *(self._attribute(value, name) for name in vars(value))

    def _attribute(self, holder: Any, name: str) -> Any:
        value = vars(holder)[name]
        if type(value) not in (int, float):
            return name, self._shape_of(value)
        number_offset(self._block, holder, name)
        return name, type(value).__name__

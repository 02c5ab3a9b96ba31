"""One of the simulator's own objects, with one method that can be called as machine code."""

import ctypes
from collections.abc import Callable
from typing import Any

from simulator.native.entry import Entry
from simulator.native.layout import Block
from simulator.native.machine_code import machine_code
from simulator.native.reach import Reach

_SIGNATURE = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 4)


class CompiledObject:
    """`method(subject, a, b)` takes two integers and returns one.

    It works on a copy of the subject's numbers and lists, but on the subject's own arrays.
    """

    def __init__(
        self, subject: Any, method: Callable[..., int], on_compile: Callable[[], None]
    ) -> None:
        reach = Reach([method], [subject])
        self._subject = subject
        self._block = Block(subject, reach.attributes, reach.stored, lend=True)
        entry = Entry(method, (self._block.record, None, None))
        self.address = machine_code({"": entry}, reach, on_compile)[""]
        self.state: int = self._block.words.ctypes.data
        self._function = _SIGNATURE(self.address)

    def __call__(self, a: int, b: int) -> int:
        result: int = self._function(self.state, a, b)
        return result

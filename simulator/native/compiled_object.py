"""One of the simulator's own objects, with one method that can be called as machine code."""

import ctypes
from collections.abc import Callable
from typing import Any

from simulator.native.entry import Entry
from simulator.native.layout import Block
from simulator.native.machine_code import machine_code
from simulator.native.reach import Reach


class CompiledObject:
    """`method(subject, ...)` takes integers, if anything, and returns one.

    It works on a copy of the subject's numbers and lists, but on the subject's own arrays.
    """

    def __init__(
        self, subject: Any, method: Callable[..., int], on_compile: Callable[[], None]
    ) -> None:
        reach = Reach([method], [subject])
        self._subject = subject  # owns memory that the block points to
        self._block = Block(subject, reach.attributes, reach.stored, lend=True)
        integers = [None] * (method.__code__.co_argcount - 1)
        entry = Entry(method, (self._block.record, *integers))
        self.address = machine_code({"": entry}, reach, on_compile)[""]
        self.state: int = self._block.words.ctypes.data
        self._function = ctypes.CFUNCTYPE(*[ctypes.c_int64] * (2 + len(integers)))(self.address)

    def __call__(self, *integers: int) -> int:
        result: int = self._function(self.state, *integers)
        return result

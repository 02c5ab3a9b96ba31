"""Python functions as C functions, which take a block of memory first and return an integer."""

import ctypes
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

from simulator.compiler.block import Block
from simulator.compiler.ir import INT, Word
from simulator.compiler.machine_code import UNIQUE, addresses
from simulator.compiler.translator import BLOCK, Translator
from simulator.compiler.trusted import Trusted
from simulator.compiler.values import Uncompilable

T = TypeVar("T", bound=Translator)
Entry = tuple[T, Sequence[Word]]  # a written function, and its arguments after the block


def settled(write: Callable[[Block], list[Entry[T]]]) -> list[Entry[T]]:
    """Write the functions again until it is known from the start what they change."""
    written: set[Hashable] = set()
    while True:
        known = len(written)
        try:
            entries = write(Block(written))
        except Uncompilable:
            if len(written) == known:
                raise
        if len(written) == known:
            return entries


def loaded(entries: Sequence[Entry[Any]], on_compile: Callable[[], None]) -> list[int]:
    symbols = [f"f{UNIQUE}_{number}" for number in range(len(entries))]
    parts = list({need: None for translator, _ in entries for need in translator.code.needs})
    for symbol, (translator, arguments) in zip(symbols, entries, strict=True):
        size = translator.block.words().nbytes
        block = f"ptr noalias align 8 dereferenceable({size}) {BLOCK.name}"
        head = f"i64 @{symbol}({', '.join([block, *map(str, arguments)])}) nounwind"
        parts.append(translator.code.text(head))
    return addresses("\n".join(parts), symbols, on_compile)


class CompiledMethod:
    """A method of one of the simulator's own objects, which takes integers and returns one.

    It works on a copy of the numbers in the object, but on the object's own arrays.
    """

    def __init__(self, method: Any, on_compile: Callable[[], None] = lambda: None) -> None:
        function, self._subject = method.__func__, method.__self__
        arguments = [Word(INT, f"%a{n}") for n in range(1, function.__code__.co_argcount)]

        def write(block: Block) -> list[Entry[Trusted]]:
            translator = Trusted(block)
            result = translator.inline(function, [self._subject, *arguments], {})
            translator.code.end(f"ret {translator.word(result, INT)}")
            return [(translator, arguments)]

        entries = settled(write)
        self._block = entries[0][0].block
        self._words = self._block.words()
        (self.address,) = loaded(entries, on_compile)
        self.state: int = self._words.ctypes.data
        self._call = ctypes.CFUNCTYPE(*[ctypes.c_int64] * (2 + len(arguments)))(self.address)

    def __call__(self, *integers: int) -> int:
        result: int = self._call(self.state, *integers)
        return result

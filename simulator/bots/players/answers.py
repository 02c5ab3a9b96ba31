"""A bot's answers to one question, each kept under just the fields that it read to give it.

A bot that reads the same values takes the same path, so one answer serves every position that
agrees on those fields. The table is a hash with exact keys, and its look-up is compiled.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from simulator.bots.players.player import FAILED, Callback, address_of
from simulator.compiler.intrinsics import array_at, call
from simulator.compiler.program import CompiledMethod
from simulator.games.turn import Turn, words_of

PATTERN_SHIFT = 32  # Python returns the answer, and above it the number of its pattern of fields
MOST_PATTERNS = 63
UNKEPT = MOST_PATTERNS  # in place of a pattern
# An entry is two words. Below the top of the key, the second has the pattern and the answer.
_PATTERN_BITS, _ANSWER_MASK = 6, (1 << PATTERN_SHIFT) - 1
KEY_BITS = 64 + 63 - _PATTERN_BITS - PATTERN_SHIFT
_MOST_FIELDS = 24
_ADDRESS, _SIZE, _USED, _PATTERNS, _IS_FULL = range(5)
_READS, _DRAWS = (words_of(Turn)[name][0] for name in ("_reads", "_draws"))
ONLY_IF_KNOWN = -1  # in place of the draws: Python is not to be asked
_FIRST_SIZE = 1 << 8
_SCATTER = 0x9E3779B97F4A7C15 - 2**64


class Field(NamedTuple):
    """A part of a key. A position whose value does not fit is not kept."""

    word: int  # of the position
    width: int  # in bits
    least: int = 0
    codes: int = 0  # the address of a table, if the part is the word's entry in that


class Budget:
    """Bytes that tables may still take. `make_room` is asked to free some when they run out."""

    def __init__(self, size: int, make_room: Callable[[], None] = lambda: None) -> None:
        self.size, self.left, self._make_room = size, size, make_room

    def take(self, size: int) -> bool:
        if size > self.left:
            self._make_room()
        if size > self.left:
            return False
        self.left -= size
        return True


class Answers:
    def __init__(
        self, ask: Callable[[], int], budget: Budget, on_compile: Callable[[], None]
    ) -> None:
        self._budget, self._entries = budget, np.zeros((0, 2), np.int64)
        self._callbacks = Callback(ask), Callback(self._grow)
        self._ask, self._make_room = map(address_of, self._callbacks)
        self._facts = np.zeros(5, np.int64)
        self._masks = np.full(MOST_PATTERNS + 1, -1, np.int64)
        self._lengths = np.zeros(MOST_PATTERNS, np.int64)
        self._fields = np.zeros((MOST_PATTERNS, _MOST_FIELDS, len(Field._fields)), np.int64)
        self.recall = CompiledMethod(self._recall, on_compile)
        self._move_from = CompiledMethod(self._take_over, on_compile)
        self.forget()

    @property
    def is_full(self) -> bool:
        return bool(self._facts[_IS_FULL])

    def forget(self) -> None:
        if len(self._entries) > _FIRST_SIZE:
            self._budget.left += self._entries.nbytes
        self._use(_FIRST_SIZE)
        self._facts[[_USED, _IS_FULL]] = 0

    def new_pattern(self, mask: int, fields: list[Field]) -> int:
        pattern = int(self._facts[_PATTERNS])
        is_wide = sum(field.width for field in fields) > KEY_BITS or len(fields) > _MOST_FIELDS
        if pattern == MOST_PATTERNS or is_wide:
            return UNKEPT
        self._masks[pattern], self._lengths[pattern] = mask, len(fields)
        self._fields[pattern, : len(fields)] = np.reshape(fields, (-1, len(Field._fields)))
        self._facts[_PATTERNS] += 1
        return pattern

    def _use(self, size: int) -> None:
        self._entries = np.zeros((size, 2), np.int64)
        self._facts[[_ADDRESS, _SIZE]] = self._entries.ctypes.data, size

    def _grow(self) -> int:
        old = self._entries
        if not self._budget.take(2 * old.nbytes):
            self._facts[_IS_FULL] = True
            return 0
        self._use(2 * len(old))
        self._move_from(old.ctypes.data, len(old))
        if len(old) > _FIRST_SIZE:
            self._budget.left += old.nbytes
        return 0

    # The rest is compiled.

    def _recall(self, position: int) -> int:
        words = array_at(position, "int64")
        for pattern in range(self._facts[_PATTERNS]):
            low, high = self._key(pattern, words)
            found = self._entry(low, high)[1] if high else 0
            if found:
                words[_READS] = self._masks[pattern]
                return int(found & _ANSWER_MASK)
        answer = FAILED if words[_DRAWS] == ONLY_IF_KNOWN else call(self._ask)
        if answer < 0:
            return int(answer)
        pattern, answer = answer >> PATTERN_SHIFT, answer & _ANSWER_MASK
        words[_READS] = self._masks[pattern]
        if pattern != UNKEPT and not self._facts[_IS_FULL]:
            self._keep(pattern, words, answer)
        return int(answer)

    def _keep(self, pattern: int, words: Any, answer: int) -> None:
        low, high = self._key(pattern, words)
        if high:
            entry = self._entry(low, high)
            entry[0], entry[1] = low, high | answer
            self._facts[_USED] += 1
            if 4 * self._facts[_USED] > 3 * self._facts[_SIZE]:
                call(self._make_room)

    def _key(self, pattern: int, words: Any) -> tuple[int, int]:
        """Two words. The second is 0 if a value is too large for its field."""
        low = high = excess = 0
        for number in range(self._lengths[pattern]):
            word, width, least, codes = self._field(self._fields[pattern, number])
            value = array_at(codes, "int64")[words[word]] if codes else words[word] - least
            carried = (low >> (64 - width)) & ((1 << width) - 1)
            high = high << width | carried
            low = low << width | value
            excess |= value >> width
        return low, 0 if excess else (high << _PATTERN_BITS | (pattern + 1)) << PATTERN_SHIFT

    def _field(self, row: Any) -> tuple[Any, ...]:
        return row[0], row[1], row[2], row[3]

    def _entry(self, low: int, high: int) -> Any:
        """The one with this key, or else the empty one in which it belongs."""
        mixed = (low ^ low >> 29 ^ high) * _SCATTER
        index = (mixed ^ mixed >> 32) * _SCATTER >> 32
        while True:
            index = (index + 1) & (self._facts[_SIZE] - 1)
            entry = array_at(self._facts[_ADDRESS] + 16 * index, "int64")
            if entry[1] == 0 or (entry[0] == low and (entry[1] & ~_ANSWER_MASK) == high):
                return entry

    def _take_over(self, address: int, size: int) -> int:
        for index in range(size):
            old = array_at(address + 16 * index, "int64")
            if old[1]:
                entry = self._entry(old[0], old[1] & ~_ANSWER_MASK)
                entry[0], entry[1] = old[0], old[1]
        return 0

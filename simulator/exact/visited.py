"""The starts that a game between two bots comes to, numbered as they are found."""

from typing import Any

import numpy as np

from simulator.exact.keys import FIRST_KEY, RACING, Keys

MOST_VISITED = 4_000_000
LEVELS = 1 << 19  # before the line, and as many after it
BLOCK = 32  # the first has no starts
COUNT, HIGHEST = range(2)  # the latter for each of the two stages
_SCATTER = 0x9E3779B97F4A7C15 - 2**64


def _hashed(key: int) -> int:
    """Fibonacci hashing, with the key's high half folded into its low one."""
    folded = key ^ (key >> 31)
    return (folded * _SCATTER) >> 32


class Visited:
    """Keys are numbered a block at a time, so a turn's banks lead to numbers in a row.

    A start's *level* is the sum of its scores in steps, or its turn under `rounds`. All but
    `__init__` is compiled.
    """

    def __init__(self, keys: Keys) -> None:
        self.keys, self.sizes = keys, np.array([BLOCK, 0, 0])
        self.key = np.zeros(MOST_VISITED, np.int64)  # by number, as are the next two
        self.level, self.next_in_level = np.zeros((2, MOST_VISITED), np.int32)
        self.first_in_level = np.zeros(2 * LEVELS, np.int32)
        self._blocks = np.zeros(4 << (MOST_VISITED // BLOCK).bit_length(), np.int32)  # by hash

    def is_full(self) -> Any:
        return self.sizes[COUNT] == MOST_VISITED

    def number(self, key: int) -> Any:
        """It means nothing once this `is_full`."""
        within = (key - FIRST_KEY) % BLOCK
        first = key - within
        slot, last_slot = _hashed(first), len(self._blocks) - 1
        while True:
            slot = (slot + 1) & last_slot
            if not self._blocks[slot]:
                self._blocks[slot] = self._add_block(first)
            number = self._blocks[slot]
            if not number or self.key[number] == first:
                return number + within

    def _add_block(self, first: int) -> Any:
        keys, count = self.keys, self.sizes[COUNT]
        for within in range(BLOCK):
            _, score, rival, phase, turns, _, _, _ = keys.start(first + within)
            level = (score + rival - 2 * keys.lowest) // keys.step
            if self.is_full() or level >= LEVELS - 1:
                self.sizes[COUNT] = MOST_VISITED
                return 0
            if keys.most_turns:
                level = turns
            elif phase != RACING:
                level += LEVELS
            number, highest = count + within, HIGHEST + level // LEVELS
            self.key[number], self.level[number] = first + within, level
            self.next_in_level[number] = self.first_in_level[level]
            self.first_in_level[level] = number
            self.sizes[COUNT], self.sizes[highest] = number + 1, max(self.sizes[highest], level)
        return count

"""Addressed dice: a roll is a pure function of seed, deal, seat, turn number and roll number.

So any game replays alone, and two bots or two variants meet the same luck. All the arithmetic is
on 32 bits, which vector lanes can do. Stored runs depend on every constant here.
"""

import hashlib
import math
import struct
from collections import Counter
from functools import cache
from itertools import combinations_with_replacement, islice, product
from typing import Any

import numpy as np

Throw = tuple[int, ...]

WORD = 0xFFFFFFFF
GOLDEN = 0x9E3779B9
MAX_TURNS = 1_000_000  # an address has 20 bits for the turn number
ROLL_BITS = 9  # and so many for the roll number
MOST_DICE = 8
_MOST_IN_ORDER = 50_000

# What each of a deal's words is for.
DICE_LOW, DICE_HIGH, LUCK_LOW, LUCK_HIGH, SEATING = range(5)


def mix(x: int) -> int:
    """Chris Wellons' `lowbias32`, a permutation of the 32-bit integers."""
    x = (x ^ (x >> 16)) * 0x7FEB352D & WORD
    x = (x ^ (x >> 15)) * (0x846CA68B - (1 << 32)) & WORD  # as signed, the product fits 64 bits
    return x ^ (x >> 16)


def bits(key_low: int, key_high: int, address: int) -> int:
    """32 random bits for an address, under a 64-bit key."""
    return mix((mix((address ^ key_low) & WORD) + key_high) & WORD)


def below(random_bits: int, limit: int) -> int:
    return random_bits * limit >> 32


def seed_words(seed: int) -> list[int]:
    """A seed's keys, two words for each use. Hashing makes neighbouring seeds unrelated."""
    return list(struct.unpack("<10I", hashlib.blake2b(b"%d" % seed, digest_size=40).digest()))


def deal_word(seed: Any, deal: int, use: int) -> int:
    return bits(int(seed[2 * use]), int(seed[2 * use + 1]) + (deal >> 32) * GOLDEN, deal)


def turn_address(seat: int, turn_number: int) -> int:
    """Where a turn's dice begin. Its roll number `n` is `n` further on."""
    return turn_number << 12 | seat << ROLL_BITS


def roll_bits(key_low: int, key_high: int, turn: int, roll: int) -> int:
    """For a roll of the turn at that address. One too long for its addresses goes round again."""
    lap = roll >> ROLL_BITS
    return bits(key_low, key_high + lap * GOLDEN, turn + roll - (lap << ROLL_BITS))


@cache
def throws_of(faces: Throw, count: int) -> dict[Throw, int]:
    """Every different throw, lowest face first, with its number."""
    throws = combinations_with_replacement(sorted(set(faces)), count)
    return {throw: number for number, throw in enumerate(throws)}


class Dice:
    """Up to `most` dice with these faces. A roll is a number below `outcomes[count]`.

    It has a digit for each die. Where that would make too many rolls, it is the number of a throw
    instead, which is drawn by Walker's alias method.
    """

    def __init__(self, faces: Throw, most: int) -> None:
        self.faces, self.most, counts = faces, most, range(1, most + 1)
        self.is_by_throw = len(faces) ** most > _MOST_IN_ORDER
        sizes = [len(throws_of(faces, n)) if self.is_by_throw else len(faces) ** n for n in counts]
        self.outcomes = np.array([0, *sizes, *[0] * (MOST_DICE - most)], np.int32)
        # Where the rolls of so many dice begin, in a table of all rolls.
        self.starts = np.cumsum([0, *self.outcomes[:-1]], dtype=np.int32)
        aliases = [_aliases(self.ways(n)) for n in counts] if self.is_by_throw else [[(0, 0)]]
        self.thresholds, self.aliases = np.concatenate(aliases).astype(np.int32).T.copy()

    def roll(self, random_bits: int, count: int) -> int:
        product = random_bits * int(self.outcomes[count])
        roll, start = product >> 32, self.starts[count]
        if self.is_by_throw and (product & WORD) >> 1 >= self.thresholds[start + roll]:
            return int(self.aliases[start + roll])
        return roll

    def shown(self, roll: int, count: int) -> Throw:
        if self.is_by_throw:
            return next(islice(throws_of(self.faces, count), roll, None))
        sides = len(self.faces)
        return tuple(self.faces[roll // sides**place % sides] for place in reversed(range(count)))

    def throw_numbers(self, count: int) -> list[int]:
        """By roll."""
        numbers = throws_of(self.faces, count)
        if self.is_by_throw:
            return list(numbers.values())
        return [numbers[tuple(sorted(roll))] for roll in product(self.faces, repeat=count)]

    def ways(self, count: int) -> list[int]:
        """By throw: how many of the `len(faces) ** count` equally likely falls make it."""
        sides, orders = Counter(self.faces), math.factorial(count)
        return [
            orders
            // math.prod(math.factorial(throw.count(face)) for face in set(throw))
            * math.prod(sides[face] for face in throw)
            for throw in throws_of(self.faces, count)
        ]


def _aliases(ways: list[int]) -> list[tuple[int, int]]:
    """For each throw: the 31-bit number from which another takes its place, and that other."""
    whole, heights = sum(ways), [way * len(ways) for way in ways]
    table = [(0, throw) for throw in range(len(ways))]
    low = [throw for throw, height in enumerate(heights) if height < whole]
    high = [throw for throw, height in enumerate(heights) if height > whole]
    while low:
        short, tall = low.pop(), high[-1]
        table[short] = (heights[short] << 31) // whole, tall
        heights[tall] -= whole - heights[short]
        if heights[tall] <= whole:
            high.pop()
            low += [tall] * (heights[tall] < whole)
    return table

"""Addressed dice: a roll is a pure function of seed, deal, seat, turn number and roll number.

So any game replays alone, and two bots or two variants meet the same luck. All the arithmetic is
on 32 bits, which vector lanes can do. Stored runs depend on every constant here.
"""

import hashlib
import struct
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from simulator.games.die import Die, Draw, as_draw, count_throws, throws_of

Throw = tuple[Any, ...]

WORD = 0xFFFFFFFF
GOLDEN = 0x9E3779B9
MAX_TURNS = 1_000_000  # an address has 20 bits for the turn number
ROLL_BITS = 9  # and so many for the roll number
MOST_DICE = 30
MOST_NUMBERED = 8  # dice that one draw of 32 bits can throw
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


def deal_word(seed: Any, deal: int, use: int, later: Any = 0) -> int:
    """Or for deals that are a little `later`, in a vector, if they have the same upper bits."""
    return bits(int(seed[2 * use]), int(seed[2 * use + 1]) + (deal >> 32) * GOLDEN, deal + later)


def turn_address(seat: int, turn_number: int) -> int:
    """Where a turn's dice begin. Its roll number `n` is `n` further on."""
    return turn_number << 12 | seat << ROLL_BITS


def roll_bits(key_low: int, key_high: int, turn: int, roll: int) -> int:
    """For a roll of the turn at that address. One too long for its addresses goes round again."""
    lap = roll >> ROLL_BITS
    return bits(key_low, key_high + lap * GOLDEN, turn + roll - (lap << ROLL_BITS))


def fine_bits(key_low: int, key_high: int, turn: int, roll: int) -> int:
    """A second draw for the same roll."""
    return roll_bits(key_high, key_low, turn, roll)


class Roller:
    """Throws each of some hands. A roll is a number below `outcomes[hand]`.

    It is the number of a throw, drawn by Walker's alias method. A second draw makes that fine
    enough for the rarest throws. A few dice with the numbered `faces` need only one draw, and
    where they make few rolls, a roll has a digit for each die.
    """

    def __init__(self, hands: Sequence[Draw], faces: Throw = ()) -> None:
        self.hands, self.faces, self.is_fine = list(hands), faces, not faces
        self.is_by_throw = self.is_fine or len(faces) ** hands[-1].size > _MOST_IN_ORDER
        sizes = map(self._count_rolls, hands)
        self.outcomes = np.array([*sizes, *[0] * MOST_NUMBERED], np.int32)  # at least a vector
        # Where the rolls of each hand begin, in a table of all rolls.
        self.starts = np.cumsum([0, *self.outcomes[:-1]], dtype=np.int32)
        tables = {
            hand: np.array(_aliases([ways for _, ways in throws_of(hand)]), np.int32)
            for hand in set(hands)
            if hand.size and self.is_by_throw
        }
        # A lane with no turn may come to one roll past the last.
        rows = [*(tables[hand] for hand in hands if hand in tables), np.zeros((1, 2), np.int32)]
        self.thresholds, self.aliases = np.concatenate(rows).T.copy()

    def _count_rolls(self, hand: Draw) -> int:
        if not hand.size:
            return 0
        return count_throws(hand) if self.is_by_throw else int(len(self.faces) ** hand.size)

    @staticmethod
    def numbered(faces: Throw, most: int) -> "Roller":
        """A hand goes by how many dice it has."""
        return Roller([as_draw(count * Die(faces)) for count in range(most + 1)], faces)

    def roll(self, key_low: int, key_high: int, turn: int, number: int, hand: int) -> int:
        """For that roll of the turn at that address."""
        product = roll_bits(key_low, key_high, turn, number) * int(self.outcomes[hand])
        roll, start = product >> 32, self.starts[hand]
        if self.is_by_throw:
            rest = fine_bits(key_low, key_high, turn, number) if self.is_fine else product & WORD
            if rest >> 1 >= self.thresholds[start + roll]:
                return int(self.aliases[start + roll])
        return roll

    def shown(self, roll: int, hand: int) -> Throw:
        if self.is_by_throw:
            return throws_of(self.hands[hand])[roll][0]
        sides = len(self.faces)
        return tuple(self.faces[roll // sides**place % sides] for place in reversed(range(hand)))

    def throw_numbers(self, hand: int) -> Sequence[int]:
        """By roll."""
        if self.is_by_throw:
            return range(self.outcomes[hand])
        numbers: Any = {throw: n for n, (throw, _) in enumerate(throws_of(self.hands[hand]))}
        return [numbers[tuple(sorted(roll))] for roll in product(self.faces, repeat=hand)]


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
        if heights[tall] < whole:
            low.append(tall)
    return table

"""Addressed dice: a roll is a pure function of seed, deal, seat, turn number and roll number.

So any game replays alone, and two bots or two variants meet the same luck. All the arithmetic is
on 32 bits, which vector lanes can do. Stored runs depend on every constant here.
"""

import hashlib
import struct

WORD = 0xFFFFFFFF
GOLDEN = 0x9E3779B9
OUTCOMES = (1, 6, 36, 216, 1296, 7776)  # by the number of dice thrown
MAX_TURNS = 1_000_000  # an address has 20 bits for the turn number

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


def deal_word(seed: list[int], deal: int, use: int) -> int:
    return bits(seed[2 * use], seed[2 * use + 1] + (deal >> 32) * GOLDEN, deal)


def turn_address(seat: int, turn_number: int) -> int:
    """Where a turn's dice begin. Its roll number `n` is `n` further on."""
    return turn_number << 12 | seat << 9


def faces(roll: int, dice: int) -> tuple[int, ...]:
    """The dice of a roll, which is a number with one digit in base 6 for each."""
    return tuple(roll // 6**place % 6 + 1 for place in reversed(range(dice)))


def as_digits(dice: tuple[int, ...]) -> int:
    """Dice as the digits of one number, such as 155, which is how rules tell of them."""
    return sum(face * 10**place for place, face in enumerate(reversed(dice)))

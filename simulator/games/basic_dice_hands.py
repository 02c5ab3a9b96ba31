"""The hands of Basic Dice, and tables that take a hand through a roll."""

from functools import cache
from itertools import combinations_with_replacement, compress, product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

DICE = 5
FACES = (1, 2, 3, 4, 5, 6)
OUTCOMES = (1, 6, 36, 216, 1296, 7776)  # by the number of dice thrown
KEEP_ALL = 0b11111
HANDS = list(combinations_with_replacement(range(1, 7), DICE))


def counts_toward(die: int, face: int, ones_wild: bool) -> bool:
    return (die == face) | (ones_wild & (die == 1))


def hand_of(dice: tuple[int, ...], ones_wild: bool) -> tuple[int, int]:
    """The most of a kind and its face: the higher face, where two make as many."""
    return max(
        (sum(counts_toward(die, face, ones_wild) for die in dice), face) for face in range(1, 7)
    )


def strength(count: int, face: int, rolls: int) -> int:
    """A number that ranks hands by count, then by face, then by fewer rolls."""
    return count * 64 + face * 8 - rolls


class HandTables(NamedTuple):
    """A tally holds how many dice show each face, so that two sets of dice join by adding."""

    thrown: NDArray[Any]  # at 6 ** dice + roll: the roll's tally
    kept: NDArray[Any]  # by hand, then by a bit for each die kept: the tally, and the dice left
    hand: NDArray[Any]  # by tally: the index in HANDS
    facts: NDArray[Any]  # by hand: count, face, dice at four bits each


def _tally(dice: Any) -> int:
    return sum(OUTCOMES[face - 1] for face in dice)


@cache
def hand_tables(ones_wild: bool) -> HandTables:
    thrown = np.zeros(2 * OUTCOMES[DICE], np.uint16)
    for count in range(1, DICE + 1):
        rolls = product(FACES, repeat=count)
        thrown[OUTCOMES[count] : 2 * OUTCOMES[count]] = list(map(_tally, rolls))
    keeps = [keep[::-1] for keep in product((0, 1), repeat=DICE)]
    kept = [[(_tally(compress(dice, keep)), DICE - sum(keep)) for keep in keeps] for dice in HANDS]
    hand = np.zeros(DICE * OUTCOMES[5] + 1, np.uint8)
    hand[[_tally(dice) for dice in HANDS]] = range(len(HANDS))
    facts = [(*hand_of(dice, ones_wild), as_nibbles(dice)) for dice in HANDS]
    return HandTables(thrown, np.array(kept, np.uint16), hand, np.array(facts, np.int32))


def as_nibbles(dice: tuple[int, ...]) -> int:
    return sum(face << 4 * place for place, face in enumerate(dice))

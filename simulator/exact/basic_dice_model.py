"""Basic Dice for two, as arrays over the 252 hands."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.games.basic_dice import BasicDiceRules, BasicDiceTurn
from simulator.games.basic_dice_hands import HANDS, OUTCOMES, as_nibbles, hand_tables, strength

Best = tuple[int, int, int]  # the count, face and rolls of the hand to beat
LEADING: Best = (0, 0, 0)


@dataclass(frozen=True)
class Hands:
    count: NDArray[Any]  # by hand
    face: NDArray[Any]
    kept: NDArray[Any]  # by hand, then by a bit for each die kept: a row of `becomes`
    becomes: NDArray[Any]  # by dice kept, then by hand: its chance when the rest are rolled

    @property
    def first_roll(self) -> NDArray[Any]:
        return np.asarray(self.becomes[self.kept[0, 0]])

    def ranks(self) -> list[tuple[int, int]]:
        """Every count and face that a hand can have."""
        return sorted(set(zip(self.count.tolist(), self.face.tolist(), strict=True)))

    def of_rank(self, count: int, face: int) -> NDArray[Any]:
        return np.asarray((self.count == count) & (self.face == face))


@cache
def hands_for(rules: BasicDiceRules) -> Hands:
    thrown, kept, hand, facts = hand_tables(rules.ones_wild)
    keeps, rows = np.unique(kept.reshape(-1, 2), axis=0, return_inverse=True)
    becomes = [
        np.bincount(hand[tally + thrown[OUTCOMES[dice] : 2 * OUTCOMES[dice]]], None, len(HANDS))
        / OUTCOMES[dice]
        for tally, dice in keeps
    ]
    return Hands(facts[:, 0], facts[:, 1], rows.reshape(len(HANDS), -1), np.array(becomes))


def show(turn: BasicDiceTurn, best: Best, rolls: int, hand: int) -> None:
    """Make `turn` this position, in a round between two."""
    hands = hands_for(turn.rules)
    turn.players = turn.players_left = 2
    turn.players_after = 1 if best == LEADING else 0
    turn.best_count, turn.best_face, turn.best_rolls = best
    turn.rolls, turn.rolls_allowed = rolls, rolls_allowed(turn.rules, best)
    turn._dice, turn.count, turn.face = as_nibbles(HANDS[hand]), hands.count[hand], hands.face[hand]


def rolls_allowed(rules: BasicDiceRules, best: Best) -> int:
    return rules.max_rolls if best == LEADING else best[2]


def kept_of(dice: tuple[int, ...], keep: int) -> tuple[int, ...]:
    """`keep` has a bit for each die."""
    return tuple(die for place, die in enumerate(dice) if keep >> place & 1)


def wins_and_ties(rules: BasicDiceRules, best: Best, rolls: int) -> tuple[NDArray[Any], ...]:
    """By hand: whether a follower who stops on it after `rolls` wins, and whether they roll off."""
    hands = hands_for(rules)
    made = np.array([strength(c, f, rolls) for c, f in zip(hands.count, hands.face, strict=True)])
    return made > strength(*best), (made == strength(*best)) & (rules.ties == "roll_off")

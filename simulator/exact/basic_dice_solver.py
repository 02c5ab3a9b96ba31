"""Best play for two in Basic Dice, by backward induction: the follower first, then the lead."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.exact.basic_dice_model import LEADING, Best, Hands, hands_for, wins_and_ties
from simulator.games.basic_dice import BasicDiceRules
from simulator.games.basic_dice_hands import DICE, HANDS, KEEP_ALL

ROLL_OFF = 0.5  # it starts with a new piddle, which favours neither


class BasicDiceSolution(NamedTuple):
    """Each table is by the best hand's count, face and rolls, then by rolls made and hand."""

    first_player_wins: float
    stood: NDArray[Any]  # the chance of winning by standing
    worth: NDArray[Any]  # the chance under best play
    keep: NDArray[Any]  # a bit for each die to keep

    def choices(self, hands: Hands, best: Best, rolls: int) -> NDArray[Any]:
        """The chance of winning by hand and dice kept, where a roll is left."""
        chances = (hands.becomes @ self.worth[best][rolls + 1])[hands.kept]
        chances[:, KEEP_ALL] = self.stood[best][rolls]
        return np.asarray(chances)


def solve_basic_dice(rules: BasicDiceRules) -> BasicDiceSolution:
    hands, most = hands_for(rules), rules.max_rolls
    shape = DICE + 1, 7, most + 1, most + 1, len(HANDS)
    tables = BasicDiceSolution(0, np.zeros(shape), np.zeros(shape), np.full(shape, KEEP_ALL, "u1"))
    for count, face in hands.ranks():
        for allowed in range(1, most + 1):
            best = count, face, allowed
            for rolls in range(1, allowed + 1):
                wins, ties = wins_and_ties(rules, best, rolls)
                tables.stood[best][rolls] = wins + ROLL_OFF * ties
            follower_wins = _solve_turn(tables, hands, best, allowed)
            tables.stood[LEADING][allowed, hands.of_rank(count, face)] = 1 - follower_wins
    return tables._replace(first_player_wins=_solve_turn(tables, hands, LEADING, most))


def _solve_turn(tables: BasicDiceSolution, hands: Hands, best: Best, allowed: int) -> float:
    tables.worth[best][allowed] = tables.stood[best][allowed]
    for rolls in range(allowed - 1, 0, -1):
        chances = tables.choices(hands, best, rolls)
        tables.worth[best][rolls] = worth = chances.max(axis=1)
        # Of equal choices the last, so that a hand which rolling cannot help stands.
        is_best = chances >= worth[:, None] - 1e-13
        tables.keep[best][rolls] = KEEP_ALL - is_best[:, ::-1].argmax(axis=1)
    return float(hands.first_roll @ tables.worth[best][1])

from itertools import product
from math import comb
from typing import Any

import numpy as np

from simulator import BasicDiceStrategy, BasicDiceTurn


class WeighOdds(BasicDiceStrategy):
    """Stand if the hand is likelier to outlast the players still to roll than one more roll's."""

    def prepare(self, rules: Any, players: int) -> None:
        wild = rules.ones_wild
        # By face, count now and count after: the chance of one roll of the dice that don't count.
        self.grows = np.zeros((7, 6, 6))
        for face, count in product(range(1, 7), range(6)):
            hit, dice = (2 if wild else 1) / 6, 5 - count
            for hits in range(dice + 1):
                chance = comb(dice, hits) * hit**hits * (1 - hit) ** (dice - hits)
                self.grows[face, count, count + hits] = chance
        hands = np.zeros((6, 7))
        for roll in product(range(1, 7), repeat=5):
            ones = roll.count(1) * wild
            hands[max((roll.count(f) + ones, f) for f in range(1 + wild, 7))] += 6**-5
        # By rolls allowed, count and face: the chance that one rival does no better.
        self.holds = np.zeros((rules.max_rolls + 1, 6, 7))
        for rolls in range(1, rules.max_rolls + 1):
            self.holds[rolls] = (hands.cumsum().reshape(6, 7) - hands / 2).clip(0, 1)
            hands = np.einsum("cf,fcn->nf", hands, self.grows)

    def should_roll(self, turn: BasicDiceTurn) -> bool:
        if not turn.beats_best:
            return True
        rolled = 0.0
        for count in range(turn.count, 6):
            chance = self.grows[turn.face, turn.count, count]
            rolled += chance * self.outlasts(turn, count, turn.rolls + 1)
        return bool(rolled > self.outlasts(turn, turn.count, turn.rolls))

    def outlasts(self, turn: BasicDiceTurn, count: int, rolls: int) -> float:
        allowed = rolls if turn.is_lead else turn.rolls_allowed
        chance = 1.0
        for _ in range(turn.players_after):
            chance *= self.holds[allowed, count, turn.face]
        return chance

from typing import Any

import numpy as np

from simulator import BasicDiceStrategy, BasicDiceTurn
from simulator.exact.solutions import basic_dice_solution
from simulator.games.basic_dice_hands import HANDS, KEEP_ALL


class Optimal(BasicDiceStrategy):
    """Best play for two, solved for the house rules. At larger tables, a heuristic.

    There it leads as if against one rival, and follows as if only the best hand were left to beat.
    """

    def prepare(self, rules: Any, players: int) -> None:
        self.keeps = basic_dice_solution(rules).keep
        self.hands = np.zeros((7,) * 5, np.uint8)
        self.hands[tuple(np.transpose(HANDS))] = range(len(HANDS))

    def should_roll(self, turn: BasicDiceTurn) -> bool:
        return self.kept(turn) != KEEP_ALL

    def keep(self, turn: BasicDiceTurn) -> tuple[bool, ...]:
        kept = self.kept(turn)
        return kept & 1 > 0, kept & 2 > 0, kept & 4 > 0, kept & 8 > 0, kept & 16 > 0

    def kept(self, turn: BasicDiceTurn) -> int:
        """A bit for each die to keep."""
        hand = self.hands[turn.dice]
        return int(self.keeps[turn.best_count, turn.best_face, turn.best_rolls, turn.rolls, hand])

from collections.abc import Sequence
from typing import Any

from simulator import GreedyStrategy, GreedyTurn
from simulator.exact.race_player import SolvedRace


class Optimal(SolvedRace, GreedyStrategy):
    """Best play for two, solved for the house rules. At larger tables, a heuristic.

    There it plays as if against its strongest rival alone.
    """

    def should_roll(self, turn: GreedyTurn) -> bool:
        return self.prefers_rolling(turn, turn.dice_left)

    def keep(self, turn: GreedyTurn, options: Sequence[Any]) -> Any:
        best, best_chance = options[0], -1.0
        for option in options:
            chance = self.after_keeping(turn, turn.total + option.points, option.dice_left)
            if chance > best_chance:
                best, best_chance = option, chance
        return best

    def after_keeping(self, turn: GreedyTurn, total: int, dice: int) -> float:
        may_bank = turn.score > 0 or total >= turn.rules.entry
        if dice == 0:
            return self.after_banking(turn, total if may_bank else 0)
        rolled = self.after_rolling(turn, total, dice)
        return max(rolled, self.after_banking(turn, total)) if may_bank else rolled

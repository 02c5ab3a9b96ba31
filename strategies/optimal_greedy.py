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
        return self.best_option(turn, options)

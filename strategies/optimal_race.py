from collections.abc import Sequence
from typing import Any

from simulator import RaceStrategy, RaceTurn
from simulator.exact.race_player import SolvedRace


class Optimal(SolvedRace, RaceStrategy):
    """Best play for two, solved for the house rules. At larger tables, a heuristic.

    There it plays as if against its strongest rival alone.
    """

    def should_roll(self, turn: RaceTurn) -> bool:
        return self.prefers_rolling(turn, turn.dice_left if self.dice_matter else 1)

    def keep(self, turn: RaceTurn, options: Sequence[Any]) -> Any:
        return self.best_option(turn, options)

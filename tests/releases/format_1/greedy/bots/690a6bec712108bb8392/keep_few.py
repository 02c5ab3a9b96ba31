from collections.abc import Sequence
from typing import Any

from simulator import GreedyStrategy, GreedyTurn


class KeepFew(GreedyStrategy):
    """Set few dice aside in order to roll more: a die left to roll is worth some points too."""

    n: int = 350
    die_worth: int = 75

    def should_roll(self, turn: GreedyTurn) -> bool:
        if turn.would_lead:
            return False
        return turn.chasing or turn.dice_left >= 4 or turn.total < self.n

    def keep(self, turn: GreedyTurn, options: Sequence[Any]) -> Any:
        best = options[0]
        if turn.total + best.points >= self.n:
            return best
        for option in options:
            if self.worth(option) > self.worth(best):
                best = option
        return best

    def worth(self, option: Any) -> Any:
        return option.points + self.die_worth * option.dice_left

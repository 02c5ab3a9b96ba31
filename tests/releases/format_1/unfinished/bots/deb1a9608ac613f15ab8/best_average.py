import math
from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from simulator import GreedyStrategy, GreedyTurn


class BestAverage(GreedyStrategy):
    """Make the most points a turn on average, from a table built for the house rules.

    It ignores the rivals, except that it banks to lead and rolls on when chasing.
    """

    def prepare(self, rules: Any, players: int) -> None:
        rolls = [count_rolls(rules, dice) for dice in range(1, 6)]
        points = {option.points for offers in rolls for options in offers for option in options}
        # Far above any total that is worth risking, and in at most 2,000 steps.
        ceiling = 10 * max(points) + rules.entry
        self.step = max(math.gcd(*points), math.ceil(ceiling / 2000))
        totals = np.arange(ceiling // self.step + 1) * self.step
        # By whether the bot is in the game, dice left and total: the mean of playing on well.
        self.means = np.array([self.solve(rolls, totals, entry) for entry in (rules.entry, 0)])

    def solve(self, rolls: list[Counter[Any]], totals: Any, entry: int) -> Any:
        banked = np.where(totals >= entry, totals, 0.0)
        means, before = np.tile(banked, (6, 1)), None
        while before is None or np.abs(means - before).max() > 1e-7:
            before = means.copy()
            for dice, offers in enumerate(rolls, start=1):
                rolled = sum(
                    count * np.max([self.shifted(means, totals, o) for o in options], axis=0)
                    for options, count in offers.items()
                    if options
                )
                means[dice] = np.maximum(banked, rolled / 6**dice)
        return means

    def shifted(self, means: Any, totals: Any, option: Any) -> Any:
        """The mean after taking an option, at every total. Past the ceiling the bot banks."""
        steps = math.ceil(option.points / self.step)
        return np.append(means[option.dice_left, steps:], totals[-steps:] + option.points)

    def mean(self, turn: GreedyTurn, total: int, dice: int) -> float:
        column = -(-total // self.step)
        if column >= self.means.shape[2]:
            return float(total)
        return float(self.means[int(turn.score > 0), dice, column])

    def should_roll(self, turn: GreedyTurn) -> bool:
        if turn.would_lead:
            return False
        return turn.chasing or (
            self.mean(turn, turn.total, turn.dice_left) > self.mean(turn, turn.total, 0)
        )

    def keep(self, turn: GreedyTurn, options: Sequence[Any]) -> Any:
        best, best_mean = options[0], -1.0
        if turn.score + turn.total + best.points >= turn.need:
            return best
        for option in options:
            mean = self.mean(turn, turn.total + option.points, option.dice_left)
            if mean > best_mean:
                best, best_mean = option, mean
        return best


def count_rolls(rules: Any, dice: int) -> Counter[Any]:
    """How many rolls of so many dice offer each set of options."""
    return Counter(rules.options(roll) for roll in product(range(1, 7), repeat=dice))

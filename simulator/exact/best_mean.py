"""The most points that a turn can bank on average, from each position in it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.exact.best_turn import BY_BANKING, BY_ROLLING, FORBIDDEN, BestTurn, one_turn
from simulator.exact.race_model import RaceModel
from simulator.games.race import RaceRules, RaceTurn


class BestMean:
    """It counts a wipe as a bust. All but the making of its table is compiled."""

    def __init__(self, rules: RaceRules) -> None:
        model, self._throws = RaceModel(rules), rules._throws
        best = BestTurn(model)
        self._step, self._has_entry = model.step, bool(rules.entry)
        leasts = max(rules.entry, rules.least_bank), rules.least_bank
        rows = 2 * model.longest_roll + leasts[0] // model.step
        while True:
            by_least = {least: _means(best, rows, least) for least in set(leasts)}
            # By whether the player is in the game, points, node and way.
            self.means = np.array([by_least[least] for least in leasts])
            beyond = self.means[1, rows // 2 :, self._throws.in_play]
            is_risky = self._throws.fails[self._throws.in_play].any(axis=1)
            gains = beyond[is_risky, :, BY_ROLLING] > beyond[is_risky, :, BY_BANKING]
            if rows > model.most_points or not gains.any():
                return
            rows *= 2

    def prefers_rolling(self, turn: RaceTurn) -> bool:
        return self._mean(turn, turn.total, turn._node, BY_ROLLING) > turn.total

    def best_of(self, turn: RaceTurn) -> int:
        """The place of the best option on offer. One that takes the lead at once is best."""
        throws, best, best_mean = self._throws, 0, -1.0
        first = int(throws.first_option[turn._offer])
        enough = max(turn.need - turn.score, turn.rules.least_bank)
        for option in range(first, int(throws.first_option[turn._offer + 1])):
            total, way = turn.total + int(throws.points[option]), int(throws.must_roll[option])
            if total >= enough and not way:
                return option - first
            mean = self._mean(turn, total, int(throws.node[option]), way)
            if mean > best_mean:
                best, best_mean = option - first, mean
        return best

    def _mean(self, turn: RaceTurn, total: int, node: int, way: int) -> float:
        points = (total - int(self._throws.payout[node])) // self._step
        if points >= self.means.shape[1]:
            return 0.0 if way else float(total)
        return float(self.means[int(turn.score > 0) if self._has_entry else 1, points, node, way])


def _means(best: BestTurn, rows: int, least: int) -> NDArray[Any]:
    model = best.model
    totals = np.arange(rows + model.longest_roll + model.throws.payout.max() // model.step)
    banked = np.where(totals * model.step >= least, totals * model.step, FORBIDDEN)
    return np.asarray(best.table(*one_turn(banked, model, rows))[:rows])

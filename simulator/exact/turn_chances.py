"""The chance of winning after each choice in a turn of a race, with best play from then on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.exact.best_turn import FORBIDDEN, chances_of_rolling
from simulator.exact.chase_solver import Chase
from simulator.exact.race_model import RaceModel, Start
from simulator.exact.race_solution import RaceSolution


class TurnChances:
    """For totals from `lowest` to `highest`, even past the solution's cut-off.

    The arrays are by total - `lowest`, and go on for at least one more roll.
    """

    def __init__(
        self, model: RaceModel, solution: RaceSolution, start: Start, lowest: int, highest: int
    ) -> None:
        self._model, self._solution, self._start = model, solution, start
        beyond = solution.cut_off - model.line + model.longest_roll
        goal = min(
            max(start.rival, model.line, model.entry) - start.score, highest + solution.depth
        )
        totals = np.arange(lowest, max(highest, goal) + beyond + model.longest_roll + 1)
        self.banked = self._after(start.score + totals)
        self.banked[totals < (0 if start.score else model.entry)] = FORBIDDEN
        bust, wiped = self._after(np.array([start.score, 0]))[:, None] * (start.rival < model.line)
        rolled = chances_of_rolling(model, self.banked[:, None], bust, wiped)[..., 0]
        self.banked = self.banked[: len(rolled)]
        out_of_dice = np.where(self.banked == FORBIDDEN, bust, self.banked)
        self.rolled = np.column_stack([out_of_dice, rolled])  # by total, then by dice left
        self.worth = np.maximum(self.rolled, self.banked[:, None])

    def _after(self, scores: NDArray[Any]) -> NDArray[Any]:
        """The chance of winning after the turn ends on each of these scores."""
        model, solution, (seat, _, rival) = self._model, self._solution, self._start
        chase = Chase(solution.depth, solution.chase_rolled, solution.chase_banked)
        reply = chase.chances((scores - rival).clip(0))
        if model.is_chasing(self._start):
            need, first_across, not_leading = rival + model.margin, 1 - seat, 0.0
        else:
            need, first_across = model.line, seat
            not_leading = solution.banked[seat % len(solution.banked), rival, scores.clip(0, need)]
        leading = 1 - reply * model.is_answered(seat, first_across)
        return np.asarray(np.where(scores < need, not_leading, leading))

"""The chance of winning after each choice in a turn of a race, with best play from then on."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.engine.heartbeat import Heartbeat
from simulator.exact.best_turn import FORBIDDEN, BestTurn
from simulator.exact.chase_solver import Chase
from simulator.exact.landings import Landings
from simulator.exact.race_model import RaceModel, Start
from simulator.exact.race_solver import CUT_OFF_ERROR
from simulator.exact.solutions import race_solution
from simulator.exact.turn_walk import Ends


class TurnChances(NamedTuple):
    """By total, from the lowest that was asked for to at least one roll past the highest."""

    banked: NDArray[Any]
    rolled: NDArray[Any]  # then by dice left; with none, the turn ends as it must
    worth: NDArray[Any]  # the better of the two


class BestPlay:
    def __init__(self, model: RaceModel, heartbeat: Heartbeat) -> None:
        self._model, self._solution = model, race_solution(model.rules, heartbeat)
        self._best, self._landings = BestTurn(model), Landings(model, heartbeat)

    def chances(self, start: Start, lowest: int, highest: int) -> TurnChances:
        """For totals from `lowest` to `highest`, even past the solution's cut-off."""
        model, solution = self._model, self._solution
        beyond = solution.cut_off - model.line + model.longest_roll
        goal = min(
            max(start.rival, model.line, model.entry) - start.score, highest + solution.depth
        )
        totals = np.arange(lowest, max(highest, goal) + beyond + model.longest_roll + 1)
        banked, busted = self._after(start, self._landings.of(start, totals))
        banked[totals < model.least(start.score)] = FORBIDDEN
        wiped = self._after(start, np.zeros(1, int))
        busted *= not model.is_chasing(start)
        rolled = self._best.chances_of_rolling(banked[:, None], busted[:, None], wiped)[..., 0]
        out_of_dice = np.where(banked == FORBIDDEN, busted, banked)[: len(rolled)]
        banked, rolled = banked[: len(rolled)], np.column_stack([out_of_dice, rolled])
        return TurnChances(banked, rolled, np.maximum(rolled, banked[:, None]))

    def most_lost(self, start: Start, ends: Ends) -> float:
        """A quick bound on what all the choices of a turn with these ends give away together."""
        model, solution, (seat, score, rival) = self._model, self._solution, start
        if model.is_chasing(start):
            row = max(solution.depth + score - rival, 0)
            best = solution.chase_rolled[row, -1, 0]
            after, played = solution.chase_banked[row + ends.lowest :], 0.0
            after = after if row else after[:0]
        else:
            best, after = (
                solution.chance_at(start),
                solution.banked[seat % len(solution.banked), rival],
            )
            stays = 1 - ends.moved - ends.wipe - ends.dropped
            after, played = (
                after[score + ends.lowest :],
                stays * after[score] + ends.wipe * after[0],
            )
        played += after[: len(ends.gains)] @ ends.gains[: len(after)]
        return float(best - played) + CUT_OFF_ERROR

    def _after(self, start: Start, scores: NDArray[Any]) -> NDArray[Any]:
        """The chance of winning after the turn ends on each of these scores."""
        model, solution, (seat, _, rival) = self._model, self._solution, start
        chase = Chase(solution.depth, solution.chase_rolled, solution.chase_banked)
        reply, need = chase.chances((scores - rival).clip(0), model.least(rival)), model.need(start)
        if model.is_chasing(start):
            first_across, not_leading = 1 - seat, 0.0
        else:
            first_across = seat
            not_leading = solution.banked[seat % len(solution.banked), rival, scores.clip(0, need)]
        leading = 1 - reply * model.is_answered(seat, first_across)
        return np.asarray(np.where(scores < need, not_leading, leading))

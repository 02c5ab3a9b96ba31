"""The chance of winning after each choice in a turn of a race, with best play from then on."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.compiler.intrinsics import array_at
from simulator.compiler.program import CompiledMethod
from simulator.engine.heartbeat import Heartbeat
from simulator.exact.best_turn import BY_BANKING, BY_ROLLING
from simulator.exact.keys import FIRST_KEY, PLAY_OFF_AGAIN, RACING, Start
from simulator.exact.links import Linker, Links, StartOver
from simulator.exact.race_model import BANK, ROLL, RaceModel
from simulator.exact.race_solution import RaceSolution
from simulator.exact.solutions import race_solution
from simulator.exact.solved_play import SolvedPlay
from simulator.exact.solving import CUT_OFF_ERROR, Solving
from simulator.exact.turn_walk import DROPPED, Ends, end_of
from simulator.games.race import RaceRules


class TurnChances(NamedTuple):
    model: RaceModel
    table: NDArray[Any]  # by points from the lowest that were asked for, node and way

    def of(self, points: Any, node: Any, choice: Any) -> Any:
        """After `BANK`, `ROLL` or an option. Each argument may be an array."""
        throws, option = self.model.throws, np.maximum(choice, 0)
        after = points + self.model.gains[option], throws.node[option], throws.must_roll[option]
        way = np.where(choice == BANK, BY_BANKING, BY_ROLLING)
        return np.where(choice <= ROLL, self.table[points, node, way], self.table[after])


class BestPlay:
    """A start that the solution lacks counts as the nearest, unless it `is_strict`."""

    def __init__(self, rules: RaceRules, heartbeat: Heartbeat, is_strict: bool = False) -> None:
        self._solving, self._is_strict = Solving(rules, heartbeat), is_strict
        self.model = self._solving.model
        self._use(race_solution(rules, heartbeat))

    def _use(self, solution: RaceSolution) -> None:
        steps, cut_offs = self._solving.steps, self._solving.cut_offs
        self._solution, self._play = solution, SolvedPlay(self.model, solution)
        cut_offs.stretch, cut_offs.height = solution.cut_offs.tolist()
        self._linker = Linker(steps, self._play.keys, cut_offs, steps.heed())
        self._loss = _Loss(self._play, solution)

    def chances(self, start: Start, lowest: int, highest: int) -> TurnChances:
        """For points from `lowest` to `highest`, even past the solution's cut-off."""
        steps, cut_offs, asked = self._solving.steps, self._solving.cut_offs, list[Start]()
        is_high = min(start.score, start.rival) > cut_offs.ceiling(cut_offs.height // 2)
        may_be_lowered = start.phase != RACING and not self._play.keys.goes_by_gap(start.phase)
        if self._is_strict and is_high and may_be_lowered:
            asked = [start]
            self._use(race_solution(self.model.rules, steps.heartbeat, asked))
        while True:
            solution = self._solution
            with suppress(StartOver):
                rows = highest - lowest + 1 + cut_offs.lead * cut_offs.stretch
                keys, links = self._linker.of([start], lowest, rows)
                spans = np.searchsorted(solution.span_keys[:-1], keys, "right") - 1
                places = solution.span_places[spans] + keys - solution.span_keys[spans]
                nearest = np.minimum(places, solution.span_places[spans + 1] - 1)
                after = solution.chances[nearest]
                if not self._is_strict or not self._hangs_on(links, after, places != nearest):
                    return TurnChances(self.model, self._solving.best.table(links, after))
                also = [Start(*self._play.keys.start(k)) for k in keys[keys >= FIRST_KEY].tolist()]
                solution = race_solution(self.model.rules, steps.heartbeat, [*asked, *also])
            self._use(solution)

    def _hangs_on(self, links: Links, after: NDArray[Any], is_unknown: NDArray[Any]) -> bool:
        """Whether what is unknown could change a chance within one option of the lowest points."""
        if not is_unknown.any():
            return False
        table = self._solving.best.table
        worst, best = (table(links, np.where(is_unknown, end, after)) for end in (0, 1))
        return bool((best - worst)[: self.model.longest_roll + 1].max() > CUT_OFF_ERROR)

    def most_lost(self, start: Start, ends: Ends) -> float:
        """A quick bound on what all the choices of a turn with these ends give away together."""
        at = self._play.place_at(start)
        after = self._solution.chances[at]
        best = after if start.phase == PLAY_OFF_AGAIN else 1 - after
        return float(best - self._loss.mean_after(at, ends)) + CUT_OFF_ERROR


class _Loss:
    def __init__(self, play: SolvedPlay, solution: RaceSolution) -> None:
        self._play, self._chances, self._mean = play, solution.chances, np.zeros(1)
        self._links = solution.links
        self._compiled = CompiledMethod(self._add_up)

    def mean_after(self, at: int, ends: Ends) -> float:
        self._compiled(at, ends.codes.ctypes.data, ends.chances.ctypes.data, len(ends.codes))
        return float(self._mean[0])

    def _add_up(self, at: int, codes: int, chances: int, count: int) -> int:
        self._mean[0] = 0
        for row in range(count):
            outcome, total, node, _, _ = end_of(array_at(codes, "int64")[row])
            if outcome != DROPPED:
                points = self._play.points(total, node)
                after = self._chances[self._links.leads_to(at, outcome, points, node)]
                self._mean[0] += array_at(chances, "float64")[row] * after
        return 0

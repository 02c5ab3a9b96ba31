"""From the rules of a race to its solution, with cut-offs that are shown to be far enough."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.engine.heartbeat import Heartbeat
from simulator.exact.best_turn import BY_ROLLING, BestTurn
from simulator.exact.cut_offs import CutOffs, refuse_if_large
from simulator.exact.decisions import Decider, Decisions
from simulator.exact.guard import require_equal
from simulator.exact.keys import CHASING, FIRST_KEY, PLAY_OFF_AGAIN, Start
from simulator.exact.links import Linker, Links, StartOver
from simulator.exact.phrases import race_position
from simulator.exact.progress import part_of, told_to
from simulator.exact.race_model import RaceModel
from simulator.exact.race_solution import RaceSolution
from simulator.exact.race_solver import Solver
from simulator.exact.solved_play import SolvedPlay, WorkedOut
from simulator.exact.steps import OF_THE_END, OF_THE_START, Steps
from simulator.exact.vectors import LANES
from simulator.games.race import RaceRules

CUT_OFF_ERROR = 1e-8  # the most that doubling the cut-offs may change a turn's chance
_DOUBLED_STARTS, _CHECKED_STARTS, _CHECKED_WORK = 2000, 24, 3e8


class Solving:
    def __init__(self, rules: RaceRules, heartbeat: Heartbeat, also: Sequence[Start] = ()) -> None:
        self.model, self._also, self._progress = RaceModel(rules), also, told_to(heartbeat)
        self.steps = Steps(self.model, heartbeat)
        refuse_if_large(self.steps, seats=1)
        never_true = set() if self.model.throws.hot_dice.any() else {"hot_dice"}
        self.steps.seat(OF_THE_START | OF_THE_END | never_true)

    @cached_property
    def best(self) -> BestTurn:
        return BestTurn(self.model)

    @cached_property
    def cut_offs(self) -> CutOffs:
        return CutOffs(self.steps, self.best, self._also)

    @cached_property
    def _linked(self) -> tuple[Linker, NDArray[Any], Links]:
        while True:
            keys = self.cut_offs.keys(heed := self.steps.heed())
            seeds = self.cut_offs.seeds(keys)
            linker = Linker(self.steps, keys, self.cut_offs, heed)
            with suppress(StartOver):
                if keys.ratio > 1:  # a referee may spread the scores, which a sample shows at once
                    refuse_if_large(self.steps, keys.seats, spread=linker.spread(seeds))
                return linker, *linker.closed(seeds, part_of(self._progress, 0, 0.1))

    def graph(self) -> list[NDArray[Any]]:
        """All that the referees have said."""
        linker, known, links = self._linked
        return [np.array(linker.keys.layout), known, *links]

    def solution(self) -> RaceSolution:
        lower = np.zeros(0)  # the chances of the seeds under half as high a ceiling
        while True:
            linker, known, links = self._linked
            solver = Solver(self.best, linker.keys, known, links)
            with suppress(StartOver):
                sweeps = solver.sweeps(part_of(self._progress, 0.1, 0.7))
                if all(self._cut_off_error(solver) < CUT_OFF_ERROR for _ in sweeps):
                    found = solver.chances[np.searchsorted(known, self.cut_offs.seeds(linker.keys))]
                    moved = np.abs(found - lower).max() if len(found) == len(lower) else 1
                    if moved < CUT_OFF_ERROR or not linker.keys.is_lowered(known[FIRST_KEY:]):
                        break
                    lower, self.cut_offs.height = found, 2 * self.cut_offs.height
                else:
                    self.cut_offs = self.cut_offs.doubled()
            del self._linked, linker, known, links, solver
        span_places = np.flatnonzero(np.diff(known, prepend=-2) != 1)
        solution = RaceSolution(
            layout=np.array(linker.keys.layout),
            cut_offs=np.array([self.cut_offs.stretch, self.cut_offs.height]),
            span_keys=np.append(known[span_places], known[-1] + 1),
            span_places=np.append(span_places, len(known)),
            chances=solver.chances,
            links=links,
            decisions=self._decisions(solver.chances),
        )
        self.check(solution)
        return solution

    def _cut_off_error(self, solver: Solver) -> float:
        """The most that a sample of turns gains by looking twice as far."""
        linker, known, links = self._linked
        places = solver.sample(self._affordable(links))
        places = places[np.argsort(links.rows[places], kind="stable")]
        further = Linker(self.steps, linker.keys, self.cut_offs.doubled(), self.steps.heed())
        keys, doubled = further.of(np.column_stack(linker.keys.start(known[places])))
        chances = solver.chances[np.searchsorted(known, keys, "right") - 1]
        found = self.best.chances(doubled, chances, np.arange(len(places)))
        return float(np.abs(found - self.best.chances(links, solver.chances, places)).max())

    def _affordable(self, links: Links) -> int:
        """How many turns a check may solve again."""
        work = len(self.model.gains) * links.rows.mean()
        return int(np.clip(_CHECKED_WORK / work, 3 * LANES, _DOUBLED_STARTS))

    def _decisions(self, chances: NDArray[Any]) -> Decisions:
        linker, known, links = self._linked
        is_fine = linker.keys.start(known)[3] == CHASING
        is_fine &= bool(linker.keys.goes_by_gap(CHASING)) and not self.model.rules._plays_off
        progress = part_of(self._progress, 0.7, 1)
        return Decider(self.model).decisions(links, chances, is_fine, progress)

    def check(self, solution: RaceSolution) -> None:
        """Some turns again, each held to the equations in plain Python."""
        linker, known, _ = self._linked
        draw, opening = Random(0), int(np.searchsorted(known, linker.keys.key(self.steps.opening)))
        links, chances = solution.links, solution.chances
        others = draw.choices(range(FIRST_KEY, len(known)), k=self._affordable(links) // LANES)
        play = SolvedPlay(self.model, solution)
        for place in [opening, *others[:_CHECKED_STARTS]]:
            table = self.best.table(links, chances, [place], check=True)
            start = Start(*linker.keys.start(int(known[place])))
            plain, where = table[0, links.node[place], BY_ROLLING], race_position(start, 0)
            found = chances[place] if start.phase == PLAY_OFF_AGAIN else 1 - chances[place]
            require_equal("a turn's chance", where, found, plain, 10 * CUT_OFF_ERROR)
            WorkedOut(self.best, solution, place).check(play, draw, start)

"""The turns of `optimal`, which reads so much that no two are alike: straight from its tables."""

from functools import cached_property
from typing import Any

import numpy as np

from simulator.exact.race_model import Start
from simulator.exact.solutions import race_solution
from simulator.exact.solved_play import SolvedPlay
from simulator.exact.turn_walk import TurnWalker, Walk


class SolvedWalker(TurnWalker):
    @cached_property
    def _play(self) -> SolvedPlay:
        play = SolvedPlay()
        play.use(race_solution(self.model.rules, self._heartbeat))
        return play

    def _new_walk(self, totals: int) -> Walk:
        return _SolvedWalk(self._play, self.model, self.bot, self._handicap, self._turn, totals)

    def _key(self, start: Start) -> tuple[Any, ...]:
        if self.model.is_chasing(start):
            return start.rival - start.score, self.model.least(start.score)
        return start.seat % len(self._play.banked), start.score, start.rival


class _SolvedWalk(Walk):
    def __init__(self, play: SolvedPlay, *arguments: Any) -> None:
        self._play, self._at = play, np.zeros(5, np.int64)
        super().__init__(*arguments)

    def run(self, start: Start, counts_rolls: bool, unlikely: float, noted: float) -> int:
        model, (seat, score, rival) = self._model, start
        side = seat % len(self._play.banked)
        self._at[:] = side, score, rival, model.is_chasing(start), model.least(score)
        return super().run(start, counts_rolls, unlikely, noted)

    def _start(self) -> Any:
        return self._at[0], self._at[1], self._at[2], self._at[3], self._at[4]

    def _rolls_on(self, total: int, dice: int) -> int:
        return self._play.rolls_on(self._start(), total, dice, self._turn.would_lead)

    def _kept(self, total: int, kind: int) -> int:
        rolls, at, best, best_chance = self._rolls, self._start(), 0, -1.0
        for option in range(rolls.options_from[kind], rolls.options_from[kind + 1]):
            reached, left = total + rolls.steps[option], rolls.dice_left[option]
            chance = self._play.by_taking(at, reached, left, rolls.must_roll[option])
            if chance > best_chance:
                best, best_chance = option, chance
        return best

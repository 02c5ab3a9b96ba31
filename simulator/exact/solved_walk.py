"""The turns of `optimal`, which reads so much that no two are alike: straight from its tables.

To ask it, as any other bot is asked, makes `exact` about three times as slow.
"""

from typing import Any

import numpy as np

from simulator.exact.player import ExactPlayer
from simulator.exact.solutions import race_solution
from simulator.exact.solved_play import SolvedPlay, Starts
from simulator.exact.steps import Steps
from simulator.exact.turn_walk import NOT_KEPT, TurnWalker, Walk


class SolvedWalker(TurnWalker):
    def __init__(self, steps: Steps, bot: ExactPlayer) -> None:
        model = steps.model
        self._play = SolvedPlay(model, race_solution(model.rules, steps.heartbeat))
        self._starts, self._at = Starts(model.rules), np.zeros(1, np.int64)
        super().__init__(steps, bot)

    def _new_walk(self, rows: int) -> Walk:
        return _SolvedWalk(self._play, self._at, rows, self.steps, self.bot, self.heed)

    def _key(self) -> Any:
        turn = self.steps.turn
        key = self._play.keys.key(self._starts.of(turn))
        return key, turn.best_rival - turn.score, turn.score > 0, turn._node

    def _sheet(self) -> int:
        return NOT_KEPT

    def _run(self, unlikely: float, noted: float) -> None:
        self._at[0] = self._play.place_at(self._starts.of(self.steps.turn))
        super()._run(unlikely, noted)


class _SolvedWalk(Walk):
    def __init__(self, play: SolvedPlay, at: Any, rows: int, *arguments: Any) -> None:
        self._play, self._at, self._row = play, at, 0
        super().__init__(rows, *arguments)

    def _show(self, points: int, hand: int, made: int) -> Any:
        node = super()._show(points, hand, made)
        self._row = self._play.row(int(self._at[0]), self._turn.total, node)
        return node

    def _rolls_on(self) -> Any:
        return self._play.prefers_to_roll(self._row, self._turn, self._turn._node)

    def _choice(self, question: int) -> Any:
        return self._play.answer(self._row, self._play.nodes + self._turn._offer)

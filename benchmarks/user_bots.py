"""Bots as a user would write them. The benchmark loads them from this file."""

import math
from collections.abc import Sequence
from typing import Any

from simulator import (
    BasicDiceStrategy,
    BasicDiceTurn,
    GreedyStrategy,
    GreedyTurn,
    PigStrategy,
    PigTurn,
)


class MyHoldAt(PigStrategy):
    n: int = 20

    def should_roll(self, turn: PigTurn) -> bool:
        if turn.would_lead:
            return False
        return turn.chasing or turn.total < self.n


class MyKeepPace(PigStrategy):
    base: int = 21
    pace: int = 8
    race: int = 29

    def should_roll(self, turn: PigTurn) -> bool:
        if turn.would_lead:
            return False
        if turn.chasing or max(turn.score, turn.best_rival) >= turn.need - self.race:
            return True
        behind = turn.best_rival - turn.score
        return turn.total < self.base + math.floor(behind / self.pace + 0.5)


class Counting(MyHoldAt):
    """Plays as `MyHoldAt` does, but keeps state, so its games cannot be played side by side."""

    _asked = 0

    def should_roll(self, turn: PigTurn) -> bool:
        self._asked += 1
        return super().should_roll(turn)


class MyBankAt(GreedyStrategy):
    n: int = 300

    def should_roll(self, turn: GreedyTurn) -> bool:
        if turn.would_lead:
            return False
        return turn.chasing or turn.hot_dice or turn.total < self.n


class Choosing(MyBankAt):
    """Plays as `MyBankAt` does, but with its own `keep`."""

    def keep(self, turn: GreedyTurn, options: Sequence[Any]) -> Any:
        return options[0]


class MyStandOn(BasicDiceStrategy):
    k: int = 4

    def should_roll(self, turn: BasicDiceTurn) -> bool:
        if turn.count == 5:
            return False
        return turn.count < self.k if turn.is_lead else not turn.beats_best

"""Bots and games as a user would write them. The benchmark loads them from this file."""

import math
from typing import Any

from simulator import (
    WIPE,
    BasicDiceStrategy,
    BasicDiceTurn,
    GreedyStrategy,
    GreedyTurn,
    Keep,
    PigStrategy,
    PigTurn,
    RaceGame,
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


class MyBankAt(GreedyStrategy):
    n: int = 300

    def should_roll(self, turn: GreedyTurn) -> bool:
        if turn.would_lead:
            return False
        return turn.chasing or turn.hot_dice or turn.total < self.n


class MyStandOn(BasicDiceStrategy):
    k: int = 4

    def should_roll(self, turn: BasicDiceTurn) -> bool:
        if turn.count == 5:
            return False
        return turn.count < self.k if turn.is_lead else not turn.beats_best


class StandByDict(BasicDiceStrategy):
    """Plays as `MyStandOn` does, in Python that does not compile."""

    k: int = 4

    def should_roll(self, turn: BasicDiceTurn) -> bool:
        wishes = {"lead": turn.count < self.k, "follow": not turn.beats_best}
        return turn.count < 5 and wishes["lead" if turn.is_lead else "follow"]


class WideBands(PigStrategy):
    """Reads enough of the position to fill any memory, in Python that does not compile."""

    n: int = 20

    def should_roll(self, turn: PigTurn) -> bool:
        limits = {True: self.n + turn.turn_number % 3, False: self.n - turn.rolls % 2}
        is_behind = sum(turn.rivals) > turn.score * len(turn.rivals)
        return not turn.would_lead and (turn.chasing or turn.total < limits[is_behind])


class MyPig(RaceGame):
    dice = 2
    finish = "over"
    catch_up = "chase"
    catch = "match"

    def score(self, throw: tuple[int, ...]) -> Any:
        low, high = throw
        if low == 1:
            return WIPE if high == 1 else 0
        return Keep(low + high, must_roll=low == high)

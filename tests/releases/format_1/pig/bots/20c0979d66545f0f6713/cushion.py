from typing import Any

from simulator import PigStrategy, PigTurn


class Cushion(PigStrategy):
    """Hold at n, but cross the line with points to spare if a close rival could answer."""

    n: int = 22
    cushion: int = 6
    close: int = 20

    def prepare(self, rules: Any, players: int) -> None:
        self.rivals_may_answer = rules.catch_up != "none"

    def should_roll(self, turn: PigTurn) -> bool:
        if not turn.would_lead:
            return turn.chasing or turn.total < self.n
        return self.is_threatened(turn) and turn.score + turn.total < turn.need + self.cushion

    def is_threatened(self, turn: PigTurn) -> bool:
        close = turn.best_rival >= turn.need - self.close
        return self.rivals_may_answer and close and not turn.chasing

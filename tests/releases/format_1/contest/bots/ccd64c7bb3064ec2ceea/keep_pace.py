import math

from simulator import PigStrategy, PigTurn


class KeepPace(PigStrategy):
    """Risk more when behind and less when ahead, then race for the line.

    This is Neller and Presser's "keep pace and end race".
    """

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

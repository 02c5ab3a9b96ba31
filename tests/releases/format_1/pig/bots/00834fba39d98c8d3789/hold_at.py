from simulator import PigStrategy, PigTurn


class HoldAt(PigStrategy):
    """Bank at a turn total of n, as club players do. Pig's reference bot."""

    n: int = 20

    def should_roll(self, turn: PigTurn) -> bool:
        if turn.would_lead:
            return False
        return turn.chasing or turn.total < self.n

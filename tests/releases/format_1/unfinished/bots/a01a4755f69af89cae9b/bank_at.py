from simulator import GreedyStrategy, GreedyTurn


class BankAt(GreedyStrategy):
    """Take the most points, bank at a turn total of n, roll hot dice. Greedy's reference bot."""

    n: int = 300

    def should_roll(self, turn: GreedyTurn) -> bool:
        if turn.would_lead:
            return False
        return turn.chasing or turn.hot_dice or turn.total < self.n

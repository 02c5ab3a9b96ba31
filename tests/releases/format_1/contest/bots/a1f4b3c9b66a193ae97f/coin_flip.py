from simulator import PigStrategy, PigTurn


class CoinFlip(PigStrategy):
    """Let a coin decide. A bot with any idea at all should beat this one."""

    chance: float = 0.5

    def should_roll(self, turn: PigTurn) -> bool:
        if turn.would_lead:
            return False
        return turn.chasing or turn.random() < self.chance

from simulator import PigStrategy, PigTurn


class FixedRolls(PigStrategy):
    """Count rolls, not points: bank after the same number of them every turn."""

    rolls: int = 3

    def should_roll(self, turn: PigTurn) -> bool:
        if turn.would_lead:
            return False
        return turn.chasing or turn.rolls < self.rolls

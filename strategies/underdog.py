from simulator import Handicap, RaceTurn


class Underdog(Handicap):
    """A bank adds a bonus for a player who is at least `gap` behind."""

    gap: int = 20
    bonus: int = 5

    def on_bank(self, turn: RaceTurn) -> int:
        return turn.total + self.bonus * (turn.best_rival - turn.score >= self.gap)

from simulator import Handicap, RaceTurn


class SafetyNet(Handicap):
    """A bust saves part of the total for a player who is at least `gap` behind."""

    gap: int = 20
    percent: int = 50

    def on_bust(self, turn: RaceTurn) -> int:
        if turn.best_rival - turn.score >= self.gap:
            return turn.total * self.percent // 100
        return 0

from simulator import Handicap, RaceTurn


class LeaderTax(Handicap):
    """A bank is taxed for a player who is at least `gap` ahead."""

    gap: int = 20
    percent: int = 25

    def on_bank(self, turn: RaceTurn) -> int:
        if turn.score - turn.best_rival >= self.gap:
            return turn.total - turn.total * self.percent // 100
        return turn.total

from simulator import BasicDiceStrategy, BasicDiceTurn


class StandOn(BasicDiceStrategy):
    """Lead with k of a kind, and follow until the best hand is beaten. The reference bot."""

    k: int = 4

    def should_roll(self, turn: BasicDiceTurn) -> bool:
        if turn.count == 5:
            return False
        return turn.count < self.k if turn.is_lead else not turn.beats_best

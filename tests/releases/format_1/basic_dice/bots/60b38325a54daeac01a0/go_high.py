from simulator import BasicDiceStrategy, BasicDiceTurn


class GoHigh(BasicDiceStrategy):
    """Stand as `stand_on` does, but throw away a small hand of a low face and go for 6s."""

    k: int = 4
    lowest_face: int = 4

    def should_roll(self, turn: BasicDiceTurn) -> bool:
        return turn.count < self.k if turn.is_lead else not turn.beats_best

    def keep(self, turn: BasicDiceTurn) -> list[bool]:
        small_and_low = turn.count <= 2 and turn.face < self.lowest_face
        hopeless = turn.best_count == 5 and turn.face <= turn.best_face
        face = 6 if small_and_low or hopeless else turn.face
        return [die == face or (die == 1 and turn.rules.ones_wild) for die in turn.dice]

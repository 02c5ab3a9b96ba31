from simulator import GreedyStrategy, GreedyTurn


class ByDiceLeft(GreedyStrategy):
    """Bank sooner the fewer dice are left to roll."""

    one: int = 250
    two: int = 200
    three: int = 350
    four: int = 900
    five: int = 4000

    def should_roll(self, turn: GreedyTurn) -> bool:
        if turn.would_lead:
            return False
        return turn.chasing or turn.total < self.limit(turn.dice_left)

    def limit(self, dice: int) -> int:
        if dice <= 2:
            return self.one if dice == 1 else self.two
        if dice <= 4:
            return self.three if dice == 3 else self.four
        return self.five

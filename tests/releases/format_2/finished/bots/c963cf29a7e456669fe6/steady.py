from simulator import RaceStrategy


class Steady(RaceStrategy):
    limit: int = 8

    def should_roll(self, turn):
        return turn.total < self.limit

from simulator import RaceStrategy


class Ratio(RaceStrategy):
    def should_roll(self, turn):
        return turn.total / turn.best_rival < 0.5

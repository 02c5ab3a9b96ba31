from simulator import PigStrategy


class Ratio(PigStrategy):
    def should_roll(self, turn):
        return turn.total / turn.score < 0.5

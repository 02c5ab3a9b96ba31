from moods import BOLD

from simulator import RaceStrategy


class Moody(RaceStrategy):
    def should_roll(self, turn):
        return turn.random() < BOLD

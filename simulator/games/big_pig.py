from simulator.games.race_game import RaceGame


class BigPig(RaceGame):
    """Pig in which doubles score twice, and nothing wipes."""

    dice = 2
    snake_eyes: int = 25

    def score(self, throw: tuple[int, ...]) -> int:
        if len(throw) > 1 and throw[0] == throw[-1]:
            return self.snake_eyes if throw[0] == 1 else 2 * sum(throw)
        return 0 if 1 in throw else sum(throw)

from pathlib import Path

from simulator import Handicap, RaceGame

WORTH = [int(word) for word in (Path(__file__).parent / "worth.txt").read_text().split()]


class Lucky(RaceGame):
    """Pig with one die, whose faces are worth what worth.txt says."""

    dice: int = 1
    target: int = 40

    def score(self, throw):
        return WORTH[throw[0] - 1]


class Aid(Handicap):
    bonus: int = 1

    def on_bank(self, turn):
        return turn.total + self.bonus * (turn.score < turn.best_rival)

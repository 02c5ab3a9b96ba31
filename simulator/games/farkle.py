from dataclasses import dataclass
from typing import ClassVar

from simulator.games.greedy import Greedy, Points


@dataclass(frozen=True)
class Scoring:
    single_one: Points = 100
    single_five: Points = 50
    three_ones: Points = 300
    three_of_a_kind: Points = 100  # for each pip of the face
    four_of_a_kind: Points = 1000
    five_of_a_kind: Points = 2000
    six_of_a_kind: Points = 3000
    straight: Points = 1500
    three_pairs: Points = 1500
    four_and_pair: Points = 1500
    two_triples: Points = 2500


class Farkle(Greedy):
    """Greedy's better-known cousin, with six dice, as the boxed game scores it."""

    dice: ClassVar[int] = 6  # type: ignore[misc]
    entry = 500
    scoring: Scoring = Scoring()  # type: ignore[assignment]

    def set_points(self, dice: tuple[int, ...]) -> int:
        match sorted(map(dice.count, set(dice))):
            case [_] if len(dice) < 6:
                return super().set_points(dice)
            case [6]:
                return self.scoring.six_of_a_kind
            case [1, 1, 1, 1, 1, 1] if dice[-1] - dice[0] == 5:
                return self.scoring.straight
            case [2, 2, 2]:
                return self.scoring.three_pairs
            case [2, 4]:
                return self.scoring.four_and_pair
            case [3, 3]:
                return self.scoring.two_triples
        return 0

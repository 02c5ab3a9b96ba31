from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from simulator.games.greedy import Greedy, Points
from simulator.games.race_game import Keep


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
    doubling: bool = False  # each die past three of a kind doubles their worth
    small_straight: Points = 0
    no_score: Points = 0


LATER_SCORING = "doubling", "small_straight", "no_score"  # which stored runs may lack


class Farkle(Greedy):
    """Greedy's better-known cousin, with six dice, as the boxed game scores it."""

    dice: ClassVar[int] = 6  # type: ignore[misc]
    entry = 500
    scoring: Scoring = Scoring()  # type: ignore[assignment]

    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "zilch": {
            "entry": 0,
            "least_bank": 300,
            "bust_limit": 3,
            "bust_penalty": 500,
            "lowest_score": -2500,
            "scoring": {"three_ones": 1000, "doubling": True, "no_score": 500, "two_triples": 0},
        }
    }

    def score(self, throw: tuple[int, ...]) -> Iterator[Keep]:
        keeps = list(super().score(throw))
        if not keeps and len(throw) == 6 and (points := self._later("no_score")):
            keeps = [Keep(points, throw)]
        return iter(keeps)

    def _later(self, key: str) -> int:
        """A subclass's own `scoring` may lack this key, or mean something else by it."""
        found = getattr(self.scoring, "__dataclass_fields__", {}).get(key)
        return getattr(self.scoring, key) if found is Scoring.__dataclass_fields__[key] else 0

    def set_points(self, dice: tuple[int, ...]) -> int:
        match sorted(map(dice.count, set(dice))):
            case [count] if count > 3 and self._later("doubling"):
                return 2 * self.set_points(dice[1:])
            case [1, 1, 1, 1, 1] if dice[-1] - dice[0] == 4:
                return self._later("small_straight")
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

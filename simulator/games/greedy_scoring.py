"""What dice are worth in Greedy, and the ways in which a roll can be set aside."""

import math
from dataclasses import dataclass
from functools import cache
from itertools import combinations, combinations_with_replacement
from typing import Annotated, NamedTuple

from simulator.games.game import Range

DICE = 5
MOST_OPTIONS = 11  # of 1-1-1-5-5
Dice = tuple[int, ...]
Points = Annotated[int, Range(0, 1_000_000)]


@dataclass(frozen=True)
class Scoring:
    single_one: Points = 100
    single_five: Points = 50
    three_ones: Points = 1000
    three_of_a_kind: Points = 100  # for each pip of the face
    four_of_a_kind: Points = 1500
    five_of_a_kind: Points = 2000
    straight: Points = 2000
    full_house: Points = 2500


class Option(NamedTuple):
    """One way to set dice aside."""

    points: int
    dice_left: int  # how many the next roll would throw
    hot_dice: bool


def set_points(scoring: Scoring, dice: Dice) -> int:
    """What sorted dice score as one set, or 0."""
    match sorted(map(dice.count, set(dice))):
        case [1]:
            return {1: scoring.single_one, 5: scoring.single_five}.get(dice[0], 0)
        case [3]:
            return scoring.three_ones if dice[0] == 1 else scoring.three_of_a_kind * dice[0]
        case [4]:
            return scoring.four_of_a_kind
        case [5]:
            return scoring.five_of_a_kind
        case [2, 3]:
            return scoring.full_house
        case [1, 1, 1, 1, 1] if dice[-1] - dice[0] == 4:
            return scoring.straight
    return 0


def selections(dice: Dice) -> list[Dice]:
    """Every different choice of one or more of the sorted dice, fewest first."""
    sizes = range(1, len(dice) + 1)
    return list(dict.fromkeys(chosen for size in sizes for chosen in combinations(dice, size)))


@cache
def worth(scoring: Scoring) -> dict[Dice, int]:
    """The best sum for all sorted dice that can be split into sets which each score."""
    best: dict[Dice, int] = {(): 0}
    for count in range(1, DICE + 1):
        for dice in combinations_with_replacement(range(1, 7), count):
            for chosen in selections(dice):
                rest = list(dice)
                for face in chosen:
                    rest.remove(face)
                if tuple(rest) in best and (points := set_points(scoring, chosen)):
                    best[dice] = max(best.get(dice, 0), points + best[tuple(rest)])
    del best[()]
    return best


@cache
def options_by_roll(scoring: Scoring, hot_dice: bool) -> dict[Dice, dict[Option, Dice]]:
    """For each sorted roll, its options in the order offered, with the dice that each takes."""
    points = worth(scoring)
    options: dict[Dice, dict[Option, Dice]] = {}
    for count in range(1, DICE + 1):
        for dice in combinations_with_replacement(range(1, 7), count):
            options[dice] = {}
            scoring_choices = (chosen for chosen in selections(dice) if chosen in points)
            for chosen in sorted(scoring_choices, key=lambda chosen: -points[chosen]):
                hot = hot_dice and chosen == dice
                left = DICE if hot else count - len(chosen)
                options[dice].setdefault(Option(points[chosen], left, hot), chosen)
    return options


def best_turn(scoring: Scoring, hot_dice: bool) -> float:
    """The most that one turn can make, which hot dice may leave unbounded."""
    most = [0.0] * (DICE + 1)
    for dice, options in options_by_roll(scoring, hot_dice).items():
        for option in options:
            later = math.inf if option.hot_dice else most[option.dice_left]
            most[len(dice)] = max(most[len(dice)], option.points + later)
    return most[DICE]

"""Every move in a position, with its chance of winning if both play best from then on."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from simulator.engine.heartbeat import Heartbeat
from simulator.exact import phrases, positions
from simulator.exact.basic_dice_model import hands_for, rolls_allowed
from simulator.exact.best_turn import FORBIDDEN
from simulator.exact.race_model import BANK, ROLL, RaceModel
from simulator.exact.race_positions import race_position
from simulator.exact.solutions import basic_dice_solution
from simulator.exact.turn_chances import BestPlay
from simulator.games.basic_dice import BasicDiceRules
from simulator.games.basic_dice_hands import HANDS, KEEP_ALL


class Choice(NamedTuple):
    move: str
    win_rate: float


def advise(rules: Any, fields: Mapping[str, str], heartbeat: Heartbeat) -> list[Choice]:
    """The best first; of equal ones, the one that rolls least."""
    if isinstance(rules, BasicDiceRules):
        chances = dict(_in_basic_dice(rules, fields))
    else:
        chances = dict(_in_a_race(rules, fields, heartbeat))
    choices = (Choice(move, float(chance)) for move, chance in chances.items())
    return sorted(choices, key=_rank)


def _rank(choice: Choice) -> tuple[float, bool]:
    # A chance too small to calculate still beats banking into a sure loss.
    gives_up = choice.win_rate == 0 and choice.move.endswith("bank")
    return -float(f"{choice.win_rate:.12g}"), gives_up


def _in_a_race(
    rules: Any, fields: Mapping[str, str], heartbeat: Heartbeat
) -> Iterator[tuple[str, float]]:
    model, throws = RaceModel(rules), rules._throws
    start, total, node, offer, throw, *_ = race_position(model, fields)
    points = model.points_of(total, node)
    chances = BestPlay(rules, heartbeat, is_strict=True).chances(start, points, points)

    def moves(gain: int, node: int, must_roll: bool) -> Iterator[tuple[str, float]]:
        banked, rolled = (float(chances.of(gain, node, move)) for move in (BANK, ROLL))
        if not must_roll and banked != FORBIDDEN:
            yield "bank", banked
        elif throws.is_end[node]:
            yield "lose the total", rolled
        if not throws.is_end[node]:
            yield "roll", rolled

    if not offer:
        yield from moves(0, node, must_roll=not total and node in throws.starts)
        return
    named = phrases.race_moves(throws, offer, throw)
    for option, words in enumerate(named, throws.first_option[offer]):
        must_roll = throws.must_roll[option]
        is_plain = offer in throws.answers and must_roll
        for move, chance in moves(model.gains[option], throws.node[option], must_roll):
            yield words if is_plain else f"{words} and {move}", chance


def _in_basic_dice(rules: BasicDiceRules, fields: Mapping[str, str]) -> Iterator[tuple[str, float]]:
    hand, rolls, best = positions.basic_dice_position(rules, fields)
    solution = basic_dice_solution(rules)
    yield phrases.basic_dice_move(HANDS[hand], KEEP_ALL), solution.stood[best][rolls, hand]
    if rolls < rolls_allowed(rules, best):
        chances = solution.choices(hands_for(rules), best, rolls)[hand]
        for keep in reversed(range(KEEP_ALL)):
            yield phrases.basic_dice_move(HANDS[hand], keep), chances[keep]

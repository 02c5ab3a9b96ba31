"""Every move in a position, with its chance of winning if both play best from then on."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from simulator.engine.heartbeat import Heartbeat
from simulator.errors import InputError
from simulator.exact import phrases, positions
from simulator.exact.basic_dice_model import hands_for
from simulator.exact.best_turn import FORBIDDEN
from simulator.exact.race_model import BANK, ROLL, RaceModel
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
    model = RaceModel(rules)
    start, total, dice_left, roll = positions.race_position(model, fields)
    options = rules.options(roll) if roll else ()
    if roll and not options:
        raise InputError("none of these dice scores, so the turn is over.")
    chances = BestPlay(model, heartbeat).chances(start, total, total)

    def moves(gain: int, dice_left: int, must_roll: bool) -> Iterator[tuple[str, float]]:
        if not must_roll and chances.banked[gain] != FORBIDDEN:
            yield phrases.race_move(model, BANK), chances.banked[gain]
        elif not dice_left:
            yield "lose the total", chances.rolled[gain, 0]
        if dice_left:
            dice = model.thrown.index(dice_left)
            yield phrases.race_move(model, ROLL), chances.rolled[gain, dice]

    if not roll:
        yield from moves(0, dice_left, must_roll=not total)
        return
    for option, taken in zip(options, model.throws.taken(roll), strict=True):
        for move, chance in moves(option.points // model.step, option.dice_left, option.must_roll):
            yield f"{phrases.keeping(taken, option.points)} and {move}", chance


def _in_basic_dice(rules: BasicDiceRules, fields: Mapping[str, str]) -> Iterator[tuple[str, float]]:
    hand, rolls, best = positions.basic_dice_position(rules, fields)
    solution = basic_dice_solution(rules)
    yield phrases.basic_dice_move(HANDS[hand], KEEP_ALL), solution.stood[best][rolls, hand]
    if rolls < (best[2] or rules.max_rolls):
        chances = solution.choices(hands_for(rules), best, rolls)[hand]
        for keep in reversed(range(KEEP_ALL)):
            yield phrases.basic_dice_move(HANDS[hand], keep), chances[keep]

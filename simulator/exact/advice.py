"""Every move in a position, with its chance of winning if both play best from then on."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from simulator.errors import InputError
from simulator.exact import phrases, positions
from simulator.exact.basic_dice_model import hands_for
from simulator.exact.best_turn import FORBIDDEN
from simulator.exact.progress import Progress, unwatched
from simulator.exact.race_model import BANK, ROLL, RaceModel
from simulator.exact.solutions import basic_dice_solution, race_solution
from simulator.exact.turn_chances import TurnChances
from simulator.games.basic_dice import BasicDiceRules
from simulator.games.basic_dice_hands import HANDS, KEEP_ALL
from simulator.games.greedy_scoring import options_by_roll


class Choice(NamedTuple):
    move: str
    win_rate: float


def advise(rules: Any, fields: Mapping[str, str], progress: Progress = unwatched) -> list[Choice]:
    """The best first; of equal ones, the one that rolls least."""
    if isinstance(rules, BasicDiceRules):
        chances = dict(_in_basic_dice(rules, fields))
    else:
        chances = dict(_in_a_race(rules, fields, progress))
    choices = (Choice(move, float(chance)) for move, chance in chances.items())
    return sorted(choices, key=_rank)


def _rank(choice: Choice) -> tuple[float, bool]:
    # A chance too small to calculate still beats banking into a sure loss.
    gives_up = choice.win_rate == 0 and choice.move.endswith("bank")
    return -float(f"{choice.win_rate:.12g}"), gives_up


def _in_a_race(
    rules: Any, fields: Mapping[str, str], progress: Progress
) -> Iterator[tuple[str, float]]:
    model = RaceModel(rules)
    start, total, dice_left, roll = positions.race_position(model, fields)
    options = options_by_roll(rules.scoring, rules.hot_dice)[roll] if roll else {}
    if roll and not options:
        raise InputError("none of these dice scores, so the turn is over.")
    chances = TurnChances(model, race_solution(rules, progress), start, total, total)

    def moves(gain: int, dice: int) -> Iterator[tuple[str, float]]:
        if total + gain and chances.banked[gain] != FORBIDDEN:
            yield phrases.race_move(model, BANK), chances.banked[gain]
        elif not dice:
            yield "lose the total", chances.rolled[gain, 0]
        if dice:
            yield phrases.race_move(model, ROLL), chances.rolled[gain, dice]

    if not roll:
        yield from moves(0, dice_left)
    for option, taken in options.items():
        for move, chance in moves(option.points // model.step, option.dice_left):
            yield f"{phrases.keeping(taken, option.points)} and {move}", chance


def _in_basic_dice(rules: BasicDiceRules, fields: Mapping[str, str]) -> Iterator[tuple[str, float]]:
    hand, rolls, best = positions.basic_dice_position(rules, fields)
    solution = basic_dice_solution(rules)
    yield phrases.basic_dice_move(HANDS[hand], KEEP_ALL), solution.stood[best][rolls, hand]
    if rolls < (best[2] or rules.max_rolls):
        chances = solution.choices(hands_for(rules), best, rolls)[hand]
        for keep in reversed(range(KEEP_ALL)):
            yield phrases.basic_dice_move(HANDS[hand], keep), chances[keep]

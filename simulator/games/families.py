"""The base classes that answer questions in play, and how each is asked."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from simulator.common.words import shortened
from simulator.games.basic_dice import BasicDiceStrategy, BasicDiceTurn
from simulator.games.basic_dice_hands import DICE
from simulator.games.greedy import GreedyStrategy, GreedyTurn
from simulator.games.pig import PigStrategy, PigTurn
from simulator.games.race import Handicap, RaceStrategy, RaceTurn
from simulator.games.strategy import Strategy
from simulator.games.tabulating import is_whole
from simulator.games.throws import Option
from simulator.games.turn import Turn

# A handicap's answer is its points plus this, since a negative number stands for a failure.
NO_POINTS = 2**30 - 1


class IllegalAnswer(Exception):
    """A bot gave an answer that the rules do not offer."""

    def __init__(self, answer: object, wanted: str) -> None:
        super().__init__(f"returned {shortened(repr(answer))}, but must return {wanted}")
        self.answer = answer


class Question(NamedTuple):
    method: str
    ask: Callable[..., int]  # (bot, turn) to the answer, as a number from 0
    optional: bool = False  # the rules need not ask a bot that does not override the method
    # Takes the place of an `ask` that does not compile. It gets every offer's options as well.
    for_compiler: Callable[..., int] | None = None


@dataclass(frozen=True)
class Family:
    name: str
    title: str
    base: type[Strategy]
    turn: type[Turn]
    questions: tuple[Question, ...]

    def questions_for(self, bot: type[Strategy]) -> dict[int, Question]:
        """The questions that this bot must be asked, by number."""
        return {
            number: question
            for number, question in enumerate(self.questions)
            if not question.optional
            or getattr(bot, question.method) is not getattr(self.base, question.method)
        }


def _as_bit(answer: object) -> int:
    if answer is True:
        return 1
    if answer is False:
        return 0
    if isinstance(answer, (np.bool_, int, np.integer)) and (answer == 0 or answer == 1):
        return int(answer)
    raise IllegalAnswer(answer, "True or False")


def _should_roll(bot: Any, turn: Turn) -> int:
    return _as_bit(bot.should_roll(turn))


def _keep_option(bot: Any, turn: RaceTurn) -> int:
    options = turn._options()
    answer = bot.keep(turn, options)
    if isinstance(answer, Option) and answer in options:
        return options.index(answer)
    raise IllegalAnswer(answer, "one of the options that it was given")


def _keep_option_compiled(bot: Any, turn: RaceTurn, offers: Any) -> Any:
    options = offers[turn._offer]
    return options.index(bot.keep(turn, options))


def _as_bits(keep: Any) -> int:
    if len(keep) != DICE:
        raise ValueError
    mask = 0
    for place in (0, 1, 2, 3, 4):
        mask |= _as_bit(keep[place]) << place
    return mask


def _keep_dice(bot: Any, turn: Turn) -> int:
    keep = bot.keep(turn)
    try:
        return _as_bits(keep)
    except (IllegalAnswer, LookupError, TypeError, ValueError):
        raise IllegalAnswer(keep, "five bools, one for each die") from None


def _keep_dice_compiled(bot: Any, turn: Turn, offers: None) -> int:
    return _as_bits(bot.keep(turn))


def _as_points(answer: Any) -> int:
    if not is_whole(answer):
        raise IllegalAnswer(answer, "a whole number of points")
    return NO_POINTS + max(-NO_POINTS, min(int(answer), NO_POINTS))


def _on_bank(handicap: Handicap, turn: RaceTurn) -> int:
    return _as_points(handicap.on_bank(turn))


def _on_bust(handicap: Handicap, turn: RaceTurn) -> int:
    return _as_points(handicap.on_bust(turn))


_ROLL = Question("should_roll", _should_roll)
_IN_A_RACE = _ROLL, Question("keep", _keep_option, True, _keep_option_compiled)
_OF_FIVE_DICE = _ROLL, Question("keep", _keep_dice, False, _keep_dice_compiled)
_OF_POINTS = Question("on_bank", _on_bank, True), Question("on_bust", _on_bust, True)

HANDICAPS = Family("handicap", "handicap", Handicap, RaceTurn, _OF_POINTS)
FAMILIES = {
    family.name: family
    for family in (
        Family("pig", "Pig", PigStrategy, PigTurn, (_ROLL,)),
        Family("greedy", "Greedy", GreedyStrategy, GreedyTurn, _IN_A_RACE),
        Family("race", "any race", RaceStrategy, RaceTurn, _IN_A_RACE),
        Family("basic_dice", "Basic Dice", BasicDiceStrategy, BasicDiceTurn, _OF_FIVE_DICE),
        HANDICAPS,
    )
}


def family_of(cls: type) -> Family | None:
    return next((family for family in FAMILIES.values() if issubclass(cls, family.base)), None)

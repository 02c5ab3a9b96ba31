"""The base classes that answer questions in play, and how each is asked."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from simulator.common.words import shortened
from simulator.games.basic_dice import BasicDiceStrategy, BasicDiceTurn
from simulator.games.basic_dice_hands import DICE
from simulator.games.board import CHOOSE
from simulator.games.greedy import GreedyStrategy, GreedyTurn
from simulator.games.options import Option
from simulator.games.pig import PigStrategy, PigTurn
from simulator.games.race import NO_POINTS, Handicap, RaceStrategy, RaceTurn
from simulator.games.stateful_game import StatefulGame
from simulator.games.tabulating import is_whole
from simulator.games.turn import Turn
from simulator.games.views import HogStrategy, HogTurn, ZombieDiceStrategy, ZombieDiceTurn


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
    base: type[Any]
    turn: type[Turn]
    questions: tuple[Question, ...]

    def questions_for(self, bot: type[Any], rules: Any) -> dict[int, Question]:
        """The questions that this bot must be asked, by number."""
        if self.base is StatefulGame:
            return {number: self.questions[number] for number in rules._throws.rulings}
        found = {
            number: question
            for number, question in enumerate(self.questions)
            if not question.optional
            or getattr(bot, question.method, None) is not getattr(self.base, question.method, None)
        }
        if CHOOSE in found and not rules._throws.has_questions:
            del found[CHOOSE]  # where nothing is asked, a method of that name is the bot's own
        return found

    @property
    def is_referee(self) -> bool:
        return self.base in (Handicap, StatefulGame)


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


def _choose(bot: Any, turn: RaceTurn) -> int:
    choices = turn.rules._throws.answers[turn._offer]
    answer = bot.choose(turn, choices)
    if isinstance(answer, int | str | np.generic) and answer in choices:
        return choices.index(answer)
    raise IllegalAnswer(answer, f"one of its choices, {shortened(repr(choices))}")


def _choose_compiled(bot: Any, turn: RaceTurn, choices: Any) -> Any:
    answer, place = bot.choose(turn, choices), 0
    while choices[place] != answer:
        place += 1
    return place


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


def _start_from(method: str) -> Question:
    def ask(game: StatefulGame, turn: RaceTurn) -> int:
        answer = getattr(game, method)(turn)
        with suppress(KeyError, TypeError):
            return turn.rules._throws.start_places[tuple(answer)]
        raise IllegalAnswer(answer, "one of the game's `starts`")

    return Question(method, ask, True)


def _settle(game: StatefulGame, turn: RaceTurn) -> int:
    """One score at a time: that of the player `_offer` seats on."""
    scores = turn._landed, *turn.rivals
    answer = game.settle(turn, scores)
    found = scores if answer is None else answer
    is_list = isinstance(found, list | tuple) and len(found) == len(scores)
    if not is_list or not all(is_whole(score) and abs(score) <= NO_POINTS for score in found):
        raise IllegalAnswer(answer, f"None, or {len(scores)} whole scores of up to a billion")
    return NO_POINTS + int(found[turn._offer])


_ROLL = Question("should_roll", _should_roll)
_KEEP = Question("keep", _keep_option, True, _keep_option_compiled)
_IN_A_RACE = _ROLL, _KEEP, Question("choose", _choose, True, _choose_compiled)
_OF_FIVE_DICE = _ROLL, Question("keep", _keep_dice, False, _keep_dice_compiled)
_OF_POINTS = Question("on_bank", _on_bank, True), Question("on_bust", _on_bust, True)
_BETWEEN_TURNS = (
    _start_from("begin"),
    Question("settle", _settle, optional=True),
    _start_from("remember"),
    _start_from("pass_on"),
)

STATEFUL_GAMES = Family("game", "game", StatefulGame, RaceTurn, _BETWEEN_TURNS)
HANDICAPS = Family("handicap", "handicap", Handicap, RaceTurn, _OF_POINTS)
FAMILIES = {
    family.name: family
    for family in (
        Family("pig", "Pig", PigStrategy, PigTurn, (_ROLL,)),
        Family("greedy", "Greedy", GreedyStrategy, GreedyTurn, _IN_A_RACE),
        Family("hog", "Hog", HogStrategy, HogTurn, _IN_A_RACE),
        Family("zombie_dice", "Zombie Dice", ZombieDiceStrategy, ZombieDiceTurn, _IN_A_RACE),
        Family("race", "any race", RaceStrategy, RaceTurn, _IN_A_RACE),
        Family("basic_dice", "Basic Dice", BasicDiceStrategy, BasicDiceTurn, _OF_FIVE_DICE),
        HANDICAPS,
        STATEFUL_GAMES,
    )
}


def family_of(cls: type) -> Family | None:
    return next((family for family in FAMILIES.values() if issubclass(cls, family.base)), None)

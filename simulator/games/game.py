"""Everything that the rest of the program knows about a game."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from simulator.games.strategy import Strategy
from simulator.games.table import Table
from simulator.games.turn import Turn
from simulator.games.twins import as_bool


@dataclass(frozen=True)
class Range:
    """The values that a house rule may take, as in `Annotated[int, Range(1, 5)]`."""

    least: int
    most: int


class Question(NamedTuple):
    method: str
    ask: Callable[[Any, Any], int]  # (bot, turn) to the answer, as a number from 0
    optional: bool = False  # the rules need not ask a bot that does not override the method


class RollEffect(NamedTuple):
    """What a roll in a race does when the bot has no say in which dice count."""

    points: int = 0  # none ends the turn
    dice_left: int = 0  # none ends the turn too, but the total is banked if it may be
    hot_dice: bool = False
    must_roll: bool = False
    wipes: bool = False


class RollBook(NamedTuple):
    """A race's turn as a table, from which many games can be played side by side."""

    dice: int  # thrown first
    entry: int
    effects: Mapping[int, list[RollEffect]]  # by dice thrown, then by roll


@dataclass(frozen=True)
class Game:
    name: str
    title: str
    rules: type[Any]  # a frozen dataclass, which raises ValueError if nobody could finish
    table: type[Table]
    strategy: type[Strategy]
    turn: type[Turn]
    questions: tuple[Question, ...]
    outcomes: tuple[str, ...]  # how a turn can end
    reference_bot: str
    starter_bot: str  # the body of the class that `new-bot` writes
    presets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    roll_book: Callable[[Any], RollBook] | None = None
    has_catch_up: bool = False
    has_rounds: bool = False
    first_seat: str = "the first seat"
    forfeit: str = ""  # what the last player does, in a game that is played to find a loser

    def questions_for(self, bot: type[Strategy]) -> dict[int, Question]:
        """The questions that this bot must be asked, by number."""
        return {
            number: question
            for number, question in enumerate(self.questions)
            if not question.optional
            or getattr(bot, question.method) is not getattr(self.strategy, question.method)
        }


def _ask_should_roll(bot: Any, turn: Turn) -> int:
    return as_bool(bot.should_roll(turn))


ROLL_AGAIN = Question("should_roll", _ask_should_roll)

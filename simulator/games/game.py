"""Everything that the rest of the program knows about a game, as plain data."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from simulator.common.words import snake_case
from simulator.games.basic_dice import BasicDice, BasicDiceTurn
from simulator.games.basic_dice_hands import DICE, FACES
from simulator.games.board import Board
from simulator.games.dice import Roller
from simulator.games.race import Race, RaceTurn
from simulator.games.race_game import RaceGame
from simulator.games.race_turn import OUTCOMES
from simulator.games.rules import Rule, rules_of
from simulator.games.stateful_game import own_names
from simulator.games.turn import Turn


@dataclass(frozen=True)
class Game:
    """A race, unless it is Basic Dice."""

    name: str
    title: str
    summary: str = ""
    house_rules: Mapping[str, Rule] = field(default_factory=dict, compare=False)
    presets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, compare=False)
    # What scores its throws: a shipped `RaceGame`, or the recipe for a user's.
    scorer: Any = field(default=None, compare=False, repr=False)
    families: tuple[str, ...] = ("race", "greedy", "pig")  # of the bots that `all` enters
    reference_bot: str = "best_average"
    is_race: bool = True
    place: tuple[str, int] = field(default=("", 0), compare=False)  # of a user's class
    read: frozenset[str] = field(default=frozenset(), compare=False)  # names, by a user's code
    own_names: frozenset[str] = field(default=frozenset(), compare=False)
    text: tuple[str, ...] = field(default=(), compare=False)  # a user's docstrings, by paragraph
    scores_as: str = field(default="", compare=False)  # the shipped game, if a user's still does

    @property
    def admitted(self) -> tuple[str, ...]:
        """The families whose bots may be entered by name. Of two with one name, the first wins."""
        if self.is_race and "race" not in self.families:
            return *self.families, "race"
        return self.families

    @property
    def board(self) -> type[Board]:
        return Race if self.is_race else BasicDice

    @property
    def turn(self) -> type[Turn]:
        return RaceTurn if self.is_race else BasicDiceTurn

    @property
    def outcomes(self) -> tuple[str, ...]:
        """How a turn can end."""
        return OUTCOMES if self.is_race else ("stood", "out_of_rolls")

    @property
    def first_seat(self) -> str:
        return "the first seat" if self.is_race else "the lead"

    @property
    def forfeit(self) -> str:
        """What the last player does, in a game that is played to find a loser."""
        return "" if self.is_race else "buys the drinks"

    def dice(self, rules: Any) -> Roller:
        dice: Roller = rules._throws.dice if self.is_race else Roller.numbered(FACES, DICE)
        return dice


def paragraphs_of(cls: type) -> list[str]:
    """Those of its own docstring."""
    return [part.replace("\n", " ") for part in inspect.cleandoc(cls.__doc__ or "").split("\n\n")]


def summary_of(cls: type) -> str:
    return paragraphs_of(cls)[0]


def describe_race(game: RaceGame, **facts: Any) -> Game:
    cls, own = type(game), own_names(game, facts.get("read", ()))
    name = snake_case(cls.__name__)
    presets = {str(preset): dict(rules) for preset, rules in cls.presets.items()}
    title = name.replace("_", " ").title()
    return Game(name, title, summary_of(cls), rules_of(game, own), presets, own_names=own, **facts)

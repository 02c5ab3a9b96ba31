"""What a user subclasses to write a game of their own."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Annotated, Any, ClassVar, Literal, Self

from simulator.games.dice import MOST_DICE
from simulator.games.rules import BILLION, Range

CatchUp = Literal["none", "equal_turns", "one_turn", "chase"]


class Wipe(Enum):
    WIPE = "the turn total and the whole score are lost"


WIPE = Wipe.WIPE


@dataclass(frozen=True)
class Keep:
    """One thing that a player may do with a throw. `dice` are the faces that it sets aside."""

    points: int
    dice: Sequence[int] = ()
    must_roll: bool = False


Score = int | Wipe | Keep | Iterable[Keep]


class RaceGame:
    """Subclass this to write a race to a target score. Annotated attributes are house rules."""

    target: Annotated[int, Range(1, BILLION)] = 100
    finish: Literal["over", "reach"] = "reach"
    catch_up: CatchUp = "none"
    catch: Literal["match", "beat"] = "beat"
    dice: Annotated[int, Range(1, MOST_DICE)] = 1
    faces: tuple[int, ...] = (1, 2, 3, 4, 5, 6)
    entry: Annotated[int, Range(0, BILLION)] = 0
    hot_dice: bool = True
    least_bank: Annotated[int, Range(0, BILLION)] = 0
    head_start: Annotated[Any, "head_start"] = 0
    handicap: Annotated[Any, "handicap"] = "none"

    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}

    def __new__(cls, *args: Any, **named: Any) -> Self:
        game = super().__new__(cls)
        vars(game)["_called_with"] = args, named  # to set it up again under other rules
        return game

    def __init__(self, **rules: Any) -> None:
        """An instance is the same game with other defaults."""
        for name in rules.keys() - dir(type(self)):
            raise TypeError(f"{type(self).__name__} has no house rule `{name}`")
        vars(self).update(rules)

    def score(self, throw: tuple[int, ...]) -> Score:
        """What these faces, lowest first, are worth: points, `WIPE`, or one or more `Keep`s."""
        raise NotImplementedError("it has no score method")

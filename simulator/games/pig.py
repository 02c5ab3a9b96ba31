from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from simulator.games.race import RaceTurn
from simulator.games.race_game import WIPE, Keep, RaceGame, Score
from simulator.games.rules import Range
from simulator.games.strategy import Strategy


class Pig(RaceGame):
    """Roll for points until you bank them, or a 1 takes them away."""

    finish = "over"
    catch_up = "chase"
    catch = "match"
    dice: Annotated[int, Range(1, 2)] = 2
    doubles_force_roll: bool = True
    double_ones_wipe: bool = True
    hot_dice: ClassVar[bool] = False  # type: ignore[misc]

    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "classic": {"dice": 1, "finish": "reach", "catch_up": "none"},
        "two_dice": {"finish": "reach", "catch_up": "none", "doubles_force_roll": False},
    }

    def score(self, throw: tuple[int, ...]) -> Score:
        doubles = len(throw) == 2 and throw[0] == throw[1]
        if 1 in throw:
            return WIPE if doubles and self.double_ones_wipe else 0
        return Keep(sum(throw), must_roll=doubles and self.doubles_force_roll)


class PigTurn(RaceTurn):
    """The position in which a Pig bot decides."""

    _game = Pig


class PigStrategy(Strategy):
    """Subclass this to write a Pig bot."""

    def should_roll(self, turn: PigTurn) -> bool:
        """True to roll again, False to bank."""
        raise NotImplementedError("it has no should_roll method")

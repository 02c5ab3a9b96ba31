"""The conditions under which games are played."""

from dataclasses import dataclass
from typing import Any

from simulator.games import Game


@dataclass(frozen=True)
class Setting:
    game: Game
    rules: Any
    players: int
    seed: int
    rotate: bool
    max_turns: int
    record: bool = False
    mapped_games: int = 0  # where bots bank is counted in so many games at each table
    record_turns: bool = False
    drama: bool = False  # whether to count it, in a race

    @property
    def rotations(self) -> int:
        """The games of a deal, at one table."""
        return self.players if self.rotate else 1

    @property
    def referees(self) -> dict[int, Any]:
        """The recipes of the handicap and of the game, if they are asked between turns."""
        return self.rules._referees if self.game.is_race else {}

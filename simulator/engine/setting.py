"""The conditions under which games are played."""

from dataclasses import dataclass
from typing import Any

from simulator.games import GAMES, Game


@dataclass(frozen=True)
class Setting:
    game_name: str
    rules: Any
    players: int
    seed: int
    rotate: bool
    max_turns: int
    record: bool = False
    mapped_games: int = 0  # where bots bank is counted in so many games at each table

    @property
    def game(self) -> Game:
        return GAMES[self.game_name]

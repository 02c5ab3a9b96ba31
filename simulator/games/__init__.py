"""The games: rules and views, in plain Python that also compiles. Nothing here does I/O."""

from simulator.games.basic_dice import BASIC_DICE
from simulator.games.game import Game
from simulator.games.greedy import GREEDY
from simulator.games.pig import PIG

__all__ = ["GAMES", "Game"]

GAMES: dict[str, Game] = {game.name: game for game in (PIG, GREEDY, BASIC_DICE)}

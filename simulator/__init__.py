"""Tournaments of dice games, your own included, between plain Python bots."""

import importlib
from typing import TYPE_CHECKING, Any

from simulator.errors import InputError, RunError
from simulator.version import __version__

if TYPE_CHECKING:
    from simulator.api.questions import advise, balance, card, duel, odds, solve, tune, turn
    from simulator.api.results import Results
    from simulator.api.tournaments import load, run
    from simulator.api.training import env
    from simulator.games.basic_dice import BasicDiceStrategy, BasicDiceTurn
    from simulator.games.die import Dice, Die
    from simulator.games.greedy import GreedyStrategy, GreedyTurn
    from simulator.games.pig import PigStrategy, PigTurn
    from simulator.games.race import Handicap, RaceStrategy, RaceTurn
    from simulator.games.race_game import WIPE, Keep, RaceGame
    from simulator.games.stateful_game import StatefulGame
    from simulator.games.views import HogStrategy, HogTurn, ZombieDiceStrategy, ZombieDiceTurn

__all__ = [
    "WIPE",
    "BasicDiceStrategy",
    "BasicDiceTurn",
    "Dice",
    "Die",
    "GreedyStrategy",
    "GreedyTurn",
    "Handicap",
    "HogStrategy",
    "HogTurn",
    "InputError",
    "Keep",
    "PigStrategy",
    "PigTurn",
    "RaceGame",
    "RaceStrategy",
    "RaceTurn",
    "Results",
    "RunError",
    "StatefulGame",
    "ZombieDiceStrategy",
    "ZombieDiceTurn",
    "__version__",
    "advise",
    "balance",
    "card",
    "duel",
    "env",
    "load",
    "odds",
    "run",
    "solve",
    "tune",
    "turn",
]
# No module may share a name with one of these, since importing it would hide that name.
_HOMES = (
    *("games.die", "games.stateful_game", "games.views"),
    *("games.race_game", "games.race", "games.pig", "games.greedy", "games.basic_dice"),
    *("api.training", "api.questions", "api.tournaments"),
)


def __getattr__(name: str) -> Any:
    """Import on first use, so that `--help` and the workers load only what they need."""
    for home in _HOMES if name in __all__ else ():
        if hasattr(module := importlib.import_module(f"simulator.{home}"), name):
            return getattr(module, name)
    raise AttributeError(f"module 'simulator' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

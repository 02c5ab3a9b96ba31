"""Tournaments of Pig, Greedy and Basic Dice between plain Python bots."""

import importlib
from typing import TYPE_CHECKING, Any

from simulator.errors import InputError, RunError
from simulator.version import __version__

if TYPE_CHECKING:
    from simulator.api import load, run
    from simulator.games.basic_dice import BasicDiceStrategy, BasicDiceTurn
    from simulator.games.greedy import GreedyStrategy, GreedyTurn
    from simulator.games.pig import PigStrategy, PigTurn
    from simulator.results import Results

__all__ = [
    "BasicDiceStrategy",
    "BasicDiceTurn",
    "GreedyStrategy",
    "GreedyTurn",
    "InputError",
    "PigStrategy",
    "PigTurn",
    "Results",
    "RunError",
    "__version__",
    "load",
    "run",
]


def __getattr__(name: str) -> Any:
    """Import on first use, so that `--help` and the workers load only what they need."""
    if name in ("run", "load"):
        return getattr(importlib.import_module("simulator.api"), name)
    if name == "Results":
        return importlib.import_module("simulator.results").Results
    if name.endswith(("Strategy", "Turn")):
        for game in importlib.import_module("simulator.games").GAMES.values():
            for public in (game.strategy, game.turn):
                if public.__name__ == name:
                    return public
    raise AttributeError(f"module 'simulator' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

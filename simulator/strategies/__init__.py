"""The shipped bots, to subclass or to enter: `from simulator.strategies import HoldAt`."""

import importlib
from typing import Any

from simulator.common.places import SHIPPED_BOTS
from simulator.common.words import snake_case

__path__.append(str(SHIPPED_BOTS))


def __getattr__(name: str) -> Any:
    if name[0].isupper():
        module = snake_case(name)
        if module.startswith("optimal"):
            names = ", ".join(sorted(file.stem for file in SHIPPED_BOTS.glob("optimal_*.py")))
            way = f"`from {__name__}.optimal_pig import Optimal`"
            raise ImportError(f"each game has its own Optimal, as in {way}. Choose from {names}.")
        if (SHIPPED_BOTS / f"{module}.py").exists():
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"no shipped bot is called {name}")

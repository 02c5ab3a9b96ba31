"""The shipped bots, to subclass or to enter: `from simulator.strategies import HoldAt`."""

import importlib
from typing import Any

from simulator.places import SHIPPED_BOTS
from simulator.words import snake_case

__path__.append(str(SHIPPED_BOTS))


def __getattr__(name: str) -> Any:
    module = snake_case(name)
    if name[0].isupper() and (SHIPPED_BOTS / f"{module}.py").exists():
        return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"no shipped bot is called {name}")

"""A file with a bare `should_roll`, and perhaps `keep`, as a bot class for any one game."""

import inspect
import sys
from functools import cache
from types import ModuleType
from typing import Any

from simulator.bots.faults import BotFailed, Fault, place_of
from simulator.games.families import FAMILIES
from simulator.games.strategy import Strategy


def has_functions(module: ModuleType) -> bool:
    """Not if it only imports `should_roll`, as a student's tests do."""
    function = vars(module).get("should_roll")
    home = sys.modules.get(getattr(function, "__module__", ""), module)
    return callable(function) and (home is module or vars(home).get("should_roll") is not function)


def class_name_for(family: str) -> str:
    """What a recipe calls the functions of its file. No real class has a dot in its name."""
    return f"{FAMILIES[family].base.__name__}.should_roll"


def class_in(module: ModuleType, name: str) -> Any:
    return _class_of_functions(module, name) if "." in name else getattr(module, name)


@cache
def _class_of_functions(module: ModuleType, name: str) -> type[Strategy]:
    family = next(family for family in FAMILIES.values() if class_name_for(family.name) == name)
    methods = [q.method for q in family.questions if callable(vars(module).get(q.method))]
    members = {method: staticmethod(vars(module)[method]) for method in methods}
    bot = type("Bot", (family.base,), {"__module__": module.__name__, **members})
    for method in methods:
        _, *wanted = inspect.signature(getattr(family.base, method)).parameters
        try:
            inspect.signature(getattr(bot, method)).bind(*wanted)
        except TypeError:
            cure = f"Write `def {method}({', '.join(wanted)}):`"
            if "self" in inspect.signature(getattr(bot, method)).parameters:
                cure += ". It is in no class, so put a plain value in place of any `self.name`"
            message = f"`{method}` takes the wrong arguments. {cure}"
            raise BotFailed(Fault("prepare", message, *place_of(bot, method))) from None
    return bot

"""What in Python and its libraries can give a bot another answer in the same position."""

import inspect
import random
import re
import sys
from collections.abc import Iterator
from enum import Enum
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from simulator.bots.faults import is_users


class Cause(Enum):
    """The kind of a doubt about a bot, on which the cure depends."""

    STATE, CHANCE, OWN_STREAM, RIVALS, FIELDS, OTHER = range(6)


Suspicion = tuple[str, Cause]  # the words go before the suspect's name
DRAWS = "draws random numbers, from", Cause.CHANCE
KEEPS_STATE = "keeps state, in", Cause.STATE
OUTSIDE = "may depend on the world outside, through", Cause.OTHER
_CLOCK = "reads the clock, with", Cause.OTHER
GENERATORS = (random.Random, np.random.Generator, np.random.RandomState, np.random.BitGenerator)
# Draws from these show in their state, so a bot may name them.
GLOBAL_GENERATORS = vars(random)["_inst"], vars(np.random.mtrand)["_rand"]
_BY_MODULE = {
    **dict.fromkeys(("secrets", "uuid"), DRAWS),
    **dict.fromkeys(("time", "datetime", "timeit"), _CLOCK),
    **dict.fromkeys(
        ("os", "posix", "nt", "genericpath", "socket", "subprocess", "urllib"), OUTSIDE
    ),
    **dict.fromkeys(
        ("sqlite3", "_sqlite3", "shelve", "importlib", "threading", "_thread"), OUTSIDE
    ),
    **dict.fromkeys(("inspect", "gc", "ctypes", "contextvars", "_contextvars"), OUTSIDE),
}
_BY_NAME = {
    **dict.fromkeys(("Random", "SystemRandom", "default_rng", "RandomState", "urandom"), DRAWS),
    **dict.fromkeys(("getstate", "get_state", "PCG64", "MT19937", "SeedSequence"), DRAWS),
    **dict.fromkeys(("open", "eval", "exec", "globals", "__import__", "id", "_getframe"), OUTSIDE),
}
# Attributes that are suspect whatever they are taken from.
BY_ATTRIBUTE = dict.fromkeys(
    ("cache_info", "read_text", "read_bytes", "environ", "modules"), OUTSIDE
)
# Another library may have a generator of its own, which shows only in such a name.
OF_CHANCE = re.compile("rand(?!om$)|sample|shuffle|choice|multinomial|bernoulli|dropout|rvs")


def is_own(value: Any) -> bool:
    """Whether a function, a class, a module or an object's class is the user's, not a library's."""
    if isinstance(value, FunctionType):
        return is_users(value.__code__.co_filename)
    if isinstance(value, ModuleType):
        return _is_own_module(value.__name__, value)
    home = home_of(value if isinstance(value, type) else type(value))
    return _is_own_module(home, sys.modules.get(home))


def _is_own_module(name: str, module: ModuleType | None) -> bool:
    if name == "__main__" or name.startswith("_bot_"):
        return True
    if module is None:  # what was made in Python has no module in a worker
        return bool(name) and name.partition(".")[0] not in {*sys.modules, *sys.stdlib_module_names}
    return is_users(getattr(module, "__file__", None) or "<frozen")


def home_of(value: Any) -> str:
    """The module of a module, of code, or of an object's class."""
    if isinstance(value, ModuleType):
        return value.__name__
    if not _is_code(value):
        return home_of(type(value))
    owner = getattr(value, "__objclass__", None) or getattr(value, "__self__", None)
    home = getattr(value, "__module__", None) or (owner is not None and home_of(owner))
    return home if isinstance(home, str) else ""


def _is_code(value: Any) -> bool:
    return inspect.isroutine(value) or isinstance(value, type)


def is_from_a_library(value: Any) -> bool:
    """From one that is neither Python's own, nor NumPy, nor this."""
    package = (home := home_of(value)).partition(".")[0]
    is_known = package in {*sys.stdlib_module_names, "numpy", "simulator", ""}
    return not (is_known or is_own(value) or _is_own_module(home, sys.modules.get(home)))


def generators_of(value: Any) -> list[bool]:
    """Whether it leads to `random`'s generator, and to `numpy.random`'s."""
    home = home_of(value)
    return [home.partition(".")[0] == "random", home.startswith("numpy.random")]


def suspicion(value: Any) -> Suspicion | None:
    """What it would do to a bot that used it."""
    if isinstance(value, GENERATORS):
        return None if any(value is known for known in GLOBAL_GENERATORS) else DRAWS
    if isinstance(value, Iterator):
        return None if value in (sys.stdout, sys.stderr) or is_own(value) else KEEPS_STATE
    if (
        not _is_code(value)
        or is_own(value)
        or (name := getattr(value, "__name__", "")) in ("sleep", "_exit")
    ):
        return None
    if is_from_a_library(value):
        return DRAWS if OF_CHANCE.search(name) else None
    return _BY_NAME.get(name) or _BY_MODULE.get(home_of(value).partition(".")[0])

"""What in Python and its libraries can give a bot another answer in the same position."""

import random
import re
import sys
from collections.abc import Iterator
from enum import Enum
from typing import Any

import numpy as np

from simulator.bots.ownership import home_of, is_code, is_from_a_library, is_own


class Cause(Enum):
    """The kind of impurity in a bot, on which the cure depends."""

    STATE, DEFAULTS, CHANCE, OWN_STREAM, RIVALS, FIELDS, UNKEPT, OTHER = range(8)


Suspicion = tuple[str, Cause]  # the words go before the suspect's name
DRAWS = "draws random numbers, from", Cause.CHANCE
KEEPS_STATE = "keeps state, in", Cause.STATE
OUTSIDE = "may depend on the world outside, through", Cause.OTHER
_CLOCK = "reads the clock, with", Cause.OTHER
GENERATORS = (random.Random, np.random.Generator, np.random.RandomState, np.random.BitGenerator)
# Draws from these show in their state, so a bot may name them.
GLOBAL_GENERATORS = vars(random)["_inst"], vars(np.random.mtrand)["_rand"]
DRAWING_MODULES = "random", "numpy.random"  # whose functions draw from those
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


def drawing_modules(value: Any) -> set[str]:
    """Those that it is, or is a part of."""
    return {module for module in DRAWING_MODULES if f"{home_of(value)}.".startswith(f"{module}.")}


def suspicion(value: Any) -> Suspicion | None:
    """What it would do to a bot that used it."""
    if isinstance(value, GENERATORS):
        return None if any(value is known for known in GLOBAL_GENERATORS) else DRAWS
    if isinstance(value, Iterator):
        return None if value in (sys.stdout, sys.stderr) or is_own(value) else KEEPS_STATE
    if not is_code(value) or is_own(value):
        return None
    name = getattr(value, "__name__", "")
    if name in ("sleep", "_exit"):
        return None
    if is_from_a_library(value):
        return DRAWS if OF_CHANCE.search(name) else None
    return _BY_NAME.get(name) or _BY_MODULE.get(home_of(value).partition(".")[0])

"""Start every game of a Python bot from its prepared state, copying as little as possible.

Large tables and the global random generators are at first assumed to be left alone. If `leaked`
shows otherwise they are reset for each game from then on, and the games so far are played again.
"""

import copy
import dataclasses
import pickle
import random
import re
from collections.abc import Iterator
from contextlib import contextmanager
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from simulator.bots.copying import Memo, deep_copy, held_by, marking_writes, tied_functions
from simulator.games.strategy import Strategy

SMALL = 500  # bytes: cheaper to copy for each game than to watch
_IMMUTABLE = (
    ModuleType,
    int,
    float,
    str,
    bytes,
    type(None),
    np.generic,
    FunctionType,
    type,
    re.Pattern,
)


class FreshBot:
    """`bot` is a private copy: `prepared` itself is never changed."""

    def __init__(self, prepared: Strategy, trusting: bool = True) -> None:
        self._prepared = prepared
        self._seeds_random = self._seeds_numpy = not trusting
        self._written = set() if trusting else set(_state_of(prepared))
        self._start_over()

    def _start_over(self) -> None:
        state = _state_of(self._prepared)
        tied = {name: found for name, value in state.items() if (found := tied_functions(value))}
        loose = {name: value for name, value in state.items() if name not in tied}
        functions = [function for found in tied.values() for function in found]
        shared = {id(value): value for value in loose.values() if _must_be_shared(value)}
        shared |= {id(held): held for held in _shared_with(functions, self._prepared)}
        shared[id(state["_called_with"])] = state["_called_with"]
        large = {n for n, v in loose.items() if id(v) not in shared and _size(v) > SMALL}
        large -= self._written
        self._locked = {name for name in large if _is_numeric(state[name])}
        for name in self._locked:
            view = shared[id(state[name])] = state[name].view()
            view.flags.writeable = False
        copies = shared.copy()
        for name in large - self._locked:
            copies[id(state[name])] = marking_writes(copy.deepcopy(state[name], copies))
        self._start = deep_copy(self._prepared, copies, functions)
        self._tied = [copies[id(function)] for function in functions]
        self._state = vars(self._start)
        self._state |= copy.deepcopy({n: v for n, v in state.items() if n not in tied}, copies)
        self._state |= {n: deep_copy(state[n], copies, ()) for n in tied if n not in self._state}
        self._watched = {name: _pickled(self._state[name]) for name in large - self._locked}
        kept = [*shared.values(), *(self._state[name] for name in self._watched)]
        self._kept = {id(value): value for value in kept}
        has_slots = any(vars(cls).get("__slots__") for cls in type(self._start).__mro__)
        self._is_flat = not (has_slots or tied) and all(
            id(value) in self._kept or _must_be_shared(value) for value in self._state.values()
        )
        self.bot = copy.copy(self._start)

    def new_game(self, key_low: int, key_high: int) -> None:
        if self._is_flat:
            self.bot.__dict__ = self._state.copy()
        else:
            self.bot = deep_copy(self._start, self._kept.copy(), self._tied)
        if self._seeds_random:
            random.seed(key_high << 32 | key_low)
        if self._seeds_numpy:
            np.random.seed([key_low, key_high])

    def own_copy(self) -> tuple[Strategy, Memo]:
        """A bot as a game starts with it, and the objects that are its alone, by id."""
        memo = self._kept.copy()
        bot = deep_copy(self._start, memo, self._tied)
        return bot, {id(copied): copied for key, copied in memo.items() if key not in self._kept}

    def leaked(self, drew: tuple[bool, bool], error: BaseException | None) -> bool:
        """Whether a game may have seen an earlier one's changes, given which generators moved."""
        unseeded = drew[0] > self._seeds_random or drew[1] > self._seeds_numpy
        self._seeds_random |= drew[0]
        self._seeds_numpy |= drew[1]
        written = {n for n, before in self._watched.items() if _pickled(self._state[n]) != before}
        if isinstance(error, ValueError) and "read-only" in str(error):
            written |= self._locked
        if written:
            self._written |= written
            self._start_over()
        return unseeded or bool(written)


def random_states() -> tuple[Any, Any]:
    return random.getstate(), pickle.dumps(np.random.get_state())


@contextmanager
def own_random_states() -> Iterator[None]:
    """Start the global generators alike in every process, and put them back afterwards."""
    before = random.getstate(), np.random.get_state()
    random.seed(0)
    np.random.seed(0)
    try:
        yield
    finally:
        random.setstate(before[0])
        np.random.set_state(before[1])


def _state_of(bot: Strategy) -> dict[str, Any]:
    """Its attributes, with the containers that it reaches through `self` in its classes."""
    inherited = {
        name: value
        for cls in reversed(type(bot).__mro__)
        for name, value in vars(cls).items()
        if isinstance(value, list | dict | set | np.ndarray) and not name.startswith("__")
    }
    return {"_called_with": ()} | inherited | vars(bot)


def _shared_with(functions: list[Any], bot: Strategy) -> Iterator[Any]:
    """What only these functions hold, and is too large to copy for each game or cannot be."""
    own = set(map(id, [bot, *vars(bot).values()]))
    for held in (held for function in functions for held in held_by(function)):
        is_table = isinstance(held, list | dict | set | np.ndarray) and _size(held) > SMALL
        if id(held) not in own and (is_table or _pickled(held) is None):
            yield held


def _must_be_shared(value: Any) -> bool:
    if isinstance(value, tuple | frozenset):
        return all(map(_must_be_shared, value))
    if _is_numeric(value):
        return not value.flags.writeable
    if dataclasses.is_dataclass(value) and getattr(value, "__dataclass_params__").frozen:  # noqa: B009
        return all(_must_be_shared(getattr(value, f.name)) for f in dataclasses.fields(value))
    return isinstance(value, _IMMUTABLE) or _pickled(value) is None


def _is_numeric(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype != object


def _size(value: Any) -> int:
    return int(value.nbytes) if _is_numeric(value) else len(_pickled(value) or b"")


def _pickled(value: Any) -> bytes | None:
    try:
        return bytes(cloudpickle.dumps(value))
    except Exception:  # an open file, say, which can only be shared
        return None

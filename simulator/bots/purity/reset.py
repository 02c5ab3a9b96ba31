"""Start every game of a Python bot from its prepared state, copying as little as possible.

Large tables and the global random generators are at first assumed to be left alone. If `leaked`
shows otherwise they are reset for each game from then on, and the games so far are played again.
"""

import copy
import dataclasses
import itertools
import pickle
import random
import re
from collections.abc import Iterator
from contextlib import contextmanager
from types import FunctionType, ModuleType, NoneType
from typing import Any

import cloudpickle
import numpy as np

from simulator.bots.faults import BotFailed, fault_from, place_of
from simulator.bots.purity.copying import (
    Contents,
    Memo,
    Restartable,
    deep_copy,
    is_numeric,
    parts_of,
    tied_views,
)
from simulator.bots.purity.marking import marking_writes
from simulator.games.strategy import Strategy

SMALL = 500  # bytes: cheaper to copy for each game than to watch
_ENDLESS = itertools.cycle, itertools.count, itertools.repeat
_IMMUTABLE = int, float, str, bytes, NoneType, np.generic, re.Pattern
_CODE = ModuleType, FunctionType, type


class Resetter:
    """`bot` is a private copy: play never changes `prepared`. Raises `BotFailed`."""

    def __init__(self, prepared: Strategy, trusting: bool = True) -> None:
        self._prepared = prepared
        self._seeds_random = self._seeds_numpy = not trusting
        self._trusting = trusting
        self._written: set[int] = set()  # the ids of prepared tables that play has changed
        for name, value in vars(prepared).items():
            if isinstance(value, _ENDLESS) and not Contents(value, ()).can_be_copied:
                vars(prepared)[name] = Restartable(value)
        try:
            self._start_over()
        except Exception as error:
            fault = fault_from(error, "prepare", place_of(type(prepared), "prepare"))
            message = f"it cannot be copied for each game ({fault.message}); keep plain data on it"
            raise BotFailed(dataclasses.replace(fault, message=message)) from error

    def _start_over(self) -> None:
        state = _state_of(self._prepared)
        holders, contents = parts_of(self._prepared, state.values())
        shared = {key: found.value for key, found in contents.items() if _must_be_shared(found)}
        shared[id(state["_called_with"])] = state["_called_with"]
        contents = {key: found for key, found in contents.items() if key not in shared}
        functions = {key: f for found in contents.values() for key, f in found.functions.items()}
        trusted = {key: contents.pop(key).value for key in self._trusted(contents, holders)}
        self._locked = {key for key, value in trusted.items() if is_numeric(value)}
        for key in self._locked:
            view = shared[key] = trusted.pop(key).view()
            view.flags.writeable = False
        copies = shared.copy()
        for key, value in trusted.items():
            copies[key] = marking_writes(copy.deepcopy(value, copies))
        arrays = (array for found in contents.values() for array in found.arrays.values())
        tied = [*functions.values(), *tied_views(a for a in arrays if id(a) not in shared)]
        self._start, state = deep_copy((self._prepared, state), copies, tied)
        self._tied = [copies[id(one)] for one in tied]
        self._state = vars(self._start)
        self._state |= state
        self._watched = {key: (copies[key], _pickled(copies[key])) for key in trusted}
        self._kept = {id(copies[key]): copies[key] for key in (*shared, *trusted)}
        has_slots = any(vars(cls).get("__slots__") for cls in type(self._start).__mro__)
        self._is_flat = not has_slots and self._kept.keys() >= set(map(id, self._state.values()))
        self.bot = copy.copy(self._start)

    def _trusted(self, contents: dict[int, Contents], holders: Memo) -> set[int]:
        """The values that are assumed to be left alone. Those with a part in common go together.

        The `holders` are never among them, since setting an attribute leaves no mark.
        """
        if not self._trusting:
            return set()
        changing = {
            key
            for key, found in contents.items()
            if key in self._written or found.functions or not holders.keys().isdisjoint(found.parts)
        }
        large = {key for key, found in contents.items() if found.size > SMALL}
        return _with_relatives(large - _with_relatives(changing, contents), contents)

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
        was_seeding = self._seeds_random, self._seeds_numpy
        self._seeds_random |= drew[0]
        self._seeds_numpy |= drew[1]
        drew_unseeded = was_seeding != (self._seeds_random, self._seeds_numpy)
        written = {key for key, (table, was) in self._watched.items() if _pickled(table) != was}
        if isinstance(error, ValueError) and "read-only" in str(error):
            written |= self._locked
        if written:
            self._written |= written
            self._start_over()
        return drew_unseeded or bool(written)


def random_states() -> tuple[Any, Any]:
    return random.getstate(), pickle.dumps(np.random.get_state())


def drawn_since(before: tuple[Any, Any]) -> tuple[bool, bool]:
    """Whether each of the global generators has moved on from these `random_states`."""
    now = random_states()
    return before[0] != now[0], before[1] != now[1]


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
    members = {n: v for cls in reversed(type(bot).__mro__) for n, v in vars(cls).items()}
    inherited = {
        name: value
        for name, value in members.items()
        if isinstance(value, list | dict | set | np.ndarray) and not name.startswith("__")
    }
    return {"_called_with": ()} | inherited | vars(bot)


def _with_relatives(keys: set[int], contents: dict[int, Contents]) -> set[int]:
    """These values, and any that are linked to them by parts in common."""
    parts = {part for key in keys for part in contents[key].parts}
    more = keys | {key for key, found in contents.items() if not parts.isdisjoint(found.parts)}
    return keys if more == keys else _with_relatives(more, contents)


def _must_be_shared(found: Contents) -> bool:
    return not found.can_be_copied or (not found.functions and _is_constant(found.value))


def _is_constant(value: Any) -> bool:
    if isinstance(value, tuple | frozenset):
        return all(map(_is_constant, value))
    if is_numeric(value):
        return not value.flags.writeable
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        is_frozen = getattr(value, "__dataclass_params__").frozen  # noqa: B009
        values = (getattr(value, field.name) for field in dataclasses.fields(value))
        return is_frozen and all(map(_is_constant, values))
    return isinstance(value, (*_IMMUTABLE, *_CODE))


def _pickled(value: Any) -> object:
    """What cannot be pickled equals nothing, and so counts as changed."""
    try:
        return bytes(cloudpickle.dumps(value))
    except Exception:  # play has put in something like an open file
        return object()

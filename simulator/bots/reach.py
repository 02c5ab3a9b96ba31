"""Everything that a bot's methods can reach by name, and so could change or depend on."""

import dis
import inspect
import io
import logging
import random
import re
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import Enum
from functools import partial
from types import BuiltinMethodType, CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from simulator.bots.faults import Place, is_hosts, is_users
from simulator.compiler.syntax import nested_code
from simulator.games.rules import Rules

_ATOMS = (int, float, complex, str, bytes, range, type(None), np.generic, re.Pattern, Rules)
_CONTAINERS = (dict, list, set, deque, bytearray)
_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState, np.random.BitGenerator)
_GLOBAL_GENERATORS = vars(random)["_inst"], vars(np.random.mtrand)["_rand"]
_DRAWS, _CLOCK = "draws random numbers, from", "reads the clock, with"
_OUTSIDE = "may depend on the world outside, through"
_BY_MODULE = {
    **dict.fromkeys(("secrets", "uuid"), _DRAWS),
    **dict.fromkeys(("time", "datetime", "timeit"), _CLOCK),
    **dict.fromkeys(("os", "posix", "nt", "socket", "subprocess", "sqlite3", "shelve"), _OUTSIDE),
    **dict.fromkeys(("importlib", "threading", "_thread", "inspect", "gc", "urllib"), _OUTSIDE),
}
_BY_NAME = {
    **dict.fromkeys(("Random", "SystemRandom", "default_rng", "RandomState", "urandom"), _DRAWS),
    **dict.fromkeys(("getstate", "get_state", "PCG64", "MT19937", "SeedSequence"), _DRAWS),
    **dict.fromkeys(("open", "eval", "exec", "globals", "__import__", "id", "_getframe"), _OUTSIDE),
    "cache_info": _OUTSIDE,
}
_FILE_METHODS = {"open", "read_text", "read_bytes", "write_text", "write_bytes", "exists", "stat"}
_OF_CHANCE = re.compile("rand(?!om$)|sample|shuffle|choice|multinomial|bernoulli|dropout|rvs")
_ANY_NAME = {"getattr", "vars", "attrgetter", "methodcaller", "__dict__", "__getattribute__"}


class Doubt(NamedTuple):
    """Why a bot's answers may not follow from the position alone."""

    what: str  # such as "keeps state, in `self.n`"
    place: Place


class Held(NamedTuple):
    """Something that can change. A label that ends in a dot is that of a namespace."""

    label: str
    value: Any


class Reach:
    """It follows names, not types, so it may take in more than is ever used."""

    def __init__(self, bot: Any, methods: Iterable[str], place: Place) -> None:
        self.doubt: Doubt | None = None  # about something that cannot be watched
        self.codes: dict[int, CodeType] = {}
        self.held: list[Held] = []  # containers, arrays, cells and namespaces
        self.slotted: list[tuple[Held, list[str]]] = []
        self.opaque: list[Held] = []  # libraries' objects
        self.has_caches = False  # whose contents cannot be seen
        self.may_draw = [False, False]  # from `random`, and from `numpy.random`
        self.first_draw: Place | None = None  # where its code names one of those
        self._names = dict.fromkeys(methods, place)  # each with where it is first used
        self._seen: dict[int, Any] = {}
        self._holders: list[tuple[str, Any]] = []
        self._uses_libraries = False
        self._take("self", bot, place)
        while self._follow_names():
            pass
        self.first_draw = self.first_draw or self._names.get("random")
        for name in self._names if self._uses_libraries else ():
            if _OF_CHANCE.search(name):
                self._doubt(_DRAWS, name, self._names[name])

    def _doubt(self, what: str, label: str, place: Place) -> None:
        self.doubt = self.doubt or Doubt(f"{what} `{label}`", place)

    def _follow_names(self) -> bool:
        before = len(self._seen), len(self._names)
        anything = next((self._names[name] for name in _ANY_NAME if name in self._names), None)
        for label, holder in list(self._holders):
            is_library = isinstance(holder, ModuleType | type) and not _is_own(holder)
            for name, value in list(vars(holder).items()):
                is_hook = name.startswith("__") and isinstance(value, FunctionType)
                is_hook &= name not in ("__init__", "__post_init__")
                place = self._names.get(name)
                if not (place or is_library) and name not in (
                    "prepare",
                    "__init__",
                    "_called_with",
                ):
                    place = (
                        (is_hook and _place_of(value)) or (name[:2] != "__" and anything) or None
                    )
                if place:
                    self._take(f"{label}.{name}", value, place)
            if holder is np and "random" in self._names:  # it is imported on first use
                self._take("np.random", np.random, self._names["random"])
            if is_library and anything:
                self.may_draw = [True, True]
        return before != (len(self._seen), len(self._names))

    def _take(self, label: str, value: Any, place: Place) -> None:
        if id(value) in self._seen or (isinstance(value, _ATOMS) and not isinstance(value, Enum)):
            return
        self._seen[id(value)] = value
        self._suspect(label, value, place)
        if isinstance(value, FunctionType):
            self._take_function(value)
        elif isinstance(value, np.ndarray) and value.dtype != object:
            self.held += [Held(label, value)] * value.flags.writeable
        elif isinstance(value, (*_CONTAINERS, tuple, frozenset, np.ndarray)):
            self.held += [Held(label, value)] * isinstance(value, (*_CONTAINERS, np.ndarray))
            items = value.flat if isinstance(value, np.ndarray) else value
            items = list(value.values() if isinstance(value, dict) else items)
            if not set(map(type, items)) <= {int, float, str, bool}:
                for item in items:
                    self._take(label, item, place)
            self._take(label, getattr(value, "default_factory", None), place)
            if _is_own(type(value)):
                self._take_object(label, value, place)
        elif isinstance(value, ModuleType | type):
            self._take_namespace(label, value, place)
            for ancestor in value.__mro__ if isinstance(value, type) else ():
                for maker in ("__init__", "__post_init__"):
                    self._take(label, vars(ancestor).get(maker), place)
                self._take_namespace(ancestor.__name__, ancestor, place)
        else:
            self._take_object(label, value, place)

    def _take_namespace(self, label: str, value: Any, place: Place) -> None:
        if all(
            holder is not value for _, holder in self._holders if isinstance(holder, type(value))
        ):
            self._holders.append((label, value))
            self.held += [Held(f"{label}.", value)] * _is_own(value)

    def _suspect(self, label: str, value: Any, place: Place) -> None:
        is_code = inspect.isroutine(value) or isinstance(value, type)
        owner = getattr(value, "__self__", None) if is_code else None
        home = (
            value.__name__
            if isinstance(value, ModuleType)
            else _home_of(value if is_code else type(value))
        )
        name, package = getattr(value, "__name__", "") if is_code else "", home.partition(".")[0]
        if _is_own(value) or package == "simulator":
            return
        self.may_draw[0] |= package == "random" or owner is _GLOBAL_GENERATORS[0]
        self.may_draw[1] |= home.startswith("numpy.random") or owner is _GLOBAL_GENERATORS[1]
        if (
            package == "random"
            or home.startswith("numpy.random")
            or any(owner is g for g in _GLOBAL_GENERATORS)
        ):
            self.first_draw = self.first_draw or place
        if package not in {*sys.stdlib_module_names, "numpy", ""}:
            self._uses_libraries, self.may_draw = True, [True, True]
            if _OF_CHANCE.search(name):
                self._doubt(_DRAWS, label, place)
        if isinstance(value, _GENERATORS) and value not in _GLOBAL_GENERATORS:
            self._doubt(_DRAWS, label, place)
        elif (
            is_code and name != "sleep" and (what := _BY_NAME.get(name) or _BY_MODULE.get(package))
        ):
            self._doubt(what, label, place)
        elif isinstance(value, Iterator) and value not in (sys.stdout, sys.stderr):
            self._doubt("keeps state, in", label, place)
        elif package == "pathlib" and (used := _FILE_METHODS & self._names.keys()):
            self._doubt(_OUTSIDE, min(used), self._names[min(used)])

    def _take_function(self, function: FunctionType) -> None:
        code = function.__code__
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # a cell may be empty
                if name != "__class__" and (
                    is_users(code.co_filename) or callable(cell.cell_contents)
                ):
                    self.held.append(Held(name, cell))
                    self._take(name, cell.cell_contents, _place_of(function))
        if not is_users(code.co_filename):
            if is_hosts(code.co_filename):  # it may call the bot back
                self._names |= {
                    n: ("", 0) for n in code.co_names if n not in self._names and n != "random"
                }
            return
        self.codes[id(code)] = code
        self._holders.append((function.__name__, function))
        self.held += [Held(".", function.__globals__), Held(f"{function.__name__}.", function)]
        defaults = function.__defaults__, function.__kwdefaults__
        self._take("a default argument", defaults, _place_of(function))
        for step in (step for part in nested_code(code) for step in dis.get_instructions(part)):
            place = (
                code.co_filename,
                (step.positions and step.positions.lineno) or code.co_firstlineno,
            )
            name = step.argval
            if step.opcode in dis.hasname:
                self._names.setdefault(name, place)
            if step.opname == "LOAD_GLOBAL":
                self._take(
                    name, function.__globals__.get(name, function.__builtins__.get(name)), place
                )
            elif step.opname == "IMPORT_NAME":
                # A bot has its own importer. If this fails, that is its own fault when it comes here.
                with suppress(Exception):
                    for wanted in ((), ("__name__",)):  # the package, then the module itself
                        module = function.__builtins__["__import__"](name, {}, {}, wanted)
                        self._take(name, module, place)

    def _take_object(self, label: str, value: Any, place: Place) -> None:
        wrappers = ("__func__", "__wrapped__", "fget", "fset", "func", "py_func")
        parts = [getattr(value, n) for n in wrappers if inspect.getattr_static(value, n, None)]
        if isinstance(value, MethodType | BuiltinMethodType):
            parts += [value.__self__] * (not isinstance(value.__self__, ModuleType))
        if isinstance(value, partial):
            parts += [value.args, value.keywords]
        for part in parts:
            self._take(label, part, place)
        own_classes = list(filter(_is_own, type(value).__mro__))
        for cls in type(value).__mro__ if own_classes else ():
            self._take_namespace(cls.__name__, cls, place)
            slots = [name for name, m in vars(cls).items() if inspect.ismemberdescriptor(m)]
            if slots and _is_own(cls):
                self.slotted.append((Held(label, value), slots))
                self._take(label, tuple(getattr(value, name, None) for name in slots), place)
        is_plain = bool(own_classes) or _home_of(type(value)).startswith(("simulator", "types"))
        if is_plain and hasattr(value, "__dict__"):
            self.held.append(Held(f"{label}.", value))
            self._holders.append((label, value))
        elif hasattr(value, "cache_info"):
            self.has_caches = True
        elif not (parts or own_classes or _is_harmless(value)):
            self.opaque.append(Held(label, value))


def _is_harmless(value: Any) -> bool:
    is_outlet = isinstance(value, logging.Logger | io.IOBase)
    is_code = (
        inspect.isroutine(value) or inspect.isdatadescriptor(value) or isinstance(value, CellType)
    )
    return is_outlet or is_code or any(value is generator for generator in _GLOBAL_GENERATORS)


def _place_of(function: FunctionType) -> Place:
    return function.__code__.co_filename, function.__code__.co_firstlineno


def _home_of(value: Any) -> str:
    home = getattr(value, "__module__", None) or getattr(
        getattr(value, "__objclass__", None), "__module__", ""
    )
    return home if isinstance(home, str) else ""


def _is_own(value: Any) -> bool:
    """Whether a function, a class or a module is the user's, not a library's."""
    if isinstance(value, FunctionType):
        return is_users(value.__code__.co_filename)
    if not isinstance(value, ModuleType | type):
        return _is_own(type(value))
    name = value.__name__ if isinstance(value, ModuleType) else _home_of(value)
    module = value if isinstance(value, ModuleType) else sys.modules.get(name)
    if (
        name == "__main__"
        or name.startswith("_bot_")
        or (module is None and name.partition(".")[0] not in sys.modules)
    ):
        return True  # what was made in Python has no module in a worker
    return is_users(getattr(module, "__file__", None) or "<frozen")

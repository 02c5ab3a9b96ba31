"""Notice when a Python bot changes anything that it could read again later."""

import dis
import inspect
import io
import random
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import suppress
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from simulator.bots.faults import is_users
from simulator.native.layout import is_plain_object
from simulator.native.reach import outer_values, uses

SMALL = 200  # items: few enough to compare after every decision
_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)
# Draws from the global generators show in their state, so a bot may name them.
_GLOBAL_GENERATORS = vars(random)["_inst"], vars(np.random.mtrand)["_rand"]
_UNSEEDED = ("Random", "SystemRandom", "default_rng", "urandom", "secrets", "uuid")
_CLOCKS = ("time", "datetime")
_OPERATORS = ("__call__", "__getattr__", "__getitem__", "__setitem__", "__contains__", "__iter__")


class Memory:
    """Everything mutable that a bot's methods can reach by name."""

    def __init__(self, bot: Any, methods: Iterable[str]) -> None:
        self.objection = ""  # to something that cannot be watched
        self._names = {*methods, *_OPERATORS}
        self._seen: dict[int, Any] = {}
        self._holders: list[tuple[str, Any]] = []
        self._watched: dict[int, tuple[str, Any, Any]] = {}  # each with its label and a copy
        self._take("self", bot)
        while self._follow_names():
            pass
        small = [(live, copy) for _, live, copy in self._watched.values() if len(live) < SMALL]
        self._small = [live for live, _ in small], [copy for _, copy in small]

    def looks_changed(self) -> bool:
        """A quick look, at all but the large tables."""
        return _differ(*self._small)

    def changed(self) -> str:
        """The name of something that has changed, if anything has."""
        for label, live, copy in self._watched.values():
            if label.endswith(".") and "__warningregistry__" in live:
                copy["__warningregistry__"] = live["__warningregistry__"]  # Python's own doing
            if not _differ([live], [copy]):
                continue
            if label.endswith("."):
                label += next(n for n in live | copy if live.get(n, self) is not copy.get(n, self))
            return label.removeprefix(".")
        return ""

    def _watch(self, label: str, value: Any) -> None:
        """A label that ends in a dot is that of a namespace."""
        self._watched.setdefault(id(value), (label, value, value.copy()))

    def _follow_names(self) -> bool:
        before = len(self._seen), len(self._names)
        for label, holder in list(self._holders):
            for name in sorted(self._names & vars(holder).keys()):
                self._take(f"{label}.{name}", vars(holder)[name])
        return before != (len(self._seen), len(self._names))

    def _take(self, label: str, value: Any) -> None:
        if id(value) in self._seen or isinstance(value, int | float | str | None):
            return
        self._seen[id(value)] = value
        self.objection = self.objection or _objection(label, value)
        if isinstance(value, FunctionType):
            self._take_function(value)
        elif isinstance(value, np.ndarray) and value.dtype != object:
            if value.flags.writeable:
                self._watch(label, _Reading(value.tobytes, value.size // 10))
        elif isinstance(value, dict | list | set | deque | bytearray | tuple | np.ndarray):
            if not isinstance(value, tuple | np.ndarray):
                self._watch(label, value)
            for item in value.values() if isinstance(value, dict) else value:
                self._take(label, item)
        elif isinstance(value, ModuleType) or (isinstance(value, type) and _is_own(value)):
            self._holders.append((label, value))
            if _is_own(value):
                self._watch(f"{label}.", vars(value))
        else:
            self._take_object(label, value)

    def _take_function(self, function: FunctionType) -> None:
        code = function.__code__
        if not is_users(code.co_filename):
            return
        self._names |= uses(code).attributes
        self._holders.append((function.__name__, function))
        self._watch(".", function.__globals__)
        self._watch(f"{function.__name__}.", vars(function))
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            self._watch(name, _attributes(cell, ["cell_contents"]))
        for name, value in outer_values(function).items():
            self._take(name, value)
        self._take_imports(function)
        self._take("a default argument", (function.__defaults__, function.__kwdefaults__))

    def _take_imports(self, function: FunctionType) -> None:
        # A bot has its own importer, which finds its helper files.
        importer = getattr(function, "__builtins__")["__import__"]  # noqa: B009
        for step in dis.get_instructions(function):
            if step.opname == "IMPORT_FROM":
                self._names.add(step.argval)
            elif step.opname == "IMPORT_NAME":
                with suppress(Exception):  # if the bot comes to that line, it is its own fault
                    for wanted in ((), ("__name__",)):  # the package, then the module itself
                        self._take(step.argval, importer(step.argval, {}, {}, wanted))

    def _take_object(self, label: str, value: Any) -> None:
        for wrapped in ("__func__", "__wrapped__", "fget", "func", "args"):
            if inspect.getattr_static(value, wrapped, None) is not None:
                self._take(label, getattr(value, wrapped, None))
        if isinstance(value, MethodType | BuiltinMethodType):
            self._take(label, value.__self__)
        own_classes = list(filter(_is_own, type(value).__mro__))
        for cls in own_classes:
            self._take(cls.__name__, cls)
            if slots := [name for name, m in vars(cls).items() if inspect.ismemberdescriptor(m)]:
                self._watch(label, held := _attributes(value, slots))
                self._take(label, held.copy())
        if is_plain_object(value) or (own_classes and hasattr(value, "__dict__")):
            self._watch(f"{label}.", vars(value))
            self._holders.append((label, value))


def _is_own(value: type | ModuleType) -> bool:
    """Whether a class or a module is the user's, not a library's."""
    module = value if isinstance(value, ModuleType) else sys.modules.get(str(value.__module__))
    return is_users(getattr(module, "__file__", None) or "<frozen")


def _objection(label: str, value: Any) -> str:
    home = name = ""
    if inspect.isroutine(value) or (isinstance(value, type) and not _is_own(value)):
        home, name = getattr(value, "__module__", ""), getattr(value, "__name__", "")
    is_generator = isinstance(value, _GENERATORS) and value not in _GLOBAL_GENERATORS
    if is_generator or home in _UNSEEDED or name in _UNSEEDED:
        return f"draws random numbers, from `{label}`"
    if home in _CLOCKS and name != "sleep":
        return f"reads the clock, with `{label}`"
    if isinstance(value, Iterator) and not isinstance(value, io.IOBase):
        return f"keeps state, in `{label}`"
    return ""


class _Reading(Sized):
    """Compares equal to what `read` gives now. `size` is how long that takes, in items."""

    def __init__(self, read: Callable[[], Any], size: int) -> None:
        self.copy, self._size = read, size

    def __len__(self) -> int:
        return self._size

    def __eq__(self, earlier: object) -> bool:
        return bool(self.copy() == earlier)


def _attributes(holder: Any, names: list[str]) -> _Reading:
    return _Reading(lambda: [getattr(holder, name, None) for name in names], len(names))


def _differ(live: list[Any], copies: list[Any]) -> bool:
    try:
        return live != copies
    except (TypeError, ValueError):  # an array or a frame was replaced; those have no plain ==
        return True

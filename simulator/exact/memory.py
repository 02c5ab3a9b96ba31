"""Notice when a Python bot changes anything that it could read again later."""

import inspect
import random
from collections import deque
from collections.abc import Iterable, Iterator, Sized
from types import CellType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np

from simulator.native.layout import is_plain_object
from simulator.native.reach import is_namespace, is_trusted, outer_values, source_function, uses

SMALL = 200  # items: few enough to compare after every decision
_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)
_UNSEEDED = ("Random", "SystemRandom", "default_rng", "urandom", "secrets", "uuid")
_CLOCKS = ("time", "datetime")


class Memory:
    """Everything mutable that the bot holds, or that its methods can reach by name."""

    def __init__(self, bot: Any, methods: Iterable[str]) -> None:
        self.objection = ""  # found in something that cannot be watched
        self._names = set(methods)
        self._seen: dict[int, Any] = {}
        self._holders: list[tuple[str, Any]] = []
        self._labels: list[str] = []
        self._live: list[Any] = []
        self._take("self", bot)
        while self._follow_names():
            pass
        self._copies = list(map(_copy, self._live))
        small = [n for n, v in enumerate(self._live) if not isinstance(v, Sized) or len(v) < SMALL]
        self._small = [self._live[n] for n in small], [self._copies[n] for n in small]

    def looks_changed(self) -> bool:
        """A quick look, at all but the large tables."""
        return _differ(*self._small)

    def changed(self) -> str:
        """The name of something that has changed, if anything has."""
        for label, live, copy in zip(self._labels, self._live, self._copies, strict=True):
            if isinstance(live, dict | MappingProxyType) and "__warningregistry__" in live:
                copy["__warningregistry__"] = live["__warningregistry__"]  # Python's own
            if not _differ([live], [copy]):
                continue
            if not label.endswith("."):
                return label
            names = (n for n in (*live, *copy) if live.get(n, self) is not copy.get(n, self))
            return f"{label}{next(names)}".removeprefix(".")
        return ""

    def _watch(self, label: str, value: Any) -> None:
        if not any(value is other for other in self._live if label.endswith(".")):
            self._labels.append(label)
            self._live.append(value)

    def _follow_names(self) -> bool:
        before = len(self._seen), len(self._names)
        for label, holder in list(self._holders):
            for name in sorted(self._names):
                if isinstance(holder, ModuleType) and hasattr(holder, name):
                    self._take(f"{label}.{name}", getattr(holder, name))
                elif name in vars(holder):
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
                self._watch(label, _Cells(value))
        elif isinstance(value, dict | list | set | deque | bytearray | tuple | np.ndarray):
            if not isinstance(value, tuple | np.ndarray):
                self._watch(label, value)
            for item in value.values() if isinstance(value, dict) else value:
                self._take(label, item)
        elif isinstance(value, ModuleType) or is_namespace(value):
            self._holders.append((label, value))
            if is_namespace(value):
                self._watch(f"{label}.", vars(value))
        else:
            self._take_object(label, value)

    def _take_function(self, function: FunctionType) -> None:
        if not source_function(function) or is_trusted(function):
            return
        self._names |= uses(function.__code__).attributes
        self._watch(".", function.__globals__)
        self._holders.append((function.__name__, function))
        if function.__name__ in uses(function.__code__).variables:
            self._watch(f"{function.__name__}.", vars(function))
        for name, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            self._watch(name, cell)
        for name, value in outer_values(function).items():
            self._take(name, value)
        self._take("a default argument", (function.__defaults__, function.__kwdefaults__))

    def _take_object(self, label: str, value: Any) -> None:
        for wrapped in ("__func__", "__wrapped__", "fget", "func", "args"):
            if inspect.getattr_static(value, wrapped, None) is not None:
                self._take(label, getattr(value, wrapped))
        if isinstance(value, MethodType):
            self._take(label, value.__self__)
        if is_namespace(type(value)):
            self._names |= {name for name in dir(type(value)) if name in _OPERATORS}
            for ancestor in type(value).__mro__:
                self._take(ancestor.__name__, ancestor)
        if is_plain_object(value) or (is_namespace(type(value)) and hasattr(value, "__dict__")):
            self._watch(f"{label}.", vars(value))
            self._holders.append((label, value))


_OPERATORS = ("__call__", "__getattr__", "__getitem__", "__setitem__", "__contains__")


def _objection(label: str, value: Any) -> str:
    if isinstance(value, _GENERATORS):
        return f"draws random numbers, from `{label}`"
    if isinstance(value, Iterator):
        return f"keeps state, in `{label}`"
    if callable(value) and not is_namespace(type(value)):
        home, name = getattr(value, "__module__", ""), getattr(value, "__name__", "")
        if home in _UNSEEDED or name in _UNSEEDED:
            return f"draws random numbers, from `{label}`"
        if home in _CLOCKS and name != "sleep":
            return f"reads the clock, with `{label}`"
    return ""


class _Cells:
    """An array that compares equal to the bytes that it holds now."""

    def __init__(self, array: Any) -> None:
        self.array = array

    def __len__(self) -> int:
        return int(self.array.size) // 10  # bytes compare faster than objects

    def __eq__(self, held: object) -> bool:
        return bool(self.array.tobytes() == held)


def _copy(value: Any) -> Any:
    if isinstance(value, _Cells):
        return value.array.tobytes()
    return CellType(value.cell_contents) if isinstance(value, CellType) else value.copy()


def _differ(live: list[Any], copies: list[Any]) -> bool:
    try:
        return live != copies
    except (TypeError, ValueError):  # an array or a frame was replaced; those have no plain ==
        return True

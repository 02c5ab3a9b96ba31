"""Everything that a bot's methods can reach by name, and so could change or depend on."""

import dis
import gc
import inspect
import io
import logging
import re
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import cached_property, lru_cache, partial
from itertools import pairwise
from types import (
    BuiltinMethodType,
    CodeType,
    FunctionType,
    MethodType,
    MethodWrapperType,
    ModuleType,
)
from typing import Any, NamedTuple

import numpy as np

from simulator.bots.faults import Place
from simulator.bots.ownership import home_of, is_from_a_library, is_hosts, is_own, is_users
from simulator.bots.purity import suspects
from simulator.bots.purity.suspects import Cause, Suspicion
from simulator.common.bytecode import line_of, steps_of
from simulator.games.rules import Rules

_ATOMS = (int, float, complex, str, bytes, range, type(None), np.generic, re.Pattern, Rules)
_PLAIN = {int, float, str, bool, type(None), np.float64, np.int64, Fraction, Decimal}
_CONTAINERS = (dict, list, set, deque, bytearray, np.ndarray)
_ANY_NAME = ("getattr", "vars", "attrgetter", "methodcaller", "__dict__", "__getattribute__")
_MAKERS = ("__init__", "__post_init__", "__new__")
_LRU_CACHE: Any = type(lru_cache(abs))
_BOUND = (MethodType, BuiltinMethodType, MethodWrapperType)
_WRAPPED = ("__func__", "__wrapped__", "fget", "fset", "func", "py_func", "pyfunc")


class Impurity(NamedTuple):
    """Why a bot's answers may not follow from the position alone."""

    what: str  # such as "keeps state, in `self.n`"
    place: Place
    cause: Cause = Cause.OTHER


def keeps_state(label: str, place: Place) -> Impurity:
    return _doubt_of(suspects.KEEPS_STATE, label, place)


def _doubt_of(suspicion: Suspicion, label: str, place: Place) -> Impurity:
    return Impurity(f"{suspicion[0]} `{label}`", place, suspicion[1])


class Part(Enum):
    """What it is of an object that can change. A library's object is watched as a whole."""

    CONTENTS, NAMESPACE, SLOTS, WHOLE = range(4)


class Held(NamedTuple):
    """Something that can change."""

    label: str
    value: Any
    part: Part = Part.CONTENTS

    @property
    def is_table(self) -> bool:
        return isinstance(self.value, dict) and self.part is Part.CONTENTS


class Reach:
    """It follows names, not types, so it may take in more than is ever used."""

    def __init__(self, bot: Any, methods: Iterable[str], place: Place) -> None:
        self.impurity: Impurity | None = None  # about something that cannot be watched
        self.codes: dict[int, CodeType] = {}
        self.held: list[Held] = []
        self.caches: dict[int, Held] = {}  # of `functools`, by the id of the code that fills each
        self.may_draw: set[str] = set()  # from these of the `DRAWING_MODULES`
        self.first_draw: Place | None = None  # where its code names a way to draw
        self.names = dict.fromkeys(methods, place)  # each with where its code first uses it
        self._called_back: set[str] = set()  # by the code that it inherits
        self._attributes: set[str] = set()  # those of the names that it takes from something
        self._seen: dict[int, Any] = {}
        self._namespaces: list[Held] = []  # libraries' too
        self._namespace_ids: set[int] = set()
        self._uses_libraries = False
        self._own_class = type(bot)
        self._take("self", bot, place)
        while self._follow_names(self._namespaces.copy(), place):
            pass
        self.first_draw = self.first_draw or self.names.get("random")
        for name, where in self.names.items():
            if self._uses_libraries and suspects.OF_CHANCE.search(name):
                self._doubt(suspects.DRAWS, name, where)
            self._doubt(suspects.BY_ATTRIBUTE.get(name), name, where)
        for name in self.names.keys() & {"vars", "__dict__"}:  # these show what is cached so far
            for cache in self.caches.values():
                if isinstance(cache.value, cached_property):
                    self._doubt(suspects.KEEPS_STATE, cache.label, self.names[name])

    def take_result(self, code: CodeType, result: Any) -> None:
        """What a cached function has just returned, and later answers will be given again."""
        place, followed = (code.co_filename, code.co_firstlineno), len(self._namespaces)
        self._take(self.caches[id(code)].label, result, place)
        while new := self._namespaces[followed:]:
            followed += len(new)
            self._follow_names(new, place)

    def has_met(self, value: Any) -> bool:
        return id(value) in self._seen

    def _doubt(self, suspicion: Suspicion | None, label: str, place: Place) -> None:
        if suspicion and not self.impurity:
            self.impurity = _doubt_of(suspicion, label, place)

    def _follow_names(self, namespaces: list[Held], otherwise: Place) -> bool:
        """Whether that has found anything new."""
        before = len(self._seen), len(self._called_back)
        any_name = next((self.names[name] for name in _ANY_NAME if name in self.names), None)
        for label, holder, _ in namespaces:
            is_library = _is_a_librarys(holder)
            is_library_module = is_library and isinstance(holder, ModuleType)
            for name, value in list(vars(holder).items()):
                if is_library_module:
                    is_used = name in self._attributes
                else:
                    is_used = name in self.names or name in self._called_back
                if is_used or (not is_library and _needs_no_naming(holder, name, bool(any_name))):
                    place = self.names.get(name, any_name or otherwise)
                    self._take(f"{label}.{name}", value, place)
            if holder is np and "random" in self.names:  # it is imported on first use
                self._take("np.random", np.random, self.names["random"])
            if any_name and is_library_module:
                self.may_draw.update(suspects.DRAWING_MODULES)
        return before != (len(self._seen), len(self._called_back))

    def _take(self, label: str, value: Any, place: Place) -> None:
        if is_plain(value):
            return
        is_atom = isinstance(value, _ATOMS) and (isinstance(value, Rules) or not is_own(value))
        if id(value) in self._seen or (is_atom and not isinstance(value, Enum)):
            return
        self._seen[id(value)] = value
        self._suspect(label, value, place)
        if isinstance(value, Enum):
            self._take(label, value._value_, place)
        if isinstance(value, FunctionType):
            self._take_function(value)
        elif isinstance(value, (*_CONTAINERS, tuple, frozenset)):
            self._take_container(label, value, place)
        elif isinstance(value, ModuleType):
            self._take_namespace(label, value)
        elif isinstance(value, type):
            for ancestor in value.__mro__:
                self._take_namespace(ancestor.__name__, ancestor)
                for maker in _MAKERS if is_own(ancestor) else ():
                    self._take(label, vars(ancestor).get(maker), place)
        else:
            self._take_object(label, value, place)

    def _suspect(self, label: str, value: Any, place: Place) -> None:
        self._doubt(suspects.suspicion(value), label, place)
        if modules := suspects.drawing_modules(value):
            self.may_draw |= modules
            self.first_draw = self.first_draw or place
        if is_from_a_library(value):
            self._uses_libraries = True
            self.may_draw.update(suspects.DRAWING_MODULES)

    def _take_namespace(self, label: str, holder: Any) -> None:
        if id(holder) not in self._namespace_ids:
            self._namespace_ids.add(id(holder))
            self._namespaces.append(held := Held(label, holder, Part.NAMESPACE))
            if not _is_a_librarys(holder):
                self.held.append(held)

    def _take_container(self, label: str, value: Any, place: Place) -> None:
        is_array = isinstance(value, np.ndarray)
        is_frozen = is_array and not value.flags.writeable
        if isinstance(value, _CONTAINERS) and not is_frozen:
            self.held.append(Held(label, value))
        if not is_array or value.dtype == object:
            items = [*value.flat] if is_array else [*value]
            if isinstance(value, dict):
                items += value.values()
            if not _PLAIN.issuperset(map(type, items)):  # which is quick for a large table
                for item in items:
                    self._take(label, item, place)
        self._take(label, getattr(value, "default_factory", None), place)
        if is_own(value):
            self._take_object(label, value, place)

    def _take_function(self, function: FunctionType) -> None:
        code, is_theirs = function.__code__, is_users(function.__code__.co_filename)
        start = code.co_filename, code.co_firstlineno
        steps = list(steps_of(code))
        rebound = {step.argval for step in steps if step.opname == "STORE_DEREF"}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # a cell may be empty
                if is_theirs or name in rebound:
                    self.held.append(Held(name, cell))
                if name != "__class__" and (is_theirs or callable(cell.cell_contents)):
                    self._take(name, cell.cell_contents, start)
        if is_hosts(code.co_filename) and not is_theirs and code.co_name not in _MAKERS:
            self._called_back |= set(code.co_names) - {"prepare"}
        if not is_theirs:
            return
        self.codes[id(code)] = code
        self._take_namespace(function.__name__, function)
        self.held.append(Held("", function.__globals__, Part.NAMESPACE))
        parameters = reversed(code.co_varnames[: code.co_argcount])
        defaults = dict(zip(parameters, reversed(function.__defaults__ or ()), strict=False))
        for name, default in (defaults | (function.__kwdefaults__ or {})).items():
            self._take(name, default, start)
        for step, then in pairwise(steps):
            # `Mine.LIMIT` makes no new bot, so it does not lead to what `__init__` does.
            is_own_class = step.opname == "LOAD_GLOBAL" and (
                function.__globals__.get(step.argval) is self._own_class
            )
            if step.opcode in dis.hasname and not (is_own_class and then.opname == "LOAD_ATTR"):
                place = code.co_filename, line_of(step) or code.co_firstlineno
                self._take_name(function, step.opname, step.argval, place)

    def _take_name(self, function: FunctionType, use: str, name: str, place: Place) -> None:
        self.names.setdefault(name, place)
        builtins = function.__builtins__  # type: ignore[attr-defined,unused-ignore]
        if use == "LOAD_GLOBAL":
            self._take(name, function.__globals__.get(name, builtins.get(name)), place)
        elif use == "IMPORT_NAME":
            # A bot has its own importer. If that fails, it is the bot's fault when it comes here.
            with suppress(Exception):
                for wanted in ((), ("__name__",)):  # the package, then the module itself
                    self._take(name, builtins["__import__"](name, {}, {}, wanted), place)
        else:
            self._attributes.add(name)

    def _take_object(self, label: str, value: Any, place: Place) -> None:
        parts = [
            getattr(value, n, None) for n in _WRAPPED if inspect.getattr_static(value, n, None)
        ]
        if isinstance(value, _BOUND) and not isinstance(value.__self__, ModuleType):
            parts.append(value.__self__)
        if isinstance(value, partial):
            parts += value.args, value.keywords
        for part in parts:
            self._take(label, part, place)
        is_theirs = any(map(is_own, type(value).__mro__))
        is_open = is_theirs or home_of(type(value)).startswith(("simulator", "types"))
        if is_open:
            for cls in type(value).__mro__:
                self._take_namespace(cls.__name__, cls)
        if slots := slots_of(value):
            self.held.append(Held(label, value, Part.SLOTS))
            for name in slots:
                self._take(label, getattr(value, name, None), place)
        if is_open and hasattr(value, "__dict__"):
            self._take_namespace(label, value)
        elif isinstance(value, cached_property | _LRU_CACHE):
            self._take_cache(label, value, place)
        elif not (parts or is_theirs or _is_harmless(value)):
            self.held.append(Held(label, value, Part.WHOLE))

    def _take_cache(self, label: str, cache: Any, place: Place) -> None:
        """A cache may grow, but what it holds must stay as it is."""
        is_property = isinstance(cache, cached_property)
        code = getattr(cache.func if is_property else cache.__wrapped__, "__code__", None)
        if code and is_users(code.co_filename):
            self.caches[id(code)] = Held(label, cache)
            self._take(label, () if is_property else _results_in(cache), place)


def _is_a_librarys(namespace: Any) -> bool:
    return isinstance(namespace, ModuleType | type) and not is_own(namespace)


def _needs_no_naming(holder: Any, name: str, computes_names: bool) -> bool:
    """Whether a member may be used though no code names it, as Python calls `__eq__`."""
    if not name.startswith("__"):
        return computes_names and name not in ("prepare", "_called_with")
    is_method = isinstance(holder, type) and callable(vars(holder).get(name))
    return is_method and name not in (*_MAKERS, "__annotate_func__")


def slots_of(value: Any) -> list[str]:
    """Those that the user's classes give it."""
    members = (
        member for cls in filter(is_own, type(value).__mro__) for member in vars(cls).items()
    )
    return [name for name, member in members if inspect.ismemberdescriptor(member)]


def is_plain(value: Any) -> bool:
    """A quick test for most of what cannot change."""
    return type(value) in _PLAIN or (type(value) is tuple and _PLAIN.issuperset(map(type, value)))


def _results_in(cache: Any) -> tuple[Any, ...]:
    """It shows them only to the collector: a key, a result and a type each, or else in a dict."""
    parts = gc.get_referents(cache)
    end = next(n for n, part in enumerate(parts) if part is cache.__wrapped__)
    _, *links, table = parts[:end]
    return tuple(table.values() if cache.cache_info().maxsize is None else links[1::3])


def _is_harmless(value: Any) -> bool:
    is_outlet = isinstance(value, logging.Logger | io.IOBase)
    is_code = inspect.isroutine(value) or inspect.isdatadescriptor(value)
    return is_outlet or is_code or any(value is known for known in suspects.GLOBAL_GENERATORS)

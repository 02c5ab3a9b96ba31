"""Everything that some functions can reach, and a fingerprint that changes when any of it does."""

import builtins
import dis
import hashlib
import inspect
import itertools
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from simulator.games.twins import TWINS, as_bool, silence
from simulator.native.layout import as_array, describe, is_constant, is_plain_object

# The others (`hasattr`, `hash`, `pow`...) are missing from numba, or mean something else there.
_SAFE_BUILTINS = {
    *("abs", "all", "any", "bool", "divmod", "enumerate", "float", "int", "len", "list"),
    *("max", "min", "print", "range", "round", "sorted", "sum", "super", "zip"),
}
_LIBRARIES = ("math", "numba", "numpy", "operator", "_operator")
_INSTALLED = sysconfig.get_path("purelib"), sysconfig.get_path("platlib")
_GLOBAL_RANDOM = ("random", "_random", "numpy.random")
_RANDOM_CURE = "it uses a module's random numbers; `turn.random()` compiles"
WRITES_ARRAY = "it writes to an array that is not its own"


@dataclass
class Uncompilable(Exception):
    reason: str
    file: str = ""
    line: int = 0


class Uses(NamedTuple):
    """What one function's bytecode mentions."""

    variables: dict[str, int]  # globals, each with the first line that reads it
    members: dict[tuple[str, str], int]  # the same for each `global.attribute`
    attributes: frozenset[str]
    stored: frozenset[str]
    loops: bool
    handler_line: int
    fingerprint: str
    place: str


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _line(step: dis.Instruction) -> int:
    return (step.positions and step.positions.lineno) or 0


@cache
def uses(code: CodeType) -> Uses:
    steps = [step for part in _nested(code) for step in dis.get_instructions(part)]

    def lines(*kinds: str) -> dict[str, int]:
        chosen = (step for step in reversed(steps) if step.opname in kinds)
        return {step.argval: _line(step) for step in chosen}

    def shown(value: object) -> object:
        if isinstance(value, frozenset):
            return sorted(map(repr, value))
        return None if isinstance(value, CodeType) else value

    return Uses(
        variables=lines("LOAD_GLOBAL"),
        members={
            (holder.argval, member.argval): _line(member)
            for holder, member in itertools.pairwise(steps)
            if holder.opname == "LOAD_GLOBAL" and member.opname in ("LOAD_ATTR", "LOAD_METHOD")
        },
        attributes=frozenset(lines("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "STORE_ATTR")),
        stored=frozenset(lines("STORE_ATTR")),
        loops=any("BACKWARD" in step.opname for step in steps),
        handler_line=max(lines("PUSH_EXC_INFO").values(), default=0),
        fingerprint=repr([code.co_varnames, [(s.opname, shown(s.argval)) for s in steps]]),
        place=repr([code.co_filename, list(code.co_lines()), code.co_firstlineno]),
    )


def outer_values(function: Any) -> dict[str, Any]:
    """The globals, builtins and closed-over variables that a function reads."""
    scope = vars(builtins) | function.__globals__
    values = {name: scope[name] for name in uses(function.__code__).variables if name in scope}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        values[name] = cell.cell_contents
    return values


def source_function(value: Any) -> Any:
    """The plain function to compile for `value`, if there is one."""
    value = getattr(value, "py_func", value) if hasattr(value, "overloads") else value
    is_plain = isinstance(value, FunctionType) and value not in (as_bool, silence)
    return TWINS.get(value, value) if is_plain and not _is_from_library(value) else None


def is_namespace(value: Any) -> bool:
    """A user's module or class, from which code picks constants and functions."""
    if isinstance(value, type) and issubclass(value, BaseException | tuple):
        return False
    return isinstance(value, ModuleType | type) and not _is_from_library(value)


def _is_from_library(value: Any) -> bool:
    package = _package(value)
    if package in ("simulator", "__main__") or package.startswith("_bot_"):
        return False
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    return package in {*_LIBRARIES, *sys.stdlib_module_names} or file.startswith(_INSTALLED)


def _home(value: Any) -> str:
    if isinstance(value, ModuleType):
        return value.__name__
    owner = getattr(value, "__self__", None)
    home = getattr(value, "__module__", None)
    return (
        home if isinstance(home, str) else str(type(value if owner is None else owner).__module__)
    )


def _package(value: Any) -> str:
    return _home(value).partition(".")[0]


class Reach:
    """Follows names, not types, so it may take in more than is ever called."""

    def __init__(self, functions: Iterable[Callable[..., Any]], objects: Iterable[Any]) -> None:
        self.attributes: set[str] = set()
        self.stored: set[str] = set()
        self.loops = False  # in code of the user's
        self.has_lists = False  # which are compiled as arrays
        self._functions: dict[Any, int] = {}
        self._holders = {id(holder): holder for holder in objects}
        self._followed: set[tuple[int, str]] = set()
        self._hash = hashlib.blake2b(digest_size=16)
        for function in functions:
            self._follow_function(function)
        while pending := [
            (holder, name)
            for key, holder in self._holders.items()
            for name in sorted(self.attributes)
            if (key, name) not in self._followed
        ]:
            for holder, name in pending:
                self._followed.add((id(holder), name))
                self._follow_attribute(holder, name)
        self.has_lists |= "rivals" in self.attributes
        self._note(self.has_lists)
        self.fingerprint = self._hash.hexdigest()
        self.places = [uses(function.__code__).place for function in self._functions]

    def _note(self, *facts: object) -> None:
        self._hash.update(repr(facts).encode(errors="replace"))

    def _follow_function(self, function: Any) -> None:
        known = function in self._functions
        self._note(self._functions.setdefault(function, len(self._functions)))
        if known:
            return
        code, used = function.__code__, uses(function.__code__)
        if used.handler_line:
            reason = "it uses `try` or `with`; test with `if` instead"
            raise Uncompilable(reason, code.co_filename, used.handler_line)
        self._note(used.fingerprint, is_trusted(function))
        self.attributes |= used.attributes
        self.stored |= used.stored
        self.loops |= used.loops and not is_trusted(function)
        defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
        values = outer_values(function) | {f"default {n}": v for n, v in enumerate(defaults, 1)}
        for name, value in values.items():
            if name != "__class__" and (reason := self._follow_value(name, value)):
                line = used.variables.get(name, code.co_firstlineno)
                raise Uncompilable(reason, code.co_filename, line)
        for (name, member), line in used.members.items():
            holder = values.get(name)
            is_there = (holder is np or is_namespace(holder)) and hasattr(holder, member)
            if is_there and (reason := self._follow_value(member, getattr(holder, member))):
                raise Uncompilable(reason, code.co_filename, line)

    def _follow_value(self, name: str, value: Any) -> str:
        """Take in a value that compiled code holds fixed. Returns why it cannot, if so."""
        self._note(name)
        if function := source_function(value):
            self._follow_function(function)
        elif is_namespace(value):
            self._holders[id(value)] = value
        elif (array := as_array(value)) is not None:
            self.has_lists |= not isinstance(value, np.ndarray)
            self._note(array.dtype, array.shape, hashlib.blake2b(array.tobytes()).digest())
        elif is_constant(value) or isinstance(value, np.dtype):
            self._note(value)
        elif _home(value).startswith(_GLOBAL_RANDOM):
            return _RANDOM_CURE
        elif _is_known_to_numba(value):
            self._note(_home(value), getattr(value, "__name__", ""))
        else:
            return f"`{name}` is {describe(value)}"
        return ""

    def _follow_attribute(self, holder: Any, name: str) -> None:
        if is_namespace(holder):
            if hasattr(holder, name):
                self._follow_value(name, getattr(holder, name))
            return
        for ancestor in type(holder).__mro__:
            member = vars(ancestor).get(name)
            member = member.fget if isinstance(member, property) else member
            if function := source_function(getattr(member, "__func__", member)):
                self._note(name, type(vars(ancestor)[name]).__name__)
                self._follow_function(function)
        value = inspect.getattr_static(holder, name, None)
        self.has_lists |= isinstance(value, list | tuple) and as_array(value) is not None
        if is_plain_object(value):
            self._holders[id(value)] = value


def _is_known_to_numba(value: Any) -> bool:
    if isinstance(value, type) and issubclass(value, BaseException):
        return True
    if _home(value) == "builtins":
        return getattr(value, "__name__", "") in _SAFE_BUILTINS
    # Data that is not in the fingerprint must not be compiled in, or it would go stale.
    is_code = callable(value) or isinstance(value, ModuleType)
    return is_code and (_package(value) in _LIBRARIES or is_trusted(value))


def is_trusted(function: Any) -> bool:
    """The simulator's own code runs unchecked. Shipped bots are checked like any others."""
    return _home(function).startswith(("simulator.games", "simulator.engine", "simulator.native"))

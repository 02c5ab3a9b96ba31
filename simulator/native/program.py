"""Compiled copies of plain functions, in which every name refers to a compiled copy too."""

import ast
import inspect
import textwrap
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import njit, types
from numba.core.errors import TypingError
from numba.extending import intrinsic

from simulator.games.twins import as_bool, silence
from simulator.native.checked import CHECKED
from simulator.native.differences import HAS_LISTS
from simulator.native.layout import as_array, is_constant
from simulator.native.narrow import NARROW
from simulator.native.reach import (
    Reach,
    is_namespace,
    is_trusted,
    outer_values,
    source_function,
)
from simulator.native.structs import parent_of
from simulator.native.trusted import TRUSTED

_OPTIONS = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


@intrinsic
def _silence(typing: Any, *values: Any) -> Any:
    return types.void(types.StarArgTuple.from_types(values)), lambda *_: None


@intrinsic
def _as_bool(typing: Any, answer: Any) -> Any:
    if not isinstance(getattr(answer, "type", answer), types.Boolean):
        raise TypingError("its answer is missing, or not always True or False")

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        # The first cast raises if the answer turns out to be None.
        truth = context.cast(builder, args[0], answer, types.boolean)
        return context.cast(builder, truth, types.boolean, types.int64)

    return types.int64(answer), emit


_BUILT_IN: dict[Any, Any] = {silence: _silence, print: _silence, as_bool: _as_bool}


class Program:
    def __init__(self, reach: Reach, key: str, for_lanes: bool) -> None:
        self._reach, self._key = reach, key + "n" * for_lanes
        self._users_options = NARROW if for_lanes else CHECKED
        self._copies: dict[Any, Any] = {}
        self._numbers: dict[Any, int] = {}

    def unique_name(self, *subject: Any) -> str:
        # Cached libraries share one table of symbols, so a name must stand for just one thing.
        return f"{self._key}_{self._numbers.setdefault(subject, len(self._numbers))}"

    def function(self, value: Any) -> Any:
        """The compiled counterpart of a function; None for anything else."""
        if callable(value) and any(value is known for known in _BUILT_IN):
            return _BUILT_IN[value]
        function = source_function(value)
        if function is not None and function not in self._copies:
            self._compile(function)
        return self._copies.get(function)

    def _compile(self, function: Any) -> None:
        values, code = outer_values(function), function.__code__
        owner = values.pop("__class__", None)
        if owner is not None and "super" in values:
            code = _with_explicit_super(function)
        scope: dict[str, Any] = {"__name__": function.__module__, HAS_LISTS: self._reach.has_lists}
        cells = tuple(CellType() for _ in code.co_freevars)
        copy = FunctionType(code, scope, function.__name__, function.__defaults__, cells)
        copy.__kwdefaults__ = function.__kwdefaults__
        copy.__qualname__ = f"{function.__name__}_{self.unique_name(function)}"
        options = TRUSTED if is_trusted(function) else self._users_options
        self._copies[function] = njit(**_OPTIONS, **options)(copy)
        scope |= {name: self._counterpart(value) for name, value in values.items()}
        if owner is not None:
            scope["parent__"] = parent_of(owner)
        for name, cell in zip(code.co_freevars, cells, strict=True):
            cell.cell_contents = scope.get(name)

    def _counterpart(self, value: Any) -> Any:
        if (function := self.function(value)) is not None:
            return function
        if is_namespace(value):
            return self._namespace(value)
        array = as_array(value)
        return value if array is None else array

    def _namespace(self, holder: Any) -> ModuleType:
        """A module with just the part of `holder` that compiled code may use."""
        if holder not in self._copies:
            module = self._copies[holder] = ModuleType(holder.__name__)
            for name in self._reach.attributes & set(dir(holder)):
                value = getattr(holder, name)
                counterpart = self._counterpart(value)
                if counterpart is not value or is_constant(value) or isinstance(value, np.ndarray):
                    setattr(module, name, counterpart)
        copy: ModuleType = self._copies[holder]
        return copy


def _with_explicit_super(method: Any) -> CodeType:
    """The method's code with `parent__(self)` for `super()`, which numba does not know."""
    tree = ast.parse(textwrap.dedent(inspect.getsource(method)))
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=ast.Name(id="super") as name):
                name.id = "parent__"
                node.args = [ast.Name(method.__code__.co_varnames[0], ast.Load())]
    ast.increment_lineno(ast.fix_missing_locations(tree), method.__code__.co_firstlineno - 1)
    module = compile(tree, method.__code__.co_filename, "exec")
    codes = (code for code in module.co_consts if isinstance(code, CodeType))
    return next(code for code in codes if code.co_name == method.__code__.co_name)

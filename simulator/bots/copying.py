"""What `copy.deepcopy` lacks for giving each game its own bot."""

import copy
import io
import pickle
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from types import BuiltinMethodType, CellType, FunctionType, ModuleType
from typing import Any

Memo = dict[int, Any]


class _Walk(pickle.Pickler):
    """Pickling visits all that a value holds."""

    def __init__(self) -> None:
        super().__init__(io.BytesIO())
        self.found: Memo = {}

    def persistent_id(self, value: Any) -> int | None:
        if not isinstance(value, FunctionType | BuiltinMethodType | ModuleType | type):
            return None
        if held_by(value):
            self.found[id(value)] = value
        return 0


def held_by(function: Any) -> list[Any]:
    """The objects to which a closure or a built-in method is tied."""
    if isinstance(function, BuiltinMethodType):
        return (
            [] if isinstance(function.__self__, ModuleType | type | None) else [function.__self__]
        )
    with suppress(AttributeError, TypeError, ValueError):
        return [cell.cell_contents for cell in function.__closure__]
    return []


def tied_functions(value: Any) -> list[Any]:
    """The closures and built-in methods within a value, which `deepcopy` would not copy."""
    walk = _Walk()
    with suppress(Exception):  # what cannot be pickled can only be shared
        walk.dump(value)
    return list(walk.found.values())


def deep_copy(value: Any, memo: Memo, tied: Collection[Any]) -> Any:
    """A copy in which the `tied` functions are tied to copies too."""
    if not tied:
        return copy.deepcopy(value, memo)
    closures = [function for function in tied if isinstance(function, FunctionType)]
    for old in closures:
        cells = tuple(CellType() for _ in held_by(old))
        new = FunctionType(old.__code__, old.__globals__, old.__name__, old.__defaults__, cells)
        new.__kwdefaults__, new.__dict__, memo[id(old)] = old.__kwdefaults__, vars(old), new
    with _functions_from_memo():
        for method in (function for function in tied if function not in closures):
            memo[id(method)] = getattr(copy.deepcopy(method.__self__, memo), method.__name__)
        copied = copy.deepcopy(value, memo)
        for old in closures:
            for cell, held in zip(memo[id(old)].__closure__, held_by(old), strict=True):
                cell.cell_contents = copy.deepcopy(held, memo)
    return copied


@contextmanager
def _functions_from_memo() -> Iterator[None]:
    """From Python 3.14, `deepcopy` hands a function back without a look in its memo."""
    atoms = vars(copy).get("_atomic_types")
    if atoms is None:
        yield
        return
    functions, ways = {FunctionType, BuiltinMethodType}, vars(copy)["_deepcopy_dispatch"]
    as_it_is = dict.fromkeys(functions, lambda function, memo: function)
    vars(copy).update(_atomic_types=atoms - functions, _deepcopy_dispatch=ways | as_it_is)
    try:
        yield
    finally:
        vars(copy).update(_atomic_types=atoms, _deepcopy_dispatch=ways)


def _marking(write: Callable[..., Any]) -> Callable[..., Any]:
    def method(self: Any, *args: Any, **named: Any) -> Any:
        self.was_written = True
        return write(self, *args, **named)

    return method


WRITING_METHODS = (
    *("__setitem__", "__delitem__", "__iadd__", "__imul__", "__ior__", "__iand__", "__isub__"),
    *("__ixor__", "add", "append", "clear", "discard", "extend", "insert", "pop", "popitem"),
    *("remove", "reverse", "setdefault", "sort", "update", "difference_update"),
    *("intersection_update", "symmetric_difference_update"),
)


class _List(list[Any]): ...


class _Dict(dict[Any, Any]): ...


class _Set(set[Any]): ...


for _kind in (_List, _Dict, _Set):
    for _name in set(WRITING_METHODS) & set(dir(_kind)):
        setattr(_kind, _name, _marking(getattr(_kind, _name)))


def marking_writes(value: Any) -> Any:
    """The same lists, dicts and sets, but a write leaves a mark on them even if it is undone."""
    kind = type(value)
    if kind is dict:
        return _Dict(zip(value, map(marking_writes, value.values()), strict=True))
    if kind in (list, tuple):
        return (_List if kind is list else tuple)(map(marking_writes, value))
    return _Set(value) if kind is set else value

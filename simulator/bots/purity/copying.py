"""What `copy.deepcopy` lacks for giving each game its own bot."""

import copy
import enum
import io
import itertools
import pickle
from collections.abc import Collection, Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from types import BuiltinMethodType, CellType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

Memo = dict[int, Any]
_ATOMS = (int, float, str, bytes, type(None), np.generic, np.dtype, enum.Enum)
_HOOKS = (
    *("__new__", "__del__", "__getattr__", "__deepcopy__"),
    *("__reduce__", "__reduce_ex__", "__getstate__", "__setstate__"),
)


class Contents(pickle.Pickler):
    """What a value holds, short of the objects in `ends`. Pickling visits it all."""

    def __init__(self, value: Any, ends: Container[int]) -> None:
        super().__init__(file := io.BytesIO())
        self.value = value
        self.functions: Memo = {}  # closures and built-in methods, which `deepcopy` would not copy
        self.arrays: Memo = {}
        self.parts: Memo = {}  # all that may change. An array stands for its views.
        self._ends = ends
        self.can_be_copied = False  # an open file, say, can only be shared
        with suppress(Exception):
            self.dump(value)
            self.can_be_copied = True
        self.size = file.tell() + sum(array.nbytes for array in self.arrays.values())

    def persistent_id(self, value: Any) -> int | None:
        if isinstance(value, _ATOMS) or type(value) in (tuple, frozenset):
            return None
        if isinstance(value, FunctionType | BuiltinMethodType | ModuleType | type):
            if held_by(value):
                self.functions[id(value)] = value
            return 0
        if is_numeric(value):
            self.arrays[id(value)] = value
            value = _root_of(value)
        self.parts[id(value)] = value
        return 0 if is_numeric(value) or id(value) in self._ends else None


def is_numeric(value: Any) -> bool:
    return isinstance(value, np.ndarray) and not value.dtype.hasobject


def _root_of(array: Any) -> Any:
    return _root_of(array.base) if isinstance(array.base, np.ndarray) else array


def held_by(function: Any) -> list[Any]:
    """The objects to which a closure or a built-in method is tied."""
    if isinstance(function, BuiltinMethodType):
        subject = function.__self__
        return [] if isinstance(subject, ModuleType | type | None) else [subject]
    if not isinstance(function, FunctionType):
        return []
    try:
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
    except ValueError:
        return []
    defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    is_inner = "<locals>" in function.__qualname__  # as `lambda bot=self: ...` is
    return cells + [one for one in defaults if is_inner and not isinstance(one, _ATOMS)]


def parts_of(subject: Any, attributes: Iterable[Any]) -> tuple[Memo, dict[int, Contents]]:
    """By id: an object and the plain objects within it, and whatever else they or closures hold."""
    holders: Memo = {id(subject): subject}
    contents: dict[int, Contents] = {}
    waiting = list(attributes)
    for value in waiting:
        if id(value) in holders or id(value) in contents:
            continue
        if _is_plain_object(value):
            holders[id(value)] = value
            waiting += vars(value).values()
        else:
            contents[id(value)] = found = Contents(value, holders)
            waiting += (held for function in found.functions.values() for held in held_by(function))
    return holders, contents


def _is_plain_object(value: Any) -> bool:
    """Whether a copy of it is no more than a copy of each attribute."""
    cls = type(value)
    is_usual = all(getattr(cls, hook, None) is getattr(object, hook, None) for hook in _HOOKS)
    return cls is SimpleNamespace or (is_usual and hasattr(value, "__dict__"))


def tied_views(arrays: Iterable[Any]) -> list[Any]:
    """Those that share memory with another, which `deepcopy` would part."""
    by_root: dict[int, Memo] = {}
    for array in arrays:
        root = _root_of(array)
        if type(array) is type(root) is np.ndarray and root.flags.forc:
            by_root.setdefault(id(root), {})[id(array)] = array
    groups = ((root, group) for root, group in by_root.items() if len(group) > 1)
    return [array for root, group in groups for key, array in group.items() if key != root]


def deep_copy(value: Any, memo: Memo, tied: Collection[Any]) -> Any:
    """A copy in which the `tied` functions and views are tied to copies too."""
    if not tied:
        return copy.deepcopy(value, memo)
    closures = [one for one in tied if isinstance(one, FunctionType)]
    cells = {id(cell): (cell, CellType()) for old in closures for cell in old.__closure__ or ()}
    for old in closures:
        closure = tuple(cells[id(cell)][1] for cell in old.__closure__ or ())
        memo[id(old)] = FunctionType(old.__code__, old.__globals__, old.__name__, None, closure)
    for view in filter(is_numeric, tied):
        memo[id(view)] = _same_view(view, copy.deepcopy(_root_of(view), memo))
    with _functions_from_memo():
        for method in (one for one in tied if isinstance(one, BuiltinMethodType)):
            memo[id(method)] = getattr(copy.deepcopy(method.__self__, memo), method.__name__)
        copied = copy.deepcopy(value, memo)
        for old_cell, cell in cells.values():
            cell.cell_contents = copy.deepcopy(old_cell.cell_contents, memo)
    for old in closures:
        # Only what is part of the bot, since a default may be compared with `is`.
        new, named = memo[id(old)], old.__kwdefaults__ or {}
        new.__defaults__ = tuple(memo.get(id(one), one) for one in old.__defaults__ or ())
        new.__kwdefaults__ = {name: memo.get(id(one), one) for name, one in named.items()}
        new.__dict__ = dict(vars(old))
    return copied


def _same_view(view: Any, root: Any) -> Any:
    offset = view.ctypes.data - _root_of(view).ctypes.data
    same = np.ndarray(view.shape, view.dtype, root, offset, view.strides)
    same.flags.writeable = view.flags.writeable
    return same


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


class Restartable(Iterator[Any]):
    """An iterator that can be copied, as those of `itertools` could be until Python 3.14."""

    def __init__(self, items: Iterable[Any]) -> None:
        (self._rest,) = itertools.tee(items, 1)

    def __next__(self) -> Any:
        return next(self._rest)

    def __deepcopy__(self, memo: Memo) -> "Restartable":
        return Restartable(copy.copy(self._rest))

    def __reduce__(self) -> Any:
        return Restartable, ((),)  # for `Contents`, to which it holds nothing

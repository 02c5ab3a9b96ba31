"""Users' lists and arrays as they lie in memory."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.compiler.arithmetic import Python
from simulator.compiler.ir import Word
from simulator.compiler.numbers import LIMIT, TAGS, UNKNOWN
from simulator.compiler.values import Composite, Known

TAGGED = np.dtype([("tag", np.int64), ("bits", np.int64)])
_MOST_LISTED = 2_000_000


@dataclass(frozen=True)
class Array:
    """An array, or lists and tuples that nest into a rectangle of numbers."""

    original: Any
    array: NDArray[Any]
    lists: list[int]  # the id of each list within it, as often as it occurs
    is_mutable: bool

    @property
    def is_array(self) -> bool:
        return isinstance(self.original, np.ndarray)

    def overlaps(self, other: "Array") -> bool:
        if other is self:
            return len(set(self.lists)) < len(self.lists)
        if self.is_array and other.is_array:
            return bool(np.may_share_memory(self.original, other.original))
        return not set(self.lists).isdisjoint(other.lists)


@dataclass(frozen=True)
class View(Composite):
    """A table, or a row of one."""

    noun = "a row of a table"
    address: Word
    shape: tuple[Word, ...]
    table: Known


class Records:
    """Runs of named tuples, as columns."""

    def __init__(
        self, noun: str, fields: Sequence[str], columns: Mapping[str, NDArray[Any]], starts: Any
    ) -> None:
        """`columns` are those of their fields and other attributes that compile."""
        self.noun, self.fields, self.starts = noun, fields, np.array(starts, np.int64)
        self.kinds: dict[str, Any] = {
            n: bool if a.dtype == bool else int for n, a in columns.items()
        }
        self.columns = {name: column.astype(np.int64) for name, column in columns.items()}
        self.collections: dict[str, Sequence[Any]] = {}  # fields whose items can only be counted

    def link(self, name: str, places: NDArray[Any], others: "Records") -> None:
        """This attribute is one of the others."""
        self.kinds[name], self.columns[name] = others, places.astype(np.int64)


@dataclass(frozen=True)
class Run(Composite):
    noun = "all the options"
    records: Records
    start: Word
    length: Word


@dataclass(frozen=True)
class Record(Composite):
    noun = "a whole option or state"
    records: Records
    index: Word


@dataclass(frozen=True)
class Collection(Composite):
    noun = "some dice, a tuple or a set of the state"
    values: Known  # by record
    index: Word


def _is_within_limit(array: NDArray[np.int64]) -> bool:
    return bool(array.min(initial=0) > -LIMIT and array.max(initial=0) < LIMIT)


def table_of(value: Any, python: Python) -> Array | None:
    if type(value) in (np.ndarray, np.memmap):
        is_known = value.dtype.type in TAGS and value.dtype.isnative and value.ndim > 0
        if not is_known or (value.dtype == np.int64 and not _is_within_limit(value)):
            return None
        return Array(value, np.ascontiguousarray(value), [], value.flags.writeable)
    if type(value) not in (list, tuple):
        return None
    rows, shape, lists = [value], [], []
    while True:
        shape.append(len(rows[0]))
        lists += [id(row) for row in rows if type(row) is list]
        if any(len(row) != shape[-1] for row in rows) or math.prod(shape) > _MOST_LISTED:
            return None
        items = [item for row in rows for item in row]
        if not items or any(type(item) not in (list, tuple) for item in items):
            break
        rows = items
        if len(shape) > 8:
            return None
    array = np.array(list(map(python.tagged, items)), TAGGED).reshape(shape)
    is_mutable = all(type(row) is list for row in rows)
    return None if (array["tag"] == UNKNOWN).any() else Array(value, array, lists, is_mutable)

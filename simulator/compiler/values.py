"""What an expression comes to while it is compiled.

That is a `Word`, a `Composite` or a tuple of values; or else the Python object itself, where it is
already known which.
"""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from simulator.compiler.ir import Word

LONGEST_TUPLE = 16  # a longer one is a table in memory


@dataclass
class Uncompilable(Exception):
    """`reason` ends with what to write instead."""

    reason: str
    file: str = ""
    line: int = 0


class Composite:
    """A dataclass with words among its fields."""

    noun = "a value"  # what a refusal calls it


@dataclass(frozen=True)
class Known:
    """Keeps a composite from looking inside one of its fields."""

    value: Any


@dataclass(frozen=True)
class Struct(Composite):
    """A ctypes structure of 64-bit words, with any attributes that are `fixed` beforehand."""

    noun = "a whole position"
    address: Word
    cls: type
    fixed: dict[str, Any]


@dataclass(frozen=True)
class Bound(Composite):
    noun = "a method that it has not called"
    function: Any
    subject: Any


@dataclass(frozen=True)
class Parent(Composite):
    """What `super()` gives within a method of `below`."""

    subject: Any
    below: type


class Items(tuple[Any, ...]):
    """A list that the code has made, and cannot change."""


def is_short(value: Any) -> bool:
    """Whether its items are held one by one, rather than in memory."""
    return type(value) is Items or (type(value) is tuple and len(value) <= LONGEST_TUPLE)


class Mismatch(Exception):
    """Two values are not of one shape."""


def merged(a: Any, b: Any, merge: Callable[[Word, Word], Word]) -> Any:
    """The shape that two values share, with each pair of words merged."""
    if type(a) is not type(b):
        raise Mismatch
    if isinstance(a, Word):
        return merge(a, b)
    if isinstance(a, Composite):
        names = [field.name for field in dataclasses.fields(a)]  # type: ignore[arg-type]
        return type(a)(*(merged(getattr(a, n), getattr(b, n), merge) for n in names))
    if type(a) in (tuple, Items) and len(a) == len(b):
        return type(a)(merged(x, y, merge) for x, y in zip(a, b, strict=True))
    is_equal = type(a) in (int, str) and a == b
    if a is b or is_equal or (isinstance(a, Known) and a.value is b.value):
        return a
    raise Mismatch

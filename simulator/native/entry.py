"""A way into compiled code from outside."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from simulator.native.layout import Record

FAILED = -1  # what an entry returns if its function raised


@dataclass(frozen=True)
class Entry:
    """`function` as a C function that takes a pointer for each record and an int64 for each None.

    With `row`, it calls `function(state, position)` for every lane of the position, and puts the
    results in the row at that offset. Such an entry is left out if it cannot be built, or if LLVM
    does not vectorise it.
    """

    function: Callable[..., Any] = field(repr=False)
    arguments: tuple[Record | None, ...]
    row: int | None = None

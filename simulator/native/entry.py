"""A way into compiled code from outside."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from simulator.native.layout import Record

FAILED = -1  # what an entry returns if its function raised


@dataclass(frozen=True)
class Entry:
    """`function` as a C function that takes a pointer for each record and an int64 for each None.

    With `rows`, it is `f(state, position, asker)` instead, and calls `function` for every lane of
    the position. Where the row at offset `rows[0]` holds `asker`, the result goes in `rows[1]`.
    Such an entry is left out if it cannot be built, or if LLVM does not vectorise it.
    """

    function: Callable[..., Any] = field(repr=False)
    arguments: tuple[Record | None, ...]
    rows: tuple[int, int] | None = None

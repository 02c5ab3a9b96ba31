"""The memory that compiled code is handed: the numbers of its objects, and where their arrays are.

Numbers are data here, not constants in the code, so a sweep of a parameter compiles once.
"""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Block:
    def __init__(self, written: set[Hashable]) -> None:
        self.written = written  # the keys of the attributes and tables that the code changes
        self.borrowed: list[Any] = []  # what the block points to
        self._content = bytearray(8)
        self._offsets: dict[Hashable, int] = {}

    def offset(self, key: Hashable, content: Callable[[], Any]) -> int:
        """Where something lies. Its content, an array or whole numbers, is put in on first use."""
        if key not in self._offsets:
            self._offsets[key] = len(self._content)
            data = content()
            data = (data if isinstance(data, np.ndarray) else np.array(data, np.int64)).tobytes()
            self._content += data + bytes(-len(data) % 8)
        return self._offsets[key]

    def words(self) -> NDArray[np.int64]:
        return np.frombuffer(bytearray(self._content), np.int64)

"""Solutions in the cache: made by one process, and shared by all."""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from simulator.common.cache import read_parts, write_parts
from simulator.common.files import PARTIAL
from simulator.common.places import cache_folder

T = TypeVar("T")


def stored(key: str, make: Callable[[], T]) -> T:
    """Its arrays are mapped from the file."""
    file = cache_folder("solutions") / f"{key}.bin"
    solution: T = _read(file)
    if solution:
        return solution
    from filelock import FileLock  # slow to import, and only a first run needs it

    with FileLock(file.with_suffix(".lock")):
        if solution := _read(file):
            return solution
        for left_by_a_kill in file.parent.glob(f".{file.name}.*{PARTIAL}"):
            left_by_a_kill.unlink()
        solution, arrays = make(), list[pickle.PickleBuffer]()
        outline = pickle.dumps(solution, protocol=5, buffer_callback=arrays.append)
        write_parts(file, [outline, *(array.raw() for array in arrays)])
        return _read(file) or solution


def _read(file: Path) -> Any:
    parts = read_parts(file)
    return pickle.loads(parts[0], buffers=parts[1:]) if parts else None

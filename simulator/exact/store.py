"""Solutions in the cache: made by one process, and shared by all."""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from simulator.common.cache import read_parts, write_parts
from simulator.common.files import PARTIAL
from simulator.common.places import cache_folder

Fields = dict[str, Any]  # arrays, and numbers


def stored(key: str, make: Callable[[], Fields]) -> Fields:
    file = cache_folder("solutions") / f"{key}.bin"
    if fields := _read(file):
        return fields
    from filelock import FileLock  # slow to import, and only a first run needs it

    with FileLock(file.with_suffix(".lock")):
        if fields := _read(file):
            return fields
        for left_by_a_kill in file.parent.glob(f".{file.name}.*{PARTIAL}"):
            left_by_a_kill.unlink()
        fields = {name: _plain(value) for name, value in make().items()}
        arrays: list[pickle.PickleBuffer] = []
        outline = pickle.dumps(fields, protocol=5, buffer_callback=arrays.append)
        write_parts(file, [outline, *(array.raw() for array in arrays)])
        return _read(file) or fields


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return np.ascontiguousarray(value)
    return value.item() if isinstance(value, np.generic) else value


def _read(file: Path) -> Fields:
    parts = read_parts(file)
    return dict(pickle.loads(parts[0], buffers=parts[1:])) if parts else {}

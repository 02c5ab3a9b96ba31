"""Solutions on disk: made once, checked when read, and mapped so that processes share them."""

import json
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from simulator.common.files import PARTIAL, whole_file, write_whole
from simulator.common.places import cache_folder

Fields = dict[str, Any]  # arrays, and numbers


def stored(key: str, make: Callable[[], Fields]) -> Fields:
    index = cache_folder("solutions") / f"{key}.json"
    if fields := _read(index):
        return fields
    from filelock import FileLock  # slow to import, and only a first run needs it

    with FileLock(index.with_suffix(".lock")):
        if fields := _read(index):
            return fields
        fields = make()
        with suppress(OSError):  # a full disk costs only the time to solve again
            _write(index, fields)
        return _read(index) or fields


def _write(index: Path, fields: Fields) -> None:
    for left_by_a_kill in index.parent.glob(f".{index.stem}.*{PARTIAL}"):
        left_by_a_kill.unlink()
    arrays = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
    for name, array in arrays.items():
        with whole_file(index.with_suffix(f".{name}.npy")) as path, path.open("wb") as file:
            np.save(file, np.ascontiguousarray(array))
    numbers = {name: value for name, value in fields.items() if name not in arrays}
    entry = {"numbers": numbers, "arrays": list(arrays), "checksum": _checksum(fields)}
    write_whole(index, json.dumps(entry))


def _read(index: Path) -> Fields | None:
    try:
        entry = json.loads(index.read_text("utf-8"))
        fields: Fields = entry["numbers"]
        for name in entry["arrays"]:
            fields[name] = np.asarray(np.load(index.with_suffix(f".{name}.npy"), mmap_mode="r"))
        return fields if _checksum(fields) == entry["checksum"] else None
    except Exception:  # damage shows itself in many ways, and each has the same cure
        return None


def _checksum(fields: Fields) -> int:
    checksum = 0
    for name in sorted(fields):
        array = np.ascontiguousarray(fields[name])
        checksum = zlib.crc32(repr((name, array.dtype, array.shape)).encode(), checksum)
        checksum = zlib.crc32(array.data, checksum)
    return checksum

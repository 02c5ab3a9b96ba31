"""Files that only save time: made on first use, and made again if they are damaged."""

import hashlib
import json
import mmap
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from simulator.common.files import whole_file
from simulator.common.places import PACKAGE, cache_folder

_ALIGNMENT = 64  # of each part in its file, so that an array can be used where it lies


@cache
def own_source() -> str:
    """For the name of a file that the simulator's code makes."""
    files = (path.read_bytes() for path in sorted(PACKAGE.rglob("*.py")))
    return hashlib.blake2b(b"".join(files)).hexdigest()


def cached_bytes(folder: str, name: str, make: Callable[[], bytes]) -> bytes:
    file = cache_folder(folder) / name
    if parts := read_parts(file):
        return bytes(parts[0])
    content = make()
    write_parts(file, [content])
    return content


def write_parts(file: Path, parts: Sequence[bytes | memoryview]) -> None:
    """A full disk costs only the time to make them again."""
    with suppress(OSError), whole_file(file) as partial, partial.open("wb") as opened:
        opened.write(_first_line(parts))
        for part in parts:
            opened.seek(_aligned(opened.tell()))
            opened.write(part)


def read_parts(file: Path) -> list[memoryview]:
    """Mapped, so that processes share them. There are none if the file is missing or damaged."""
    with suppress(OSError, ValueError, TypeError), file.open("rb") as opened:
        line = opened.readline()
        content = memoryview(mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ))
        parts, end = [], len(line)
        for size, _ in json.loads(line):
            start = _aligned(end)
            end = start + size
            parts.append(content[start:end])
        if line == _first_line(parts):
            return parts
    return []


def _first_line(parts: Sequence[bytes | memoryview]) -> bytes:
    return json.dumps([(len(part), zlib.crc32(part)) for part in parts]).encode() + b"\n"


def _aligned(place: int) -> int:
    return place + -place % _ALIGNMENT

"""Files that only save time: made on first use, and made again if they are damaged."""

import hashlib
from collections.abc import Callable
from contextlib import suppress

from simulator.common.files import write_whole
from simulator.common.places import cache_folder


def cached_bytes(folder: str, name: str, make: Callable[[], bytes]) -> bytes:
    file = cache_folder(folder) / name
    with suppress(OSError):
        stored = file.read_bytes()
        checksum, content = stored[:32], stored[32:]
        if checksum == hashlib.sha256(content).digest():
            return content
    content = make()
    with suppress(OSError):
        write_whole(file, hashlib.sha256(content).digest() + content)
    return content

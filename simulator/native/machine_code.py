"""Machine code for entries: from memory, from the disk cache, or newly built.

numba's own cache misses edits to helpers and constants, so this one is keyed by content.
"""

import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from simulator.files import write_whole
from simulator.native.entry import Entry
from simulator.native.reach import Reach, Uncompilable
from simulator.places import cache_folder

_loaded: dict[str, dict[str, Any]] = {}


def machine_code(
    entries: dict[str, Entry], reach: Reach, on_compile: Callable[[], None]
) -> dict[str, int]:
    """The address of each entry. Raises `Uncompilable`."""
    key = _key(_toolchain(), reach.fingerprint, entries)
    if key not in _loaded:
        # A refusal cites a line, so it holds only while the code stays where it is.
        refusal_key = _key(key, reach.places)
        if refusal := _read(refusal_key):
            raise Uncompilable(*refusal)
        if states := _read(key):
            _loaded[key] = _load(states)
        else:
            on_compile()
            _loaded[key] = _build(entries, reach, key, refusal_key)
    return {name: code.get_pointer_to_function(key + name) for name, code in _loaded[key].items()}


def _key(*facts: object) -> str:
    return "c" + hashlib.blake2b(repr(facts).encode(errors="replace"), digest_size=16).hexdigest()


@cache
def _toolchain() -> str:
    compiler = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    processor = cpu_target.target_context.codegen().magic_tuple()
    return _key(compiler, processor, sys.version, numba.__version__, np.__version__)


def _build(entries: dict[str, Entry], reach: Reach, key: str, refusal_key: str) -> dict[str, Any]:
    from simulator.native.build import build  # only a cold run pays for importing the compiler

    try:
        libraries = build(entries, reach, key)
    except Uncompilable as refusal:
        _write(refusal_key, astuple(refusal))
        raise
    if not any(library.has_dynamic_globals for library in libraries.values()):
        _write(key, {name: code.serialize_using_object_code() for name, code in libraries.items()})
    return libraries


def _load(states: dict[str, Any]) -> dict[str, Any]:
    context = cpu_target.target_context
    with global_compiler_lock:
        rtsys.initialize(context)
        return {name: context.codegen().unserialize_library(s) for name, s in states.items()}


def _write(key: str, value: object) -> None:
    content = pickle.dumps(value)
    with suppress(OSError):
        write_whole(cache_folder("compiled") / key, hashlib.sha256(content).digest() + content)


def _read(key: str) -> Any:
    """What was written, or None if it is missing or damaged."""
    try:
        stored = (cache_folder("compiled") / key).read_bytes()
    except OSError:
        return None
    checksum, content = stored[:32], stored[32:]
    return pickle.loads(content) if checksum == hashlib.sha256(content).digest() else None

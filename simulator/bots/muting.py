"""Keeping what bots print out of this process's own output."""

import dis
import os
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import lru_cache
from pathlib import Path
from types import CodeType, FrameType


@contextmanager
def muted() -> Iterator[None]:
    with (
        Path(os.devnull).open("w", errors="ignore") as nowhere,
        redirect_stdout(nowhere),
        redirect_stderr(nowhere),
    ):
        yield


def is_printing(frame: FrameType) -> bool:
    """Whether what the frame is working out goes only to `print`, and so is dropped."""
    return "print" not in frame.f_globals and frame.f_lasti in _within_prints(frame.f_code)


@lru_cache(256)
def _within_prints(code: CodeType) -> set[int]:
    offsets: set[int] = set()
    opening = None
    for step in dis.get_instructions(code):
        if (step.opname, step.argval) == ("LOAD_GLOBAL", "print"):
            opening = step
        elif step.opname.startswith("STORE"):
            opening = None
        elif opening and step.opname.startswith("CALL") and _start(step) == _start(opening):
            offsets.update(range(opening.offset, step.offset + 1))
            opening = None
    return offsets


def _start(step: dis.Instruction) -> object:
    place = step.positions
    return (place.lineno, place.col_offset) if place and place.col_offset is not None else object()

"""How much work users' code does. Unlike its time, that is the same on every run."""

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from simulator.bots.ownership import is_users

_CALL = 5  # lines, which take about as long
_ENOUGH = 5_000_000  # counting slows the code down, so it stops here


def lines_run(work: Callable[[], bool]) -> tuple[bool, int]:
    lines, before = 0, sys.gettrace()

    def count(frame: FrameType, event: str, _: object) -> Any:
        nonlocal lines
        if event == "call" and not is_users(frame.f_code.co_filename):
            return None
        lines += _CALL if event == "call" else 1
        if lines >= _ENOUGH:
            sys.settrace(None)
        return count

    sys.settrace(count)
    try:
        return work(), lines
    finally:
        sys.settrace(before)

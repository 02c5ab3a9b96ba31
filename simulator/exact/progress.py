"""How a long calculation tells of its progress."""

from collections.abc import Callable

Progress = Callable[[float], None]  # takes the share of the work that is done


def unwatched(done: float) -> None:
    """For a caller who shows no progress."""


def part_of(progress: Progress, part: int, parts: int) -> Progress:
    return lambda done: progress((part + done) / parts)

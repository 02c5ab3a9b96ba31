"""What a worker process and its supervisor have to report, other than a job's result."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from simulator.bots.faults import Fault, Place
from simulator.bots.loading.reads import Read
from simulator.workers.jobs import Failed

# Comes before the first result. Python's start-up may have printed anything ahead of it.
GREETING = b"\nsimulator worker\n"


class Seen(NamedTuple):
    """Sent ahead of the job's result, since the bot may go on to hang or die."""

    bot: Path | None
    read: Read


@dataclass(frozen=True)
class Incident:
    """The child hung for `timeout` seconds, or else died, while doing this."""

    timeout: float | None
    activity: int
    entrant: int
    table: int
    game: int
    span: int
    throw: tuple[int, ...]
    stack: tuple[Place, ...]  # empty if it was killed from outside
    last_words: str


@dataclass(frozen=True)
class OutOfMemory:
    """Whoever met the shortage may not have caused it, so `result` is in doubt."""

    result: Any


def memory_fault(result: Any) -> bool:
    """Whether a job's result says that a user's code raised a MemoryError."""
    said = result.fault if isinstance(result, Failed) else result
    return isinstance(said, Fault | Exception) and "MemoryError" in str(said)

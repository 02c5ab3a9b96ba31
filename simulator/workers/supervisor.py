"""Have a child process do jobs, and notice when it hangs or dies."""

import mmap
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

import numpy as np

from simulator.bots.faults import Place
from simulator.engine.heartbeat import (
    ACTIVITY,
    BEATS,
    COMPILATIONS,
    ENTRANT,
    GAME,
    HEARTBEAT_WORDS,
    OWN_WORK,
    PREPARING,
    PROGRESS,
    SPAN,
    TABLE,
    THROW,
)
from simulator.workers.jobs import Job, Timeouts

_TICK = 0.05
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"}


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


class Supervisor:
    def __init__(self, on_compile: Callable[[], None] = lambda: None) -> None:
        self._on_compile = on_compile
        self._child: _Child | None = None
        self._is_closed = False
        self._lock = threading.Lock()

    def start(self) -> "_Child":
        with self._lock:
            if self._is_closed:
                raise CancelledError
            self._child = self._child or _Child()
            return self._child

    def do(self, job: Job, timeouts: Timeouts) -> Any:
        """The job's result, or an `Incident`."""
        result = self.start().do(job, timeouts, self._on_compile)
        if isinstance(result, Incident):
            self._child = None
        if isinstance(result, Exception):
            raise result
        return result

    @property
    def progress(self) -> int:
        """What the child last said of a calculation."""
        child = self._child
        return child.progress if child else 0

    def close(self) -> None:
        """May be called from another thread, whose job then ends at once."""
        with self._lock:
            self._is_closed = True
            if child := self._child:
                child.stop()


class _Child:
    def __init__(self) -> None:
        self._last_words = tempfile.TemporaryFile()  # noqa: SIM115
        self._connection, theirs = Pipe()
        with theirs, tempfile.TemporaryFile() as shared:
            shared.truncate(8 * HEARTBEAT_WORDS)
            self._watch = np.frombuffer(mmap.mmap(shared.fileno(), 0), np.int64)
            files = theirs.fileno(), shared.fileno()
            search_path = os.pathsep.join(str(Path(entry).resolve()) for entry in sys.path)
            self._process = subprocess.Popen(
                [
                    sys.executable,
                    "-Pm",
                    "simulator.workers.child",
                    *map(str, (*files, os.getpid())),
                ],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self._last_words,
                pass_fds=files,
                # One hash seed, so that a bot's sets of text are in one order everywhere.
                env=_ONE_THREAD | os.environ | {"PYTHONPATH": search_path, "PYTHONHASHSEED": "0"},
                start_new_session=True,  # Ctrl-C is for the parent to handle
            )

    def do(self, job: Job, timeouts: Timeouts, on_compile: Callable[[], None]) -> Any:
        watch, beats, stalled = self._watch, -1, 0.0
        try:
            self._connection.send(job)
            while not self._connection.poll(_TICK):
                if self._process.poll() is not None:
                    raise EOFError
                if watch[COMPILATIONS]:
                    on_compile()
                # Ticks, not the clock: a machine that was asleep is not a bot that hung.
                stalled = stalled + _TICK if watch[BEATS] == beats else 0.0
                beats, activity = watch[BEATS], watch[ACTIVITY]
                limit = timeouts.prepare if activity == PREPARING else timeouts.bot
                if activity == OWN_WORK:
                    stalled = 0.0
                elif stalled >= limit:
                    return self._incident(limit)
            return self._connection.recv()
        except (EOFError, OSError):
            return self._incident(None)

    @property
    def progress(self) -> int:
        return int(self._watch[PROGRESS])

    def _incident(self, timeout: float | None) -> Incident:
        doing = [int(self._watch[word]) for word in (ACTIVITY, ENTRANT, TABLE, GAME, SPAN)]
        throw = tuple(self._watch[THROW:][: doing[-1]].tolist())
        if timeout:
            self._process.send_signal(signal.SIGUSR1)
            for _ in range(40):
                time.sleep(_TICK)
                if " in main\n" in self._read_last_words():
                    break
        self.stop()
        said = self._read_last_words()
        frames = re.findall(r'File "(.+)", line (\d+) in', said)
        stack = tuple((_unescaped(file), int(line)) for file, line in reversed(frames))
        activity, entrant, table, game, span = doing
        return Incident(timeout, activity, entrant, table, game, span, throw, stack, said[-2000:])

    def _read_last_words(self) -> str:
        return os.pread(self._last_words.fileno(), 1_000_000, 0).decode(errors="replace")

    def stop(self) -> None:
        if self._process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def __del__(self) -> None:
        self._last_words.close()


def _unescaped(file: str) -> str:
    """faulthandler writes ASCII, with escapes for the rest."""
    return re.sub(
        r"\\(?:x(\w{2})|u(\w{4})|U(\w{8}))", lambda m: chr(int(m[m.lastindex or 1], 16)), file
    )

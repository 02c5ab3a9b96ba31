"""Have a child process do jobs, and notice when it hangs or dies."""

import mmap
import os
import pickle
import queue
import re
import subprocess
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Any, cast

import numpy as np

from simulator.bots.faults import Place
from simulator.bots.loading.reads import Report
from simulator.engine.heartbeat import (
    ACTIVITY,
    AUDITING,
    BEATS,
    COMPILATIONS,
    ENTRANT,
    GAME,
    OWN_WORK,
    PREPARING,
    PROGRESS,
    SPAN,
    TABLE,
    THROW,
)
from simulator.workers.jobs import Job, Timeouts
from simulator.workers.messages import GREETING, Incident, OutOfMemory, Seen
from simulator.workers.spawning import HEARTBEAT_BYTES, next_process

_TICK = 0.05
_ENDED = object()
_DOING = [ACTIVITY, ENTRANT, TABLE, GAME, SPAN]


class Supervisor:
    def __init__(self, on_read: Report, on_compile: Callable[[], None] = lambda: None) -> None:
        self._on_read, self._on_compile = on_read, on_compile
        self._child: _Child | None = None
        self._is_closed = False
        self._lock = threading.Lock()

    def start(self) -> "_Child":
        with self._lock:
            if self._is_closed:
                raise CancelledError
            self._child = self._child or _Child(self._on_read)
            return self._child

    def do(self, job: Job, timeouts: Timeouts) -> Any:
        """The job's result, or an `Incident` or `OutOfMemory`, after which the child is new."""
        child = self.start()
        result = child.do(job, timeouts, self._on_compile)
        if isinstance(result, Incident | OutOfMemory):
            child.stop()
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
    def __init__(self, on_read: Report) -> None:
        self._process = next_process()
        self._last_words = self._process.last_words
        self._watch = np.frombuffer(mmap.mmap(self._last_words.fileno(), HEARTBEAT_BYTES), np.int64)
        self._last_words.seek(0, os.SEEK_END)  # Windows moves to the start of a file that it maps
        self._orders = cast(IO[bytes], self._process.stdin)
        self._results: queue.SimpleQueue[Any] = queue.SimpleQueue()
        # Windows cannot wait on a pipe for a limited time, but it can on a queue.
        reading = self._process.stdout, self._results, on_read
        threading.Thread(target=_collect, args=reading, daemon=True).start()

    def do(self, job: Job, timeouts: Timeouts, on_compile: Callable[[], None]) -> Any:
        watch, beats, stalled = self._watch, -1, 0.0
        self._send(job)
        while True:
            with suppress(queue.Empty):
                result = self._results.get(timeout=_TICK)
                return self._incident(None) if result is _ENDED else result
            if self._process.poll() is not None:
                return self._incident(None)
            if watch[COMPILATIONS]:
                on_compile()
            # Ticks, not the clock: a machine that was asleep is not a bot that hung.
            stalled = stalled + _TICK if watch[BEATS] == beats else 0.0
            beats, activity = watch[BEATS], watch[ACTIVITY]
            limit = timeouts.prepare if activity in (PREPARING, AUDITING) else timeouts.bot
            if activity == OWN_WORK:
                stalled = 0.0
            elif stalled >= limit:
                return self._incident(limit)

    @property
    def progress(self) -> int:
        return int(self._watch[PROGRESS])

    def _send(self, job: Job | None) -> None:
        order = pickle.dumps(job)
        with suppress(OSError, ValueError):  # if it is dead or stopped, its results end too
            self._orders.write(order)
            self._orders.flush()

    def _hang_up(self) -> None:
        with suppress(OSError):
            self._orders.close()

    def _incident(self, timeout: float | None) -> Incident:
        activity, entrant, table, game, span = self._watch[_DOING].tolist()
        throw = tuple(self._watch[THROW : THROW + span].tolist())
        if timeout:
            # The first way needs the interpreter. The second is safe only when that stands still.
            for ask_for_stack, seconds in (partial(self._send, None), 1), (self._hang_up, 5):
                ask_for_stack()
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(seconds)
        self.stop()
        self._last_words.seek(HEARTBEAT_BYTES)
        said = self._last_words.read().decode(errors="replace")
        stack = _stack_in(said)
        return Incident(timeout, activity, entrant, table, game, span, throw, stack, said[-2000:])

    def stop(self) -> None:
        self._process.stop()
        self._hang_up()

    def __del__(self) -> None:
        self._last_words.close()


def _collect(pipe: IO[bytes], results: queue.SimpleQueue[Any], on_read: Report) -> None:
    with pipe, suppress(Exception):
        while pipe.readline() not in (GREETING.lstrip(), b""):
            pass
        while True:
            if isinstance(message := pickle.load(pipe), Seen):
                on_read(*message)
            else:
                results.put(message)
    results.put(_ENDED)


def _stack_in(last_words: str) -> tuple[Place, ...]:
    """Of the main thread, which faulthandler lists last. A stack of C may follow."""
    stacks = [re.findall(r'File "(.+)", line (\d+) in', s) for s in last_words.split("call first)")]
    frames: list[tuple[str, str]] = next(filter(None, reversed(stacks)), [])
    return tuple((_unescaped(file), int(line)) for file, line in reversed(frames))


def _unescaped(written: str) -> str:
    r"""faulthandler writes ASCII, with escapes for the rest. C:\Users\u1234567 holds none."""
    file, *parts = written.split("\\")
    for part in parts:
        escape = re.match(r"x[0-9a-f]{2}|u[0-9a-f]{4}|U00(0[0-9a-f]|10)[0-9a-f]{4}", part)
        if not escape or (os.sep == "\\" and any(Path(f"{file}/").glob(f"{escape[0]}*"))):
            file += f"\\{part}"
        else:
            file += chr(int(escape[0][1:], 16)) + part[escape.end() :]
    return file

"""A worker process: `python -m simulator.workers.child CONNECTION WATCH PARENT`.

The first two are open files. Standard error is where it leaves its last words.
"""

import ctypes
import faulthandler
import gc
import mmap
import os
import queue
import signal
import sys
import threading
import traceback
from multiprocessing.connection import Connection
from typing import Any, NoReturn

import numpy as np

from simulator.engine.heartbeat import COMPILATIONS
from simulator.errors import InputError, RunError
from simulator.workers.worker import Worker

_PR_SET_PDEATHSIG = 1
_exit = os._exit


def main(connection_file: int, watch_file: int, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(50_000)  # compiling makes many objects, and little garbage
    _die_with(parent)
    _keep_only_last_words()
    connection = Connection(connection_file)
    watch = np.frombuffer(mmap.mmap(watch_file, 0), np.int64)

    def on_compile() -> None:
        watch[COMPILATIONS] += 1

    worker = Worker(watch, on_compile)
    jobs: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(connection, jobs), daemon=True).start()
    while True:
        try:
            connection.send(worker.do(jobs.get()))
        except InputError as error:
            connection.send(InputError(str(error)))
        except Exception:
            connection.send(RunError(f"a worker failed:\n{traceback.format_exc()}"))


def _listen(connection: Connection, jobs: queue.SimpleQueue[Any]) -> None:
    try:
        while True:
            jobs.put(connection.recv())
    finally:
        _exit(1)


def _die_with(parent: int) -> None:
    """`_listen` notices too, but not while a bot's native code holds the interpreter."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        _exit(1)


def _keep_only_last_words() -> None:
    """Drop what bots print, but leave a stack behind on a crash, an exit or a request."""
    last_words = os.dup(2)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    faulthandler.enable(last_words)
    faulthandler.register(signal.SIGUSR1, last_words)
    worker = os.getpid()

    def exit_with_stack(status: int) -> NoReturn:
        if os.getpid() == worker:
            faulthandler.dump_traceback(last_words)
        _exit(status)

    os._exit = exit_with_stack


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

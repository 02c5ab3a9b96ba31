"""A worker process, which `spawning.py` starts.

Jobs come on standard input and results leave on standard output, as pickles. Standard error is a
file that starts with the heartbeat, after which the worker leaves its last words. Those three are
all that every system hands to a child alike.
"""

import ctypes
import faulthandler
import mmap
import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from typing import Any, BinaryIO, NoReturn

import numpy as np

from simulator.bots.loading.watching import Watcher
from simulator.common.cache import own_source
from simulator.engine.heartbeat import COMPILATIONS
from simulator.errors import InputError, RunError, SimulatorFault
from simulator.workers.lifeline import relayed
from simulator.workers.messages import GREETING, OutOfMemory, Seen, memory_fault
from simulator.workers.spawning import HEARTBEAT_BYTES
from simulator.workers.worker import Worker

_SPARE_BYTES = 16 << 20
_exit = os._exit


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    orders, replies, last_words = map(os.dup, range(3))
    watch = np.frombuffer(mmap.mmap(last_words, HEARTBEAT_BYTES), np.int64)
    os.lseek(last_words, 0, os.SEEK_END)  # Windows moves to the start of a file that it maps
    _leave_a_stack(last_words)
    jobs: queue.SimpleQueue[Any] = queue.SimpleQueue()
    listening = os.fdopen(relayed(orders, signal.SIGABRT), "rb"), jobs, last_words
    threading.Thread(target=_listen, args=listening, daemon=True).start()
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nowhere, stream)  # bots read nothing, and what they print is dropped

    def on_compile() -> None:
        watch[COMPILATIONS] += 1

    worker, results = Worker(watch, on_compile), os.fdopen(replies, "wb")
    results.write(GREETING)

    def send(message: bytes) -> None:
        results.write(message)
        results.flush()

    own_source()  # it reads many files, which is slow under the watcher
    with Watcher(lambda *read: send(pickle.dumps(Seen(*read)))).watching():
        while True:
            send(_reply(worker, jobs.get()))


def _reply(worker: Worker, job: Any) -> bytes:
    result = None
    try:
        # Untouched, the spare memory costs nothing. Once let go, it is room in which to reply.
        spare = np.empty(_SPARE_BYTES, np.uint8)
        try:
            result = worker.do(job)
            np.empty_like(spare)  # with less left than this, nothing that happened is trusted
        finally:
            del spare
        return pickle.dumps(OutOfMemory(result) if memory_fault(result) else result)
    except MemoryError:
        return pickle.dumps(OutOfMemory(result))
    except InputError as error:
        return pickle.dumps(InputError(str(error)))
    except SimulatorFault as error:
        return pickle.dumps(error)
    except Exception:
        return pickle.dumps(RunError(f"a worker failed:\n{traceback.format_exc()}"))


def _listen(orders: BinaryIO, jobs: queue.SimpleQueue[Any], last_words: int) -> None:
    """None in place of a job asks where the worker is stuck."""
    try:
        while job := pickle.load(orders):
            jobs.put(job)
        faulthandler.dump_traceback(last_words)
    except BaseException:
        os.write(last_words, traceback.format_exc(0).encode())
    finally:
        _exit(1)


def _leave_a_stack(last_words: int) -> None:
    """On a crash, on an exit, and on SIGABRT, which then does no more: no core file, no dialog."""
    signal.signal(signal.SIGABRT, signal.SIG_IGN)
    faulthandler.enable(last_words)
    if sys.platform == "win32":
        ctypes.WinDLL("kernel32").SetErrorMode(3)  # nor a dialog that keeps a crash waiting
    worker = os.getpid()

    def exit_with_stack(status: int) -> NoReturn:
        if os.getpid() == worker:
            faulthandler.dump_traceback(last_words)
        _exit(status)

    os._exit = exit_with_stack

"""A crew on a Dask cluster. Each Dask thread supervises a child process, as a local one does."""

import hashlib
import logging
import pickle
import threading
import time
import uuid
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from typing import Any

from simulator.errors import InputError, RunError
from simulator.places import PACKAGE
from simulator.version import __version__
from simulator.workers.crew import Crew
from simulator.workers.jobs import Job, Timeouts
from simulator.workers.referee import see_through
from simulator.workers.supervisor import Supervisor

_CONNECT_SECONDS = 8
_RECOUNT_SECONDS = 5
_ABANDONED_SECONDS = 120


class ClusterCrew(Crew):
    def __init__(self, address: str, timeouts: Timeouts, notice: Callable[[str], None]) -> None:
        self._client, self._address = _connected(address), address
        self._timeouts, self._run = timeouts, uuid.uuid4().hex
        self._task = _task_for(build())
        try:
            self._count_threads()
            if not self._threads:
                notice(f"Waiting for a worker to join {address}.")
            for answer in self._client.run(self._task).values():
                _accepted(answer)
        except BaseException:
            self._client.close()
            raise

    def _count_threads(self) -> None:
        self._threads = sum(self._client.nthreads().values())
        self.size = max(1, self._threads)
        self.backlog, self._counted = 2 * self.size, time.monotonic()

    def submit(self, job: Job) -> Future[Any]:
        lost = f"lost the cluster at {self._address}. The same command resumes the run."
        result = Future[Any]()
        result.set_running_or_notify_cancel()

        def hand_over(task: Any) -> None:
            try:
                result.set_result(_accepted(task.result()))
            except (InputError, RunError) as error:
                result.set_exception(error)
            except BaseException as error:
                result.set_exception(RunError(f"{lost} ({type(error).__name__})"))

        try:
            if time.monotonic() > self._counted + _RECOUNT_SECONDS:
                self._count_threads()
            # Impure, or Dask would answer a repeated job with its old result.
            order = pickle.dumps((self._run, job, self._timeouts))
            self._client.submit(self._task, order, pure=False).add_done_callback(hand_over)
        except Exception as error:
            raise RunError(f"{lost} ({type(error).__name__})") from None
        return result

    def close(self) -> None:
        with suppress(Exception):
            self._client.run(dismiss, self._run, on_error="ignore", callback_timeout=1)
        with suppress(Exception):
            self._client.close(timeout=1)


def _connected(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        cure = "Install the simulator with its `cluster` extra."
        raise InputError(f"--scheduler needs Dask. {cure}") from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):
            return Client(address or "?", timeout=_CONNECT_SECONDS, set_as_default=False)
    except (ValueError, TypeError):
        raise InputError(f"`{address}` is not an address like tcp://127.0.0.1:8786.") from None
    except (OSError, RuntimeError):
        cure = "Start `dask scheduler` there, or check the address."
        raise RunError(f"no Dask scheduler answers at {address}. {cure}") from None


@cache
def build() -> str:
    """The version, and a fingerprint of the code that plays: two checkouts may share a version."""
    folders = ("bots", "engine", "games", "compiler", "exact", "workers")
    code = b"".join(p.read_bytes() for f in folders for p in sorted((PACKAGE / f).glob("*.py")))
    return f"{__version__} ({hashlib.blake2b(code, digest_size=4).hexdigest()})"


def _task_for(ours: str) -> Callable[..., Any]:
    # Nested, so that it travels whole and can speak up where the simulator is missing or different.
    def play(order: bytes = b"") -> Any:
        try:
            from simulator.workers import cluster

            theirs = cluster.build()
        except (ImportError, AttributeError):
            theirs = "none that works"
        return theirs, cluster.do(*pickle.loads(order)) if order and theirs == ours else None

    return play


def _accepted(answer: tuple[str, Any]) -> Any:
    theirs, result = answer
    if theirs != build():
        problem = f"a Dask worker has another version of the simulator: {theirs}, not {build()}"
        raise RunError(f"{problem}. Install the same one on every worker, and restart them.")
    return result


# On a Dask worker: a supervisor for each run and thread, and when it last finished a job.
_supervisors: dict[tuple[str, int], Supervisor] = {}
_idle_since: dict[tuple[str, int], float] = {}
_lock = threading.Lock()


def do(run: str, job: Job, timeouts: Timeouts) -> Any:
    key = run, threading.get_ident()
    with _lock:
        _idle_since.pop(key, None)
        for other, since in list(_idle_since.items()):
            if time.monotonic() > since + _ABANDONED_SECONDS:
                _close(other)
        supervisor = _supervisors.setdefault(key, Supervisor())
    try:
        return see_through(job, lambda job: supervisor.do(job, timeouts))
    finally:
        _idle_since[key] = time.monotonic()


def dismiss(run: str) -> None:
    with _lock:
        for key in [key for key in _supervisors if key[0] == run]:
            _close(key)


def _close(key: tuple[str, int]) -> None:
    _idle_since.pop(key, None)
    if supervisor := _supervisors.pop(key, None):
        supervisor.close()

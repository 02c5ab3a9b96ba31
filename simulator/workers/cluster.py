"""A pool on a Dask cluster. `dask_worker.py` is its far end."""

import asyncio
import hashlib
import io
import logging
import pickle
import sys
import threading
import time
import uuid
import warnings
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from functools import cache, partial
from typing import Any

from simulator.bots.loading.reads import Reads
from simulator.bots.loading.recipe import Recipe
from simulator.bots.loading.sources import Source
from simulator.common.places import BUNDLED_CONFIGS, PACKAGE, SHIPPED_BOTS
from simulator.errors import InputError, RunError
from simulator.version import __version__
from simulator.workers.dask_worker import dismiss
from simulator.workers.jobs import Job, Timeouts
from simulator.workers.messages import Seen
from simulator.workers.pool import Pool

_CONNECT_SECONDS = 8
_WATCH_SECONDS = 0.5
_FROZEN_SECONDS = 5  # without a heartbeat
_PYTHON = "{}.{}".format(*sys.version_info)
# It travels as text: a function's bytecode would crash another version of Python, and a name in
# our package could not speak up where the simulator is missing.
_TASK = """
import pickle, sys
try:
    from simulator.workers import cluster
    build = cluster.build()
except Exception:
    build = "none that works"
theirs = "{}.{}".format(*sys.version_info), build
result = None
if order and theirs == ours:
    from simulator.workers import dask_worker
    result = dask_worker.do(*pickle.loads(order))
answer = *theirs, result
"""


class _Order(pickle.Pickler):
    """A job as bytes, in which each bot has the files that it is so far known to read."""

    def __init__(self, task: tuple[str, Job, Timeouts], reads: Reads) -> None:
        super().__init__(content := io.BytesIO())
        self.task, self._reads = task, reads
        self._sent: dict[Source, Source] = {}
        self.dump(task)
        self.content = content.getvalue()

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Recipe):  # less its digest, which follows from those files
            return Recipe, (value.call, value.source, value.pickled)
        if not isinstance(value, Source):
            return NotImplemented
        sent = self._sent[value] = self._reads.completed(value, whole=True)
        return Source, (sent.path, sent.files, sent.outside, sent.unpacked)

    def lacked_files(self) -> bool:
        return any(self._reads.completed(s, whole=True) != sent for s, sent in self._sent.items())


class ClusterPool(Pool):
    """A thread watches the cluster, since Dask takes minutes to give up on any part of it."""

    def __init__(self, address: str, timeouts: Timeouts, notice: Callable[[str], None]) -> None:
        self._client, self._address, self._notice = _connected(address), address, notice
        self._timeouts, self._run = timeouts, uuid.uuid4().hex
        self.reads = Reads()
        self._lock, self._closed = threading.RLock(), threading.Event()
        self._open: dict[Future[Any], tuple[_Order, Any]] = {}  # each job's order and Dask's task
        self._heard: dict[str, tuple[float, float]] = {}  # a worker's heartbeat, and when it came
        self._awake: set[str] | None = None
        self._only: list[str] | None = None  # who may have jobs, while others are frozen
        self._is_lost = False
        try:
            self._look()
            with suppress(TimeoutError):  # one is frozen, and every job asks again
                answers = self._client.run(_task(b""), callback_timeout=_FROZEN_SECONDS)
                for answer in answers.values():
                    _accepted(answer, InputError)
        except BaseException as error:
            self.close()
            raise self._loss() if isinstance(error, OSError) else error from None
        threading.Thread(target=self._watch, daemon=True).start()

    def _loss(self) -> RunError:
        return RunError(f"lost the cluster at {self._address}. The same command resumes the run.")

    def _watch(self) -> None:
        try:
            while not self._closed.wait(_WATCH_SECONDS):
                self._look()
        except Exception:
            with self._lock:
                self._is_lost = True
                for result in list(self._open):
                    self._settle(result, error=self._loss())

    def _look(self) -> None:
        if self._client.status != "running":
            raise ConnectionError
        identity = self._client.scheduler.identity
        told = self._client.sync(identity, n_workers=-1, callback_timeout=_CONNECT_SECONDS)
        workers = told["workers"]
        now, patience = time.monotonic(), _FROZEN_SECONDS + len(workers) / 50
        for name, worker in workers.items():
            if self._heard.get(name, (None,))[0] != worker["last_seen"]:
                self._heard[name] = worker["last_seen"], now
        awake = {name for name in workers if now < self._heard[name][1] + patience}
        self.size = max(1, sum(workers[name]["nthreads"] for name in awake))
        self.backlog = 2 * self.size
        self._tell(awake, set(workers))
        only = sorted(awake) if len(awake) < len(workers) else None
        with self._lock:
            if awake and only != self._only:
                self._only = only
                for result, (order, _) in list(self._open.items()):
                    self._hand_out(result, order)

    def _tell(self, awake: set[str], known: set[str]) -> None:
        before, self._awake = self._awake, awake
        waiting = f"Waiting for a worker to join {self._address}."
        for name in sorted((before or set()) - awake):
            what = "has stopped answering" if name in known else "is gone"
            self._notice(
                f"The Dask worker {name} {what}. {'The others play on.' if awake else waiting}"
            )
        if before is None and not awake:
            self._notice(waiting)

    def submit(self, job: Job) -> Future[Any]:
        result = Future[Any]()
        result.set_running_or_notify_cancel()
        order = _Order((self._run, job, self._timeouts), self.reads)
        with self._lock:
            if self._is_lost:
                raise self._loss()
            try:
                self._hand_out(result, order)
            except Exception:
                raise self._loss() from None
        return result

    def _hand_out(self, result: Future[Any], order: _Order) -> None:
        # Under a new key, or Dask would answer a repeated job with its old result.
        key = f"play-{uuid.uuid4().hex}"
        task = self._client.submit(_task(order.content), key=key, workers=self._only)
        earlier, self._open[result] = self._open.get(result), (order, task)
        if earlier:
            earlier[1].release()
        # Not in a callback: those share one thread, which a frozen worker's answer would hold up.
        fetching = self._fetch(result, order, task)
        asyncio.run_coroutine_threadsafe(fetching, self._client.loop.asyncio_loop)

    async def _fetch(self, result: Future[Any], order: _Order, task: Any) -> None:
        try:
            await asyncio.to_thread(self._take, result, order, *_accepted(await task, RunError))
        except (InputError, RunError) as error:
            self._settle(result, error=error)
        except (Exception, asyncio.CancelledError) as error:
            if self._open.get(result) == (order, task):
                why = "" if task.cancelled() else f" ({type(error).__name__})"
                self._settle(result, error=RunError(f"{self._loss()}{why}"))

    def _take(self, result: Future[Any], order: _Order, outcome: Any, seen: set[Seen]) -> None:
        """A job that looked for a file that it was not sent is done again, with that file."""
        for one in seen:
            self.reads.add(*one)
        with self._lock:
            if not order.lacked_files():
                self._settle(result, outcome)
            elif result in self._open:
                self._hand_out(result, _Order(order.task, self.reads))

    def _settle(
        self, result: Future[Any], outcome: Any = None, error: Exception | None = None
    ) -> None:
        """The first outcome counts, of a job that was handed out twice."""
        self._open.pop(result, None)
        with suppress(InvalidStateError):
            if error:
                result.set_exception(error)
            else:
                result.set_result(outcome)

    def close(self) -> None:
        self._closed.set()
        if not self._is_lost:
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
    for name in ("distributed", "distributed.client", "tornado.application"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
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
    """The version, and a fingerprint of the code: two checkouts may share a version.

    It is the same for a checkout and a wheel, and whatever ends the lines.
    """
    files = {file for folder in (PACKAGE, SHIPPED_BOTS) for file in folder.rglob("[!.]*.py")}
    files -= set(BUNDLED_CONFIGS.rglob("*.py"))
    code = b"".join(sorted(file.read_bytes().replace(b"\r\n", b"\n") for file in files))
    return f"{__version__} ({hashlib.blake2b(code, digest_size=4).hexdigest()})"


def _task(order: bytes) -> Callable[[], Any]:
    names = {"code": _TASK, "order": order, "ours": (_PYTHON, build())}
    return partial(eval, "exec(code) or answer", names)


def _accepted(answer: tuple[str, str, Any], refusal: type[Exception]) -> Any:
    python, theirs, result = answer
    if python != _PYTHON:
        problem = f"a Dask worker has Python {python}, and this is Python {_PYTHON}"
        raise refusal(f"{problem}. Use the same one here and on every worker.")
    if theirs != build():
        problem = f"a Dask worker has another version of the simulator: {theirs}, not {build()}"
        raise RunError(f"{problem}. Install the same one on every worker, and restart them.")
    return result

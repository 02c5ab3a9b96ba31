"""Whoever does the jobs: this process, or worker processes on this machine."""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import chdir, suppress
from typing import Any, Self

from simulator.bots.faults import Fault
from simulator.bots.loading.reads import Reads
from simulator.bots.loading.sources import Source
from simulator.bots.loading.survey import BotClass
from simulator.bots.loading.watching import Watcher
from simulator.bots.muting import muted
from simulator.bots.purity.reset import own_random_states
from simulator.engine.heartbeat import unwatched
from simulator.workers.faults import result_or_fault
from simulator.workers.jobs import Job, Survey, Timeouts
from simulator.workers.supervisor import Supervisor


class Awaited(Future[Any]):
    """On Windows, Ctrl-C does not end a wait that has no limit. So this waits in short spells."""

    def result(self, timeout: float | None = None) -> Any:
        while timeout is None and not self.done():
            with suppress(TimeoutError):
                self.exception(0.1)
        return super().result(timeout)


class Pool:
    size: int
    backlog: int  # how many jobs to keep handed out
    reads: Reads  # those of a job are in it before the job has its result

    def submit(self, job: Job) -> Future[Any]:
        raise NotImplementedError

    def warm_up(self) -> None:
        """Begin to start the first workers, if that takes time."""

    @property
    def progress(self) -> int:
        """The heartbeat's word for the calculation in hand, or 0 if that is not known."""
        return 0

    def close(self) -> None:
        """Stop at once, leaving no process behind."""

    def do_all(self, jobs: Sequence[Job]) -> list[Any]:
        return [future.result() for future in [self.submit(job) for job in jobs]]

    def survey(self, sources: Sequence[Source]) -> list[list[BotClass] | Fault]:
        return self.do_all([Survey(source) for source in sources])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class ProcessPool(Pool):
    """Each thread supervises one process, which it starts with its first job."""

    def __init__(self, size: int, timeouts: Timeouts, on_compile: Callable[[], None]) -> None:
        self.size, self.backlog = size, 2 * size
        self._timeouts, self.reads = timeouts, Reads()
        self._supervisors = [Supervisor(self.reads.add, on_compile) for _ in range(size)]
        self._mine = threading.local()
        free = list(self._supervisors)
        self._threads = ThreadPoolExecutor(
            size, initializer=lambda: setattr(self._mine, "supervisor", free.pop())
        )

    def submit(self, job: Job) -> Future[Any]:
        future = Awaited()

        def work() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(result_or_fault(job, self._do))
                except BaseException as error:
                    future.set_exception(error)

        self._threads.submit(work)
        return future

    def warm_up(self) -> None:
        for supervisor in self._supervisors[-2:]:
            supervisor.start()

    @property
    def progress(self) -> int:
        return max(supervisor.progress for supervisor in self._supervisors)

    def _do(self, job: Job) -> Any:
        return self._mine.supervisor.do(job, self._timeouts)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for supervisor in self._supervisors:
            supervisor.close()
        self._threads.shutdown()


class InProcessPool(Pool):
    """Does each job as it is submitted, where a debugger can follow. Nothing guards for hangs."""

    size = backlog = 1

    def __init__(self, on_compile: Callable[[], None]) -> None:
        from simulator.workers.worker import Worker  # with workers, this process needs no LLVM

        self._worker, self.reads = Worker(unwatched(), on_compile), Reads()
        self._watcher = Watcher(self.reads.add)

    def submit(self, job: Job) -> Future[Any]:
        future = Future[Any]()
        console, hook = sys.stdout, sys.breakpointhook

        def debug() -> None:
            import pdb

            sys.stdout = console
            pdb.Pdb().set_trace(sys._getframe(1))

        sys.breakpointhook = debug if hook is sys.__breakpointhook__ else hook
        try:
            # A bot may wander off to another folder.
            with muted(), own_random_states(), chdir(os.curdir), self._watcher.watching():
                future.set_result(result_or_fault(job, self._worker.do))
        finally:
            sys.breakpointhook = hook
        return future


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return cores or 1


def local_pool(workers: int | None, timeouts: Timeouts, on_compile: Callable[[], None]) -> Pool:
    if workers == 0:
        return InProcessPool(on_compile)
    return ProcessPool(workers or usable_cores(), timeouts, on_compile)

"""On a Dask worker, each thread supervises a child process for each run, as a local one does."""

import math
import threading
import time
from typing import Any

from simulator.workers.faults import result_or_fault
from simulator.workers.jobs import Job, Timeouts
from simulator.workers.messages import Seen
from simulator.workers.supervisor import Supervisor

_ABANDONED_SECONDS = 120


class _Post:
    def __init__(self) -> None:
        self.seen: set[Seen] = set()  # all that its bots have read
        self.supervisor = Supervisor(lambda *read: self.seen.add(Seen(*read)))
        self.idle_since = math.inf


_posts: dict[tuple[str, int], _Post] = {}  # by run and thread
_lock = threading.Lock()


def do(run: str, job: Job, timeouts: Timeouts) -> tuple[Any, set[Seen]]:
    with _lock:
        post = _posts.setdefault((run, threading.get_ident()), _Post())
        post.idle_since = math.inf
        for key, other in list(_posts.items()):
            if time.monotonic() > other.idle_since + _ABANDONED_SECONDS:
                _posts.pop(key).supervisor.close()
    try:
        return result_or_fault(job, lambda job: post.supervisor.do(job, timeouts)), post.seen.copy()
    finally:
        post.idle_since = time.monotonic()


def dismiss(run: str) -> None:
    with _lock:
        for key in [key for key in _posts if key[0] == run]:
            _posts.pop(key).supervisor.close()

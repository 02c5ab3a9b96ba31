"""Pools of one worker each, so that several hand-ins can be checked at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from queue import SimpleQueue
from typing import TypeVar

from simulator.workers.pool import InProcessPool, Pool

Item = TypeVar("Item")
Found = TypeVar("Found")


class Crews:
    def __init__(self, pools: Sequence[Pool]) -> None:
        self.pools, self._threads = pools, ThreadPoolExecutor(len(pools))
        self._free: SimpleQueue[Pool] = SimpleQueue()
        for pool in pools:
            self._free.put(pool)

    def do(self, check: Callable[[Item, Pool], Found], item: Item) -> Found:
        """With the next pool that is free."""
        pool = self._free.get()
        try:
            return check(item, pool)
        finally:
            self._free.put(pool)

    def map(self, check: Callable[[Item, Pool], Found], items: Iterable[Item]) -> Iterator[Found]:
        if isinstance(self.pools[0], InProcessPool):
            yield from (self.do(check, item) for item in items)
            return
        for future in [self._threads.submit(self.do, check, item) for item in items]:
            while not wait([future], 0.1).done:  # on Windows, Ctrl-C does not end an endless wait
                pass
            yield future.result()

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)  # closing the pools ends the rest

"""A copy of all that a bot can reach, against which to see what it has changed."""

import hashlib
import sys
from collections.abc import Callable
from functools import cached_property, partial
from types import CellType
from typing import Any

import cloudpickle
import numpy as np

from simulator.bots.faults import Place
from simulator.bots.purity.reach import Held, Reach
from simulator.bots.purity.writes import Write, writes_of

_PYTHONS_OWN = ("__warningregistry__", "__slotnames__", "__annotations__", "__annotations_cache__")


class Snapshot:
    def __init__(self, reach: Reach, place: Place, leaves_out: Callable[[Held], bool]) -> None:
        self._reach, self._place, self._leaves_out = reach, place, leaves_out
        self._done: set[int] = set()
        self.writes: dict[Place, list[Write]] = {}
        for code in reach.codes.values():
            for write in writes_of(code):
                self.writes.setdefault((code.co_filename, write.line), []).append(write)
        self.watched: list[Watched] = []
        self.unseen: list[Held] = []  # libraries' objects that cannot be pickled
        self._held = self._opaque = self._slotted = 0
        self.catch_up()

    def catch_up(self) -> None:
        """Copy what the bot has come to reach since."""
        reach = self._reach
        for held in filter(self._is_wanted, reach.held[self._held :]):
            self.watched.append(_watched(held))
            if held.is_table and self.writes:  # `==` does not see a key move
                self.watched.append(Watched(held, partial(list, held.value), len(held.value)))
        for held in filter(self._is_wanted, reach.opaque[self._opaque :]):
            try:
                self.watched.append(Watched(held, partial(_digest, held.value), sys.maxsize))
            except Exception:
                self.unseen.append(held)
        for held, names in reach.slotted[self._slotted :]:
            self.watched.append(Watched(held, _attributes(held.value, names), len(names)))
        self._held, self._opaque = len(reach.held), len(reach.opaque)
        self._slotted = len(reach.slotted)

    def _is_wanted(self, held: Held) -> bool:
        is_new = id(held.value) not in self._done
        self._done.add(id(held.value))
        return is_new and not self._leaves_out(held)

    def writes_to(self, label: str) -> list[Place]:
        return [
            place
            for place, writes in self.writes.items()
            if last_part(label) in (last_part(write.target) for write in writes)
        ]

    def place_of(self, label: str) -> Place:
        """Where the bot changes it, or else where it first names it."""
        return [*self.writes_to(label), self._reach.names.get(last_part(label), self._place)][0]


class Watched:
    """`live == self.copy` for as long as it has not changed."""

    def __init__(self, held: Held, read: Callable[[], Any] | None = None, size: int = 0) -> None:
        self.label, self.value = held
        is_namespace = self.label.endswith(".") and not isinstance(self.value, dict)
        self.live: Any = (
            _Reading(read) if read else vars(self.value) if is_namespace else self.value
        )
        self.copy = self.live.copy()
        self.size = size if read else len(self.copy)

    def has_changed(self) -> bool:
        if self.label.endswith("."):
            for name in self.live.keys() - self.copy.keys():
                member = getattr(type(self.value), name, None)
                if name in _PYTHONS_OWN or isinstance(member, cached_property):
                    self.copy[name] = self.live[name]
        return differ([self.live], [self.copy])

    def changes(self) -> list[str]:
        """The labels of what has changed."""
        if not self.has_changed():
            return []
        if not self.label.endswith("."):
            return [self.label]
        live, copy = self.live, self.copy
        names = [n for n in {**live, **copy} if live.get(n, self) is not copy.get(n, self)]
        return [(self.label + name).strip(".") for name in names or [""]]

    def restore(self) -> None:
        live, copy, value = self.live, self.copy, self.value
        if isinstance(value, type):
            for name in live.keys() - copy.keys():
                delattr(value, name)
            for name in (name for name in copy if live.get(name, self) is not copy[name]):
                setattr(value, name, copy[name])
        elif isinstance(value, CellType):
            value.cell_contents = copy[0]
        elif isinstance(value, np.ndarray) and isinstance(copy, bytes):
            value[...] = np.frombuffer(copy, value.dtype).reshape(value.shape)
        elif not isinstance(live, _Reading):
            live.clear()
            (live.update if isinstance(live, dict | set) else live.extend)(copy)


class _Reading:
    """Compares equal to what `read` gives now."""

    def __init__(self, read: Callable[[], Any]) -> None:
        self.copy = read

    def __eq__(self, earlier: object) -> bool:
        return bool(self.copy() == earlier)


def last_part(label: str) -> str:
    return label.rpartition(".")[2]


def _watched(held: Held) -> Watched:
    value = held.value
    if isinstance(value, np.ndarray):
        return Watched(
            held, value.tolist if value.dtype == object else value.tobytes, value.size // 8
        )
    if isinstance(value, CellType):
        return Watched(held, _attributes(value, ["cell_contents"]), 1)
    return Watched(held)


def _attributes(holder: Any, names: list[str]) -> Callable[[], list[Any]]:
    return lambda: [getattr(holder, name, None) for name in names]


def _digest(value: Any) -> bytes:
    return hashlib.blake2b(cloudpickle.dumps(value)).digest()


def differ(live: list[Any], copies: list[Any]) -> bool:
    try:
        return live != copies
    except Exception:  # an array or a frame was replaced; those have no plain ==
        return True

"""A copy of all that a bot can reach, against which to see what it has changed."""

import hashlib
import sys
from collections import defaultdict
from collections.abc import Callable, Container, Iterator
from functools import cached_property, partial
from types import CellType
from typing import Any

import cloudpickle
import numpy as np

from simulator.bots.faults import Place
from simulator.bots.purity.memos import caches
from simulator.bots.purity.reach import Held, Reach
from simulator.bots.purity.writes import Write, writes_of

_PYTHONS_OWN = ("__warningregistry__", "__slotnames__", "__annotations__", "__annotations_cache__")


class Snapshot:
    """It leaves out the bot's caches, and the objects whose ids are `ignored`."""

    def __init__(self, reach: Reach, place: Place, ignored: Container[int] = ()) -> None:
        self._names, self._place = reach.names, place
        memos, indexed = caches(reach.codes.values())
        self.writes: dict[Place, list[Write]] = {}
        for code in reach.codes.values():
            for write in writes_of(code):
                if _last_name(write.target) not in memos:
                    self.writes.setdefault((code.co_filename, write.line), []).append(write)
        kept = [held for held in reach.held if not _is_cache(held, memos, indexed)]
        self.has_caches = reach.has_caches or len(kept) < len(reach.held)
        distinct = {id(held.value): held for held in kept if id(held.value) not in ignored}
        self.watched = [_watched(held) for held in distinct.values()]
        self.unseen: list[Held] = []  # libraries' objects that cannot be pickled
        for held in (held for held in reach.opaque if id(held.value) not in ignored):
            try:
                self.watched.append(Watched(held, partial(_digest, held.value), sys.maxsize))
            except Exception:
                self.unseen.append(held)
        self.watched += [
            Watched(held, _attributes(held.value, names), len(names))
            for held, names in reach.slotted
        ]

    def writes_to(self, label: str) -> list[Place]:
        return [
            place
            for place, writes in self.writes.items()
            if _last_name(label) in (_last_name(write.target) for write in writes)
        ]

    def place_of(self, label: str) -> Place:
        """Where the bot changes it, or else where it first names it."""
        return [*self.writes_to(label), self._names.get(_last_name(label), self._place)][0]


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
                is_cached = isinstance(member, cached_property)
                if name in _PYTHONS_OWN or (
                    is_cached and not isinstance(self.live[name], Iterator)
                ):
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


def _last_name(label: str) -> str:
    return label.rpartition(".")[2]


def _is_cache(held: Held, memos: set[str], indexed: set[str]) -> bool:
    """A `defaultdict` that is only indexed grows, but always gives the same."""
    name = _last_name(held.label)
    is_default = isinstance(held.value, defaultdict) and name in indexed
    return is_default or (isinstance(held.value, dict) and name in memos)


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

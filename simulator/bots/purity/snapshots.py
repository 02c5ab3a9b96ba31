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
from simulator.bots.purity.reach import Held, Part, Reach, slots_of
from simulator.bots.purity.writes import Write, writes_of

_PYTHONS_OWN = ("__warningregistry__", "__slotnames__", "__annotations__", "__annotations_cache__")
_MISSING = object()


class Snapshot:
    def __init__(self, reach: Reach, place: Place, leaves_out: Callable[[Held], bool]) -> None:
        self._reach, self._place, self._leaves_out = reach, place, leaves_out
        self._done: set[tuple[int, Part]] = set()
        self.writes: dict[Place, list[Write]] = {}
        for code in reach.codes.values():
            for write in writes_of(code):
                self.writes.setdefault((code.co_filename, write.line), []).append(write)
        self.watched: list[Watched] = []
        self.unseen: list[Held] = []  # what cannot be copied
        self._taken = 0
        self.catch_up()

    def catch_up(self) -> None:
        """Copy what the bot has come to reach since."""
        for held in self._reach.held[self._taken :]:
            if (id(held.value), held.part) not in self._done and not self._leaves_out(held):
                self._watch(held)
            self._done.add((id(held.value), held.part))
        self._taken = len(self._reach.held)

    def _watch(self, held: Held) -> None:
        try:
            self.watched.append(Watched(held, *_view_of(held)))
        except Exception:
            self.unseen.append(held)
        if held.is_table and self.writes:  # `==` does not see a key move
            self.watched.append(Watched(held, _Reading(partial(list, held.value)), len(held.value)))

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

    def __init__(self, held: Held, live: Any, size: int) -> None:
        self.label, self.value, self.part = held
        self.is_namespace = held.part is Part.NAMESPACE
        self.live, self.copy, self.size = live, live.copy(), size

    def has_changed(self) -> bool:
        if self.is_namespace:
            for name in self.live.keys() - self.copy.keys():
                member = getattr(type(self.value), name, None)
                if name in _PYTHONS_OWN or isinstance(member, cached_property):
                    self.copy[name] = self.live[name]
        return differ([self.live], [self.copy])

    def changes(self) -> list[str]:
        """The labels of what has changed."""
        if not self.has_changed():
            return []
        names = self._rebound() if self.is_namespace else []
        return [f"{self.label}.{name}".removeprefix(".") for name in names] or [self.label]

    def _rebound(self) -> list[str]:
        live, copy = self.live, self.copy
        return [n for n in {**live, **copy} if live.get(n, _MISSING) is not copy.get(n, _MISSING)]

    def restore(self) -> None:
        live, copy, value = self.live, self.copy, self.value
        if isinstance(value, type) and self.is_namespace:
            for name in self._rebound():
                if name in copy:
                    setattr(value, name, copy[name])
                else:
                    delattr(value, name)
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


def _view_of(held: Held) -> tuple[Any, int]:
    """What shows its changes, and about how many items that has."""
    _, value, part = held
    if part is Part.WHOLE:
        return _Reading(lambda: hashlib.blake2b(cloudpickle.dumps(value)).digest()), sys.maxsize
    if part is Part.NAMESPACE:
        names = getattr(value, "__dict__", value)  # a function's globals are a dict already
        return names, len(names)
    if part is Part.SLOTS or isinstance(value, CellType):
        slots = slots_of(value) or ["cell_contents"]
        return _Reading(lambda: [getattr(value, name, None) for name in slots]), len(slots)
    if isinstance(value, np.ndarray):
        return _Reading(value.tolist if value.dtype == object else value.tobytes), value.size // 8
    return value, len(value)


def differ(live: list[Any], copies: list[Any]) -> bool:
    try:
        return live != copies
    except Exception:  # an array or a frame was replaced; those have no plain ==
        return True

"""The one test of whether a bot's answers follow from the position alone.

They do for as long as no answer has changed anything that the bot can reach, or drawn a random
number. So every answer from Python is checked, and one that passes holds for good.
"""

import ctypes
import hashlib
import random
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from types import CellType, FrameType
from typing import Any

import cloudpickle
import numpy as np

from simulator.bots.faults import Place, is_users, place_of
from simulator.bots.memos import caches
from simulator.bots.reach import Doubt, Held, Reach
from simulator.bots.suspects import GLOBAL_GENERATORS
from simulator.bots.writes import LOCAL, Write, writes_of

_SMALL, _MOST_AT_ONCE = 64, 600  # items in one table, and in all that each answer is checked by
_UNCHANGING = (int, float, str, tuple, frozenset, Fraction, np.number, np.bool_)
_PYTHONS_OWN = ("__warningregistry__", "__slotnames__", "__annotations__", "__annotations_cache__")


class Impure(Exception):
    def __init__(self, doubt: Doubt) -> None:
        self.doubt = doubt


class _Watched:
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
        return _differ([self.live], [self.copy])

    def what_changed(self) -> str:
        if not self.label.endswith("."):
            return self.label
        names = (
            n
            for n in {**self.live, **self.copy}
            if self.live.get(n, self) is not self.copy.get(n, self)
        )
        return (self.label + next(names, "")).strip(".")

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


class Purity:
    """Raises `Impure`: at once if the bot reaches something that cannot be watched."""

    def __init__(self, bot: Any, methods: Iterable[str]) -> None:
        methods = list(methods)
        self._place = place_of(type(bot), methods[0])
        self.reach = reach = Reach(bot, methods, self._place)
        if reach.doubt:
            raise Impure(reach.doubt)
        memos, indexed = caches(reach.codes.values())
        writes = [
            (write, code.co_filename)
            for code in reach.codes.values()
            for write in writes_of(code)
            if _last_name(write.target) not in memos
        ]
        self._writes: dict[Place, list[Write]] = {}
        for write, file in writes:
            self._writes.setdefault((file, write.line), []).append(write)
        self.lasting_writes = [(w.target, (file, w.line)) for w, file in writes if w.owner != LOCAL]
        watched = {
            id(held.value): _watched(held)
            for held in reach.held
            if not _is_cache(held, memos, indexed)
        }
        self._all = [*watched.values(), *map(self._by_its_pickle, reach.opaque)]
        self._all += [
            _Watched(held, _attributes(held.value, n), len(n)) for held, n in reach.slotted
        ]
        self._quick, room = [], _MOST_AT_ONCE
        for one in sorted(self._all, key=lambda one: not one.label.endswith(".")):
            is_namespace = one.label.endswith(".")
            if room > 0 and (one.size <= _SMALL or is_namespace):
                self._quick.append(one)
                room -= one.size + 1
        self._has_caches = reach.has_caches or any(
            _is_cache(held, memos, indexed) for held in reach.held
        )
        self._sees_all = len(self._quick) == len(self._all) and not self._has_caches

    def _by_its_pickle(self, held: Held) -> _Watched:
        try:
            return _Watched(held, lambda: _digest(held.value), sys.maxsize)
        except Exception:
            raise Impure(Doubt(f"may keep state, in `{held.label}`", self._place)) from None

    def guarded(self, ask: Callable[[Any, Any], int]) -> Callable[[Any, Any], int]:
        """The same question, which now raises `Impure` for an answer that must not be kept."""
        if self._writes and not self._sees_all:
            ask = self._without_writes(ask)
        for may_draw, state in zip(
            self.reach.may_draw, (random.getstate, _numpys_state), strict=True
        ):
            ask = self._without_draws(ask, state) if may_draw else ask
        # With no write in its code, a bot changes a namespace only through a library, for good.
        quick = [one for one in self._quick if self._writes or not one.label.endswith(".")]
        live, copies = [one.live for one in quick], [one.copy for one in quick]

        def checked(bot: Any, turn: Any) -> int:
            answer = ask(bot, turn)
            if _differ(live, copies):
                self._audit(quick)
            return answer

        return checked if quick else ask

    def audit(self) -> None:
        """Look at everything, large tables too. No answer may be relied on before this."""
        self._audit(self._all)

    def _audit(self, watched: list[_Watched]) -> None:
        if changed := next((one.what_changed() for one in watched if one.has_changed()), ""):
            named = (
                place
                for place, writes in self._writes.items()
                if _last_name(changed) in (_last_name(write.target) for write in writes)
            )
            place = next(named, self.reach.names.get(_last_name(changed), self._place))
            raise Impure(Doubt(f"keeps state, in `{changed}`", place))

    def restore(self) -> None:
        """Undo what an impure answer did to its module or its class."""
        for one in self._all:
            if one.has_changed():
                one.restore()

    def _without_writes(self, ask: Callable[[Any, Any], int]) -> Callable[[Any, Any], int]:
        """A write to a large table could be undone before the next audit, so lines are traced."""
        files = {file for file, _ in self._writes}
        met: list[Doubt] = []

        def trace(frame: FrameType, event: str, _: Any) -> Any:
            place = frame.f_code.co_filename, frame.f_lineno
            for write in self._writes.get(place, ()) if event == "line" else ():
                if not self._is_passing(frame.f_locals.get(write.variable, self)):
                    met.append(Doubt(f"keeps state, in `{write.target or 'a table'}`", place))
            return trace if place[0] in files else None

        def traced(bot: Any, turn: Any) -> int:
            before = sys.gettrace()
            sys.settrace(trace)
            try:
                answer = ask(bot, turn)
            finally:
                sys.settrace(before)
            if met:
                raise Impure(met[0])
            return answer

        return traced

    def _is_passing(self, value: Any) -> bool:
        """Whether no later answer can see a change to it."""
        if isinstance(value, _UNCHANGING):
            return True
        is_whole = isinstance(value, list | dict | set | deque) or (
            isinstance(value, np.ndarray) and value.base is None
        )
        return is_whole and not self._has_caches and not self.reach.has_met(value)

    def _without_draws(
        self, ask: Callable[[Any, Any], int], state: Callable[[], Any]
    ) -> Callable[[Any, Any], int]:
        def undrawn(bot: Any, turn: Any) -> int:
            before = state()
            answer = ask(bot, turn)
            if state() != before:
                place = _first_line(lambda: ask(bot, turn), state) or self._place
                raise Impure(Doubt("draws random numbers", place))
            return answer

        return undrawn


def _first_line(action: Callable[[], Any], state: Callable[[], Any]) -> Place | None:
    """The user's line at which the state first changes."""
    lines: list[Place] = []
    start, before = state(), sys.gettrace()

    def trace(frame: FrameType, *_: Any) -> Any:
        if state() == start:
            lines.append((frame.f_code.co_filename, frame.f_lineno))
        return trace

    sys.settrace(trace)
    try:
        action()
    finally:
        sys.settrace(before)
    return next((place for place in reversed(lines) if is_users(place[0])), None)


def _numpys_state() -> Any:
    generator = GLOBAL_GENERATORS[1]._bit_generator
    if type(generator) is not np.random.MT19937:
        return generator.state
    return ctypes.string_at(generator.ctypes.state_address, 625 * 4)  # its words, and its place


def _last_name(label: str) -> str:
    return label.rpartition(".")[2]


def _is_cache(held: Held, memos: set[str], indexed: set[str]) -> bool:
    """A `defaultdict` that is only indexed grows, but always gives the same."""
    name = _last_name(held.label)
    is_default = isinstance(held.value, defaultdict) and name in indexed
    return is_default or (isinstance(held.value, dict) and name in memos)


def _watched(held: Held) -> _Watched:
    value = held.value
    if isinstance(value, np.ndarray):
        return _Watched(
            held, value.tolist if value.dtype == object else value.tobytes, value.size // 8
        )
    if isinstance(value, CellType):
        return _Watched(held, _attributes(value, ["cell_contents"]), 1)
    return _Watched(held)


def _attributes(holder: Any, names: list[str]) -> Callable[[], list[Any]]:
    return lambda: [getattr(holder, name, None) for name in names]


def _digest(value: Any) -> bytes:
    return hashlib.blake2b(cloudpickle.dumps(value)).digest()


def _differ(live: list[Any], copies: list[Any]) -> bool:
    try:
        return live != copies
    except Exception:  # an array or a frame was replaced; those have no plain ==
        return True

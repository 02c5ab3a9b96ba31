"""The one test of whether a bot's answers follow from the position alone.

They do for as long as no answer has changed anything that the bot can reach, or drawn a random
number. So every answer from Python is checked, and one that passes holds for good.
"""

import ctypes
import random
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import lru_cache
from types import FrameType
from typing import Any

import numpy as np

from simulator.bots.faults import Place, place_of
from simulator.bots.ownership import is_users
from simulator.bots.purity.reach import Held, Impurity, Reach, is_plain, keeps_state
from simulator.bots.purity.snapshots import Snapshot, Watched, differ
from simulator.bots.purity.suspects import GLOBAL_GENERATORS, Cause

_SMALL, _MOST_AT_ONCE = 64, 600  # items in one table, and in all that each answer is checked by
_UNCHANGING = (int, float, str, tuple, frozenset, Fraction, np.number, np.bool_)

Ask = Callable[[Any, Any], int]  # of a bot and a turn


class Impure(Exception):
    def __init__(self, impurity: Impurity) -> None:
        self.impurity = impurity


class Purity:
    """Raises `Impure`: at once if the bot reaches something that cannot be watched."""

    def __init__(self, bot: Any, methods: Iterable[str]) -> None:
        methods = list(methods)
        self._place = place_of(type(bot), methods[0])
        self.reach = reach = Reach(bot, methods, self._place)
        self._snapshot = Snapshot(reach, self._place, self._spares)
        self._require_all_seen()
        self._writes = self._snapshot.writes
        self._has_caches = bool(reach.caches)
        self._quick, room = [], _MOST_AT_ONCE
        for one in sorted(self._snapshot.watched, key=lambda one: not one.is_namespace):
            if room > 0 and (one.size <= _SMALL or one.is_namespace):
                self._quick.append(one)
                room -= one.size + 1
        self._sees_all = len(self._quick) == len(self._snapshot.watched) and not self._has_caches

    def _spares(self, held: Held) -> bool:
        """Whether it goes unwatched."""
        return False

    def _require_all_seen(self) -> None:
        if self.reach.impurity:
            raise Impure(self.reach.impurity)
        for held in self._snapshot.unseen:
            raise Impure(Impurity(f"may keep state, in `{held.label}`", self._place))

    def guarded(self, ask: Ask) -> Ask:
        """The same question, which now raises `Impure` for an answer that must not be kept."""
        if self.reach.caches or (self._writes and not self._sees_all):
            ask = self._traced(ask)
        for module, state in (("random", random.getstate), ("numpy.random", _numpys_state)):
            if module in self.reach.may_draw:
                ask = self._without_draws(ask, state)
        # With no write in its code, a bot changes a namespace only through a library, for good.
        quick = [one for one in self._quick if self._writes or not one.is_namespace]
        live, copies = [one.live for one in quick], [one.copy for one in quick]

        def checked(bot: Any, turn: Any) -> int:
            answer = ask(bot, turn)
            if differ(live, copies):
                self._audit(quick)
            return answer

        return checked if quick else ask

    def audit(self) -> None:
        """Look at everything, large tables too. No answer may be relied on before this."""
        self._audit(self._snapshot.watched)

    def _audit(self, watched: list[Watched]) -> None:
        for one in watched:
            for label in one.changes():
                impurity = keeps_state(label, self._snapshot.place_of(label))
                is_read = isinstance(one.value, defaultdict) and not self._snapshot.writes_to(label)
                raise Impure(impurity._replace(cause=Cause.DEFAULTS) if is_read else impurity)

    def restore(self) -> None:
        """Undo what an impure answer did to its module or its class."""
        for one in self._snapshot.watched:
            if one.has_changed():
                one.restore()

    def _traced(self, ask: Ask) -> Ask:
        """Two changes would escape the next audit, so calls and lines are traced.

        A write to a large table may be undone by then, and what a cache has been given may be
        changed before it is first seen.
        """
        files, caches = {file for file, _ in self._writes}, self.reach.caches
        met: list[Impurity] = []

        def trace(frame: FrameType, event: str, result: Any) -> Any:
            code = frame.f_code
            if event == "call":
                frame.f_trace_lines = code.co_filename in files
                return trace if frame.f_trace_lines or id(code) in caches else None
            place = code.co_filename, frame.f_lineno
            if event == "line":
                for write in self._writes.get(place, ()):
                    if not self._is_passing(frame.f_locals.get(write.variable)):
                        met.append(keeps_state(write.target or "a table", place))
            elif event == "return" and id(code) in caches and not is_plain(result):
                self.reach.take_result(code, result)
                self._snapshot.catch_up()
            return trace

        def traced(bot: Any, turn: Any) -> int:
            answer = _under(trace, ask, bot, turn)
            if met:
                raise Impure(met[0])
            self._require_all_seen()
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

    def _without_draws(self, ask: Ask, state: Callable[[], Any]) -> Ask:
        def undrawn(bot: Any, turn: Any) -> int:
            before = state()
            answer = ask(bot, turn)
            if state() != before:
                place = _first_draw(ask, bot, turn, state) or self._place
                raise Impure(Impurity("draws random numbers", place, Cause.CHANCE))
            return answer

        return undrawn


def _under(trace: Callable[..., Any], ask: Ask, bot: Any, turn: Any) -> int:
    before = sys.gettrace()
    sys.settrace(trace)
    try:
        return ask(bot, turn)
    finally:
        sys.settrace(before)


def _first_draw(ask: Ask, bot: Any, turn: Any, state: Callable[[], Any]) -> Place | None:
    """The user's line at which the state first changes."""
    start, lines = state(), list[Place]()

    def trace(frame: FrameType, *_: Any) -> Any:
        if is_users(frame.f_code.co_filename) and state() == start:
            lines.append((frame.f_code.co_filename, frame.f_lineno))
        return trace

    _under(trace, ask, bot, turn)
    return lines[-1] if lines else None


def _numpys_state() -> Any:
    """`get_state` is slow, so it is asked only while it may say more than the generator's words."""
    generator = GLOBAL_GENERATORS[1]._bit_generator
    if type(generator) is not np.random.MT19937:
        return generator.state, _has_spare_normal()
    words = ctypes.string_at(generator.ctypes.state_address, 625 * 4)  # with its place among them
    return words, _had_spare_normal(words) and _has_spare_normal()


def _has_spare_normal() -> bool:
    """NumPy makes normal draws in pairs, and gives the second without moving its generator."""
    return bool(np.random.get_state(legacy=False)["has_gauss"])


_had_spare_normal = lru_cache(1)(lambda words: _has_spare_normal())

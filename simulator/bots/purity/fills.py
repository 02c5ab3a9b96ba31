"""Where state is refused, a dict may still gain keys, if no answer is seen to depend on them."""

import ctypes
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from itertools import islice
from typing import Any, NamedTuple

from simulator.bots.purity.probe import Ask, Impure, Purity
from simulator.bots.purity.reach import Held, keeps_state
from simulator.bots.purity.snapshots import differ, last_part
from simulator.bots.purity.writes import LOCAL, writes_of
from simulator.games.turn import Turn

_MOST_QUESTIONS = 400_000  # that are put again. Past that, an even sample is kept
_FIRST_ENTRIES = 64  # of each dict, which every answer is checked by
# To fill the dicts anew: at first, and for each question. A costly cache is emptied less often.
_SECONDS, _SECONDS_EACH = 2.0, 2e-4


class _Answered(NamedTuple):
    ask: Callable[[], int]
    position: bytes
    answer: int


class PurityWithFills(Purity):
    """`position` is the one that the bot is asked about."""

    def __init__(self, bot: Any, methods: Iterable[str], position: Turn) -> None:
        self._position, self._asked, self._stride, self._seconds = position, 0, 1, _SECONDS
        self._spared: list[tuple[Held, list[Any]]] = []  # each with the entries that it began with
        self._questions: list[_Answered] = []
        super().__init__(bot, methods)
        # A `cached_property` may yet give a dict.
        tables = [*(table for table, _ in self._spared), *self.reach.caches.values()]
        names = {last_part(table.label) for table in tables}
        self.may_fill = bool(self._spared or names & self._filled)
        self._has_caches |= self.may_fill
        self._sees_all &= not self.may_fill
        self._writes = {
            place: others
            for place, writes in self._writes.items()
            if (others := [write for write in writes if write.table not in names])
        }
        self.lasting_writes = [
            (write.target, place)
            for place, writes in self._writes.items()
            for write in writes
            if write.owner != LOCAL
        ]

    @cached_property
    def _filled(self) -> set[str]:
        return {write.table for code in self.reach.codes.values() for write in writes_of(code)}

    def _spares(self, held: Held) -> bool:
        is_filled = last_part(held.label) in self._filled or isinstance(held.value, defaultdict)
        if held.is_table and is_filled:
            self._spared.append((held, list(held.value.items())))
        return held.is_table and is_filled

    def guarded(self, ask: Ask) -> Ask:
        checked = super().guarded(ask)

        def noted(bot: Any, turn: Any) -> int:
            before = [(t, list(islice(t.value.items(), _FIRST_ENTRIES))) for t, _ in self._spared]
            answer = checked(bot, turn)
            self._require_kept(before)
            self._asked += 1
            if self._spared and not self._asked % self._stride:
                again = partial(checked, bot, turn)
                self._questions.append(_Answered(again, bytes(self._position), answer))
            if len(self._questions) > _MOST_QUESTIONS:
                self._questions, self._stride = self._questions[::2], 2 * self._stride
            return answer

        return noted if self._has_caches else checked

    def audit(self) -> None:
        """Put the questions again, with the dicts full and then with them as they began."""
        self._require_kept(self._spared)
        now, questions, self._questions = bytes(self._position), self._questions, []
        for question in questions:
            self._ask_again(question)
        for question in reversed(questions):
            began = time.perf_counter()
            if self._seconds > 0:
                self._drop_new_entries()
            self._ask_again(question)
            self._seconds += _SECONDS_EACH - (time.perf_counter() - began)
        ctypes.memmove(ctypes.byref(self._position), now, len(now))
        super().audit()

    def _drop_new_entries(self) -> None:
        for table, entries in self._spared:
            while len(table.value) > len(entries):
                table.value.popitem()

    def _ask_again(self, question: _Answered) -> None:
        ctypes.memmove(ctypes.byref(self._position), question.position, len(question.position))
        try:
            is_same = question.ask() == question.answer
        except Exception as error:  # from empty, a sound cache may recurse too deeply
            is_same = isinstance(error, RecursionError)
        if not is_same:
            raise self._state_in(self._spared[0][0])

    def _require_kept(self, earlier: list[tuple[Held, list[Any]]]) -> None:
        for table, entries in earlier:
            if differ(list(islice(table.value.items(), len(entries))), entries):
                raise self._state_in(table)

    def _state_in(self, table: Held) -> Impure:
        return Impure(keeps_state(table.label, self._snapshot.place_of(table.label)))

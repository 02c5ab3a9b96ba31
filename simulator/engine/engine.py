"""The two kernels behind one door: seat some players, then play games by number."""

import collections
import math
import sys
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.bots.players.answers import Budget
from simulator.bots.players.player import PYTHON
from simulator.compiler.layout import Constant
from simulator.compiler.program import CompiledMethod
from simulator.engine.batch import MOST_TABLES, STRIPE
from simulator.engine.counting import Counter
from simulator.engine.counts import R_SCORES, TURN_COLUMNS, Counts
from simulator.engine.fitting import Fitting
from simulator.engine.heartbeat import PLAYING, TABLE, Heartbeat, watching
from simulator.engine.lanes import can_restate
from simulator.engine.scalar import Host, Scalar, slot_of
from simulator.engine.seated import Table, Way
from simulator.engine.setting import Setting
from simulator.games.turn import Turn

# Machine code cannot be interrupted, so it is given a slice of the games at a time.
_SLICE_SECONDS = 0.02
_LARGEST_SLICE = 1 << 16
_JOB_TURNS = 200_000  # that are recorded before they are handed in
_FEWEST_SHARING = 12  # games of a deal, for it to pay to throw its dice once
_REPEATS = 3  # the fewest tables, for it to pay to note a bot's turns


class PlayerFailed(Exception):
    """The counts are spoilt. The heartbeat says who failed and when, and this with what answer."""

    def __init__(self, answer: int) -> None:
        self.answer = answer


def _even_parts(tables: list[Table], most: int) -> list[list[Table]]:
    parts = math.ceil(len(tables) / most)
    return [tables[n * len(tables) // parts : (n + 1) * len(tables) // parts] for n in range(parts)]


class Engine:
    _host_class, _activity = Host, PLAYING

    def __init__(
        self,
        setting: Setting,
        position: Turn,
        entrants: int,
        heartbeat: Heartbeat,
        budget: Budget,
        on_compile: Callable[[], None],
    ) -> None:
        self._setting, self._heartbeat, self._on_compile = setting, heartbeat, on_compile
        self._budget = budget
        self.counts = Counts(entrants, setting.max_turns)
        self.begin_job(lanes=False)
        rules, players = setting.rules, setting.players
        rows = _LARGEST_SLICE if setting.record else 0
        self._rows = np.zeros((rows, R_SCORES + players), np.int32)
        counter = Counter(setting, self.counts, self._rows)
        self._host = self._host_class(setting, position, counter, heartbeat)
        seats = Constant(players) if players == 2 else players  # by far the most usual
        self._board = setting.game.board(rules, seats, setting.max_turns, position, self._host)
        self._has_lanes = (
            setting.game.is_race and not setting.record_turns and can_restate(rules, players)
        )
        room = _JOB_TURNS + setting.max_turns if setting.record_turns else 0
        self._scalar = Scalar(self._board, np.zeros((room, len(TURN_COLUMNS)), np.int64))

    def begin_job(self, lanes: bool) -> None:
        self.records: dict[int, list[NDArray[Any]]] = collections.defaultdict(list)  # by table
        self.turns: list[NDArray[Any]] = []
        self.seconds = 0.0  # spent in play
        self._recorded, self._may_use_lanes = 0, lanes  # the former are turns

    def has_room(self, until: float) -> bool:
        return self.seconds < until and self._recorded < _JOB_TURNS

    def suits_lanes(self, table: Table) -> bool:
        """Python's bots share their modules and generators, so their games cannot interleave."""
        ways = (seated.player.way for seated in table.seats)
        return self._may_use_lanes and self._has_lanes and PYTHON not in ways

    def stripes(self, first: int, last: int) -> list[range]:
        """The parts of these games that all tables play before any goes on."""
        size = STRIPE * self._host.deals.rotations if self._has_lanes else last
        starts = range(first - first % size, last, size)
        return [range(max(start, first), min(start + size, last)) for start in starts]

    def groups(self, tables: Sequence[Table], stripe: range) -> list[tuple[Sequence[Table], bool]]:
        """Get ready for a stripe. Gives the tables to seat at once, and whether they share dice."""
        rotations, fast = self._host.deals.rotations, list(filter(self.suits_lanes, tables))
        shared = {table.number: table for table in fast if self._fitting.can_share(table)}
        shared = shared if len(shared) * rotations >= _FEWEST_SHARING else {}
        alone = [table for table in tables if table.number not in shared]
        if fast:
            players = (one for table in alone for one in {*table.seats[: self._setting.players]})
            repeating = [one for one, n in collections.Counter(players).items() if n >= _REPEATS]
            deals = range(stripe[0] // rotations, stripe[-1] // rotations + 1)
            self._fitting.take_notes(repeating, deals)
        together = _even_parts([*shared.values()], MOST_TABLES)
        return [*((group, True) for group in together), *(([table], False) for table in alone)]

    def seat(self, tables: Sequence[Table], is_shared: bool = False) -> None:
        """Only one table, unless they share the dice."""
        table, players = tables[0], self._setting.players
        slots = [*range(players), *map(slot_of, self._setting.referees)]
        self._tables, self._seated = tables, dict(zip(slots, table.seats, strict=True))
        for slot, seated in self._seated.items():
            self._host.calls[slot] = seated.player.calls
        self._host.entrants[:players] = table.entrants[:players]
        self._heartbeat[TABLE] = table.number
        self.everyone = {seated for table in tables for seated in table.seats}
        self.way = Way(self.suits_lanes(table), is_shared, len(tables) > 1)

    def play(self, first: int, last: int, until: float) -> int:
        """Play games of a stripe at each table while it has room. Returns the first not played."""
        tables = self._tables
        while first < last and self.has_room(until):
            size = min(seated.slice for seated in self.everyone) // len(tables)
            size = min(max(size, 1), last - first)
            kernel = self._kernel_for(size)
            began = time.perf_counter()
            size = self._call(kernel, first, first + size)
            if size < 0:
                if self.way.uses_lanes:  # they were broken off, with sums and turns still in them
                    del self._fitting, self._in_lanes
                raise PlayerFailed(int(self._host.last_failure[0]))
            took = time.perf_counter() - began
            self.seconds += took
            self._keep_records(size)
            first += size
            for seated in self.everyone:
                if took < _SLICE_SECONDS:
                    seated.slice = min(max(seated.slice, 8 * size * len(tables)), _LARGEST_SLICE)
                elif took > 8 * _SLICE_SECONDS:
                    seated.slice = max(1, size * len(tables) // 4)
        return first

    def _kernel_for(self, games: int) -> Callable[[int, int], int]:
        if not self.way.uses_lanes:
            return self._one_by_one
        kernel, shared = self._in_lanes, len(self._tables) if self.way.is_shared else 0
        batch = self._fitting.fit(self._tables, self.way.is_shared, games)
        return lambda first, last: kernel(first, last, batch, shared)

    def _keep_records(self, games: int) -> None:
        if self._setting.record:
            for place, table in enumerate(self._tables):
                self.records[table.number].append(self._rows[place * games :][:games].copy())
        if self._setting.record_turns:
            self.turns.append(self._scalar.turns[: self._scalar.recorded[0]].copy())
            self._recorded += len(self.turns[-1])

    def _call(self, kernel: Callable[..., int], *arguments: int) -> int:
        # ctypes swallows a Ctrl-C that lands on the very edge of a callback.
        swallowed: list[Any] = []
        hook, sys.unraisablehook = sys.unraisablehook, swallowed.append
        try:
            with watching(self._heartbeat, self._activity):
                result = kernel(*arguments)
        finally:
            sys.unraisablehook = hook
        for event in swallowed:
            if event.exc_type in (KeyboardInterrupt, MemoryError):
                raise event.exc_type
        return result

    @cached_property
    def _one_by_one(self) -> Callable[..., int]:
        return CompiledMethod(self._scalar.play, self._on_compile)

    @cached_property
    def _fitting(self) -> Fitting:
        return Fitting(self._board, self._setting.rules, len(self.counts.ahead), self._budget)

    @cached_property
    def _in_lanes(self) -> CompiledMethod:
        return CompiledMethod(self._fitting.lanes.play, self._on_compile)

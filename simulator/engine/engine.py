"""The two kernels behind one door: seat some players, then play games by number."""

import sys
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.bots.players import ACROSS_LANES, Player
from simulator.engine.counts import R_SCORES, Counts
from simulator.engine.dealer import Dealer, Host
from simulator.engine.lanes import Lanes
from simulator.engine.setting import Setting
from simulator.engine.watch import PLAYING, Watch, watching
from simulator.games.turn import Turn
from simulator.native.compiled_object import CompiledObject
from simulator.native.entry import FAILED

# Machine code cannot be interrupted, so it is given a slice of the games at a time.
_SLICE_SECONDS = 0.02
_LARGEST_SLICE = 1 << 16
_FIRST_LANE_SLICE = 1 << 11
_FEWEST_FOR_LANES = 32


class PlayerFailed(Exception):
    """The counts are spoilt. Unless it was `side_by_side`, the watch says who and when."""

    def __init__(self, side_by_side: bool) -> None:
        self.side_by_side = side_by_side


class Engine:
    def __init__(
        self,
        setting: Setting,
        position: Turn,
        entrants: int,
        watch: Watch,
        on_compile: Callable[[], None],
    ) -> None:
        self._setting, self._watch, self._on_compile = setting, watch, on_compile
        self.counts = Counts(entrants, setting.max_turns)
        self.records: list[NDArray[Any]] = []
        self.seconds = 0.0  # spent in play
        self._host = Host(setting, position, self.counts, watch)
        rules, players = setting.rules, setting.players
        table = setting.game.table(rules, players, setting.max_turns, position, self._host)
        self._rows = np.zeros((_LARGEST_SLICE * setting.record, R_SCORES + players), np.int32)
        self._dealer = Dealer(table, self.counts, self._rows)
        self._uses_lanes = False

    def seat(self, players: Sequence[Player], entrants: Sequence[int], lanes: bool) -> None:
        for slot, player in enumerate(players):
            self._host.calls[slot] = player.calls
        self._host.entrants[: len(players)] = entrants
        self._uses_lanes = lanes and all(player.calls[ACROSS_LANES, 0] for player in players)

    def play(self, first: int, last: int, until: float) -> int:
        """Play and count games until `seconds` reaches `until`. Returns the first not played."""
        if self._uses_lanes:
            # Only the first kernel maps where bots bank, and lanes need many games to pay.
            alone = min(last, max(first, self._setting.mapped_games))
            if last - alone >= _FEWEST_FOR_LANES:
                first = self._in_slices(False, first, alone, alone - first, until)
                return self._in_slices(True, first, last, _FIRST_LANE_SLICE, until)
        return self._in_slices(False, first, last, 1, until)

    def _in_slices(self, lanes: bool, first: int, last: int, size: int, until: float) -> int:
        while first < last and self.seconds < until:
            kernel = self._side_by_side if lanes else self._one_by_one
            size = min(size, last - first, _LARGEST_SLICE)
            began = time.perf_counter()
            if self._call(kernel, first, first + size) == FAILED:
                raise PlayerFailed(lanes)
            took = time.perf_counter() - began
            self.seconds += took
            if self._setting.record:
                self.records.append(self._rows[:size].copy())
            first += size
            size *= 4 if took < _SLICE_SECONDS else 1
        return first

    def _call(self, kernel: CompiledObject, first: int, last: int) -> int:
        # ctypes swallows a Ctrl-C that lands on the very edge of a callback.
        swallowed: list[Any] = []
        hook, sys.unraisablehook = sys.unraisablehook, swallowed.append
        try:
            with watching(self._watch, PLAYING):
                result = kernel(first, last)
        finally:
            sys.unraisablehook = hook
        if any(event.exc_type is KeyboardInterrupt for event in swallowed):
            raise KeyboardInterrupt
        return result

    @cached_property
    def _one_by_one(self) -> CompiledObject:
        return CompiledObject(self._dealer, Dealer.play, self._on_compile)

    @cached_property
    def _side_by_side(self) -> CompiledObject:
        assert self._setting.game.roll_book
        lanes = Lanes(self._dealer, self._setting.game.roll_book(self._setting.rules))
        return CompiledObject(lanes, Lanes.play, self._on_compile)

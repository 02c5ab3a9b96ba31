"""The Python side of the vector kernel: it points the lanes at each player's memory."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from simulator.bots.players.answers import Budget
from simulator.bots.players.player import COMPILED
from simulator.bots.players.remembered import LUCK
from simulator.compiler.trusted import WIDTH
from simulator.engine.asking import Question
from simulator.engine.batch import BATCH
from simulator.engine.grids import OF_BUSTS, Grid
from simulator.engine.lanes import Lanes
from simulator.engine.scalar import slot_of
from simulator.engine.seated import Seated, Table
from simulator.engine.turns import NO_ROOM
from simulator.games.board import HANDICAP, SHOULD_ROLL
from simulator.games.race import RaceRules

_STATE_WORDS = 1 << 13  # of one slot, in all the games of a batch
_SHARED_BATCH = 1024  # lanes: none are packed, so more would only crowd the cache
_RARELY_READ = {*LUCK, *OF_BUSTS, "_rivals", "_throw"}
_NO_GRID = Grid()


class Fitting:
    def __init__(self, board: Any, rules: RaceRules, entrants: int, budget: Budget) -> None:
        self._rules, self._players = rules, int(board.players)
        self._budget, self._share = budget, budget.size * 2 // 3 // (entrants + 1)
        self.lanes = Lanes(board, rules, entrants)
        self._states = np.zeros((self._players, 0), np.int64)
        self._notes: dict[Seated, tuple[int, int]] = {}

    def can_share(self, table: Table) -> bool:
        limits = self.lanes.shared and self.lanes.limits
        return bool(limits and all(limits.suit(seated.player) for seated in table.seats[:2]))

    def take_notes(self, repeating: Collection[Seated], deals: range) -> None:
        """These players are about to play these deals at several tables."""
        suited = [seated for seated in repeating if self.lanes.repeats.suit(seated.player)]
        self._notes = dict(zip(suited, self.lanes.repeats.clear(len(suited), deals), strict=True))

    def fit(self, tables: Sequence[Table], is_shared: bool, games: int) -> int:
        """Before each call, since players may have read more. Returns the lanes of a batch."""
        lanes, turns = self.lanes, self.lanes.turns
        lanes.batch.reads_all[: self._players] = True
        if is_shared:
            self._share_among(tables, games)
        bots = () if is_shared else tables[0].seats[: self._players]
        limited = [one.player for one in bots if lanes.limits and lanes.limits.suit(one.player)]
        rooms = lanes.limits.rooms_of(limited, games) if lanes.limits and limited else {}
        for slot, seated in enumerate(bots):
            turns.rooms[slot] = room = rooms.get(seated.player, NO_ROOM)
            self._point(slot, seated, turns.questions, uses_grids=room == NO_ROOM)
            # A remembered bot may have looked at a rival since its notes were begun.
            has_notes = seated in self._notes and lanes.repeats.suit(seated.player)
            lanes.repeats.notes[slot] = self._notes[seated] if has_notes else (0, 0)
        for handicap in tables[0].seats[self._players :]:
            self._point(slot_of(HANDICAP), handicap, lanes.rulings.questions, uses_grids=True)
        size = self._give_states([seated.player.first_state for seated in bots])
        return _SHARED_BATCH if is_shared else size

    def _share_among(self, tables: Sequence[Table], games: int) -> None:
        guests = [(t.number, t.entrants[n], t.seats[n].player) for t in tables for n in range(2)]
        rooms = self.lanes.shared.limits.rooms_of([player for _, _, player in guests], games)
        self.lanes.batch.guests[: len(tables)].reshape(len(guests), -1)[:] = [
            (table, entrant, *player.calls[SHOULD_ROLL].tolist(), rooms[player])
            for table, entrant, player in guests
        ]

    def _point(
        self, slot: int, seated: Seated, questions: Sequence[Question], uses_grids: bool
    ) -> None:
        player, uses_grids = seated.player, uses_grids and seated.player.first_state is None
        asked = [one for one in questions if uses_grids and player.calls[one.number, 0]]
        for question in questions:
            grid = seated.grids[question.number] if question in asked else _NO_GRID
            if question in asked and grid.reads != player.reads[question.number]:
                reads, share = player.reads[question.number], self._share // len(asked)
                grid.fit(reads, self._rules, self._players, share, self._budget)
            question.grids[slot], question.covers[slot] = grid.address, grid.covers
            question.layouts[slot] = grid.axes
        reads_more = any(reads & _RARELY_READ for reads in player.reads)
        self.lanes.batch.reads_all[slot] = player.way != COMPILED or reads_more

    def _give_states(self, firsts: Sequence[Any]) -> int:
        batch, words = self.lanes.batch, max((len(f) for f in firsts if f is not None), default=0)
        size = max(WIDTH, min(BATCH, _STATE_WORDS // max(words, 1)))
        if self._states.shape[1] < size * words:
            self._states = np.zeros((self._players, size * words), np.int64)
        batch.states[:] = batch.state_words[:] = 0
        for slot, first in enumerate(firsts):
            if first is not None:
                batch.first_state[slot], batch.state_words[slot] = first.ctypes.data, len(first)
                batch.states[slot] = self._states[slot].ctypes.data
        return size

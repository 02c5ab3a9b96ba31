"""A bot that never looks at its rivals plays the same turn at every table of a deal.

So its turns are noted, by deal, and copied wherever it comes to one with the same score and nobody
has crossed.
"""

from typing import Any

import numpy as np

from simulator.bots.players.player import Player
from simulator.compiler.intrinsics import array_at, as_bits, count_bits, lanes_from, only, where
from simulator.compiler.trusted import WIDTH, vectors
from simulator.engine.batch import columns
from simulator.engine.counts import LONGEST_TURN
from simulator.engine.endings import NO_CHANGE, outcome_of, rolls_of
from simulator.engine.grids import OF_BUSTS
from simulator.engine.scalar import SLOTS
from simulator.engine.turns import Turns

_MOST_TURNS, _WORDS = 96, 8_000_000  # that are noted, and of all notes
_SCORE, _ENDING = range(2)
_NO_SCORE = -(2**31)


class Repeats:
    def __init__(self, turns: Turns) -> None:
        self.turns, self.batch = turns, turns.batch
        self.notes = np.zeros((SLOTS, 2), np.int64)  # by slot: their address, and how many turns
        self.deals = np.zeros(2, np.int64)  # the first that is noted, and the length of a row
        self._memory = np.zeros(_WORDS, np.int32)
        self._rivalry = {"best_rival", "_rivals"}
        if self.batch.board.counts_busts:
            self._rivalry |= OF_BUSTS
        self.copied, self.played = columns(2)

    def suit(self, player: Player) -> bool:
        """A handicap would also need to know the dice with which a turn ends."""
        if self.batch.is_shuffled or (self.turns.has_handicap and self.turns.has_nodes):
            return False
        return player.first_state is None and not any(map(self._rivalry.intersection, player.reads))

    def clear(self, players: int, deals: range) -> list[tuple[int, int]]:
        """Gives blank `notes` for each."""
        row = len(deals) + WIDTH
        self.deals[:] = deals.start, row
        turns = min(_MOST_TURNS, _WORDS // (2 * row * max(players, 1)))
        notes = self._memory[: players * turns * 2 * row].reshape(players, turns, 2, row)
        notes[:, :, _SCORE] = _NO_SCORE
        return [(its.ctypes.data, turns) for its in notes]

    # The rest is compiled.

    def are_noted(self, slot: int) -> Any:
        return self.batch.turns <= self.notes[slot, 1]

    def column(self, slot: int, number: int) -> Any:
        """For this turn, by the batch's lanes."""
        row = (2 * (self.batch.turns - 1) + number) * self.deals[1]
        start = row + self.batch.first_deal - self.deals[0]
        return array_at(self.notes[slot, 0] + 4 * start, "int32")

    def play(self, slot: int) -> None:
        batch, turns, copies = self.batch, self.turns, 0
        scores, endings = self.column(slot, _SCORE), self.column(slot, _ENDING)
        for games in vectors(batch.vectors_going, batch.going):
            is_going = batch.is_going(games)
            is_same = (scores[games] == batch.score(games)) & (batch.rival(games) < batch.line)
            batch.ending[games] = copy = where(is_going & is_same, endings[games], NO_CHANGE)
            to_copy, to_play = as_bits(is_going & is_same), as_bits(is_going & ~is_same)
            self.copied[lanes_from(copies)] = only(to_copy, copy)
            copies += count_bits(to_copy)
            self.played[lanes_from(turns.count)] = only(to_play, games)
            turns.join(games, to_play)
        lengths = batch.host.counter.turn_lengths[batch.host.entrants[slot]]
        for index in range(copies):
            lengths[outcome_of(self.copied[index]), rolls_of(self.copied[index])] += 1
        count = turns.count
        turns.play(slot, True)
        for index in range(count):
            game = self.played[index]
            if (batch.rival(game) < batch.line) & (rolls_of(batch.ending[game]) <= LONGEST_TURN):
                scores[game], endings[game] = batch.score(game), batch.ending[game]

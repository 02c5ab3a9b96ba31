"""How the players in a batch of games are asked. All but `__init__` is compiled."""

from functools import partial
from typing import Any

import numpy as np

from simulator.bots.players.answers import ONLY_IF_KNOWN
from simulator.compiler.intrinsics import (
    array_at,
    as_bits,
    call,
    count_bits,
    lanes_from,
    only,
    where,
)
from simulator.compiler.layout import Constant
from simulator.compiler.trusted import vectors
from simulator.engine.batch import Batch, columns
from simulator.engine.grids import FIELDS, FIRST_CELL, LENGTH, STRIDE, UNKNOWN, has_nodes
from simulator.engine.heartbeat import BEATS, ENTRANT
from simulator.engine.scalar import SLOTS
from simulator.games.dice import WORD, turn_address
from simulator.games.turn import first_draw

_OFF_THE_GRID = -(2**29)
_LARGEST_CELL = 255


class Asker:
    """Shows a player the position in one game, and calls its own function."""

    def __init__(self, batch: Batch) -> None:
        self.batch, self.host, self.throws = batch, batch.host, batch.board.throws
        self.slot = self.question = self.function = self.state = self.reads_all = 0

    def turn_to(self, slot: int, question: int) -> None:
        batch, turn, calls = self.batch, self.host.turn, self.host.calls[slot, question]
        self.slot, self.question, self.function, self.state = slot, question, calls[0], calls[1]
        self.host.heartbeat[ENTRANT] = self.host.entrants[slot]
        self.reads_all = batch.reads_all[slot]
        turn.seat, turn.turn_number, turn.players = batch.seat + 1, batch.turn_number, batch.players
        turn.busts = turn._kept = turn._rival_kept = turn._memory = turn._table = 0
        turn.rolls = turn._outcome = turn._reads = turn._play_off = 0
        self.show_dice(self.throws.start, 0)

    def show_dice(self, node: int, hot_dice: int) -> None:
        turn = self.host.turn
        turn._node, turn.dice_left, turn.hot_dice = node, self.throws.dice_left[node], hot_dice != 0

    def ask(self, game: int, total: int) -> Any:
        answer = self.call(game, total, first_draw(self.question))
        if answer < 0:
            self.host.fail(answer)
        return answer

    def peek(self, game: int, total: int) -> Any:
        """Ask about a position that may never come up. Less than 0 if the answer is not known.

        So Python is not asked, and a failure there is no fault.
        """
        return self.call(game, total, ONLY_IF_KNOWN)

    def call(self, game: int, steps: int, draws: int) -> Any:
        batch, turn, board = self.batch, self.host.turn, self.batch.board
        score, rival = batch.score(game) * batch.unit, batch.rival(game) * batch.unit
        total, need = steps * batch.step, max(rival + board.catch_by, board.finish_line)
        turn.score, turn.best_rival, turn.total, turn.need = score, rival, total, need
        turn.chasing, turn.would_lead = rival >= board.finish_line, score + total >= need
        if self.reads_all:
            turn._draws = draws
            self.show_the_rest(game)
        return call(self.function, batch.state_of(self.slot, game, self.state), turn)

    def show_the_rest(self, game: int) -> None:
        """For a player that may read it, or that may take long enough to need a heartbeat."""
        batch, turn, seat = self.batch, self.host.turn, self.batch.seat
        self.host.heartbeat[BEATS] += 1
        turn._luck_low, turn._luck_high = batch.luck_low[game] & WORD, batch.luck_high[game] & WORD
        turn._address = turn_address(seat, batch.turn_number) + turn.rolls
        for place in range(batch.players - 1):
            seat = batch.board.after(seat)
            turn._rivals[place] = batch.scores[seat, game] * batch.unit
        if batch.board.counts_busts:
            turn.busts, best = batch.busts[batch.seat, game], batch.board.after(batch.seat)
            while batch.scores[best, game] != batch.rival(game):
                best = batch.board.after(best)
            turn._kept, turn._rival_kept = turn.busts, batch.busts[best, game]


class Axis:
    """One field of a grid: what it adds to the number of a cell, and which values it holds."""

    def __init__(self, layout: Any, field: str) -> None:
        self.layout, self.number = layout, Constant(FIELDS.index(field))

    def at(self, value: Any) -> Any:
        return value * self.layout[self.number, STRIDE]

    def when(self, mask: Any) -> Any:
        return mask & self.layout[self.number, STRIDE]

    def holds(self, value: Any) -> Any:
        return value < self.layout[self.number, LENGTH]


class Question:
    """Put about many turns at once. A player is asked only for what its grid lacks."""

    def __init__(self, asker: Asker, number: int, turns: Any, offset: int = 1) -> None:
        """`turns.ask(lane)` asks the player. An answer is found with `offset` added."""
        self.asker, self.batch, self.number = asker, asker.batch, number
        self.turns, self.offset = turns, offset
        self.has_nodes = has_nodes(asker.throws)
        self.has_hot_dice = bool(asker.throws.hot_dice.any())
        # By slot, from its grid.
        self.grids, self.covers = np.zeros((2, SLOTS), np.int64)
        self.layouts = np.zeros((SLOTS, len(FIELDS), 2), np.int32)
        self.layout = layout = np.zeros((len(FIELDS), 2), np.int32)
        axis = partial(Axis, layout)
        self.score, self.rival, self.need = axis("score"), axis("best_rival"), axis("need")
        self.chasing, self.seat, self.busts = axis("chasing"), axis("seat"), axis("busts")
        self.turn_number, self.rolls, self.total = axis("turn_number"), axis("rolls"), axis("total")
        self.offer, self.node, self.hot_dice = axis("_offer"), axis("_node"), axis("hot_dice")
        self.would_lead = axis("would_lead")
        self.row, self.cell, self.found, self.missing = columns(4)
        (self.unsure,), self.vectors_unsure = columns(1), 0  # by their first lanes
        self.slot = self.cells = self.first_row = 0

    def turn_to(self, slot: int) -> Any:
        """Returns whether the player has an opinion."""
        for axis in range(len(FIELDS)):
            for fact in (STRIDE, LENGTH):
                self.layout[axis, fact] = self.layouts[slot, axis, fact]
        self.slot, self.cells, number = slot, self.grids[slot], self.batch.turn_number
        start = FIRST_CELL + self.seat.at(self.batch.seat) + self.turn_number.at(number)
        self.first_row = start if self.turn_number.holds(number) else _OFF_THE_GRID
        return self.batch.host.calls[slot, self.number, 0] != 0

    def row_of(self, score: Any, rival: Any, busts: Any) -> Any:
        """The part of a cell's number that holds for a whole turn."""
        batch = self.batch
        beyond = batch.need(rival) - batch.line
        row = self.first_row + self.need.at(beyond) + self.chasing.when(rival >= batch.line)
        fits = self.need.holds(beyond)
        if batch.board.counts_busts:
            row += self.busts.at(busts)
        if batch.has_debts:
            score, rival = score + batch.debt, rival + batch.debt
            fits &= (self.score.when(score < 0) | self.rival.when(rival < 0)) == 0
        row += self.score.at(score) + self.rival.at(rival)
        return where(fits & self.score.holds(score) & self.rival.holds(rival), row, _OFF_THE_GRID)

    def after(self, rolls: Any) -> Any:
        """The part for so many rolls."""
        return where(self.rolls.holds(rolls), self.rolls.at(rolls), _OFF_THE_GRID)

    def cell_of(self, row: Any, total: Any, would_lead: Any, node: Any, hot_dice: Any) -> Any:
        """Its number, or `UNKNOWN` for a position that is off the grid."""
        cell = row + self.total.at(total) + self.would_lead.when(would_lead)
        if self.has_nodes:
            cell += self.node.at(node)
        if self.has_hot_dice:
            cell += self.hot_dice.when(hot_dice)
        return max(cell, UNKNOWN) & self.total.holds(total)

    def look_up(self, lanes: Any) -> None:
        self.note(lanes, array_at(self.cells, "uint8")[self.cell[lanes]])

    def note(self, lanes: Any, found: Any) -> None:
        self.found[lanes] = found
        if as_bits(found == UNKNOWN):
            self.unsure[self.vectors_unsure] = lanes.first
            self.vectors_unsure += 1

    def ask_the_rest(self, count: int) -> None:
        """For those of so many lanes whose cells were empty."""
        if not self.vectors_unsure:
            return
        missing = 0
        for lanes in vectors(self.vectors_unsure, self.unsure):
            bits = as_bits((self.found[lanes] == UNKNOWN) & (lanes < count))
            self.missing[lanes_from(missing)] = only(bits, lanes)
            missing += count_bits(bits)
        cells, covers = array_at(self.cells, "uint8"), self.covers[self.slot]
        self.vectors_unsure = 0
        self.asker.turn_to(self.slot, self.number)
        for index in range(missing):
            lane = self.missing[index]
            cell = self.cell[lane] if covers else UNKNOWN
            found = cells[cell]  # another lane may just have asked
            if found == UNKNOWN:
                found = self.turns.ask(lane) + self.offset
                is_covered = (self.batch.host.turn._reads & ~covers) == 0
                if cell != UNKNOWN and is_covered and 0 <= found <= _LARGEST_CELL:
                    cells[cell] = found
            self.found[lane] = found

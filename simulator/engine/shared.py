"""A turn at all the tables of a deal at once. All but `__init__` is compiled.

They throw the same dice, so where bots only roll or bank, a roll is thrown and scored once for
all. Each table's turn ends at the first roll that busts, or that reaches its bot's limit.
"""

from typing import Any

from simulator.compiler.intrinsics import as_bits, high_product, lanes_from, spread, where
from simulator.compiler.trusted import WIDTH, vectors
from simulator.engine.batch import BATCH, MOST_TABLES, ROOM_AT, columns, zeros
from simulator.engine.counts import LONGEST_TURN
from simulator.engine.effects import FOLLOWS, POINTS, Effects, outcome_after
from simulator.engine.endings import NO_CHANGE, ending_of, is_bank, rolls_of, total_of
from simulator.engine.grids import ROLLS_ON
from simulator.engine.limits import Limits, banks_from, known_to
from simulator.games.board import SHOULD_ROLL
from simulator.games.dice import roll_bits, turn_address
from simulator.games.race import BANKED, WIPED

_OVER = 2**30  # a bit above any total


class SharedTurns:
    def __init__(self, limits: Limits, effects: Effects) -> None:
        self.batch, self.asker, self.limits = limits.batch, limits.asker, limits
        self.throws, self.effects = limits.asker.throws, effects
        self.room = columns(2)  # by seat: its bot's, among the limits
        self.cell, self.banks_from, self.known_to = columns(3)
        self.deals_going, self.vectors_unsure = columns(2)
        self.thrown = zeros(BATCH // WIDTH, LONGEST_TURN + 1 + WIDTH)  # by deal
        # Turns, by seat, outcome, rolls, and lane of a deal.
        self.lengths = zeros(2, WIPED + 1, LONGEST_TURN + 1, 2 * MOST_TABLES)
        self.longest = 0

    def find_rooms(self) -> None:
        batch = self.batch
        for game in range(batch.count):
            for seat in range(2):
                guest = batch.guests[batch.table[game], batch.slot(game, seat)]
                self.room[seat, game] = guest[ROOM_AT]

    def play(self) -> None:
        """In passes, so that the look-ups of many deals overlap in the processor."""
        batch, deals, last = self.batch, 0, -1
        for games in vectors(batch.vectors_going, batch.going):
            room = self.room[batch.seat][games]
            self.cell[games] = self.limits.cell_of(room, batch.score(games), batch.rival(games))
            if batch.deal[games.first] != last:
                self.deals_going[deals] = last = batch.deal[games.first]
                deals += 1
        for games in vectors(batch.vectors_going, batch.going):
            limits = self.limits.cells[self.cell[games]]
            self.banks_from[games] = banks_from(limits) | where(batch.is_going(games), 0, _OVER)
            self.known_to[games] = known_to(limits)
        for index in range(deals):
            self.throw(self.deals_going[index], 0)
        for index in range(deals):
            self.roll(self.deals_going[index], 0, batch.width)
        self.make_sure()

    def throw(self, deal: int, rolls: int) -> None:
        """Throw a vector of the rolls that come after so many."""
        batch, dice, node = self.batch, self.throws.dice, self.throws.start
        low, high = batch.key_low[deal * batch.width], batch.key_high[deal * batch.width]
        address = turn_address(batch.seat, batch.turn_number)
        bits = roll_bits(low, high, address, lanes_from(rolls + 1))
        thrown = dice.starts[node] + high_product(bits, dice.outcomes[node])
        self.thrown[deal][lanes_from(rolls)] = thrown

    def roll(self, deal: int, start: int, stop: int) -> None:
        """Play the turn in these lanes of a deal."""
        batch, first = self.batch, deal * self.batch.width
        total, rolls, is_anyone_rolling = 0, 0, True
        while is_anyone_rolling:
            effect = self.effects.usual[self.thrown[deal, rolls]]
            total, rolls = total + effect[POINTS], rolls + 1
            if rolls > LONGEST_TURN:
                batch.give_up()
            if rolls % WIDTH == 0:
                self.throw(deal, rolls)
            if effect[FOLLOWS] == ROLLS_ON:
                continue
            outcome, all_over = outcome_after(effect[FOLLOWS]), spread(_OVER)
            ending = ending_of(outcome, total, rolls)
            reached = total + 1 if outcome == BANKED else _OVER
            for lane in range(start, stop, WIDTH):
                games = lanes_from(first + lane)
                limit = self.banks_from[games]
                ends = limit < reached
                batch.ending[games] = where(ends, ending, batch.ending[games])
                self.lengths[batch.seat, outcome, rolls][lanes_from(lane)] -= ends  # true is -1
                self.banks_from[games] = limit = limit | where(ends, _OVER, 0)
                all_over &= limit
            is_anyone_rolling = outcome == BANKED and as_bits(all_over == 0) != 0
        self.longest = max(self.longest, rolls)

    def make_sure(self) -> None:
        """Where a bot was taken to bank beyond what is known, ask it, and play on if it rolls."""
        batch, count = self.batch, 0
        for games in vectors(batch.vectors_going, batch.going):
            if as_bits(self.is_unsure(games)):
                self.vectors_unsure[count] = games.first
                count += 1
        for games in vectors(count, self.vectors_unsure):
            deal = batch.deal[games.first]
            lane = games.first - deal * batch.width
            while as_bits(self.is_unsure(games)):
                rolls_on = False
                for place in range(WIDTH):
                    if self.is_unsure(games.first + place):
                        rolls_on |= self.ask(games.first + place, lane + place)
                if rolls_on:
                    self.roll(deal, lane, lane + WIDTH)

    def is_unsure(self, games: Any) -> Any:
        ending = self.batch.ending[games]
        return is_bank(ending) & (total_of(ending) >= self.known_to[games])

    def ask(self, game: int, lane: int) -> Any:
        """Returns whether the bot rolls on, and if so takes its bank back."""
        batch, turn = self.batch, self.batch.host.turn
        total, rolls = total_of(batch.ending[game]), rolls_of(batch.ending[game])
        batch.sit_down(game)
        self.asker.turn_to(batch.slot(game, batch.seat), SHOULD_ROLL)
        turn.rolls = rolls
        turn._throw = self.throws.thrown[self.thrown[batch.deal[game], rolls - 1]]
        rolls_on = self.limits.ask(self.room[batch.seat, game], game, total)
        self.known_to[game] = total + 1
        if rolls_on:
            self.banks_from[game], batch.ending[game] = total + 1, NO_CHANGE
            self.lengths[batch.seat, BANKED, rolls, lane] -= 1
        return rolls_on

    def flush(self) -> None:
        batch, counter = self.batch, self.batch.host.counter
        for lane in range(batch.tables * batch.rotations):
            batch.sit_down(lane)
            for seat in range(2):
                entrant = batch.host.entrants[batch.slot(lane, seat)]
                for outcome in range(WIPED + 1):
                    lengths = self.lengths[seat, outcome]
                    for rolls in range(self.longest + 1):
                        counter.count_turns(entrant, outcome, rolls, lengths[rolls, lane])
                        lengths[rolls, lane] = 0
        self.longest = 0

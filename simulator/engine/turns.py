"""One player's turn in many games at once, a roll at a time. All but `__init__` is compiled.

Each pass over the turns is a short loop, since those overlap best in the processor.
After each roll, the turns that go on are packed together.
"""

from typing import Any

import numpy as np

from simulator.compiler.intrinsics import (
    as_bits,
    count_bits,
    high_product,
    lanes_from,
    only,
    pick,
    spread,
    where,
)
from simulator.compiler.trusted import vectors
from simulator.engine.asking import Asker, Question
from simulator.engine.batch import LARGEST_SCORE, columns
from simulator.engine.counts import LONGEST_TURN
from simulator.engine.effects import Effects, outcome_after
from simulator.engine.endings import LARGEST_TOTAL, MOST_ROLLS, banked, ending_of, game_of, rolls_of
from simulator.engine.grids import BANKS, BUSTS_OUT, ROLLS_ON, UNKNOWN, WIPES_OUT, has_nodes
from simulator.engine.limits import Limits, banks_from, known_to
from simulator.engine.scalar import SLOTS
from simulator.games.board import CHOOSE, KEEP, SHOULD_ROLL
from simulator.games.dice import fine_bits, roll_bits, turn_address
from simulator.games.race import BANKED, BUST, WIPED, RaceRules
from simulator.games.throws import WIPES

NO_ROOM = -1
_FIRST_CHOICE = 1  # as an answer is found, and the cell that always holds it


class Turns:
    def __init__(self, asker: Asker, rules: RaceRules, limits: Limits | None) -> None:
        throws, answers = rules._throws, rules._throws.answers.values()
        self.asker, self.batch, self.host = asker, asker.batch, asker.host
        self.throws, self.dice, self.effects = throws, throws.dice, Effects(throws)
        self.limits: Any = limits
        self.rooms = np.zeros(SLOTS, np.int64)  # among the limits, by slot
        self.largest_total = min(LARGEST_TOTAL // 2, LARGEST_SCORE // self.batch.ratio)
        # These are compiled in, so what a game lacks costs nothing.
        self.has_nodes, self.has_handicap = has_nodes(throws), bool(rules._handicap)
        smallest_total = 1 if throws.is_classic else 0
        self.has_least = self.batch.least_at_first > smallest_total
        self.has_choices = throws.choices > WIPES + 1 + sum(len(one) > 1 for one in answers)
        self.has_question = bool(throws.question[throws.start])
        self.goes_on = not throws.is_end[throws.node[throws.question[throws.source] == 0]].all()

        self.so_far, self.key_low, self.key_high, self.score, self.rival, self.busts = columns(6)
        self.gap, self.least, self.node, self.hot_dice = columns(4)  # the gap to the lead
        self.roll, self.rest, self.offer, self.option, self.ended = columns(5)
        self.questions = [Question(asker, number, self) for number in (SHOULD_ROLL, KEEP, CHOOSE)]
        self.should_roll, self.keep, self.choose = self.questions
        self.count = self.slot = self.room = self.rolls = self.keeps = 0

    def join(self, games: Any, bits: int) -> None:
        """Line up the turns of those of these games whose bits are set."""
        batch, lanes = self.batch, lanes_from(self.count)
        self.so_far[lanes] = only(bits, games)
        self.score[lanes] = only(bits, batch.score(games))
        self.rival[lanes] = only(bits, batch.rival(games))
        self.key_low[lanes] = only(bits, batch.key_low[games])
        self.key_high[lanes] = only(bits, batch.key_high[games])
        if batch.board.counts_busts:
            self.busts[lanes] = only(bits, batch.busts[batch.seat][games])
        self.count += count_bits(bits)

    def play(self, slot: int, tells_busts: bool) -> None:
        """Play all that have joined. The batch gets each `ending`, but a bust's only if asked."""
        if not self.count:
            return
        self.slot, self.room, self.rolls = slot, self.rooms[slot], 0
        self.should_roll.turn_to(slot)
        self.keeps = self.has_choices and self.keep.turn_to(slot)
        self.begin()
        if self.has_question:
            self.put_question()
        while self.count:
            self.rolls += 1
            if self.rolls > (LONGEST_TURN if self.has_limits() else MOST_ROLLS):
                self.batch.give_up()
            self.throw()
            if self.has_choices and self.keeps:
                self.set_aside()
            if self.has_limits():
                self.follow_limits()
            else:
                self.take_effect()
            if self.goes_on:
                self.should_roll.ask_the_rest(self.count)
            self.move_on(tells_busts)

    def has_limits(self) -> Any:
        """Whether the player has. If so, `should_roll.row` holds them."""
        return self.room != NO_ROOM if self.limits else False

    def begin(self) -> None:
        batch = self.batch
        for lanes in vectors(self.count):
            score, rival, busts = self.score[lanes], self.rival[lanes], self.busts[lanes]
            if self.has_limits():
                limits = self.limits.cells[self.limits.cell_of(self.room, score, rival)]
                self.should_roll.row[lanes] = limits
                continue
            self.gap[lanes] = batch.need(rival) - score
            if self.has_least:
                self.least[lanes] = where(score > 0, batch.least, batch.least_at_first)
            if self.has_nodes:
                self.node[lanes], self.hot_dice[lanes] = self.throws.start, 0
            if self.goes_on:
                self.should_roll.row[lanes] = self.should_roll.row_of(score, rival, busts)
            if self.has_choices and self.keeps:
                self.keep.row[lanes] = self.keep.row_of(score, rival, busts)

    def put_question(self) -> None:
        """Ask the question that opens every turn. Its answer only picks the node."""
        choose, start = self.choose, self.throws.start
        offer = self.throws.question[start]
        is_asked = choose.turn_to(self.slot) & (offer < self.throws.choices)
        for lanes in vectors(self.count):
            row = choose.row_of(self.score[lanes], self.rival[lanes], self.busts[lanes])
            would_lead = self.gap[lanes] <= 0
            cell = choose.cell_of(row + choose.offer.at(offer), spread(0), would_lead, start, 0)
            choose.cell[lanes], self.offer[lanes] = where(-is_asked, cell, _FIRST_CHOICE), offer
        self.find_choices(choose)
        before = self.throws.first_option[offer] - _FIRST_CHOICE
        for lanes in vectors(self.count):
            self.node[lanes] = self.throws.node[choose.found[lanes] + before]

    def find_choices(self, question: Question) -> None:
        for lanes in vectors(self.count):
            question.look_up(lanes)
        question.ask_the_rest(self.count)
        question.found[lanes_from(self.count)] = _FIRST_CHOICE

    def throw(self) -> None:
        dice, start, few = self.dice, self.throws.start, lanes_from(1)
        address = turn_address(self.batch.seat, self.batch.turn_number)
        outcomes, first = spread(dice.outcomes[start]), spread(dice.starts[start])
        for lanes in vectors(self.count):
            low, high = self.key_low[lanes], self.key_high[lanes]
            if self.has_nodes and self.throws.is_classic:  # its nodes fit a vector
                node = self.node[lanes] - 1
                outcomes, first = pick(dice.outcomes[few], node), pick(dice.starts[few], node)
            elif self.has_nodes and (self.has_question or self.rolls > 1):
                outcomes, first, _, _ = self.effects.hands[self.node[lanes]]
            bits = roll_bits(low, high, address, self.rolls)
            self.roll[lanes] = first + high_product(bits, outcomes)
            if dice.is_by_throw:
                rest = bits * outcomes
                if dice.is_fine:
                    rest = fine_bits(low, high, address, self.rolls)
                self.rest[lanes] = rest >> 1
        if dice.is_by_throw:
            self.take_aliases()

    def take_aliases(self) -> None:
        for lanes in vectors(self.count):
            threshold, alias, option, other = self.effects.aliases[self.roll[lanes]]
            stands = self.rest[lanes] < threshold
            self.roll[lanes] = where(stands, self.roll[lanes], alias)
            self.option[lanes] = where(stands, option, other)

    def set_aside(self) -> None:
        keep, after = self.keep, self.keep.after(spread(self.rolls))
        for lanes in vectors(self.count):
            offer, self.option[lanes], _, _ = self.effects.offers[self.roll[lanes]]
            total, row = banked(self.so_far[lanes]), keep.row[lanes] + after + keep.offer.at(offer)
            cell = keep.cell_of(row, total, self.would_lead(lanes, total), self.node[lanes], 0)
            has_choice = (offer > WIPES) & (offer < self.throws.choices)
            keep.cell[lanes], self.offer[lanes] = where(has_choice, cell, _FIRST_CHOICE), offer
        self.find_choices(keep)
        for lanes in vectors(self.count):
            self.option[lanes] += keep.found[lanes] - _FIRST_CHOICE

    def take_effect(self) -> None:
        """Add what each roll gives, and find what follows."""
        should_roll, largest = self.should_roll, spread(0)
        after = should_roll.after(spread(self.rolls))
        effects, numbers = self.effects.usual, self.roll
        if self.dice.is_by_throw or (self.has_choices and self.keeps):
            effects, numbers = self.effects.by_option, self.option
        for lanes in vectors(self.count):
            points, node, follows, hot_dice = effects[numbers[lanes]]
            self.so_far[lanes] = so_far = self.so_far[lanes] + ending_of(0, points, 0)
            total = banked(so_far)
            largest = max(largest, total)
            if self.has_nodes and self.has_handicap:  # it sees the position before a bust
                node = where(follows < BUSTS_OUT, node, self.node[lanes])
                hot_dice = where(follows < BUSTS_OUT, hot_dice, self.hot_dice[lanes])
            if self.has_nodes:
                self.node[lanes], self.hot_dice[lanes] = node, hot_dice
            if self.has_least:  # a choice becomes a roll, and a bank a bust
                is_too_little = (total < self.least[lanes]) & (follows < ROLLS_ON)
                follows += where(is_too_little, ROLLS_ON, 0)
            if self.goes_on:
                row, would_lead = should_roll.row[lanes] + after, self.would_lead(lanes, total)
                cell = should_roll.cell_of(row, total, would_lead, node, hot_dice)
                should_roll.cell[lanes] = where(follows == UNKNOWN, cell, follows)
            else:
                should_roll.found[lanes] = follows
        if as_bits(largest > self.largest_total):
            self.batch.give_up()
        if self.goes_on:
            for lanes in vectors(self.count):
                should_roll.look_up(lanes)

    def follow_limits(self) -> None:
        """As `take_effect`, with nothing to look up but the roll."""
        for lanes in vectors(self.count):
            effect = self.effects.brief[self.roll[lanes]]
            follows, limits = rolls_of(effect), self.should_roll.row[lanes]
            self.so_far[lanes] = so_far = self.so_far[lanes] + effect - follows
            total = banked(so_far)
            known = where(total < known_to(limits), BANKS, UNKNOWN)
            known = where(total < banks_from(limits), ROLLS_ON, known)
            self.should_roll.note(lanes, where(follows == UNKNOWN, known, follows))

    def would_lead(self, lanes: Any, total: Any) -> Any:
        return self.batch.in_units(total) >= self.gap[lanes]

    def ask(self, lane: int) -> Any:
        turn, question = self.host.turn, self.asker.question
        turn.rolls, game, total = self.rolls, game_of(self.so_far[lane]), banked(self.so_far[lane])
        if self.has_nodes:
            hot_dice = self.hot_dice[lane] if question == SHOULD_ROLL else 0
            self.asker.show_dice(self.node[lane], hot_dice)
        if self.has_choices or self.has_question:
            turn._offer = self.offer[lane]
        if self.asker.reads_all:
            turn._throw = 0 if question == CHOOSE else self.throws.thrown[self.roll[lane]]
        if self.has_limits():
            return self.limits.ask(self.room, game, total)
        return self.asker.ask(game, total)

    def move_on(self, tells_busts: bool) -> None:
        """Count the turns that end, and pack the others."""
        found, ended, banks, wipes, left = self.should_roll.found, 0, 0, 0, 0
        found[lanes_from(self.count)] = UNKNOWN
        if self.has_nodes and self.has_handicap:
            self.hand_back_dice()
        for lanes in vectors(self.count):
            follows = found[lanes]
            bank, wipe = as_bits(follows == BANKS), as_bits(follows == WIPES_OUT)
            ends = bank | as_bits(follows >= (BUSTS_OUT if tells_busts else WIPES_OUT))
            ending = self.so_far[lanes] + ending_of(outcome_after(follows), 0, 0)
            self.ended[lanes_from(ended)] = only(ends, ending)
            ended += count_bits(ends)
            banks, wipes = banks + count_bits(bank), wipes + count_bits(wipe)
            if self.goes_on:
                left += self.pack(lanes, lanes_from(left), as_bits(follows == ROLLS_ON))
        for index in range(ended):
            game = game_of(self.ended[index])
            self.batch.ending[game] = self.ended[index] - game + self.rolls
        counter, entrant = self.host.counter, self.host.entrants[self.slot]
        counter.count_turns(entrant, BANKED, self.rolls, banks)
        counter.count_turns(entrant, WIPED, self.rolls, wipes)
        counter.count_turns(entrant, BUST, self.rolls, self.count - left - banks - wipes)
        self.count = left

    def hand_back_dice(self) -> None:
        for lane in range(self.count):
            game = game_of(self.so_far[lane])
            self.batch.node[game], self.batch.hot_dice[game] = self.node[lane], self.hot_dice[lane]

    def pack(self, lanes: Any, to: Any, bits: int) -> Any:
        for column in (self.so_far, self.key_low, self.key_high, self.should_roll.row):
            column[to] = only(bits, column[lanes])
        if not self.has_limits():
            self.gap[to] = only(bits, self.gap[lanes])
        if self.has_nodes:
            self.node[to] = only(bits, self.node[lanes])
        if self.has_nodes and self.has_handicap:
            self.hot_dice[to] = only(bits, self.hot_dice[lanes])
        if self.has_least:
            self.least[to] = only(bits, self.least[lanes])
        if self.has_choices and self.keeps:
            self.keep.row[to] = only(bits, self.keep.row[lanes])
        return count_bits(bits)

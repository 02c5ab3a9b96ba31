"""The kernel that plays thousands of games of a race in step: one seat's turn in all of them at once.

One game at a time is bound by mispredicted branches. Here each pass over the games is a loop of
vectors, after which those that roll on are packed together. It restates the rules of `games.race`,
and a property test holds both kernels to them. All but `__init__` is compiled.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.compiler.intrinsics import (
    array_at,
    as_bits,
    count_bits,
    gather,
    high_product,
    lane_numbers,
    load,
    lowest_bit,
    packed,
    pick,
    spread,
    store,
    where,
)
from simulator.compiler.trusted import WIDTH
from simulator.engine import grids as axis
from simulator.engine.deals import slot_at
from simulator.engine.grids import FIELDS, LENGTH, STRIDE, score_unit
from simulator.engine.heartbeat import BEATS, ENTRANT, GAME, NO_ONE, SPAN
from simulator.engine.scalar import HANDICAP_SLOT
from simulator.games.dice import roll_bits, turn_address
from simulator.games.families import NO_POINTS
from simulator.games.race import BANKED, BUST, NOBODY, WIPED, RaceRules, closing_seat, handicapped
from simulator.games.table import KEEP, MAX_PLAYERS, ON_BANK, ON_BUST, SHOULD_ROLL
from simulator.games.throws import WIPES, Throws
from simulator.games.turn import first_draw

BATCH = 2048
_ROOM = BATCH + 3 * WIDTH  # passes run past the last game, to the end of its vector

# What each game has, until it is over. `NUMBER` is its place in the batch, and -1 once it is over.
NUMBER, ORDER, KEY_LOW, KEY_HIGH, NEED, LEADER, FIRST_ACROSS, CLOSING = range(8)
CROSSED_AT, CATCHES, SCORES = range(8, 11)
# What it has for one turn.
RIVAL, GAIN = SCORES + MAX_PLAYERS, SCORES + MAX_PLAYERS + 1
# What each turn has that is still rolling. `GAP` is the total that would lead.
TAG, TOTAL, LOW, HIGH, GAP, ROLL_ROW, KEEP_ROW, ROLL, CELL, ROLLS = range(10)
# What is known of each player and question.
CELLS, COVERS = range(2)
FIRST_STATE, STATES, STATE_WORDS = range(3)

# An option's effect is its points above a byte. A tag has that byte too, below its game.
DICE_LEFT, HOT_DICE, BYTE, GAME_BITS = 15, 16, 255, 4095
ASKS, GOES_ON, WIPES_OUT, BANKS, NOT_IN_YET = 5, 6, 7, 30, 31  # the numbers of bits
_OFF_THE_GRID = -(2**29)
_LARGEST = 2**29


def has(words: Any, bit: int) -> Any:
    """A mask, as far as the sign goes, which is all that `where` and `as_bits` look at."""
    return words << 31 - bit


def _effects(throws: Throws) -> NDArray[Any]:
    """By option, after one each for a bust and a wipe."""
    goes_on = throws.dice_left > 0
    flags = goes_on << GOES_ON | (goes_on & ~throws.must_roll) << ASKS | throws.hot_dice * HOT_DICE
    options = (throws.points // throws.step).astype(np.uint32) << 8 | flags | throws.dice_left
    return np.array([0, 1 << WIPES_OUT, *options]).astype(np.int32)


class Lanes:
    def __init__(self, table: Any, rules: RaceRules) -> None:
        self.table, self.host, self.players = table, table.host, table.players
        self.throws = throws = rules._throws
        self.dice, self.has_handicap = throws.dice, bool(rules._handicap)
        self.has_choices = throws.choices > WIPES + 1
        self.unit, self.step = score_unit(rules, table.players), throws.step
        self.ratio, self.is_scaled = self.step // self.unit, self.step != self.unit
        self.line = -(-rules.finish_line // self.unit)
        self.least = -(-rules.least_bank // self.step)
        self.least_at_first = max(self.least, -(-rules.entry // self.step))
        self.has_least = self.least_at_first > 1
        self.effects = _effects(throws)
        self.first_effects = np.array([0, 1, *throws.first_option[2:] + 2], np.int32)
        self.usual_effects = self.effects[self.first_effects[throws.offers]]

        self.games = np.zeros((GAIN + 1, _ROOM), np.int32)
        self.rolling, self.ended = np.zeros((2, ROLLS + 1, _ROOM), np.int32)
        self.deals = np.zeros((BATCH, 3), np.int64)  # by number: the block and the keys to luck
        self.spill = np.zeros((6, WIDTH), np.int32)
        self.grids = np.zeros((HANDICAP_SLOT + 1, 2, 2), np.int64)
        self.axes = np.zeros((HANDICAP_SLOT + 1, 2, len(FIELDS), 2), np.int32)
        self.states = np.zeros((HANDICAP_SLOT + 1, 3), np.int64)
        self.first = self.count = self.playing = self.seat = self.turn_number = self.turns = 0

    def play(self, first: int, last: int, batch: int) -> int:
        start = first
        while start < last:
            self.deal(start, min(batch, last - start))
            while self.playing:
                self.play_turn()
                self.settle(start - first)
                if 8 * self.playing < 7 * self.count:
                    self.close_ranks()
            start += batch
        return 0

    def deal(self, first: int, count: int) -> None:
        games, deals = self.games, self.host.deals
        self.host.heartbeat[GAME], self.host.heartbeat[SPAN] = first, count
        self.first, self.count, self.playing = first, count, count
        self.seat, self.turn_number, self.turns = self.players - 1, 0, 0
        # Games with one seat order lie together, so that most vectors have one bot in a seat.
        game, rotation, each, longer = 0, 0, count // deals.rotations, count % deals.rotations
        for number in range(count):
            deals.open(first + number)
            games[NUMBER, game], games[ORDER, game] = number, deals.order
            games[KEY_LOW, game], games[KEY_HIGH, game] = deals.key_low, deals.key_high
            deal = self.deals[number]
            deal[0], deal[1], deal[2] = deals.block, deals.luck_low, deals.luck_high
            game, rotation = game + each + (rotation < longer), rotation + 1
            if rotation == deals.rotations:
                game, rotation = game - count + 1, 0
        store(games[NUMBER], count, -1)
        for game in range(0, count, WIDTH):
            store(games[NEED], game, self.line)
            store(games[CLOSING], game, NOBODY)
            store(games[CROSSED_AT], game, 0)
            store(games[CATCHES], game, 0)
            store(games[GAIN], game, 0)
        for slot in range(self.players):
            score = self.table.starts[slot] // self.unit
            for game in range(0, count, WIDTH):
                store(games[SCORES + slot], game, score)
            self.start_states(slot, count)

    def start_states(self, slot: int, count: int) -> None:
        words, states = self.states[slot, STATE_WORDS], array_at(self.states[slot, STATES], "int64")
        for number in range(count if words else 0):
            for word in range(words):
                states[number * words + word] = array_at(self.states[slot, FIRST_STATE], "int64")[
                    word
                ]

    def play_turn(self) -> None:
        """The next seat's, in every game. It leaves what each score gains."""
        games, self.seat = self.games, self.table.after(self.seat)
        self.turn_number += self.seat == 0
        self.turns += 1
        self.host.heartbeat[BEATS] += 1
        rival = self.table.after(self.seat)
        for game in range(0, self.count, WIDTH):
            store(games[RIVAL], game, load(games[SCORES + rival], game))
        for _ in range(self.players - 2):
            rival = self.table.after(rival)
            for game in range(0, self.count, WIDTH):
                best = max(load(games[RIVAL], game), load(games[SCORES + rival], game))
                store(games[RIVAL], game, best)
        for slot in range(self.players):
            keeps = self.has_choices and self.host.calls[slot, KEEP, 0] != 0
            count, ended, rolls = self.begin(slot, keeps), 0, 0
            while count:
                rolls += 1
                self.throw(count, rolls)
                if keeps:
                    self.choose(slot, count, rolls)
                self.score(slot, count, rolls, keeps)
                count, ended = self.decide(slot, count, ended, rolls, keeps)
            self.hand_in(slot, ended)

    def begin(self, slot: int, keeps: bool) -> int:
        """Line up the games in which this slot has the turn. Returns how many."""
        games, rolling, count = self.games, self.rolling, 0
        for game in range(0, self.count, WIDTH):
            is_its = slot_at(load(games[ORDER], game), self.seat) == slot
            bits = as_bits(is_its & ~load(games[NUMBER], game))
            if not bits:
                continue
            score, need = load(games[SCORES + self.seat], game), load(games[NEED], game)
            tag = lane_numbers() + game << 8 | self.dice.most
            if self.has_least:
                tag |= (score == 0) << NOT_IN_YET
            store(rolling[TAG], count, packed(tag, bits))
            store(rolling[TOTAL], count, 0)
            store(rolling[LOW], count, packed(load(games[KEY_LOW], game), bits))
            store(rolling[HIGH], count, packed(load(games[KEY_HIGH], game), bits))
            store(rolling[GAP], count, packed(need - score, bits))
            rival = load(games[RIVAL], game)
            row = self.row(self.axes[slot, SHOULD_ROLL], score, rival, need)
            store(rolling[ROLL_ROW], count, packed(row, bits))
            if keeps:
                row = self.row(self.axes[slot, KEEP], score, rival, need)
                store(rolling[KEEP_ROW], count, packed(row, bits))
            count += count_bits(bits)
        return count

    def row(self, axes: Any, score: Any, rival: Any, need: Any) -> Any:
        """The part of a cell's number that holds for a whole turn."""
        beyond = need - self.line
        row = score * axes[axis.SCORE, STRIDE] + rival * axes[axis.BEST_RIVAL, STRIDE]
        row += beyond * axes[axis.NEED, STRIDE] + (
            (rival >= self.line) & axes[axis.CHASING, STRIDE]
        )
        row += (
            self.seat * axes[axis.SEAT, STRIDE] + self.turn_number * axes[axis.TURN_NUMBER, STRIDE]
        )
        fits = (score < axes[axis.SCORE, LENGTH]) & (rival < axes[axis.BEST_RIVAL, LENGTH])
        fits &= (beyond < axes[axis.NEED, LENGTH]) & -(
            self.turn_number < axes[axis.TURN_NUMBER, LENGTH]
        )
        return where(fits, row + 1, _OFF_THE_GRID)

    def cell(self, axes: Any, row: Any, tag: Any, total: Any, gap: Any, rolls: Any) -> Any:
        """Its number, or 0 for a position that is off the grid."""
        cell = row + (total & -axes[axis.TOTAL, STRIDE]) + rolls * axes[axis.ROLLS, STRIDE]
        cell += (self.in_units(total) >= gap) & axes[axis.WOULD_LEAD, STRIDE]
        if self.throws.sets_aside:
            cell += (tag & DICE_LEFT) * axes[axis.DICE_LEFT, STRIDE]
            cell += (tag & HOT_DICE != 0) & axes[axis.HOT_DICE, STRIDE]
        fits = (total < axes[axis.TOTAL, LENGTH]) & (spread(rolls) < axes[axis.ROLLS, LENGTH])
        return max(cell, 0) & fits

    def in_units(self, total: Any) -> Any:
        return total * self.ratio if self.is_scaled else total

    def throw(self, count: int, rolls: int) -> None:
        rolling, dice, turn = self.rolling, self.dice, turn_address(self.seat, self.turn_number)
        for lane in range(0, count, WIDTH):
            bits = roll_bits(load(rolling[LOW], lane), load(rolling[HIGH], lane), turn, rolls)
            outcomes, start = spread(dice.outcomes[dice.most]), spread(dice.starts[dice.most])
            if self.throws.sets_aside:
                thrown = load(rolling[TAG], lane) - 1
                outcomes, start = (
                    pick(load(dice.outcomes, 1), thrown),
                    pick(load(dice.starts, 1), thrown),
                )
            roll = start + high_product(bits, outcomes)
            if dice.is_by_throw:
                roll = min(roll, len(dice.aliases) - 1)
                stands = bits * outcomes >> 1 < gather(dice.thresholds, roll)
                roll = where(stands, roll, start + gather(dice.aliases, roll))
            store(rolling[ROLL], lane, roll & (lane_numbers() < count - lane))

    def choose(self, slot: int, count: int, rolls: int) -> None:
        """Put the number of an option in place of each roll."""
        rolling, axes = self.rolling, self.axes[slot, KEEP]
        for lane in range(0, count, WIDTH):
            offer = gather(self.throws.offers, load(rolling[ROLL], lane))
            tag, total = load(rolling[TAG], lane) & ~HOT_DICE, load(rolling[TOTAL], lane)
            cell = self.cell(
                axes, load(rolling[KEEP_ROW], lane), tag, total, load(rolling[GAP], lane), rolls
            )
            asked = (
                (offer > WIPES) & (offer < self.throws.choices) & (lane_numbers() < count - lane)
            )
            cell += (cell > 0) & offer * axes[axis.OFFER, STRIDE]
            store(rolling[ROLL], lane, offer)
            store(rolling[CELL], lane, where(asked, cell, -1))
        for lane in range(0, count, WIDTH):
            offer, cell = load(rolling[ROLL], lane), load(rolling[CELL], lane)
            tag, total = load(rolling[TAG], lane) & ~HOT_DICE, load(rolling[TOTAL], lane)
            choice = self.look_up(slot, KEEP, "uint8", cell, tag, total, rolls, offer)
            store(rolling[ROLL], lane, gather(self.first_effects, offer) + max(choice, 0))

    def score(self, slot: int, count: int, rolls: int, keeps: bool) -> None:
        """Take each roll's effect, and find the cell of the decision after it, or -1 for none."""
        rolling, axes, largest = self.rolling, self.axes[slot, SHOULD_ROLL], spread(0)
        effects = self.effects
        if not keeps:
            effects = self.usual_effects
        for lane in range(0, count, WIDTH):
            effect = gather(effects, load(rolling[ROLL], lane)) & (lane_numbers() < count - lane)
            before, total = load(rolling[TAG], lane), load(rolling[TOTAL], lane) + (effect >> 8)
            scores = effect >> 8 != 0
            tag = before & ~BYTE | effect & BYTE
            if self.has_handicap:  # which sees the dice as they were before a bust
                tag |= ~scores & before & (DICE_LEFT | HOT_DICE)
            may_bank = scores
            if self.has_least:
                may_bank &= total >= where(tag, self.least_at_first, self.least)
            cell = self.cell(
                axes, load(rolling[ROLL_ROW], lane), tag, total, load(rolling[GAP], lane), rolls
            )
            store(rolling[TAG], lane, tag)
            store(rolling[TOTAL], lane, total)
            store(rolling[ROLL], lane, may_bank)
            store(rolling[CELL], lane, where(has(effect, ASKS) & may_bank, cell, -1))
            largest = max(largest, total & scores)
        if as_bits(largest > _LARGEST // self.ratio):
            self.give_up()

    def decide(self, slot: int, count: int, ended: int, rolls: int, keeps: bool) -> tuple[int, int]:
        """Keep the turns that roll on, and list those that change a score. Returns both counts."""
        rolling, left, banked, wiped = self.rolling, 0, 0, 0
        for lane in range(0, count, WIDTH):
            tag, total = load(rolling[TAG], lane), load(rolling[TOTAL], lane)
            answer = self.look_up(
                slot, SHOULD_ROLL, "uint8", load(rolling[CELL], lane), tag, total, rolls, 0
            )
            goes_on = has(tag, GOES_ON) & (answer != 0)
            banks = load(rolling[ROLL], lane) & ~goes_on
            bits, bank_bits, wipe_bits = (
                as_bits(goes_on),
                as_bits(banks),
                as_bits(has(tag, WIPES_OUT)),
            )
            ends = bank_bits | wipe_bits
            if self.has_handicap:
                ends = as_bits(~goes_on & (lane_numbers() < count - lane))
                store(self.ended[ROLLS], ended, rolls)
            store(self.ended[TAG], ended, packed(tag | where(banks, 1 << BANKS, 0), ends))
            store(self.ended[TOTAL], ended, packed(total, ends))
            store(rolling[TAG], left, packed(tag, bits))
            store(rolling[TOTAL], left, packed(total, bits))
            for column in (LOW, HIGH, GAP, ROLL_ROW):
                store(rolling[column], left, packed(load(rolling[column], lane), bits))
            if keeps:
                store(rolling[KEEP_ROW], left, packed(load(rolling[KEEP_ROW], lane), bits))
            left, ended = left + count_bits(bits), ended + count_bits(ends)
            banked, wiped = banked + count_bits(bank_bits), wiped + count_bits(wipe_bits)
        counter, entrant = self.host.counter, self.host.entrants[slot]
        counter.count_turns(entrant, BANKED, rolls, banked)
        counter.count_turns(entrant, WIPED, rolls, wiped)
        counter.count_turns(entrant, BUST, rolls, count - left - banked - wiped)
        return left, ended

    def hand_in(self, slot: int, count: int) -> None:
        """From the turns that ended to what their games' scores gain."""
        games, ended = self.games, self.ended
        for lane in range(count if self.first < self.host.mapped_games else 0):
            game = ended[TAG, lane] >> 8 & GAME_BITS
            if (
                ended[TAG, lane] >> BANKS & 1
                and self.first + games[NUMBER, game] < self.host.mapped_games
            ):
                score, rival = (
                    games[SCORES + self.seat, game] * self.unit,
                    games[RIVAL, game] * self.unit,
                )
                self.host.counter.count_bank(
                    self.host.entrants[slot], score, rival, ended[TOTAL, lane] * self.step
                )
        for lane in range(0, count, WIDTH):
            tag, total = load(ended[TAG], lane), load(ended[TOTAL], lane)
            gain = self.in_units(total)
            if self.has_handicap:
                gain = self.handicap(
                    tag, total, load(ended[ROLLS], lane), lane_numbers() < count - lane
                )
            store(ended[TOTAL], lane, where(has(tag, WIPES_OUT), -2 * _LARGEST, gain))
        for lane in range(count):
            games[GAIN, ended[TAG, lane] >> 8 & GAME_BITS] = ended[TOTAL, lane]

    def handicap(self, tag: Any, total: Any, rolls: Any, is_real: Any) -> Any:
        games, game = self.games, tag >> 8 & GAME_BITS & is_real
        score, need = gather(games[SCORES + self.seat], game), gather(games[NEED], game)
        rival, banks = gather(games[RIVAL], game), has(tag, BANKS)
        gain = where(banks, self.in_units(total), 0)
        rolls -= where(banks, 0, min(tag & DICE_LEFT, 1))
        for question in (ON_BANK, ON_BUST):
            if self.host.has_handicap(question):
                axes = self.axes[HANDICAP_SLOT, question]
                asked = (
                    banks & (score + gain < need)
                    if question == ON_BANK
                    else ~banks & ~has(tag, WIPES_OUT)
                )
                cell = self.cell(
                    axes, self.row(axes, score, rival, need), tag, total, need - score, rolls
                )
                cell = where(asked & is_real, cell, -1)
                points = (
                    self.look_up(HANDICAP_SLOT, question, "int32", cell, tag, total, rolls, 0)
                    - NO_POINTS
                )
                gain = where(asked & is_real, handicapped(score, points, need) - score, gain)
        return gain

    def look_up(
        self,
        slot: int,
        question: int,
        dtype: str,
        cell: Any,
        tag: Any,
        total: Any,
        rolls: Any,
        offer: Any,
    ) -> Any:
        """The answers in the cells, and -1 where the cell is -1."""
        cells, spill = array_at(self.grids[slot, question, CELLS], dtype), self.spill
        found = gather(cells, max(cell, 0))
        missing = as_bits((found == 0) & ~cell)
        if missing:
            store(spill[0], 0, found)
            store(spill[1], 0, cell)
            store(spill[2], 0, tag)
            store(spill[3], 0, total)
            store(spill[4], 0, rolls)
            store(spill[5], 0, offer)
            while missing:
                lane, missing = lowest_bit(missing), missing & missing - 1
                answer = self.ask(
                    slot, question, spill[2, lane], spill[3, lane], spill[4, lane], spill[5, lane]
                )
                spill[0, lane], covers = answer + 1, self.grids[slot, question, COVERS]
                if covers and spill[1, lane] and not self.host.turn._reads & ~covers:
                    cells[spill[1, lane]] = answer + 1
            found = load(spill[0], 0)
        return found - 1

    def ask(self, slot: int, question: int, tag: int, total: int, rolls: int, offer: int) -> Any:
        games, turn, game, seat = self.games, self.host.turn, tag >> 8 & GAME_BITS, self.seat
        number, rival = games[NUMBER, game], seat
        turn.score, turn.total = games[SCORES + seat, game] * self.unit, total * self.step
        turn.best_rival = games[RIVAL, game] * self.unit
        turn.chasing = turn.best_rival >= self.table.finish_line
        turn.need = turn.best_rival + self.table.margin if turn.chasing else self.table.finish_line
        turn.would_lead = turn.score + turn.total >= turn.need
        turn.seat, turn.turn_number, turn.players = seat + 1, self.turn_number, self.players
        turn.dice_left, turn.hot_dice = tag & DICE_LEFT, tag & HOT_DICE != 0
        turn.rolls, turn._offer, turn._reads = rolls, offer, 0
        turn._address = turn_address(seat, self.turn_number) + rolls
        turn._luck_low, turn._luck_high = self.deals[number, 1], self.deals[number, 2]
        turn._draws = first_draw(question)
        for place in range(self.players - 1):
            rival = self.table.after(rival)
            turn._rivals[place] = games[SCORES + rival, game] * self.unit
        state = self.states[slot, STATES] + 8 * number * self.states[slot, STATE_WORDS]
        return self.host.ask_slot(slot, question, state)

    def settle(self, first_row: int) -> None:
        games, table, seat = self.games, self.table, self.seat
        after = table.after(seat)
        for game in range(0, self.count, WIDTH):
            gain, need = load(games[GAIN], game), load(games[NEED], game)
            score = max(load(games[SCORES + seat], game) + gain, 0)
            store(games[SCORES + seat], game, score)
            store(games[GAIN], game, 0)
            leads, closing = (gain > 0) & (score >= need), load(games[CLOSING], game)
            chasing = closing != NOBODY
            first_across = where(chasing, load(games[FIRST_ACROSS], game), seat)
            closing = where(
                leads,
                closing_seat(table.catch_up, spread(after), first_across, spread(seat)),
                closing,
            )
            store(games[FIRST_ACROSS], game, first_across)
            store(games[CLOSING], game, closing)
            store(games[CATCHES], game, load(games[CATCHES], game) - (leads & chasing))
            store(
                games[CROSSED_AT], game, where(chasing, load(games[CROSSED_AT], game), self.turns)
            )
            store(games[LEADER], game, where(leads, seat, load(games[LEADER], game)))
            store(games[NEED], game, where(leads, score + table.margin, need))
        over = largest = 0
        for game in range(0, self.count, WIDTH):
            ends = (load(games[CLOSING], game) == after) | -(self.turns == table.max_turns)
            bits = as_bits(ends & ~load(games[NUMBER], game))
            store(self.ended[TAG], over, packed(lane_numbers() + game, bits))
            over += count_bits(bits)
            largest |= as_bits(load(games[NEED], game) > 2 * _LARGEST)
        if largest:
            self.give_up()
        for index in range(over):
            self.count_game(self.ended[TAG, index], first_row)
        self.playing -= over

    def count_game(self, game: int, first_row: int) -> None:
        games, table, deals = self.games, self.table, self.host.deals
        number, games[NUMBER, game] = games[NUMBER, game], -1
        deals.block, deals.order = self.deals[number, 0], games[ORDER, game]
        table.turns, table.extra_turns = self.turns, self.turns - games[CROSSED_AT, game]
        table.leader, table.first_across = games[LEADER, game], games[FIRST_ACROSS, game]
        table.catches, table.upset = games[CATCHES, game], False
        for seat in range(self.players):
            table.scores[seat] = games[SCORES + seat, game] * self.unit
        finished = games[CLOSING, game] == table.after(self.seat)
        if finished:
            table.place_players()
        self.host.counter.count_game(table, first_row + number, finished)

    def close_ranks(self) -> None:
        """Drop the games that are over. `NUMBER` goes last, since it says which those are."""
        games = self.games
        for column in range(SCORES + self.players - 1, -1, -1):
            left = 0
            for game in range(0, self.count, WIDTH):
                bits = as_bits(~load(games[NUMBER], game))
                store(games[column], left, packed(load(games[column], game), bits))
                left += count_bits(bits)
        self.count = self.playing
        store(games[NUMBER], self.count, -1)

    def give_up(self) -> None:
        """The numbers are too large for lanes."""
        self.host.heartbeat[ENTRANT] = NO_ONE
        raise OverflowError

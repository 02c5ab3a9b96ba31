"""The second kernel: many games of a race side by side, one roll in each at every step.

One game at a time is bound by mispredicted branches, and this has none. It restates the rules
of `games.race` with masks, and a property test holds it to them. All of it is compiled.
"""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.bots.players import ACROSS_LANES
from simulator.engine.counts import LONGEST_TURN, OUTCOME_ROWS
from simulator.engine.dealer import Dealer
from simulator.engine.deals import slot_at
from simulator.engine.watch import BEATS
from simulator.games.dice import OUTCOMES, bits, turn_address
from simulator.games.game import RollBook, RollEffect
from simulator.games.lane import Lane
from simulator.games.race import BANKED, BUST, NOBODY, WIPED, closing_seat
from simulator.games.table import MAX_PLAYERS
from simulator.games.turn import new_position
from simulator.native.entry import FAILED
from simulator.native.layout import LANE_BITS, LANES, ROW_BYTES, WORD
from simulator.native.structs import call, one_lane, row, set_row, some_lanes
from simulator.native.vectors import WIDTH, as_bits, gather, high_product, pop_lowest, where

DICE_LEFT, HOT_DICE, MUST_ROLL, WIPES, POINTS_SHIFT = 7, 8, 16, 32, 8
_TURN_COUNTS = OUTCOME_ROWS * (LONGEST_TURN + 1)


def _packed(effect: RollEffect) -> int:
    flags = HOT_DICE * effect.hot_dice | MUST_ROLL * effect.must_roll | WIPES * effect.wipes
    return effect.points << POINTS_SHIFT | flags | effect.dice_left


def _effects(book: RollBook) -> NDArray[Any]:
    """Each roll's effect in one word, at 6 ** dice + roll."""
    effects = np.zeros(2 * OUTCOMES[book.dice], np.int32)
    for dice, rolls in book.effects.items():
        effects[OUTCOMES[dice] : 2 * OUTCOMES[dice]] = list(map(_packed, rolls))
    return effects


def _rows_of_lanes() -> Any:
    memory = np.zeros(ctypes.sizeof(Lane) // WORD * ROW_BYTES + ROW_BYTES, np.uint8)
    kind: Any = type(new_position(Lane, None))
    kind.lanes = WIDTH
    return kind.from_buffer(memory, -memory.ctypes.data % ROW_BYTES)


class Lanes:
    def __init__(self, dealer: Dealer, book: RollBook) -> None:
        self.dealer = dealer
        self.dice, self.entry, self.effects = book.dice, book.entry, _effects(book)
        self.turn_lengths = dealer.table.host.turn_lengths.reshape(-1, _TURN_COUNTS)
        self.turns_by_slot = np.zeros(MAX_PLAYERS * _TURN_COUNTS, np.int64)
        self.games = _rows_of_lanes()

    def play(self, first: int, last: int) -> int:
        dealt = playing = min(LANES, last - first)
        self.clear()
        for lane in range(dealt):
            self.deal(lane, first, lane)
        while playing:
            over = self.step()
            while over:
                lane, over = pop_lowest(over)
                self.count_game(lane)
                if first + dealt < last:
                    self.deal(lane, first, dealt)
                    dealt += 1
                else:
                    playing -= 1
        self.hand_in_turns()
        return 0

    def step(self) -> Any:
        """One roll in every game. Returns a bit for each game that is then over."""
        # Two short loops overlap in the processor better than one long one.
        for lane in range(0, LANES, WIDTH):
            self.roll(some_lanes(self.games, lane))
        for lane in range(0, LANES, WIDTH):
            self.score(some_lanes(self.games, lane))
        self.ask()
        ended = over = np.uint64(0)
        for lane in range(0, LANES, WIDTH):
            games = some_lanes(self.games, lane)
            if as_bits(games.answer == FAILED):
                raise RuntimeError
            ends = (games.answer == 0) & (games.playing != 0)
            ended |= as_bits(ends) << np.uint64(lane)
            over |= as_bits(self.settle(games, ends)) << np.uint64(lane)
        while ended:
            lane, ended = pop_lowest(ended)
            self.turns_by_slot[one_lane(self.games, lane).counter] += 1
        return over

    def clear(self) -> None:
        for lane in range(0, LANES, WIDTH):
            games = some_lanes(self.games, lane)
            games.playing = games.dice_left = games.total = games.need = games._draws = 0
        for index in range(self.dealer.table.players * _TURN_COUNTS):
            self.turns_by_slot[index] = 0

    def deal(self, lane: int, first: int, number: int) -> None:
        game, table = one_lane(self.games, lane), self.dealer.table
        deals = table.host.deals
        deals.open(first + number)
        game.game, game.block, game.order = number, deals.block, deals.order
        game.key_low, game.key_high = deals.key_low, deals.key_high
        game._luck_low, game._luck_high = deals.luck_low, deals.luck_high
        game.playing, game.chasing = True, False
        game.players, game.need, game.dice_left = table.players, table.finish_line, self.dice
        game.seat = game.turn_number = 1
        game._address = turn_address(0, 1)
        game.score = game.best_rival = game.total = game.rolls = 0
        game.turns = game.extra_turns = game.catches = 0
        game.closing = NOBODY
        for rival in range(table.players - 1):
            game._rivals[rival] = 0

    def roll(self, games: Any) -> None:
        games.rolls += 1
        games._address += 1
        dice = games.dice_left
        outcomes = where(dice & 1, 6, 1) * where(dice & 2, 36, 1) * where(dice & 4, 1296, 1)
        roll = high_product(bits(games.key_low, games.key_high, games._address), outcomes)
        games.roll = outcomes + roll

    def score(self, games: Any) -> None:
        games.effect = effect = gather(self.effects, games.roll)
        games.total += effect >> POINTS_SHIFT
        if as_bits((games.total | games.need) >> LANE_BITS):  # no score is above `need`
            raise OverflowError
        games.dice_left, games.hot_dice = effect & DICE_LEFT, effect & HOT_DICE
        goes_on = (effect & DICE_LEFT) != 0
        has_choice = (
            goes_on & self.may_bank(games) & (effect & MUST_ROLL == 0) & (games.playing != 0)
        )
        games.asked = where(has_choice, slot_at(games.order, games.seat - 1), -1)
        games.answer = goes_on & 1

    def may_bank(self, games: Any) -> Any:
        return (games.score > 0) | (games.total >= self.entry)

    def ask(self) -> None:
        host = self.dealer.table.host
        host.watch[BEATS] += 1
        for slot in range(self.dealer.table.players):
            function, state = host.calls[slot, ACROSS_LANES, 0], host.calls[slot, ACROSS_LANES, 1]
            call(function, state, self.games)
            for lane in range(0, LANES, WIDTH):
                games = some_lanes(self.games, lane)
                games.answer = where(games.asked == slot, games.said, games.answer)
                games._draws = 0

    def settle(self, games: Any, ends: Any) -> Any:
        """End the turns that `ends` marks. Returns a mask of the games that are over too."""
        table = self.dealer.table
        banks = ends & (games.effect >> POINTS_SHIFT != 0) & self.may_bank(games)
        wiped = games.effect & WIPES
        seat = games.seat - 1
        after = where(games.seat == table.players, 0, games.seat)
        score = where(banks, games.score + games.total, where(wiped, 0, games.score))
        outcome = where(banks, BANKED, where(wiped, WIPED, BUST))
        rolls = where(games.rolls > LONGEST_TURN, LONGEST_TURN, games.rolls)
        kind = slot_at(games.order, seat) * OUTCOME_ROWS + outcome
        games.counter = kind * (LONGEST_TURN + 1) + rolls
        # A mask is -1 where it holds, so subtracting it counts.
        games.turns -= ends
        games.extra_turns -= ends & games.chasing

        leads = banks & (score >= games.need)
        games.catches -= leads & games.chasing
        games.first_across = where(games.chasing, games.first_across, seat)
        games.leader = where(leads, seat, games.leader)
        closing = closing_seat(table.catch_up, after, games.first_across, seat)
        games.closing = where(leads, closing, games.closing)
        games.need = where(leads, score + table.margin, games.need)
        games.chasing |= leads

        self.pass_dice(games, ends, after, score)
        return ends & ((after == games.closing) | (games.turns == table.max_turns))

    def hand_in_turns(self) -> None:
        for index in range(self.dealer.table.players * _TURN_COUNTS):
            entrant = self.dealer.table.host.entrants[index // _TURN_COUNTS]
            self.turn_lengths[entrant, index % _TURN_COUNTS] += self.turns_by_slot[index]

    def pass_dice(self, games: Any, ends: Any, after: Any, score: Any) -> None:
        best_rival = games.best_rival & 0
        for place in range(self.dealer.table.players - 2, -1, -1):
            before = row(games._rivals, place)
            rival = where(ends, score, before)
            set_row(games._rivals, place, rival)
            best_rival, score = where(rival > best_rival, rival, best_rival), before
        games.score, games.best_rival = where(ends, score, games.score), best_rival
        games.turn_number -= ends & (after == 0)
        games.seat = where(ends, after + 1, games.seat)
        games._address = where(ends, turn_address(after, games.turn_number), games._address)
        games.total, games.rolls = where(ends, 0, games.total), where(ends, 0, games.rolls)
        games.dice_left = where(ends, self.dice, games.dice_left)

    def count_game(self, lane: int) -> None:
        game, table = one_lane(self.games, lane), self.dealer.table
        game.playing = False
        table.host.deals.block, table.host.deals.order = game.block, game.order
        table.turns, table.extra_turns, table.catches = game.turns, game.extra_turns, game.catches
        table.leader, table.first_across, table.upset = game.leader, game.first_across, False
        seat = game.seat - 1
        finished = seat == game.closing
        table.scores[seat] = game.score
        for rival in range(table.players - 1):
            seat = table.after(seat)
            table.scores[seat] = game._rivals[rival]
        if finished:
            table.place_players()
        self.dealer.count_game(game.game, finished)

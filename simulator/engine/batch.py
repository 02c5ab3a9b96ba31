"""Thousands of games of a race, each in a lane of some arrays. All but `__init__` is compiled.

Scores are counted in `unit`s, and turn totals in the throws' `step`s, which are `ratio` units each.
"""

import math
from typing import Any

import numpy as np

from simulator.compiler.intrinsics import array_at, lanes_from, spread, where
from simulator.compiler.layout import aligned
from simulator.compiler.trusted import WIDTH, vectors
from simulator.engine.deals import slot_at
from simulator.engine.endings import NO_CHANGE
from simulator.engine.grids import deepest_debt, score_unit
from simulator.engine.heartbeat import ENTRANT, NO_ONE, TABLE
from simulator.engine.scalar import SLOTS
from simulator.games.board import MAX_PLAYERS, SHOULD_ROLL
from simulator.games.dice import DICE_HIGH, DICE_LOW, LUCK_HIGH, LUCK_LOW, deal_word
from simulator.games.race import NOBODY, RaceRules

BATCH = 4096  # lanes
ROOM = BATCH + 3 * WIDTH  # a pass runs past the last lane, to the end of its vector
MOST_TABLES = 64  # that share a batch
STRIPE = 8192  # deals, which all tables play before any goes on
LARGEST_SCORE = 2**22  # so that a stripe's margins add up within a lane
NEVER = 2**30  # as a turn
TABLE_AT, ENTRANT_AT, FUNCTION_AT, STATE_AT, ROOM_AT = range(5)  # of a guest


def zeros(*shape: int) -> Any:
    return aligned(*shape, dtype=np.int32)


def columns(count: int) -> Any:
    return zeros(count, ROOM)


class Batch:
    """A deal has `width` lanes, one for each table and seat order.

    A table for two that plays alone takes its seat orders in turn, so that one bot has the dice.
    """

    def __init__(self, board: Any, rules: RaceRules) -> None:
        self.board, self.host, self.players = board, board.host, board.players
        self.unit, self.step = score_unit(rules, board.players), rules._throws.step
        self.ratio, self.is_scaled = self.step // self.unit, self.step != self.unit
        self.line = math.ceil(rules.finish_line / self.unit)
        self.debt = deepest_debt(rules, self.players)
        self.least = math.ceil(rules.least_bank / self.step)
        self.least_at_first = max(self.least, math.ceil(rules.entry / self.step))
        self.rotations = self.host.deals.rotations
        self.has_debts, self.is_shuffled = bool(self.debt), self.rotations > 2
        self.tables = 0  # that share the dice, or 0 for one that plays alone
        self.width = self.first_deal = self.count = 0  # the last is of the lanes
        self.turns = self.seat = self.turn_number = 0  # which are the same in all games

        # Each of these has a lane for each game. Deals are counted from `first_deal`.
        self.deal, self.table, self.rotation, self.order = columns(4)
        self.key_low, self.key_high, self.luck_low, self.luck_high = columns(4)
        self.scores = columns(MAX_PLAYERS + 1)  # by seat, and then the best rival's
        self.busts, self.best_rival = columns(MAX_PLAYERS), 0  # the latter is a row of `scores`
        self.ending, self.node, self.hot_dice = columns(3)  # only a handicap needs the last two
        self.last_turn, self.crossed_at, self.first_across, self.leader, self.catches = columns(5)
        self.last_ahead, self.leads, self.first_halfway = columns(3)
        # The vectors that have a game still going, by their first lanes.
        (self.going,), self.vectors_going = columns(1), 0

        # Where seats are shuffled, by seat and slot: the games in which that is who sits there.
        self.seated = np.zeros((MAX_PLAYERS, MAX_PLAYERS, ROOM // 2), np.int32)
        self.count_seated = np.zeros((MAX_PLAYERS, MAX_PLAYERS), np.int64)

        # By slot. A bot with state has so many words of it for each lane.
        self.first_state, self.states, self.state_words = np.zeros((3, SLOTS), np.int64)
        self.reads_all = np.zeros(SLOTS, np.int64)  # it may want its luck or its rivals
        # Who sits at the shared tables, by table and slot.
        self.guests = np.zeros((MOST_TABLES, 2, ROOM_AT + 1), np.int64)

    def begin(self, first: int, last: int, rotation: int) -> None:
        """Set these games up. A lane that has none of them is over from the start."""
        self.first_deal, skipped = first // self.rotations, first % self.rotations
        self.deal_out((last - 1) // self.rotations + 1 - self.first_deal, rotation)
        self.turns, self.seat, self.turn_number, self.vectors_going = 0, self.players - 1, 0, 0
        for games in vectors(self.count):
            number = self.deal[games] * self.rotations + self.rotation[games] - skipped
            is_game = (number >= 0) & (number < last - first) & (games < self.count)
            has_table = self.table[games] < max(self.tables, 1)
            self.last_turn[games] = where(is_game & has_table, NEVER, 0)
            self.leader[games] = self.first_across[games] = self.last_ahead[games] = NOBODY
            self.ending[games], self.first_halfway[games] = NO_CHANGE, self.board.starts_halfway
            self.catches[games] = self.leads[games] = 0
            self.going[self.vectors_going] = games.first
            self.vectors_going += 1
        for seat in range(self.players):
            start = self.board.starts[seat] // self.unit
            for games in vectors(self.count):
                self.scores[seat][games] = start
                if self.board.counts_busts:
                    self.busts[seat][games] = 0
            self.start_states(seat)
        if self.players > 2:
            for games in vectors(self.count):
                self.compare_scores(games)
        if self.is_shuffled:
            self.list_seats()

    def list_seats(self) -> None:
        for seat in range(self.players):
            for game in range(self.count):
                self.seated[seat, self.slot(game, seat), self.deal[game]] = game
            for slot in range(self.players):
                self.count_seated[seat, slot] = self.count // self.width

    def deal_out(self, count: int, rotation: int) -> None:
        """Give the lanes of so many deals their seats and dice. `rotation` is for one lane each."""
        deals, needs_luck = self.host.deals, 0
        self.count = count * self.width
        if self.width == 1:
            for games in vectors(count):
                self.deal[games], self.table[games], self.rotation[games] = games, 0, rotation
                self.order[games] = deals.rotated(deals.circle_of(0), rotation)
        else:
            for deal in range(count):
                self.seat_lanes(deal)
        for slot in range(SLOTS):
            needs_luck |= self.reads_all[slot]
        for games in vectors(self.count):
            self.key_low[games] = self.word_of(games, DICE_LOW)
            self.key_high[games] = self.word_of(games, DICE_HIGH)
            if needs_luck:
                self.luck_low[games] = self.word_of(games, LUCK_LOW)
                self.luck_high[games] = self.word_of(games, LUCK_HIGH)

    def seat_lanes(self, deal: int) -> None:
        circle = self.host.deals.circle_of(self.first_deal + deal)
        for lanes in vectors(self.width):
            games = lanes_from(deal * self.width + lanes.first)
            # Vectors cannot divide, but tables that share a batch have one rotation or two.
            table = spread(0) if self.is_shuffled else lanes >> self.rotations - 1
            self.rotation[games] = min(lanes - table * self.rotations, self.rotations - 1)
            self.deal[games], self.table[games] = deal, table
            self.order[games] = self.host.deals.rotated(circle, self.rotation[games])

    def sit_down(self, game: int) -> None:
        """Give the host this game's players, where tables share the batch."""
        if not self.tables:
            return
        for slot in range(2):
            guest, calls = self.guests[self.table[game], slot], self.host.calls[slot, SHOULD_ROLL]
            self.host.heartbeat[TABLE] = guest[TABLE_AT]
            self.host.entrants[slot] = guest[ENTRANT_AT]
            calls[0], calls[1] = guest[FUNCTION_AT], guest[STATE_AT]

    def word_of(self, games: Any, use: int) -> Any:
        return deal_word(self.host.deals.seed, self.first_deal, use, self.deal[games])

    def start_states(self, slot: int) -> None:
        words, states = self.state_words[slot], array_at(self.states[slot], "int64")
        if not words:
            return
        for game in range(self.count):
            for word in range(words):
                states[game * words + word] = array_at(self.first_state[slot], "int64")[word]

    def state_of(self, slot: int, game: int, usual: int) -> Any:
        """The address of a bot's state in a game, or the usual one if it keeps none."""
        address = self.states[slot] + 8 * self.state_words[slot] * game
        return address if self.states[slot] else usual

    def pass_the_dice(self) -> None:
        self.seat = self.board.after(self.seat)
        self.turns += 1
        if self.seat == 0:
            self.turn_number += 1
        self.best_rival = self.board.after(self.seat) if self.players == 2 else MAX_PLAYERS

    def compare_scores(self, games: Any) -> tuple[Any, Any]:
        """Find the next player's best rival. Returns who has the best score, and whether alone."""
        best, second, ahead = self.scores[0][games], spread(-NEVER), spread(0)
        for seat in range(1, self.players):
            score = self.scores[seat][games]
            ahead, second = where(score > best, seat, ahead), max(second, min(best, score))
            best = max(best, score)
        if self.players > 2:
            is_next_ahead = ahead == self.board.after(self.seat)
            self.scores[MAX_PLAYERS][games] = where(is_next_ahead, second, best)
        return ahead, best > second

    def number_of(self, game: int) -> Any:
        return (self.first_deal + self.deal[game]) * self.rotations + self.rotation[game]

    def is_going(self, games: Any) -> Any:
        return self.last_turn[games] >= self.turns

    def slot(self, games: Any, seat: int) -> Any:
        return slot_at(self.order[games], seat)

    def score(self, games: Any) -> Any:
        """Of the player who has the dice."""
        return self.scores[self.seat][games]

    def rival(self, games: Any) -> Any:
        return self.scores[self.best_rival][games]

    def need(self, best_rival: Any) -> Any:
        """For the player who has the dice, and so is not the leader."""
        return max(best_rival + self.board.catch_by, self.line)

    def least_for(self, score: int) -> int:
        """The least total that may be banked."""
        return self.least if score > 0 else self.least_at_first

    def in_units(self, total: Any) -> Any:
        return total * self.ratio if self.is_scaled else total

    def give_up(self) -> None:
        """The numbers are too large for lanes."""
        self.host.heartbeat[ENTRANT] = NO_ONE
        raise OverflowError

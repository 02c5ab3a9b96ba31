"""The kernel that plays thousands of games of a race in step: one seat's turn in all at once.

One game at a time is bound by mispredicted branches. This restates the rules of `games.race` for a
batch of games, and a property test holds both kernels to them. All but `__init__` is compiled.

A turn is rolled by `turns`, or by `shared` for many tables at once. Either gives each game an
`ending`, from which this settles the scores. `tally` counts the games once all are over.
"""

import math
from typing import Any

import numpy as np

from simulator.compiler.intrinsics import as_bits, count_bits, lanes_from, only, where
from simulator.compiler.trusted import WIDTH, vectors
from simulator.engine.asking import Asker
from simulator.engine.batch import LARGEST_SCORE, Batch, columns
from simulator.engine.deals import BLOCKS
from simulator.engine.endings import LARGEST_TOTAL, NO_CHANGE, banked, is_bank, is_wipe, total_of
from simulator.engine.grids import score_unit
from simulator.engine.heartbeat import BEATS, GAME, SPAN
from simulator.engine.limits import Limits, has_limits
from simulator.engine.repeats import Repeats
from simulator.engine.rulings import Rulings
from simulator.engine.shared import SharedTurns
from simulator.engine.tally import Tally
from simulator.engine.turns import Turns
from simulator.games.board import MAX_PLAYERS, QUESTIONS
from simulator.games.race import BUSTS_IN_A_ROW, NOBODY, RaceRules, closing_seat, penalized


def can_restate(rules: RaceRules, players: int) -> bool:
    """What lanes do not restate is left to the scalar kernel, which runs the rules themselves."""
    throws, race = rules._throws, rules._race
    if rules._goes_beyond("bust_limit", "bust_penalty", "lowest_score", "ties"):
        return False
    if rules.finish == "exact" or throws.rulings:
        return False
    if rules._handicap and (race.bust_limit or race.lowest_score or not throws.points.all()):
        return False
    # The only question opens the turn, and its answers only pick the dice.
    picks = (throws.must_roll != 0) & (throws.points == 0) & (throws.dice_left[throws.node] > 0)
    is_answer = throws.question[throws.source] > 0
    is_lost = throws.must_roll & throws.is_end[throws.node]
    if throws.question[throws.node].any() or (is_answer & ~picks).any() or is_lost.any():
        return False
    if max(race.bust_penalty, -race.lowest_score) // score_unit(rules, players) >= LARGEST_SCORE:
        return False
    return bool(
        throws.points.min() >= 0 and throws.points.max() // throws.step < LARGEST_TOTAL // 2
    )


def _sift(values: Any, marks: Any, count: int, into: Any) -> Any:
    """Copy those of so many values whose marks are not 0. Returns how many they are."""
    kept = 0
    for lanes in vectors(count):
        bits = as_bits((marks[lanes] != 0) & (lanes < count))
        into[lanes_from(kept)] = only(bits, values[lanes])
        kept += count_bits(bits)
    return kept


class Lanes:
    def __init__(self, board: Any, rules: RaceRules, entrants: int) -> None:
        self.board, self.host, self.players = board, board.host, board.players
        self.batch = batch = Batch(board, rules)
        self.asker, self.tally = Asker(batch), Tally(batch)
        is_simple = has_limits(rules, self.players, entrants)
        self.limits = limits = Limits(self.asker, rules, entrants) if is_simple else None
        self.turns, self.rulings = Turns(self.asker, rules, limits), Rulings(self.asker)
        self.shared: Any = None
        if limits and self.players == 2:
            self.shared = SharedTurns(limits, self.turns.effects)
        self.repeats = Repeats(self.turns)
        self.has_records = bool(len(self.host.counter.records))
        self.halfway, unit = math.ceil(board.halfway / batch.unit), batch.unit
        self.bust_penalty, self.lowest = board.bust_penalty // unit, board.lowest_score // unit
        self.leads, self.goes_on = columns(2)  # by vector going: a bit for each game
        self.listed, self.crossing, self.is_usual = columns(3)
        self.bot_states = np.zeros((MAX_PLAYERS, QUESTIONS), np.int64)

    def play(self, first: int, last: int, size: int, tables: int) -> int:
        """In batches of `size` lanes, at so many shared `tables`, or with 0 at the host's own."""
        batch, start = self.batch, first
        batch.tables, batch.width = tables, batch.rotations if batch.is_shuffled else 1
        if tables:
            batch.width = (tables * batch.rotations + WIDTH - 1) // WIDTH * WIDTH
        while start < last:
            stop = min((start // batch.rotations + size // batch.width) * batch.rotations, last)
            for rotation in range(batch.rotations if batch.width == 1 else 1):
                self.host.heartbeat[GAME], self.host.heartbeat[SPAN] = start, stop - start
                batch.begin(start, stop, rotation)
                if self.shared and tables and start == first:
                    self.shared.find_rooms()
                while batch.vectors_going and batch.turns < self.board.max_turns:
                    self.play_turn()
                self.count_games(first, last)
            start = stop
        self.tally.flush()
        if self.shared:
            self.shared.flush()
        return last - first

    def play_turn(self) -> None:
        """The next seat's, in every game."""
        batch = self.batch
        self.host.heartbeat[BEATS] += 1
        batch.pass_the_dice()
        if self.shared and batch.tables:
            self.shared.play()
        else:
            # One call, in a loop that is not unrolled, so that a turn is compiled only once.
            first = 0 if batch.is_shuffled else batch.slot(0, batch.seat)
            for slot in range(first, self.players if batch.is_shuffled else first + 1):
                self.play_for(slot)
        if batch.first_deal * batch.rotations < self.host.mapped_games:
            self.map_banks()
        if self.turns.has_handicap:
            self.rulings.apply()
        self.settle()

    def play_for(self, slot: int) -> None:
        batch = self.batch
        if batch.is_shuffled:
            self.join_scattered(slot)
        elif self.repeats.are_noted(slot):
            self.repeats.play(slot)
        else:
            for games in vectors(batch.vectors_going, batch.going):
                self.turns.join(games, as_bits(batch.is_going(games)))
        self.turns.play(slot, self.turns.has_handicap)

    def join_scattered(self, slot: int) -> None:
        """The games in which the slot has this seat. Those that are over are struck off."""
        batch = self.batch
        listed, counts = batch.seated[batch.seat, slot], batch.count_seated[batch.seat]
        for lanes in vectors(counts[slot]):
            games = listed[lanes]
            going = as_bits(batch.is_going(games) & (lanes < counts[slot]))
            listed[lanes_from(self.turns.count)] = only(going, games)
            self.turns.join(games, going)
        counts[slot] = self.turns.count

    def map_banks(self) -> None:
        batch = self.batch
        for game in range(batch.count):
            if is_bank(batch.ending[game]) and batch.number_of(game) < self.host.mapped_games:
                batch.sit_down(game)
                self.host.counter.count_bank(
                    self.host.entrants[batch.slot(game, batch.seat)],
                    batch.score(game) * batch.unit,
                    batch.rival(game) * batch.unit,
                    total_of(batch.ending[game]) * batch.step,
                )

    def settle(self) -> None:
        """Change the scores, and see who has crossed.

        The lists are made afterwards: a store whose place depends on a score holds up later loads.
        """
        batch, count = self.batch, 0
        for games in vectors(batch.vectors_going, batch.going):
            ending, score = batch.ending[games], batch.score(games)
            score += is_bank(ending) & batch.in_units(banked(ending))
            score = where(is_wipe(ending), min(score, 0) if batch.has_debts else 0, score)
            if self.board.counts_busts:
                score = self.count_busts(games, ending, score)
            batch.scores[batch.seat][games], batch.ending[games] = score, NO_CHANGE
            leads = as_bits(is_bank(ending) & (score >= batch.need(batch.rival(games))))
            ahead, is_alone = batch.compare_scores(games)
            if self.host.counter.counts_drama:
                self.follow_drama(games, score, ahead, is_alone)
            self.leads[count] = leads
            self.goes_on[count] = leads | as_bits(batch.last_turn[games] > batch.turns)
            count += 1
        self.take_leads(count)
        batch.vectors_going = _sift(batch.going, self.goes_on, count, batch.going)

    def take_leads(self, vectors_going: int) -> None:
        news, count = _sift(self.batch.going, self.leads, vectors_going, self.listed), 0
        _sift(self.leads, self.leads, vectors_going, self.leads)
        for index in range(news):
            games = lanes_from(self.listed[index])
            self.crossing[lanes_from(count)] = only(self.leads[index], games)
            count += count_bits(self.leads[index])
        for index in range(count):
            self.take_lead(self.crossing[index])

    def count_busts(self, games: Any, ending: Any, score: Any) -> Any:
        busts, limit = self.batch.busts[self.batch.seat], self.board.bust_limit
        lower, more = penalized(score, busts[games], limit, self.bust_penalty, self.lowest)
        is_bust = self.batch.is_going(games) & ~is_bank(ending) & ~is_wipe(ending)
        busts[games] = where(is_bust, more, busts[games] & ~is_bank(ending))
        return where(is_bust, lower, score)

    def follow_drama(self, games: Any, score: Any, ahead: Any, is_alone: Any) -> None:
        batch, before = self.batch, self.batch.last_ahead[games]
        batch.last_ahead[games] = ahead = where(is_alone, ahead, before)
        batch.leads[games] -= ahead != before  # true is -1
        is_first = (batch.first_halfway[games] == NOBODY) & (score >= self.halfway)
        batch.first_halfway[games] = where(is_first, batch.seat, batch.first_halfway[games])

    def take_lead(self, game: int) -> None:
        batch, board, seat = self.batch, self.board, self.batch.seat
        if batch.leader[game] == NOBODY:
            batch.first_across[game], batch.crossed_at[game] = seat, batch.turns
        else:
            batch.catches[game] += 1
        batch.leader[game], after = seat, board.after(seat)
        closing = closing_seat(board.catch_up, after, batch.first_across[game], seat)
        turns_left = closing - after if closing >= after else closing - after + self.players
        batch.last_turn[game] = batch.turns + turns_left
        if batch.scores[seat, game] >= LARGEST_SCORE:
            batch.give_up()

    def count_games(self, first: int, last: int) -> None:
        """Those that are unfinished or tied are left to the rules themselves."""
        batch, board, counter = self.batch, self.board, self.host.counter
        for games in vectors(batch.count):
            is_usual = (batch.last_turn[games] > 0) & (batch.last_turn[games] <= board.max_turns)
            if board.plays_off:
                is_usual &= batch.compare_scores(games)[1]
            self.is_usual[games] = is_usual
            self.tally.add(games, is_usual)
        for game in range(batch.count):
            if self.is_usual[game]:
                counter.game_lengths[batch.last_turn[game]] += 1
            if batch.last_turn[game] and (self.has_records or not self.is_usual[game]):
                row = batch.table[game] * (last - first) + batch.number_of(game) - first
                self.count_game(game, row)

    def count_game(self, game: int, row: int) -> None:
        batch, board, deals = self.batch, self.board, self.host.deals
        board.turns, deals.order = min(batch.last_turn[game], board.max_turns), batch.order[game]
        board.leader, board.first_across = batch.leader[game], batch.first_across[game]
        for seat in range(self.players):
            board.scores[seat] = batch.scores[seat, game] * batch.unit
        if self.is_usual[game]:
            board.place_players()
            self.host.counter.record(board, row, True)
            return
        batch.sit_down(game)
        deals.block = (batch.first_deal + batch.deal[game]) % BLOCKS
        board.extra_turns = 0 if board.leader == NOBODY else board.turns - batch.crossed_at[game]
        board.catches, board.upset = batch.catches[game], False
        board.first_halfway, board.leads = batch.first_halfway[game], batch.leads[game]
        is_tied = board.plays_off and board.turns == batch.last_turn[game]
        self.host.counter.count_game(board, row, is_tied and self.play_off(game))

    def play_off(self, game: int) -> bool:
        """The rules themselves play the rest of this game. Returns whether it is finished."""
        batch, board, host = self.batch, self.board, self.host
        host.open(batch.number_of(game))
        board.contenders, board.last_ahead = 0, batch.last_ahead[game]
        for seat in range(self.players):
            board.own_turns[seat] = (board.turns + self.players - 1 - seat) // self.players
            board.kept[BUSTS_IN_A_ROW, seat] = batch.busts[seat, game]
        for slot in range(self.players):
            for question in range(QUESTIONS):
                self.bot_states[slot, question] = usual = host.calls[slot, question, 1]
                host.calls[slot, question, 1] = batch.state_of(slot, game, usual)
        finished: bool = board.play_from(board.play_off())
        for slot in range(self.players):
            for question in range(QUESTIONS):
                host.calls[slot, question, 1] = self.bot_states[slot, question]
        return finished

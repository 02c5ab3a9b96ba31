"""Count a batch's finished games, a vector at a time. All but `__init__` is compiled.

It restates `Race.place_players` and `Counter.count_game`. The sums have a lane for each lane of
a deal in each block.
"""

from typing import Any

import numpy as np

from simulator.compiler.intrinsics import lanes_from, pick, spread, where
from simulator.compiler.trusted import WIDTH
from simulator.engine import counts as count
from simulator.engine.batch import LARGEST_SCORE, MOST_TABLES, Batch, zeros
from simulator.engine.counting import SHARE_OF_LAST
from simulator.engine.deals import BLOCKS
from simulator.games.board import MAX_PLAYERS
from simulator.games.race import NOBODY


class Tally:
    def __init__(self, batch: Batch) -> None:
        self.batch, self.counter, self.players = batch, batch.host.counter, batch.players
        seats, width = (2, 2 * MOST_TABLES) if self.players == 2 else (MAX_PLAYERS, MAX_PLAYERS)
        room = BLOCKS * width + WIDTH
        self.totals = zeros(count.CATCHES + 1, room)
        self.drama = zeros(count.LEAD_CHANGES + 1, room)
        self.margins = zeros(room)  # in units
        self.seat_wins = zeros(seats, room)
        self.results = zeros(seats, count.LASTS + 1, room)  # by slot
        self.ahead = zeros(seats, seats, room)
        self.ranks = zeros(MAX_PLAYERS, WIDTH)  # by slot: a better one is larger
        self.shares = np.array(SHARE_OF_LAST[1:], np.int32)

    def add(self, games: Any, counted: Any) -> None:
        """`counted` is a mask. As true is -1, taking a mask off counts it."""
        batch, totals = self.batch, self.totals
        place = batch.first_deal % BLOCKS * batch.width + games.first
        sums = lanes_from(place % (BLOCKS * batch.width))
        leader, turns = batch.leader[games], batch.last_turn[games]
        totals[count.GAMES][sums] -= counted
        totals[count.TURNS][sums] += counted & turns
        totals[count.EXTRA_TURNS][sums] += counted & (turns - batch.crossed_at[games])
        totals[count.CATCHES][sums] += counted & batch.catches[games]
        totals[count.UPSETS][sums] -= counted & (leader != batch.first_across[games])
        best, second = spread(0), spread(-LARGEST_SCORE)
        for seat in range(self.players):
            won, score = leader == seat, batch.scores[seat][games]
            self.seat_wins[seat][sums] -= counted & won
            best, second = where(won, score, best), where(won, second, max(second, score))
            for slot in range(self.players):
                ranks, is_its = self.ranks[slot], batch.slot(games, seat) == slot
                rank = where(won, LARGEST_SCORE, score)
                ranks[lanes_from(0)] = where(is_its, rank, ranks[lanes_from(0)])
        if self.counter.counts_drama:
            first, drama = batch.first_halfway[games], self.drama
            drama[count.DECIDED][sums] -= counted
            drama[count.COMEBACKS][sums] -= counted & (first != leader) & (first != NOBODY)
            drama[count.LEAD_CHANGES][sums] += counted & max(batch.leads[games] - 1, 0)
            self.margins[sums] += counted & (best - second)
        for slot in range(self.players):
            self.add_places(slot, sums, counted)

    def add_places(self, slot: int, sums: Any, counted: Any) -> None:
        rank, above, level = self.ranks[slot][lanes_from(0)], spread(0), spread(0)
        for rival in range(self.players):
            other = self.ranks[rival][lanes_from(0)]
            self.ahead[slot, rival][sums] -= counted & (2 * (rank > other) + (rank == other))
            above, level = above - (other > rank), level - (other == rank)
        share = (above + level == self.players) & pick(self.shares[lanes_from(0)], level - 1)
        self.results[slot, count.WINS][sums] -= counted & (above == 0)
        self.results[slot, count.PLACES][sums] += counted & (above + 1)
        self.results[slot, count.LASTS][sums] += counted & share

    def flush(self) -> None:
        batch, counter, entrants = self.batch, self.counter, self.batch.host.entrants
        for lane in range(BLOCKS * batch.width + WIDTH):
            if not self.totals[count.GAMES, lane]:
                continue
            block = lane // batch.width % BLOCKS
            batch.sit_down(lane % batch.width)
            _move(self.totals, lane, counter.totals[block], len(self.totals))
            _move(self.seat_wins, lane, counter.seat_wins[block], self.players)
            _move(self.drama, lane, counter.drama[block], len(self.drama))
            counter.drama[block, count.MARGINS] += self.margins[lane] * batch.unit
            self.margins[lane] = 0
            for slot in range(self.players):
                results = counter.results[entrants[slot], block]
                _move(self.results[slot], lane, results, count.LASTS + 1)
                for rival in range(self.players):
                    pair = entrants[slot] * counter.entrants + entrants[rival]
                    counter.ahead[pair, block] += self.ahead[slot, rival, lane]
                    self.ahead[slot, rival, lane] = 0


def _move(sums: Any, lane: int, counts: Any, rows: int) -> None:
    for row in range(rows):
        counts[row] += sums[row, lane]
        sums[row, lane] = 0

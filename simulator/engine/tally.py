"""Who beat whom in lanes' finished games, a vector to a game. All but `__init__` is compiled.

It restates `Race.place_players` and `Counter.count_places`, which look at every pair in turn.
"""

import numpy as np

from simulator.compiler.intrinsics import gather, lane_numbers, load, pick, spread, store, where
from simulator.compiler.trusted import WIDTH
from simulator.engine import counts as count
from simulator.engine.batch import LARGEST_SCORE, ORDER, ROOM, SCORES, Batch
from simulator.engine.counting import SHARE_OF_LAST
from simulator.engine.deals import BLOCKS, slot_at

# After a row for each slot, which has its lead over every other.
WINS, PLACES, LASTS, ROWS = range(WIDTH, WIDTH + 4)


class Tally:
    def __init__(self, batch: Batch) -> None:
        self.batch, self.host, self.players = batch, batch.host, batch.players
        self.cells = batch.games.reshape(-1)
        self.by_slot = np.zeros((BLOCKS, ROWS, WIDTH), np.int32)
        self.games, self.where_scores = np.zeros(BLOCKS, np.int32), np.zeros(WIDTH, np.int32)
        self.shares = np.array(SHARE_OF_LAST[1:], np.int32)

    def add(self, game: int, leader: int, block: int) -> None:
        order, tally = self.batch.games[ORDER, game], self.by_slot[block]
        for seat in range(self.players):
            self.where_scores[slot_at(order, seat)] = (SCORES + seat) * ROOM + game
        won = lane_numbers() == slot_at(order, leader)
        scores = where(won, LARGEST_SCORE, gather(self.cells, self.where_scores, 0))
        above = level = spread(0)
        for slot in range(self.players):
            score = pick(scores, spread(slot))
            is_above, is_level = score > scores, score == scores
            store(tally[slot], 0, load(tally[slot], 0) - 2 * is_above - is_level)  # true is -1
            above, level = above - is_above, level - is_level
        is_last = above + level == self.players
        share = is_last & pick(load(self.shares, 0), level - 1)
        store(tally[WINS], 0, load(tally[WINS], 0) - won)
        store(tally[PLACES], 0, load(tally[PLACES], 0) + above + 1)
        store(tally[LASTS], 0, load(tally[LASTS], 0) + share)
        self.games[block] += 1
        self.host.counter.seat_wins[block, leader] += 1

    def clear(self) -> None:
        for block in range(BLOCKS):
            for row in range(ROWS if self.games[block] else 0):
                store(self.by_slot[block, row], 0, 0)
            self.games[block] = 0

    def flush(self) -> None:
        counter, entrants = self.host.counter, self.host.entrants
        for block in range(BLOCKS):
            tally = self.by_slot[block]
            counter.totals[block, count.GAMES] += self.games[block]
            for slot in range(self.players if self.games[block] else 0):
                results = counter.results[entrants[slot], block]
                results[count.WINS] += tally[WINS, slot]
                results[count.PLACES] += tally[PLACES, slot]
                results[count.LASTS] += tally[LASTS, slot]
                for rival in range(self.players):
                    pair = entrants[slot] * counter.entrants + entrants[rival]
                    counter.ahead[pair, block] += tally[slot, rival]

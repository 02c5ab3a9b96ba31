"""The kernel that plays one game at a time, for any game and any bots. All of this is compiled."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.bots.players import CALLS, NEW_GAME
from simulator.engine import counts as count
from simulator.engine.counts import BANDS, LONGEST_TURN, WHOLE_LAST, Counts, band_width
from simulator.engine.deals import BLOCKS, Deals
from simulator.engine.setting import Setting
from simulator.engine.watch import BEATS, ENTRANT, GAME, Watch
from simulator.games.table import MAX_PLAYERS, Table
from simulator.games.turn import Turn
from simulator.games.twins import silence
from simulator.native.structs import call


class Host:
    """Gives the rules their dice and their answers. `calls` and `entrants` go by slot."""

    tell = staticmethod(silence)

    def __init__(self, setting: Setting, turn: Turn, counts: Counts, watch: Watch) -> None:
        self.deals = Deals(setting.seed, setting.players, setting.rotate)
        self.turn, self.watch = turn, watch
        self.turn_lengths, self.banks = counts.turn_lengths, counts.banks
        self.mapped_games, self.is_mapping = setting.mapped_games, False
        self.band = band_width(setting.rules) if setting.mapped_games else 1
        self.calls = np.zeros((MAX_PLAYERS, CALLS, 2), np.int64)
        self.entrants = np.zeros(MAX_PLAYERS, np.int64)

    def roll(self, address: int, dice: int) -> int:
        return self.deals.roll(address, dice)

    def entrant(self, seat: int) -> Any:
        return self.entrants[self.deals.slot(seat)]

    def has_opinion(self, seat: int, question: int) -> Any:
        return self.calls[self.deals.slot(seat), question, 0] != 0

    def ask(self, seat: int, question: int) -> int:
        slot = self.deals.slot(seat)
        self.watch[BEATS] += 1
        self.watch[ENTRANT] = self.entrants[slot]
        answer: int = call(self.calls[slot, question, 0], self.calls[slot, question, 1], self.turn)
        if answer < 0:
            raise RuntimeError  # ends the whole call; the watch says whose fault it was
        return answer

    def count_turn(self, seat: int, outcome: int, rolls: int) -> None:
        self.turn_lengths[self.entrant(seat), outcome, min(rolls, LONGEST_TURN)] += 1

    def count_bank(self, seat: int, score: int, best_rival: int, total: int) -> None:
        if self.is_mapping and max(score, best_rival) < BANDS * self.band:
            cell = self.banks[self.entrant(seat), score // self.band, best_rival // self.band]
            cell[0] += 1
            cell[1] += total


class Dealer:
    def __init__(self, table: Table, counts: Counts, records: NDArray[Any]) -> None:
        self.table: Any = table
        self.totals, self.seat_wins, self.results = counts.totals, counts.seat_wins, counts.results
        self.ahead, self.game_lengths = counts.ahead.reshape(-1, BLOCKS), counts.game_lengths
        self.entrants = len(counts.ahead)
        self.records = records.reshape(-1)

    def play(self, first: int, last: int) -> int:
        table, host = self.table, self.table.host
        for game in range(first, last):
            host.watch[GAME] = game
            host.is_mapping = game < host.mapped_games
            host.deals.open(game)
            table.turn._luck_low, table.turn._luck_high = host.deals.luck_low, host.deals.luck_high
            for seat in range(table.players):
                if host.has_opinion(seat, NEW_GAME):
                    host.ask(seat, NEW_GAME)
            self.count_game(game - first, table.play())
        return 0

    def count_game(self, row: int, finished: bool) -> None:
        table, block = self.table, self.table.host.deals.block
        self.totals[block, count.GAMES] += 1
        self.totals[block, count.TURNS] += table.turns
        self.totals[block, count.ROUNDS] += table.rounds
        self.totals[block, count.EXTRA_TURNS] += table.extra_turns
        self.totals[block, count.CATCHES] += table.catches
        self.game_lengths[table.turns] += 1
        if finished:
            self.totals[block, count.UPSETS] += table.upset
            self.count_places(block)
        else:
            self.totals[block, count.UNFINISHED] += 1
            for seat in range(table.players):
                self.results[table.host.entrant(seat), block, count.PLACES] += table.players
        if len(self.records):
            self.record(row, finished)

    def count_places(self, block: int) -> None:
        table = self.table
        for seat in range(table.players):
            entrant, place, beaten, level = table.host.entrant(seat), table.places[seat], 0, 0
            for rival in range(table.players):
                is_ahead, is_level = place < table.places[rival], place == table.places[rival]
                pair = entrant * self.entrants + table.host.entrant(rival)
                self.ahead[pair, block] += 2 * is_ahead + is_level
                beaten += is_ahead
                level += is_level
            self.results[entrant, block, count.WINS] += place == 1
            self.results[entrant, block, count.PLACES] += place
            self.results[entrant, block, count.LASTS] += (beaten == 0) * SHARE_OF_LAST[level]
            from_first = seat - table.first_seat + (seat < table.first_seat) * table.players
            self.seat_wins[block, from_first] += place == 1

    def record(self, row: int, finished: bool) -> None:
        table, record = self.table, self.records[row * (count.R_SCORES + self.table.players) :]
        record[count.R_FINISHED] = finished
        record[count.R_TURNS] = table.turns
        record[count.R_ROUNDS] = table.rounds
        record[count.R_UPSET] = table.upset
        record[count.R_ORDER] = table.host.deals.order
        record[count.R_FIRST_SEAT] = table.first_seat
        record[count.R_PLACES] = 0
        for seat in range(table.players):
            record[count.R_PLACES] |= finished * (table.places[seat] - 1) << 4 * seat
            record[count.R_SCORES + seat] = table.scores[seat]


SHARE_OF_LAST = tuple(WHOLE_LAST // max(sharers, 1) for sharers in range(MAX_PLAYERS + 1))

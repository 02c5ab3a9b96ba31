"""From turns and finished games to counts and records, for both kernels. All is compiled."""

from typing import Any

from numpy.typing import NDArray

from simulator.engine import counts as count
from simulator.engine.counts import BANDS, LONGEST_TURN, WHOLE_LAST, Counts, band_width
from simulator.engine.deals import BLOCKS
from simulator.engine.setting import Setting
from simulator.games.table import MAX_PLAYERS

SHARE_OF_LAST = tuple(WHOLE_LAST // max(sharers, 1) for sharers in range(MAX_PLAYERS + 1))


class Counter:
    def __init__(self, setting: Setting, counts: Counts, records: NDArray[Any]) -> None:
        self.totals, self.seat_wins, self.results = counts.totals, counts.seat_wins, counts.results
        self.ahead, self.game_lengths = counts.ahead.reshape(-1, BLOCKS), counts.game_lengths
        self.turn_lengths, self.later_rolls = counts.turn_lengths, counts.later_rolls
        self.banks, self.entrants = counts.banks, len(counts.ahead)
        self.band = band_width(setting.rules) if setting.mapped_games else 1
        self.records = records.reshape(-1)
        self.drama, self.counts_drama = counts.drama, setting.drama
        self.forfeits, self.has_forfeit = counts.forfeits, bool(setting.game.forfeit)

    def count_turns(self, entrant: int, outcome: int, rolls: int, turns: int) -> None:
        self.turn_lengths[entrant, outcome, min(rolls, LONGEST_TURN)] += turns
        if rolls > LONGEST_TURN:
            self.later_rolls[entrant] += turns * (rolls - LONGEST_TURN)

    def count_bank(self, entrant: int, score: int, best_rival: int, total: int) -> None:
        if max(score, best_rival) < BANDS * self.band:
            cell = self.banks[entrant, score // self.band, best_rival // self.band]
            cell[0] += 1
            cell[1] += total

    def count_game(self, table: Any, row: int, finished: bool) -> None:
        block = table.host.deals.block
        self.count_length(table, block)
        if finished:
            self.count_places(table, block)
            if self.counts_drama:
                self.count_drama(table, block)
            if self.has_forfeit:
                self.forfeits[block, int(table.places[table.first_seat] == table.players)] += 1
        else:
            self.totals[block, count.GAMES] += 1
            self.totals[block, count.UNFINISHED] += 1
            for seat in range(table.players):
                self.results[table.host.entrant(seat), block, count.PLACES] += table.players
        if len(self.records):
            self.record(table, row, finished)

    def count_length(self, table: Any, block: int) -> None:
        totals = self.totals[block]
        totals[count.TURNS] += table.turns
        totals[count.ROUNDS] += table.rounds
        totals[count.EXTRA_TURNS] += table.extra_turns
        totals[count.CATCHES] += table.catches
        totals[count.UPSETS] += table.upset
        self.game_lengths[table.turns] += 1

    def count_drama(self, table: Any, block: int) -> None:
        drama, second = self.drama[block], 0
        for seat in range(table.players):
            second = max(second, table.scores[seat] * (seat != table.leader))
        drama[count.DECIDED] += 1
        drama[count.COMEBACKS] += table.first_halfway != table.leader
        drama[count.LEAD_CHANGES] += table.leads - 1 if table.leads else 0
        drama[count.MARGINS] += table.scores[table.leader] - second

    def count_places(self, table: Any, block: int) -> None:
        self.totals[block, count.GAMES] += 1
        for seat in range(table.players):
            entrant, place, beaten, level = table.host.entrant(seat), table.places[seat], 0, 0
            for rival in range(table.players):
                is_ahead, is_level = place < table.places[rival], place == table.places[rival]
                pair = entrant * self.entrants + table.host.entrant(rival)
                self.ahead[pair, block] += 2 * is_ahead + is_level
                beaten += is_ahead
                level += is_level
            results = self.results[entrant, block]
            results[count.WINS] += place == 1
            results[count.PLACES] += place
            results[count.LASTS] += (beaten == 0) * SHARE_OF_LAST[level]
            from_first = seat - table.first_seat + (seat < table.first_seat) * table.players
            self.seat_wins[block, from_first] += place == 1

    def record(self, table: Any, row: int, finished: bool) -> None:
        records, start, places = self.records, row * (count.R_SCORES + table.players), 0
        records[start + count.R_FINISHED] = finished
        records[start + count.R_TURNS] = table.turns
        records[start + count.R_ROUNDS] = table.rounds
        records[start + count.R_UPSET] = table.upset
        records[start + count.R_ORDER] = table.host.deals.order
        records[start + count.R_FIRST_SEAT] = table.first_seat
        for seat in range(table.players):
            places |= finished * (table.places[seat] - 1) << 4 * seat
            records[start + count.R_SCORES + seat] = table.scores[seat]
        records[start + count.R_PLACES] = places

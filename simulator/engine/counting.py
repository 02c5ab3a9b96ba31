"""From turns and finished games to counts and records, for both kernels. All is compiled."""

from typing import Any

from numpy.typing import NDArray

from simulator.engine import counts as count
from simulator.engine.counts import BANDS, LONGEST_TURN, WHOLE_LAST, Counts, band_width
from simulator.engine.deals import BLOCKS
from simulator.engine.setting import Setting
from simulator.games.board import MAX_PLAYERS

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
        if (min(score, best_rival) >= 0) & (max(score, best_rival) < BANDS * self.band):
            cell = self.banks[entrant, score // self.band, best_rival // self.band]
            cell[0] += 1
            cell[1] += total

    def count_game(self, board: Any, row: int, finished: bool) -> None:
        block = board.host.deals.block
        self.count_length(board, block)
        if finished:
            self.count_places(board, block)
            if self.counts_drama:
                self.count_drama(board, block)
            if self.has_forfeit:
                self.forfeits[block, int(board.places[board.first_seat] == board.players)] += 1
        else:
            self.totals[block, count.GAMES] += 1
            self.totals[block, count.UNFINISHED] += 1
            for seat in range(board.players):
                self.results[board.host.entrant(seat), block, count.PLACES] += board.players
        if len(self.records):
            self.record(board, row, finished)

    def count_length(self, board: Any, block: int) -> None:
        totals = self.totals[block]
        totals[count.TURNS] += board.turns
        totals[count.ROUNDS] += board.rounds
        totals[count.EXTRA_TURNS] += board.extra_turns
        totals[count.CATCHES] += board.catches
        totals[count.UPSETS] += board.upset
        self.game_lengths[board.turns] += 1

    def count_drama(self, board: Any, block: int) -> None:
        drama, second = self.drama[block], board.lowest_score
        for seat in range(board.players):
            second = second if seat == board.leader else max(second, board.scores[seat])
        drama[count.DECIDED] += 1
        drama[count.COMEBACKS] += (board.first_halfway != board.leader) & (board.first_halfway >= 0)
        drama[count.LEAD_CHANGES] += board.leads - 1 if board.leads else 0
        drama[count.MARGINS] += board.scores[board.leader] - second

    def count_places(self, board: Any, block: int) -> None:
        self.totals[block, count.GAMES] += 1
        for seat in range(board.players):
            entrant, place, beaten, level = board.host.entrant(seat), board.places[seat], 0, 0
            for rival in range(board.players):
                is_ahead, is_level = place < board.places[rival], place == board.places[rival]
                pair = entrant * self.entrants + board.host.entrant(rival)
                self.ahead[pair, block] += 2 * is_ahead + is_level
                beaten += is_ahead
                level += is_level
            results = self.results[entrant, block]
            results[count.WINS] += place == 1
            results[count.PLACES] += place
            share = SHARE_OF_LAST[level]
            results[count.LASTS] += 0 if beaten else share
            from_first = seat - board.first_seat
            if from_first < 0:
                from_first += board.players
            self.seat_wins[block, from_first] += place == 1

    def record(self, board: Any, row: int, finished: bool) -> None:
        records, start, places = self.records, row * (count.R_SCORES + board.players), 0
        records[start + count.R_FINISHED] = finished
        records[start + count.R_TURNS] = board.turns
        records[start + count.R_ROUNDS] = board.rounds
        records[start + count.R_UPSET] = board.upset
        records[start + count.R_ORDER] = board.host.deals.order
        records[start + count.R_FIRST_SEAT] = board.first_seat
        for seat in range(board.players):
            if finished:
                places |= (board.places[seat] - 1) << (4 * seat)
            records[start + count.R_SCORES + seat] = board.scores[seat]
        records[start + count.R_PLACES] = places

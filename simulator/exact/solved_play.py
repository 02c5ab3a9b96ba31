"""Best play, looked up in the solution of a race."""

from random import Random
from typing import Any

import numpy as np

from simulator.exact.best_turn import BY_ROLLING, FORBIDDEN, BestTurn, worth
from simulator.exact.decisions import PAGE
from simulator.exact.guard import mostly_low, require_equal
from simulator.exact.keys import CHASING, PLAY_OFF, RACING, Keys, Start
from simulator.exact.links import last_up_to
from simulator.exact.phrases import race_position
from simulator.exact.race_model import RaceModel
from simulator.exact.race_solution import RaceSolution
from simulator.games.board import SETTLE
from simulator.games.race import BANKED, BUST, RaceRules, RaceTurn
from simulator.games.race_rules import OUT_OF_REACH

_CHECKED_NODES = 24
_SINGLE = 2e-7  # the rounding of 32 bits
_INDEX_BITS = 16


class Starts:
    """At a larger table the rival is the strongest one, and only the last seat is second."""

    def __init__(self, rules: RaceRules, seat_matters: bool = True) -> None:
        # These are constants to the compiler, so a bot reads no field that cannot matter.
        self.seat_matters, self.has_rounds = seat_matters, bool(rules._race.rounds)
        self.plays_off, self.last_chases = rules._plays_off, rules.catch_up == "equal_turns"
        self.keeps_more = rules._goes_beyond("ties", "rounds") or bool(rules._throws.rulings)

    def of(self, turn: RaceTurn) -> tuple[Any, ...]:
        seat = int(turn.seat == turn.players) if self.seat_matters else 0
        phase, turns = CHASING if turn.chasing and not self.has_rounds else RACING, 0
        if self.last_chases and phase == CHASING:
            seat = 1
        if self.has_rounds:
            turns = 2 * (turn.turn_number - 1) + seat
        if self.plays_off and turn._play_off:
            seat, phase = int(turn.need != OUT_OF_REACH), PLAY_OFF
        kept = rival_kept = table = 0
        if self.keeps_more:
            kept, rival_kept, table = turn._kept, turn._rival_kept, turn._table
        return seat, turn.score, turn.best_rival, phase, turns, kept, rival_kept, table


class SolvedPlay:
    """A turn goes by its place, and its total is in points of the game. Its methods compile."""

    def __init__(self, model: RaceModel, solution: RaceSolution) -> None:
        rules, throws = model.rules, model.throws
        self.keys = Keys(*solution.layout.tolist())
        self.span_keys, self.span_places = solution.span_keys, solution.span_places
        # By a key's high bits: the last span that begins no later than such keys.
        self.shift = max(int(self.span_keys[-1]).bit_length() - _INDEX_BITS, 0)
        lows = np.arange(2**_INDEX_BITS + 1) << self.shift
        self.index = np.searchsorted(self.span_keys[:-1], lows, "right").astype(np.int32) - 1
        self.decisions = solution.decisions
        self.rows, self.beyond = solution.links.rows, model.longest_roll - 1
        self.step, self.nodes, self.has_state = model.step, model.nodes, throws.has_state
        self.payout = throws.payout
        self.plays_off = rules._plays_off
        # Unless the turn can be saved some other way, a chaser who is behind must roll on.
        self.is_forced = SETTLE not in throws.rulings and not (rules._plays_off and rules._handicap)
        self.is_forced &= model.is_known

    def place_of(self, key: int) -> int:
        """For a key that it lacks, the nearest below."""
        high = min(key >> self.shift, 2**_INDEX_BITS - 1)
        span = last_up_to(self.span_keys, int(self.index[high]), int(self.index[high + 1]) + 1, key)
        place = int(self.span_places[span]) + key - int(self.span_keys[span])
        return min(place, int(self.span_places[span + 1]) - 1)

    def place_at(self, start: Any) -> int:
        return self.place_of(self.keys.key(start))

    def has(self, key: int) -> bool:
        return self.place_of(key) != self.place_of(key - 1)

    def points(self, total: int, node: int) -> int:
        return (total - int(self.payout[node]) if self.has_state else total) // self.step

    def row(self, at: int, total: int, node: int) -> int:
        points = min(self.points(total, node), int(self.rows[at]) + self.beyond)
        page = self.decisions.contents[int(self.decisions.first_page[at]) + points // PAGE]
        return int(self.decisions.pages[page, points % PAGE])

    def answer(self, row: int, question: int) -> int:
        """A question is a node, or `nodes` plus an offer."""
        field = self.decisions.fields[question]
        word, shift, mask = field[0], int(field[1]), int(field[2])
        return int(self.decisions.answers[row, word]) >> shift & mask

    def prefers_to_roll(self, row: int, turn: RaceTurn, node: int) -> bool:
        may_tie = self.plays_off and turn.score + turn.total >= turn.best_rival
        if self.is_forced and turn.chasing and not (turn.would_lead or may_tie):
            return True
        return self.answer(row, node) == 1


class WorkedOut:
    """The chances within one turn, from which its decisions follow. It is plain Python."""

    def __init__(self, best: BestTurn, solution: RaceSolution, at: int) -> None:
        self._model, self._solution, self._at = best.model, solution, at
        table = best.table(solution.links, solution.chances, [at, solution.decisions.deepest[at]])
        floats = np.float64 if solution.decisions.is_fine[at] else np.float32
        self._rolled = table[: solution.links.rows[at], :, BY_ROLLING].astype(floats)

    def by_rolling(self, total: int, node: int) -> float:
        points = self._model.points_of(total, node)
        return float(self._rolled[points, node]) if points < len(self._rolled) else 0.0

    def by_ending(self, outcome: int, total: int, node: int) -> float:
        links, points = self._solution.links, self._model.points_of(total, node)
        return float(self._solution.chances[links.leads_to(self._at, outcome, points, node)])

    def by_taking(self, total: int, points: int, node: int, must_roll: Any) -> float:
        banked, busted = (self.by_ending(end, total + points, node) for end in (BANKED, BUST))
        rolled, is_end = self.by_rolling(total + points, node), self._model.throws.is_end[node]
        return max(worth(rolled, banked, busted, is_end, must_roll), FORBIDDEN)

    def check(self, play: SolvedPlay, draw: Random, start: Start) -> None:
        """Some of its stored decisions."""
        model, throws = self._model, self._model.throws
        for node in draw.choices(throws.in_play, k=_CHECKED_NODES):
            total = model.total_of(mostly_low(draw, len(self._rolled)), node)
            where = race_position(start, total)
            open_to = {node: [self.by_ending(BANKED, total, node), self.by_rolling(total, node)]}
            offers = throws.kind_offer[throws.first_kind[node] : throws.first_kind[node + 1]]
            if len(offers) and (offer := draw.choice(offers.tolist())) < throws.choices:
                edges = model.edges[throws.option_numbers(offer)]
                open_to[model.nodes + offer] = [self.by_taking(total, *e) for e in edges.tolist()]
            for question, chances in open_to.items():
                answer = play.answer(play.row(self._at, total, node), question)
                found = chances[answer] if answer < len(chances) else FORBIDDEN
                require_equal("the best choice's chance", where, found, max(chances), _SINGLE)

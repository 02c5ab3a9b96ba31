"""What the `optimal` bots of all races share: from a position to the solution's tables."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from simulator.exact.best_turn import BestTurn
from simulator.exact.race_model import RaceModel
from simulator.exact.race_solution import RaceSolution
from simulator.exact.solutions import race_solution
from simulator.exact.solved_play import SolvedPlay, Starts, WorkedOut
from simulator.games.options import Option
from simulator.games.race import BANKED, BUST, RaceRules, RaceTurn


class SolvedRace:
    def prepare(self, rules: Any, players: int) -> None:
        self._rules, throws = rules, rules._throws
        self._play = SolvedPlay(model := RaceModel(rules), race_solution(rules))
        self._starts = Starts(rules, seat_matters=self._play.keys.seats > 1)
        # These are constants to the compiler, so the bot reads no field that cannot matter.
        self.dice_matter = throws.sets_aside or not throws.is_classic
        self._has_state = throws.has_state
        self._may_stray, self._first_node = self._play.keys.ratio > 1, throws.start
        self._first_option, self._choices = throws.first_option, throws.choices
        self._edges = model.edges

    def prefers_rolling(self, turn: RaceTurn, dice: int) -> bool:
        play, node = self._play, turn._node if self._has_state else self._node(dice)
        return play.prefers_to_roll(play.row(self._place(turn), turn.total, node), turn, node)

    def best_option(self, turn: RaceTurn, options: Sequence[Option]) -> Option:
        if self._are_on_offer(turn._offer, options):
            return options[self._choice(turn)]
        if turn._is_compiled:
            raise LookupError  # so that Python plays
        # A user's bot may ask about options of its own choosing, for which nothing is stored.
        by_taking = self._worked_out(turn).by_taking
        return max(options, key=lambda option: by_taking(turn.total, *self._edge(option)))

    def choose(self, turn: RaceTurn, choices: Sequence[Any]) -> Any:
        return choices[self._choice(turn) if turn._offer < self._choices else 0]

    def _choice(self, turn: RaceTurn) -> int:
        play, node = self._play, turn._node if self._has_state else 0
        return play.answer(play.row(self._place(turn), turn.total, node), play.nodes + turn._offer)

    def _are_on_offer(self, offer: int, options: Sequence[Option]) -> bool:
        if offer >= self._choices:
            return False
        number = int(self._first_option[offer])
        if number + len(options) != int(self._first_option[offer + 1]):
            return False
        for option in options:
            (points, node, must_roll), own = self._edge(option), self._edges[number]
            if points != int(own[0]) or node != int(own[1]) or must_roll != int(own[2]):
                return False
            number += 1
        return True

    def _edge(self, option: Option) -> tuple[int, int, bool]:
        node = option._node if self._has_state else self._node(option.dice_left)
        return option.points, node, option.must_roll

    def _node(self, dice: int) -> int:
        return dice if self.dice_matter else self._first_node

    def _place(self, turn: RaceTurn) -> int:
        play, start = self._play, self._starts.of(turn)
        key = play.keys.key(start)
        if self._may_stray and not play.has(key):  # a larger table can come to other scores
            seat, score, rival, phase, turns, kept, rival_kept, table = start
            score, rival = score - score % play.step, rival - rival % play.step
            key = play.keys.key((seat, score, rival, phase, turns, kept, rival_kept, table))
        return play.place_of(key)

    def _worked_out(self, turn: RaceTurn) -> WorkedOut:
        return _worked_out(self._rules, self._place(turn))

    # The `optimal` of Greedy that is stored with the first release's runs calls these.

    def after_banking(self, turn: RaceTurn, total: int) -> float:
        return self._worked_out(turn).by_ending(BANKED if total else BUST, total, self._first_node)

    def after_rolling(self, turn: RaceTurn, total: int, dice: int) -> float:
        return self._worked_out(turn).by_rolling(total, dice)


@lru_cache(4)
def _solved(rules: RaceRules) -> tuple[BestTurn, RaceSolution]:
    return BestTurn(RaceModel(rules)), race_solution(rules)


@lru_cache(1 << 13)
def _worked_out(rules: RaceRules, at: int) -> WorkedOut:
    return WorkedOut(*_solved(rules), at)

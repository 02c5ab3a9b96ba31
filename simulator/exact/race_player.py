"""What the `optimal` bots of all races share: looking a position up in the solution.

What a game does not have is None here, so that a compiled bot reads no field for it.
"""

from collections.abc import Sequence
from typing import Any

from simulator.exact.race_solution import first_row
from simulator.exact.solutions import race_solution
from simulator.games.race import RaceTurn
from simulator.games.table import ON_BANK, ON_BUST
from simulator.games.throws import Option


class SolvedRace:
    """At a larger table the rival is the strongest one, and only the last seat is second."""

    def prepare(self, rules: Any, players: int) -> None:
        tables = race_solution(rules)
        self.step, self.cut_off, self.depth = tables.step, tables.cut_off, tables.depth
        self.banked, self.rolled, self.landings = tables.banked, tables.rolled, tables.landings
        self.chase_banked, self.chase_rolled = tables.chase_banked, tables.chase_rolled
        self.least_bank, self.least_first = rules.least_bank, max(rules.least_bank, rules.entry)
        self.last_seat = players if len(tables.banked) > 1 else None
        self.most_dice = rules.dice if rules._throws.sets_aside else None

    def prefers_rolling(self, turn: RaceTurn, dice: int) -> bool:
        if turn.chasing and not turn.would_lead:
            return True
        return self.after_rolling(turn, turn.total, dice) > self.after_banking(turn, turn.total)

    def best_option(self, turn: RaceTurn, options: Sequence[Option]) -> Option:
        best, best_chance = options[0], -1.0
        for option in options:
            chance = self.after_taking(turn, option)
            if chance > best_chance:
                best, best_chance = option, chance
        return best

    def after_taking(self, turn: RaceTurn, option: Option) -> float:
        total = turn.total + option.points
        may_bank = total >= self.least(turn) and not option.must_roll
        if option.dice_left == 0:
            return self.after_banking(turn, total) if may_bank else self.after_busting(turn, total)
        rolled = self.after_rolling(turn, total, option.dice_left)
        return max(rolled, self.after_banking(turn, total)) if may_bank else rolled

    def after_banking(self, turn: RaceTurn, total: int) -> float:
        """The chance of winning by banking `total`."""
        reached = (turn.score + total) // self.step
        if turn.chasing:
            row = max(self.depth + reached - turn.best_rival // self.step, 0)
            return float(self.chase_banked[min(row, len(self.chase_banked) - 1)])
        return self.after_ending(turn, ON_BANK, total, reached)

    def after_busting(self, turn: RaceTurn, total: int) -> float:
        if turn.chasing:
            return 0.0
        return self.after_ending(turn, ON_BUST, total, turn.score // self.step)

    def after_ending(self, turn: RaceTurn, how: int, total: int, score: int) -> float:
        """`score` is the one on which the turn ends, unless a handicap changes it."""
        side, rival = self.side(turn), turn.best_rival // self.step
        if self.landings is not None and total < self.landings.shape[4]:
            score = int(self.landings[how, side % self.landings.shape[1], rival, turn.score, total])
        return float(self.banked[side, rival, min(score, self.banked.shape[2] - 1)])

    def after_rolling(self, turn: RaceTurn, total: int, dice: int) -> float:
        """The chance of winning by rolling on from `total`, or 0 past the cut-off."""
        reached, rival = (turn.score + total) // self.step, turn.best_rival // self.step
        column = 0 if self.most_dice is None else dice - 1
        if turn.chasing:
            row = max(self.depth + reached - rival, 0)
            if row >= len(self.chase_rolled):
                return 0.0
            floor = -(-(turn.score + self.least(turn)) // self.step) - rival
            floor = min(max(floor, 0), self.chase_rolled.shape[2] - 1)
            return float(self.chase_rolled[row, column, floor])
        if reached >= self.cut_off:
            return 0.0
        row = first_row(turn.score // self.step, self.cut_off) + total // self.step
        return float(self.rolled[self.side(turn), rival, row, column])

    def least(self, turn: RaceTurn) -> int:
        return int(self.least_bank if turn.score > 0 else self.least_first)

    def side(self, turn: RaceTurn) -> int:
        return 0 if self.last_seat is None else int(turn.seat == self.last_seat)

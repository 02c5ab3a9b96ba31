"""What the `optimal` bots of Pig and Greedy share: looking a position up in the solution."""

from typing import Any

from simulator.exact.race_solution import first_row
from simulator.exact.solutions import race_solution
from simulator.games.race import RaceTurn


class SolvedRace:
    """At a larger table the rival is the strongest one, and only the last seat is second."""

    def prepare(self, rules: Any, players: int) -> None:
        tables = race_solution(rules)
        self.step, self.cut_off, self.depth = tables.step, tables.cut_off, tables.depth
        self.banked, self.rolled = tables.banked, tables.rolled
        self.chase_banked, self.chase_rolled = tables.chase_banked, tables.chase_rolled

    def prefers_rolling(self, turn: RaceTurn, dice: int) -> bool:
        if turn.chasing and not turn.would_lead:
            return True
        return self.after_rolling(turn, turn.total, dice) > self.after_banking(turn, turn.total)

    def after_banking(self, turn: RaceTurn, total: int) -> float:
        """The chance of winning by banking `total`."""
        reached, rival = (turn.score + total) // self.step, turn.best_rival // self.step
        if turn.chasing:
            row = min(max(self.depth + reached - rival, 0), len(self.chase_banked) - 1)
            return float(self.chase_banked[row])
        return float(self.banked[self.side(turn), rival, min(reached, self.banked.shape[2] - 1)])

    def after_rolling(self, turn: RaceTurn, total: int, dice: int) -> float:
        """The chance of winning by rolling on from `total`, or 0 past the cut-off."""
        reached, rival = (turn.score + total) // self.step, turn.best_rival // self.step
        if turn.chasing:
            row = max(self.depth + reached - rival, 0)
            return float(self.chase_rolled[row, dice - 1]) if row < len(self.chase_rolled) else 0.0
        if reached >= self.cut_off:
            return 0.0
        row = first_row(turn.score // self.step, self.cut_off) + total // self.step
        return float(self.rolled[self.side(turn), rival, row, dice - 1])

    def side(self, turn: RaceTurn) -> int:
        return len(self.banked) - 1 if turn.seat == turn.players else 0

"""Best play, looked up in the solution of a race. Everything here is in steps, and is compiled."""

from typing import Any

from simulator.exact.race_solution import RaceSolution, first_row
from simulator.games.board import ON_BANK, ON_BUST

# The start of a turn: its seat's place in the tables, the score, the rival's, whether it chases,
# and the least total that it may bank.
At = tuple[int, int, int, Any, int]


class SolvedPlay:
    def use(self, solution: RaceSolution) -> None:
        self.step, self.cut_off, self.depth = solution.step, solution.cut_off, solution.depth
        self.banked, self.rolled = solution.banked, solution.rolled
        self.chase_banked, self.chase_rolled = solution.chase_banked, solution.chase_rolled
        self.landings: Any = solution.landings
        self.has_handicap = solution.landings is not None

    def rolls_on(self, at: At, total: int, dice: int, would_lead: bool) -> bool:
        if at[3] and not would_lead:
            return True
        return self.by_rolling(at, total, dice) > self.by_banking(at, total)

    def by_taking(self, at: At, total: int, dice: int, must_roll: bool) -> float:
        """The chance of winning after an option that makes this total and leaves these dice."""
        may_bank = total >= at[4] and not must_roll
        if dice == 0:
            return self.by_banking(at, total) if may_bank else self.by_busting(at, total)
        rolled = self.by_rolling(at, total, dice)
        return max(rolled, self.by_banking(at, total)) if may_bank else rolled

    def by_banking(self, at: At, total: int) -> float:
        _, score, rival, chasing, _ = at
        if chasing:
            row = max(self.depth + score + total - rival, 0)
            return float(self.chase_banked[min(row, len(self.chase_banked) - 1)])
        return self.by_ending(at, ON_BANK, total, score + total)

    def by_busting(self, at: At, total: int) -> float:
        return 0.0 if at[3] else self.by_ending(at, ON_BUST, total, at[1])

    def by_ending(self, at: At, how: int, total: int, landed: int) -> float:
        """`landed` is the score on which the turn ends, unless a handicap changes it."""
        side, score, rival, _, _ = at
        if self.has_handicap and total < self.landings.shape[4]:
            landed = int(self.landings[how, side % self.landings.shape[1], rival, score, total])
        return float(self.banked[side, rival, min(landed, self.banked.shape[2] - 1)])

    def by_rolling(self, at: At, total: int, dice: int) -> float:
        """It is 0 past the cut-off."""
        side, score, rival, chasing, least = at
        if chasing:
            row = max(self.depth + score + total - rival, 0)
            if row >= len(self.chase_rolled):
                return 0.0
            floor = min(max(score + least - rival, 0), self.chase_rolled.shape[2] - 1)
            return float(self.chase_rolled[row, dice - 1, floor])
        if score + total >= self.cut_off:
            return 0.0
        return float(self.rolled[side, rival, first_row(score, self.cut_off) + total, dice - 1])

"""What the `optimal` bots of all races share: from a position in points to the solution's steps."""

from collections.abc import Sequence
from typing import Any

from simulator.exact.race_model import RaceModel
from simulator.exact.solutions import race_solution
from simulator.exact.solved_play import At, SolvedPlay
from simulator.games.race import RaceTurn
from simulator.games.throws import Option


class SolvedRace(SolvedPlay):
    """At a larger table the rival is the strongest one, and only the last seat is second."""

    def prepare(self, rules: Any, players: int) -> None:
        model = RaceModel(rules)
        self.use(race_solution(rules))
        self.least_first, self.least_later = int(model.least(0)), int(model.least(1))
        # These are constants to the compiler, so the bot reads no field that cannot matter.
        self.seat_matters, self.dice_matter = len(self.banked) > 1, model.dice > 1

    def prefers_rolling(self, turn: RaceTurn, dice: int) -> bool:
        return self.rolls_on(self.at(turn), turn.total // self.step, dice, turn.would_lead)

    def best_option(self, turn: RaceTurn, options: Sequence[Option]) -> Option:
        at, best, best_chance = self.at(turn), options[0], -1.0
        for option in options:
            total = (turn.total + option.points) // self.step
            dice = option.dice_left if self.dice_matter else min(option.dice_left, 1)
            chance = self.by_taking(at, total, dice, option.must_roll)
            if chance > best_chance:
                best, best_chance = option, chance
        return best

    def at(self, turn: RaceTurn) -> At:
        side = int(turn.seat == turn.players) if self.seat_matters else 0
        least = self.least_later if turn.score else self.least_first
        return side, turn.score // self.step, turn.best_rival // self.step, turn.chasing, least

    # The `optimal` of Greedy that is stored with the first release's runs calls these.

    def after_banking(self, turn: RaceTurn, total: int) -> float:
        return self.by_banking(self.at(turn), total // self.step)

    def after_rolling(self, turn: RaceTurn, total: int, dice: int) -> float:
        return self.by_rolling(self.at(turn), total // self.step, dice)

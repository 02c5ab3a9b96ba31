"""Machine code can be wrong, so plain Python holds a sample of its figures to their equations."""

import math
from collections.abc import Callable, Mapping
from functools import cache
from random import Random
from typing import Any

from simulator.compiler.machine_code import processor
from simulator.errors import SimulatorFault
from simulator.exact import phrases
from simulator.exact.race_model import RaceModel, Start
from simulator.exact.race_solution import RaceSolution
from simulator.exact.solved_play import At, SolvedPlay

ROUNDING = 1e-11
_STORED_ROUNDING = 1e-7  # a solution's 32-bit floats move each side of an equation by up to 3e-8
_LEAST_POSITIONS, _MOST_POSITIONS, _CHANCES_PER_POSITION = 300, 2000, 15_000

# The chance after an option, from its steps, the dice that it leaves and its `must_roll`.
Taking = Callable[[int, int, bool], float]


def require_equal(
    what: str, position: Mapping[str, Any], found: float, plain: float, within: float = ROUNDING
) -> None:
    if not math.isclose(found, plain, rel_tol=within, abs_tol=within):
        raise SimulatorFault(
            "the simulator has miscalculated, so it gives no answer.\n"
            f"The position: {phrases.typed(position)}\n"
            f"Machine code makes {what} {found:.12g}, and plain Python makes it {plain:.12g}.\n"
            "Your game and bots are not at fault. "
            f"Please report this, with your command and this processor: {processor()}."
        )


def mostly_low(draw: Random, stop: int) -> int:
    """Play spends its time at the low end of most tables."""
    return int((stop + 1) ** draw.random()) - 1


def by_one_roll(model: RaceModel, dice: int, busted: float, wiped: float, taking: Taking) -> float:
    """The optimality equation: rolling is worth the mean of each throw's best option."""
    rolls, taking = model.rolls, cache(taking)
    chance = float(rolls.bust[dice] * busted + rolls.wipe[dice] * wiped)
    for share, options in model.offers[dice]:
        chances = [taking(*option) for option in options]
        # As in `BestTurn`, whose guess at a bust may be negative.
        chance += share * (max(*chances, 0.0) if len(chances) > 1 else chances[0])
    return chance


def check_solution(model: RaceModel, solution: RaceSolution) -> None:
    equations, draw, line = _Equations(model, solution), Random(0), model.line
    _, first, second = model.opening
    equations.check_banking(Start(1, second, first), 0)  # which is the figure of `solve`
    equations.check_rolling(model.opening, 0, model.dice)
    positions = _LEAST_POSITIONS + solution.rolled.size // _CHANCES_PER_POSITION
    for number in range(min(positions, _MOST_POSITIONS)):
        # A score of 0 has rules of its own: `entry` holds there, and wipes lead there.
        score, rival = (draw.randrange(line) if draw.random() < 0.9 else 0 for _ in range(2))
        start = Start(draw.randrange(2), score, rival)
        if number % 3 == 0:  # the second seat may chase under any catch-up rule
            leader = line + mostly_low(draw, solution.depth)
            start = Start(1, max(leader - mostly_low(draw, solution.depth), 0), leader)
        totals = equations.totals(start)
        equations.check_rolling(start, mostly_low(draw, totals), draw.choice(model.in_play))
        for total in (0, mostly_low(draw, totals), draw.randrange(totals + model.longest_roll)):
            equations.check_banking(start, total)


class _Equations:
    def __init__(self, model: RaceModel, solution: RaceSolution) -> None:
        self._model, self._play, self._unhandicapped = model, SolvedPlay(), SolvedPlay()
        self._play.use(solution)
        self._unhandicapped.use(solution._replace(landings=None))

    def totals(self, start: Start) -> int:
        """How many lie before the cut-off."""
        play = self._play
        if self._model.is_chasing(start):
            return len(play.chase_rolled) - play.depth + start.rival - start.score
        return play.cut_off - start.score

    def check_rolling(self, start: Start, total: int, dice: int) -> None:
        model, play, at, totals = self._model, self._play, self._at(start), self.totals(start)

        def least(steps: int, left: int, must_roll: bool) -> float:
            return play.by_taking(at, total + steps, left, must_roll)

        def most(steps: int, left: int, must_roll: bool) -> float:
            """The solver may have rolled on past the cut-off, where its tables end."""
            return least(steps, left, must_roll) if total + steps < totals else 1.0

        found = play.by_rolling(at, total, dice)
        wiped = 0.0 if model.is_chasing(start) else play.banked[at[0], start.rival, 0]
        ends = play.by_busting(at, total), wiped
        plain = by_one_roll(model, dice, *ends, least)
        if found > plain + _STORED_ROUNDING:
            plain = min(found, by_one_roll(model, dice, *ends, most))
        where = phrases.race_position(model, start, total) | {"dice_left": model.thrown[dice]}
        require_equal("the chance by rolling", where, found, plain, _STORED_ROUNDING)

    def check_banking(self, start: Start, total: int) -> None:
        """It is worth what the rival's turn then leaves."""
        model, (seat, score, rival) = self._model, start
        is_chasing, leads = model.is_chasing(start), score + total >= model.need(start)
        plain, reply = 0.0, self._at(Start(1 - seat, rival, score + total))
        if leads or not is_chasing:  # a chaser who falls short has lost
            goes_on = not leads or model.is_answered(seat, 1 - seat if is_chasing else seat)
            plain = 1 - goes_on * self._play.by_rolling(reply, 0, model.dice)
        found = self._unhandicapped.by_banking(self._at(start), total)
        where = phrases.race_position(model, start, total)
        require_equal("the chance by banking", where, found, plain, _STORED_ROUNDING)

    def _at(self, start: Start) -> At:
        model, (seat, score, rival) = self._model, start
        side = seat % len(self._play.banked)
        return side, score, rival, model.is_chasing(start), model.least(score)

"""Best play for two in Pig and Greedy.

Banking raises the sum of the scores, so the sums are solved from the highest down. That leaves two
circles. A bust passes the same scores to the rival, which ties each turn to one other. A wipe goes
back to a score of 0, so the whole sweep is repeated until the chances at 0 stand still.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.errors import RunError
from simulator.exact.best_turn import FORBIDDEN, chances_of_rolling
from simulator.exact.chase_solver import NEGLIGIBLE, cut_offs, solve_chase
from simulator.exact.progress import Progress, unwatched
from simulator.exact.race_model import RaceModel
from simulator.exact.race_solution import RaceSolution, first_row

SETTLED = 1e-10
MOST_SWEEPS = 1000
REMEMBERED_SWEEPS = 30
GUESSED_STEPS = 30


class Turns(NamedTuple):
    """The turns with one sum of scores. Reversed, they are the turns that follow their busts."""

    seat: NDArray[Any]
    score: NDArray[Any]
    rival: NDArray[Any]


def solve_race(model: RaceModel, progress: Progress = unwatched, stretch: int = 1) -> RaceSolution:
    """`stretch` multiplies every cut-off, to show that they do not matter."""
    model.refuse_if_large(table_bytes(model, 0))
    depth, lead = cut_offs(model)
    model.refuse_if_large(table_bytes(model, lead))
    return _Solver(model, depth * stretch, lead * stretch, stretch).solve(progress)


def table_bytes(model: RaceModel, lead: int) -> int:
    cut_off = max(model.line, model.entry) + lead
    kept = 4 * model.dice * first_row(model.line, cut_off)
    working = 8 * (2 * model.dice * cut_off + 5 * (cut_off + model.longest_roll))
    return _seats(model) * model.line * (kept + working)


def _seats(model: RaceModel) -> int:
    return 1 if model.is_answered(0, 0) == model.is_answered(1, 1) else 2


class _Solver:
    def __init__(self, model: RaceModel, depth: int, lead: int, stretch: int) -> None:
        self.model, self.seats, line = model, _seats(model), model.line
        self.cut_off = max(line, model.entry) * stretch + lead
        self.chase = solve_chase(model, depth, lead, model.is_answered(1, 0))
        reached = np.arange(line + self.cut_off + model.longest_roll)
        replies = self.chase.chances((reached - np.arange(line)[:, None]).clip(0))
        self.banked = np.array([1 - replies * model.is_answered(s, s) for s in range(self.seats)])
        self.banked[:, :, :line] = 0.5
        # By seat, rival and score: how much of a turn's chance is its chance after a bust.
        self.slope = np.full((self.seats, line, line), 0.5)
        self.levels = [self.turns_at(level) for level in reversed(range(2 * line - 1))]

    def turns_at(self, level: int) -> Turns:
        line = self.model.line
        scores = np.arange(max(0, level - line + 1), min(level, line - 1) + 1)
        score = np.tile(scores, self.seats)
        return Turns(np.repeat(range(self.seats), len(scores)), score, level - score)

    def solve(self, progress: Progress) -> RaceSolution:
        if self.model.rolls.wipe.any():
            self.sweep_until_settled(progress)
        else:
            self.sweep(self.banked[:, :, 0].copy(), progress)
        chase, rolled = self.chase, self.tabulate()
        sizes = self.model.step, self.cut_off, chase.depth
        return RaceSolution(*sizes, self.banked, rolled, chase.banked, chase.rolled)

    def sweep_until_settled(self, progress: Progress) -> None:
        """Anderson's acceleration: go on from the mix of past sweeps that would change least."""
        wiped = self.banked[:, :, 0].copy()
        results, changes = [], []
        for _ in range(MOST_SWEEPS):
            self.sweep(wiped, unwatched)
            results.append(self.banked[:, :, 0].flatten())
            changes.append(results[-1] - wiped.ravel())
            if (change := np.abs(changes[-1]).max()) < SETTLED:
                return
            progress(math.log(change) / math.log(SETTLED))
            results, changes = results[-REMEMBERED_SWEEPS:], changes[-REMEMBERED_SWEEPS:]
            mix = np.linalg.lstsq(np.diff(changes, axis=0).T, changes[-1])[0]
            wiped = (results[-1] - mix @ np.diff(results, axis=0)).clip(0, 1).reshape(wiped.shape)
        raise RunError(f"best play did not settle in {MOST_SWEEPS:,} sweeps. Lower `target`")

    def sweep(self, wiped: NDArray[Any], progress: Progress) -> None:
        for done, turns in enumerate(self.levels):
            self.solve_level(turns, wiped[turns.seat, turns.rival])
            progress(done / len(self.levels))

    def solve_level(self, turns: Turns, wiped: NDArray[Any]) -> None:
        """The secant method: a turn's chance is piecewise linear in its chance after a bust."""
        place, banked = (turns.seat, turns.rival, turns.score), self.after_banking(turns)
        bust, slope = self.banked[place], self.slope[place]
        chance = chances_of_rolling(self.model, banked, bust, wiped)[0, -1]
        steps = 0
        while np.abs(gap := 1 - chance[::-1] - bust).max() > NEGLIGIBLE:
            steps += 1
            if steps > GUESSED_STEPS:
                slope = np.zeros_like(slope)  # plain value iteration is slow, but never circles
            move = (gap - slope[::-1] * gap[::-1]) / (1 - slope * slope[::-1])
            bust, before = bust + move, chance
            chance = chances_of_rolling(self.model, banked, bust, wiped)[0, -1]
            np.divide(chance - before, move, out=slope, where=np.abs(move) > NEGLIGIBLE)
            slope = slope.clip(0, 1 - 1e-9)
        self.banked[place], self.slope[place] = bust, slope

    def after_banking(self, turns: Turns) -> NDArray[Any]:
        totals = np.arange(self.cut_off - turns.score[0] + self.model.longest_roll)
        banked = self.banked[turns.seat, turns.rival, turns.score + totals[:, None]]
        banked[: self.model.entry, turns.score == 0] = FORBIDDEN
        return np.asarray(banked)

    def tabulate(self) -> NDArray[Any]:
        model, cut_off = self.model, self.cut_off
        shape = self.seats, model.line, first_row(model.line, cut_off), model.dice
        table = np.empty(shape, np.float32)
        for turns in self.levels:
            by_score = self.banked[turns.seat, turns.rival, : model.line]
            bust, wiped = by_score[range(len(by_score)), turns.score], by_score[:, 0]
            rolled = chances_of_rolling(model, self.after_banking(turns), bust, wiped)
            for turn, (seat, score, rival) in enumerate(np.transpose(turns).tolist()):
                rows = slice(first_row(score, cut_off), first_row(score + 1, cut_off))
                table[seat, rival, rows] = rolled[: cut_off - score, :, turn]
        return table

"""Best play for two in a race.

Banking raises the sum of the scores, so the sums are solved from the highest down. That leaves two
circles. A bust passes the same scores to the rival, which ties each turn to one other. A wipe or a
handicap can lower a score, so the whole sweep is repeated until the chances there stand still.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.errors import RunError
from simulator.exact.best_turn import FORBIDDEN, BestTurn
from simulator.exact.chase_solver import NEGLIGIBLE, cut_offs, highest_floor, solve_chase
from simulator.exact.landings import Landings
from simulator.exact.progress import Progress, unwatched
from simulator.exact.race_model import RaceModel
from simulator.exact.race_solution import RaceSolution, first_row

SETTLED = 1e-10
CUT_OFF_ERROR = 1e-8  # the most that doubling the cut-offs may change a turn's chance
MOST_SWEEPS = 1000
REMEMBERED_SWEEPS = 30
GUESSED_STEPS, MOST_STEPS = 30, 100_000


class Turns(NamedTuple):
    """The turns with one sum of scores. Reversed, they are the turns that follow their busts."""

    seat: NDArray[Any]
    score: NDArray[Any]
    rival: NDArray[Any]

    @property
    def place(self) -> tuple[NDArray[Any], ...]:
        """In a table of the chances after a turn: where these end with the score unchanged."""
        return self.seat, self.rival, self.score


def solve_race(
    model: RaceModel, landings: Landings, progress: Progress = unwatched, stretch: int = 1
) -> RaceSolution:
    """`stretch` multiplies every cut-off. It is doubled until doubling it again changes nothing."""
    refuse_if_large(model)
    best = BestTurn(model)
    depth, lead = cut_offs(best)
    while True:
        refuse_if_large(model, lead, stretch)
        solver = _Solver(best, landings, depth, lead, stretch)
        solver.solve(progress)
        stretch *= 2
        if _Solver(best, landings, depth, lead, stretch).error_of(solver) < CUT_OFF_ERROR:
            return solver.solution()


def refuse_if_large(model: RaceModel, lead: int = 0, stretch: int = 1) -> None:
    line, cut_off = model.line, _cut_off(model, lead) * stretch
    kept = 4 * model.dice * first_row(line, cut_off)
    working = 8 * (2 * model.dice * cut_off + 5 * (cut_off + model.longest_roll))
    landings = 12 * line * (cut_off + model.longest_roll) * bool(model.rules._handicap)
    model.refuse_if_large(_seats(model) * line * (kept + working + landings))


def totals_in_turn(best: BestTurn) -> int:
    """How many the solver looks at, before any stretch."""
    lead = cut_offs(best)[1]
    refuse_if_large(best.model, lead)
    return _cut_off(best.model, lead) + best.model.longest_roll


def _cut_off(model: RaceModel, lead: int) -> int:
    return max(model.line, model.line - 1 + model.least_bank, model.entry) + lead


def _seats(model: RaceModel) -> int:
    return 1 if model.is_answered(0, 0) == model.is_answered(1, 1) else 2


class _Solver:
    def __init__(
        self, best: BestTurn, landings: Landings, depth: int, lead: int, stretch: int
    ) -> None:
        self.best, self.model = best, best.model
        model, line = best.model, best.model.line
        self.cut_off = _cut_off(model, lead) * stretch
        self.landings = landings.table(self.cut_off + model.longest_roll)
        self.seats = max(_seats(model), 1 if self.landings is None else self.landings.shape[1])
        sizes = depth * stretch, lead * stretch, highest_floor(model)
        self.chase = solve_chase(best, *sizes, model.is_answered(1, 0))
        reached = np.arange(line + self.cut_off + model.longest_roll)
        rivals = np.arange(line)[:, None]
        replies = self.chase.chances((reached - rivals).clip(0), model.least(rivals))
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

    def solve(self, progress: Progress) -> None:
        line = self.model.line
        if self.landings is not None and (self.landings < np.arange(line)[:, None]).any():
            self.sweep_until_settled(line, progress)
        elif self.model.rolls.wipe.any():
            self.sweep_until_settled(1, progress)
        else:
            self.sweep(self.banked[:, :, :1].copy(), progress)

    def sweep_until_settled(self, scores: int, progress: Progress) -> None:
        """Anderson's acceleration: go on from the mix of past sweeps that would change least.

        A turn can fall back to any of the lowest `scores`.
        """
        fallen = self.banked[:, :, :scores].copy()
        results, changes = [], []
        for _ in range(MOST_SWEEPS):
            self.sweep(fallen, unwatched)
            results.append(self.banked[:, :, :scores].flatten())
            changes.append(results[-1] - fallen.ravel())
            if (change := np.abs(changes[-1]).max()) < SETTLED:
                return
            progress(math.log(change) / math.log(SETTLED))
            results, changes = results[-REMEMBERED_SWEEPS:], changes[-REMEMBERED_SWEEPS:]
            mix = np.linalg.lstsq(np.diff(changes, axis=0).T, changes[-1])[0]
            fallen = (results[-1] - mix @ np.diff(results, axis=0)).clip(0, 1).reshape(fallen.shape)
        raise RunError(f"best play did not settle in {MOST_SWEEPS:,} sweeps. Lower `target`")

    def sweep(self, fallen: NDArray[Any], progress: Progress) -> None:
        if (scores := fallen.shape[2]) > 1:
            self.banked[:, :, :scores] = fallen
        for done, turns in enumerate(self.levels):
            self.solve_level(turns, fallen[turns.seat, turns.rival, 0])
            progress(done / len(self.levels))

    def solve_level(self, turns: Turns, wiped: NDArray[Any]) -> None:
        """The secant method: a turn's chance is piecewise linear in its chance after a bust."""
        rolling = self.rolling(turns, wiped)
        bust, slope = self.banked[turns.place], self.slope[turns.place]
        chance = rolling(bust)[0, -1]
        for step in range(MOST_STEPS):
            if np.abs(gap := 1 - chance[::-1] - bust).max() <= NEGLIGIBLE:
                self.banked[turns.place], self.slope[turns.place] = bust, slope
                return
            if step >= GUESSED_STEPS:
                slope = np.zeros_like(slope)  # plain value iteration is slow, but never circles
            move = (gap - slope[::-1] * gap[::-1]) / (1 - slope * slope[::-1])
            bust, before = bust + move, chance
            chance = rolling(bust)[0, -1]
            np.divide(chance - before, move, out=slope, where=np.abs(move) > NEGLIGIBLE)
            slope = slope.clip(0, 1 - 1e-9)
        raise RunError("best play did not settle, since too few turns change the scores")

    def rolling(self, turns: Turns, wiped: NDArray[Any]) -> Callable[[NDArray[Any]], NDArray[Any]]:
        """From the chances after leaving the score as it is, to those of rolling on."""
        model, (seat, score, rival) = self.model, turns
        totals = np.arange(self.cut_off - score[0] + model.longest_roll)[:, None]
        is_forbidden = totals < model.least(score)
        if self.landings is None:
            banked = self.banked[seat, rival, score + totals]
            banked[is_forbidden] = FORBIDDEN
            return lambda bust: self.best.chances_of_rolling(banked, bust, wiped)
        landed = self.landings[:, seat % self.landings.shape[1], rival, score, : len(totals)]
        landed = landed.transpose(0, 2, 1)
        ends, stays = self.banked[seat, rival, landed], landed == score

        def handicapped(bust: NDArray[Any]) -> NDArray[Any]:
            banked, busted = np.where(stays, bust, ends)
            banked[is_forbidden] = FORBIDDEN
            return self.best.chances_of_rolling(banked, busted, wiped)

        return handicapped

    def rolled(self, turns: Turns) -> NDArray[Any]:
        wiped = self.banked[turns.seat, turns.rival, 0]
        return self.rolling(turns, wiped)(self.banked[turns.place])

    def error_of(self, other: "_Solver") -> float:
        """The most by which its chance of any turn is off, under this solver's cut-offs."""
        line = self.model.line
        self.banked[:, :, :line] = other.banked[:, :, :line]
        errors = (1 - self.rolled(t)[0, -1][::-1] - self.banked[t.place] for t in self.levels)
        return max(float(np.abs(error).max()) for error in errors)

    def solution(self) -> RaceSolution:
        model, cut_off, chase = self.model, self.cut_off, self.chase
        shape = self.seats, model.line, first_row(model.line, cut_off), model.dice
        table = np.empty(shape, np.float32)
        for turns in self.levels:
            rolled = self.rolled(turns)
            for turn, (seat, score, rival) in enumerate(np.transpose(turns).tolist()):
                rows = slice(first_row(score, cut_off), first_row(score + 1, cut_off))
                table[seat, rival, rows] = rolled[: cut_off - score, :, turn]
        tables = self.banked, table, chase.banked, chase.rolled, self.landings
        return RaceSolution(model.step, cut_off, chase.depth, *tables)

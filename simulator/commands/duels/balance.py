"""Search for the starting scores that make the seats fairest, then check them on fresh deals."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.analysis.fairness import Bounded, gap_change, seat_gap
from simulator.analysis.intervals import Estimate
from simulator.commands.duels.seats import Seats, Starts
from simulator.engine.counts import usual_top_score
from simulator.engine.deals import BLOCKS
from simulator.errors import RunError

Point = tuple[int, ...]  # starting scores, in the steps in which the game scores
Wins = Callable[[Sequence[Point], range], NDArray[Any]]  # as `Seats.wins` gives them

_STAGES = 1, 4, 16, 128  # the deals played by the end of each, relative to the first
_LAST_SHARED = 2  # the stage after which one point plays on alone
_ROUNDS = 8, 3, 2, 2  # how often the leader may be challenged in each
_CHALLENGERS = 3
_USUAL_TURNS = 25  # a longer game gets fewer deals, so as to take no longer
_TRIAL = range(2 * BLOCKS)  # the deals that tell a game's length


@dataclass(frozen=True)
class Balanced:
    given: Starts  # under the rules as they were given
    starts: Starts
    before: Bounded
    after: Bounded
    fresh_games: int


def balance(seats: Seats, rules: Any, players: int, margin: float) -> Balanced:
    step, given = rules._throws.step, rules._starts(players)

    def starts_at(point: Point) -> Starts:
        return tuple(step * steps for steps in point)

    def wins(points: Sequence[Point], deals: range) -> NDArray[Any]:
        return seats.wins(players, [seats.quick_rules_for(starts_at(p)) for p in points], deals)

    stages = _stages(seats, rules, players, margin)
    highest = (usual_top_score(rules) if rules._race.rounds else rules.finish_line - 1) // step
    starts = starts_at(Search(wins, players, highest, stages, margin).run(bool(rules.entry)))
    fresh = range(stages[-1], stages[-1] * 5 // 4)
    variants = [rules] if starts == given else [rules, seats.rules_for(starts)]
    gaps = [seat_gap(_rates(one, len(fresh))) for one in seats.wins(players, variants, fresh)]
    return Balanced(given, starts, gaps[0], gaps[-1], len(fresh))


def _stages(seats: Seats, rules: Any, players: int, margin: float) -> list[int]:
    """In the last, a gap has a standard error of about a third of `margin`."""
    before = seats.turns
    if not seats.wins(players, [rules], _TRIAL).any():
        problem = f"no game of {players} ended with {seats.bot.name} in every seat"
        raise RunError(f"{problem}, so no seat won. Try another bot, or a lower `target`.")
    turns = (seats.turns - before) / len(_TRIAL)
    most = 8 / margin**2 * min(1, _USUAL_TURNS / turns)
    first = BLOCKS * max(1, round(most / _STAGES[-1] / BLOCKS))
    return [first * times for times in _STAGES]


def _rates(wins: NDArray[Any], deals: int) -> Estimate:
    return Estimate.of(wins, deals, np.full(BLOCKS, 1 / BLOCKS), deals)


class Search:
    """Many points play the first stage, and only the most promising go on.

    Between two points that meet the same dice, most luck cancels. So only one, the anchor, needs
    many deals. Any other is judged by how it differs from the anchor on the deals that both played.
    """

    def __init__(
        self, wins: Wins, players: int, highest: int, stages: Sequence[int], margin: float
    ) -> None:
        self._wins, self._highest, self._stages, self._margin = wins, highest, stages, margin
        self._played: dict[Point, list[Estimate]] = {}  # the rates after each stage
        self._sums: dict[Point, NDArray[Any]] = {}
        self._even = self._leader = self._anchor = (0,) * players

    def run(self, has_entry: bool) -> Point:
        """Any head start waives an entry, so with one it matters much which seats are left at 0."""
        self._play([self._even], 0)
        if has_entry and self._highest:
            for point in self._raised(self._even):
                self._level(self._level(point, has_entry), has_entry)
        for stage, rounds in enumerate(_ROUNDS):
            self._play([self._leader], stage)
            self._anchor, shared = self._leader, min(stage, _LAST_SHARED)
            for _ in range(rounds):
                self._level(leader := self._leader, has_entry)
                self._play(self._neighbours(leader), 0)
                self._play(self._challengers(shared), shared)
                survivors = (point for point, rates in self._played.items() if len(rates) > shared)
                self._leader = min(survivors, key=self._unfairness)
                if self._leader == leader:
                    break
        if not self._clearly_helps():
            self._play([self._even], _LAST_SHARED)
        return self._leader if self._clearly_helps() else self._even

    def _play(self, points: Iterable[Point], last_stage: int) -> None:
        points = list(dict.fromkeys(points))
        for stage, end in enumerate(self._stages[: last_stage + 1]):
            if due := [point for point in points if len(self._played.get(point, ())) == stage]:
                deals = range(self._stages[stage - 1] if stage else 0, end)
                for point, wins in zip(due, self._wins(due, deals), strict=True):
                    self._sums[point] = self._sums.get(point, 0) + wins
                    self._played.setdefault(point, []).append(_rates(self._sums[point], end))

    def _rates(self, point: Point) -> Estimate:
        self._play([point], 0)
        own, anchor = self._played[point], self._played[self._anchor]
        return own[-1] - (anchor[len(own) - 1] - anchor[-1])

    def _unfairness(self, point: Point) -> tuple[float, int]:
        """Of points that play alike, the lowest is best."""
        return round(float(np.ptp(self._rates(point).value)), 12), sum(point)

    def _change(self, before: Point, after: Point) -> Bounded:
        return gap_change(self._rates(before), self._rates(after))

    def _clearly_helps(self) -> bool:
        change = self._change(self._even, self._leader)
        return change.value < -self._margin and change.high < 0

    def _challengers(self, stage: int) -> list[Point]:
        def may_win(point: Point) -> bool:
            change = self._change(self._leader, point)
            least = change.value - 2 * (change.value - change.low)  # four standard errors below
            return least < -self._margin or self._unfairness(point) < self._unfairness(self._leader)

        behind = [point for point, rates in self._played.items() if len(rates) <= stage]
        return [*filter(may_win, sorted(behind, key=self._unfairness)[:_CHALLENGERS])]

    def _raised(self, point: Point) -> list[Point]:
        """A step more for the worst seat, for the two worst, and so on."""
        ranks = self._rates(point).value.argsort(kind="stable").argsort()
        return [_from_zero(point + (ranks < worst)) for worst in range(1, len(point))]

    def _neighbours(self, point: Point) -> list[Point]:
        steps = np.eye(len(point), dtype=int)
        near = [*self._raised(point), *(_from_zero(point + step) for step in (*steps, *-steps))]
        return [other for other in near if max(other) <= self._highest]

    def _level(self, start: Point, has_entry: bool) -> Point:
        """Move each seat in proportion to how far it trails those at 0, until they are level."""
        scores, rates = np.array(start), self._rates(start).value
        held = scores == 0
        if not has_entry:
            held &= rates == rates[held].max()
        lowest = has_entry & ~held

        def lags(point: Point) -> Any:
            rates = self._rates(point).value
            return np.where(held, 0, rates[held].mean() - rates)

        may_move = (lags(start) > 0) | (scores > lowest)
        way = np.where(may_move, lags(start), 0)
        if not way.any():
            return start
        way /= np.abs(way).max()

        def at(distance: int) -> Point:
            moved = scores + np.rint(distance * way).astype(int)
            return tuple(np.clip(moved, lowest, self._highest).tolist())

        def lag_at(distance: int) -> float:
            return float(way @ lags(at(distance)))

        # Only the sign of the lag is used, since win rates may rise by jumps and plateaus.
        short, far = 0, 1 + self._highest // 256
        while lag_at(far) > 0 and far < self._highest:
            short, far = far, min(4 * far, self._highest)
        while far - short > 1 and lag_at(far) <= 0:
            if lag_at(short) - lag_at(far) <= self._margin / 4:  # the two play alike
                break
            middle = (short + far) // 2
            short, far = (middle, far) if lag_at(middle) > 0 else (short, middle)
        return min(start, at(short), at(far), key=self._unfairness)


def _from_zero(scores: Any) -> Point:
    return tuple((scores - scores.min()).tolist())

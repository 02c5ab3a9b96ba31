"""Two bots' chances in a race: follow the chance of every position from the start to the end."""

from collections import defaultdict
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.compiler.intrinsics import array_at
from simulator.compiler.program import CompiledMethod
from simulator.errors import InputError
from simulator.exact.guard import mostly_low, require_equal
from simulator.exact.phrases import race_position
from simulator.exact.progress import Progress
from simulator.exact.race_model import RaceModel, Start
from simulator.exact.turn_walk import UNLIKELY, Ends, TurnWalker

UNACCOUNTED = 1e-7  # the most that may be missing from the two chances together
MOST_SWEEPS = 10_000
_CHECKED_STARTS = 60

# The chance of each chaser's turn: by the chaser's score, then by seat and the gap to the leader.
_Gaps = dict[int, NDArray[Any]]


class RaceOdds(NamedTuple):
    wins: list[float]  # by seat
    visits: dict[Start, float]  # how often a game has each turn, on average


def race_odds(model: RaceModel, seats: list[TurnWalker], progress: Progress) -> RaceOdds:
    turns = _explore(model, seats, progress)
    chain = _Chain(model.line, turns)
    across, visits = chain.circulate(model.opening)
    chain.check(model)
    odds = RaceOdds([0.0, 0.0], dict(zip(turns, visits, strict=True)))
    gaps: _Gaps = {}
    for leader in (0, 1):
        if model.is_answered(leader, leader):
            for score, chances in enumerate(across[1 - leader]):
                _add_gaps(gaps, 1 - leader, score, model.line - score, chances)
        else:
            odds.wins[leader] += float(across[1 - leader].sum())
    _chase(seats, gaps, odds)
    _check_walks(model, seats, odds.visits)
    if not abs(missing := 1 - sum(odds.wins)) <= UNACCOUNTED:
        names = " and ".join(f"`{seat.bot.name}`" for seat in seats)
        raise InputError(
            f"a share of {missing:.2g} of the games between {names} never ends, or ends too late "
            "to follow. `simulate duel` can play them, and counts such games as unfinished"
        )
    return odds


def chain_bytes(model: RaceModel) -> int:
    return 2 * model.line**2 * 8 * (model.line // 2 + model.longest_roll)


def _explore(model: RaceModel, seats: list[TurnWalker], progress: Progress) -> dict[Start, Ends]:
    """Walk each turn that a game can come to, so that no bot is asked about any other."""
    line, turns, unwalked = model.line, dict[Start, Ends](), [model.opening]
    # By seat and score: a bit for each of the rival's scores that has not come up yet.
    unseen = [[(1 << line) - 1] * line for _ in seats]
    unseen[0][model.opening.score] ^= 1 << model.opening.rival
    while unwalked:
        seat, score, rival = start = unwalked.pop()
        ends = turns[start] = seats[seat].ends(start)
        follows = ends.possible << score + ends.lowest | 1 << score | (ends.wipe > 0)
        new = follows & unseen[1 - seat][rival]
        unseen[1 - seat][rival] ^= new
        while new:
            new ^= 1 << (new_score := new.bit_length() - 1)
            unwalked.append(Start(1 - seat, rival, new_score))
        progress(len(turns) / (2 * line**2))
    return turns


def _check_walks(model: RaceModel, seats: list[TurnWalker], visits: dict[Start, float]) -> None:
    """Of each seat, a likely turn near the lead and one far from it, before and in the chase."""
    draw, alike = Random(0), defaultdict[Any, list[Start]](list)
    near = np.median(model.rolls.steps)
    for start in visits:
        is_near = model.need(start) - start.score <= near
        alike[start.seat, is_near, model.is_chasing(start)].append(start)
    for starts in alike.values():
        (start,) = draw.choices(starts, [visits[start] + UNLIKELY for start in starts])
        seats[start.seat].check(start)


class _Chain:
    """How the turns end while nobody is across. Its tables are by seat, score and rival, flat."""

    def __init__(self, line: int, turns: dict[Start, Ends]) -> None:
        self._line, self._turns = line, turns  # which keep alive the arrays that it points to
        seat, score, rival = np.array(list(turns)).T
        self._places = (seat * line + score) * line + rival
        lowest, gains, wipe, dropped, moved, *_ = zip(*turns.values(), strict=True)
        addresses = {id(row): row.ctypes.data for row in {id(row): row for row in gains}.values()}
        wipes = np.where(score > 0, wipe, 0)
        self._wipes = self._table(wipes, 0.0)
        self._leaves = self._table(wipes + moved + dropped, 1.0)  # the same scores do not return
        self._gains = self._table([addresses[id(row)] for row in gains], 0)
        self._length = self._table(list(map(len, gains)), 0)
        self._first = self._table(score + lowest, 0)  # the score that the first gain makes
        self._width = max(line, int((self._first + self._length).max()))
        self._reached, self._visits = np.zeros(2 * line * self._width), np.zeros(2 * line**2)

    def _table(self, by_turn: Any, otherwise: float) -> NDArray[Any]:
        table = np.full(2 * self._line**2, otherwise)
        table[self._places] = by_turn
        return table

    def circulate(self, opening: Start) -> tuple[NDArray[Any], list[float]]:
        """Sweep until what falls back is nothing.

        Returns what crossed, by the other's seat and score and the excess, and each turn's visits.
        """
        line, sweep = self._line, CompiledMethod(self._sweep)
        reached = self._reached.reshape(2, line, self._width)
        reached[opening] = 1
        for _ in range(MOST_SWEEPS):
            sweep()
            if reached[:, :, :line].sum() < UNACCOUNTED / 10_000:
                break
        return reached[:, :, line:], self._visits[self._places].tolist()

    def check(self, model: RaceModel) -> None:
        """In plain Python: a position comes up as often as the turns before it lead there."""
        line, draw, turns = self._line, Random(0), list(self._turns)
        visits = self._visits.reshape(2, line, line)
        reached = self._reached.reshape(2, line, self._width)
        starts = [model.opening, *draw.choices(turns, k=_CHECKED_STARTS)]
        for start in starts[::3] if self._width > line else ():
            starts.append(start._replace(rival=line + mostly_low(draw, self._width - line)))
        for start in starts:
            (seat, score, rival), plain = start, float(start == model.opening)
            for before in range(line):
                if ends := self._turns.get(Start(1 - seat, before, score)):
                    plain += visits[1 - seat, before, score] * ends.chance_of(before, rival)
            found = reached[start] + (visits[start] if rival < line else 0)
            require_equal("the mean visits", race_position(model, start, 0), found, plain)

    # The rest is compiled.

    def _sweep(self) -> int:
        line, reached = self._line, self._reached
        for a in range(line):
            for b in range(line):
                # Busts pass the same scores to and fro, which sums as a geometric series.
                row_a, row_b = a * self._width, (line + b) * self._width
                place_a, place_b = a * line + b, (line + b) * line + a
                leaves_a, leaves_b = self._leaves[place_a], self._leaves[place_b]
                leaves = max(leaves_a + leaves_b - leaves_a * leaves_b, 1e-300)
                turns_a = (reached[row_a + b] + (1 - leaves_b) * reached[row_b + a]) / leaves
                turns_b = reached[row_b + a] + (1 - leaves_a) * turns_a
                reached[row_a + b] = reached[row_b + a] = 0
                self._pass_on(place_a, turns_a, row_b)
                self._pass_on(place_b, turns_b, row_a)
        return 0

    def _pass_on(self, place: int, turns: float, rivals_row: int) -> None:
        self._visits[place] += turns
        self._reached[rivals_row] += turns * self._wipes[place]
        gains, first = array_at(self._gains[place], "float64"), rivals_row + self._first[place]
        for gain in range(self._length[place]):
            self._reached[first + gain] += turns * gains[gain]


def _chase(seats: list[TurnWalker], gaps: _Gaps, odds: RaceOdds) -> None:
    """A catch makes the former leader the chaser, so one pass from the lowest score follows all."""
    while gaps:
        score = min(gaps)
        # A chaser who is level hands the same score on, but then with a gap.
        for first, stop in ((0, 1), (1, None)):
            chances = gaps[score][:, first:stop].copy()
            for seat, gap in np.argwhere(chances > UNLIKELY).tolist():
                start = Start(seat, score, score + first + gap)
                _follow_chaser(seats[seat], start, chances.item(seat, gap), gaps, odds)
        del gaps[score]


def _follow_chaser(
    walker: TurnWalker, start: Start, chance: float, gaps: _Gaps, odds: RaceOdds
) -> None:
    seat, score, rival = start
    odds.visits[start] = chance
    ends = walker.ends(start, UNLIKELY / chance)
    odds.wins[1 - seat] += chance * (1 - ends.dropped - ends.moved)
    if not walker.model.is_answered(seat, 1 - seat):
        odds.wins[seat] += chance * ends.moved
    elif ends.moved:
        _add_gaps(gaps, 1 - seat, rival, score + ends.lowest - rival, chance * ends.gains)


def _add_gaps(gaps: _Gaps, seat: int, score: int, least: int, chances: NDArray[Any]) -> None:
    if score not in gaps:
        gaps[score] = np.zeros((2, 0))
    row, width = gaps[score], least + len(chances)
    if width > row.shape[1]:
        row = gaps[score] = np.pad(row, ((0, 0), (0, 2 * width - row.shape[1])))
    row[seat, least:width] += chances

"""Two bots' chances in a race: follow the chance of every position from the start to the end."""

from array import array
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.errors import InputError
from simulator.exact.compiled import compiled
from simulator.exact.progress import Progress
from simulator.exact.race_model import RaceModel, Start
from simulator.exact.turn_walk import UNLIKELY, TurnWalker

UNACCOUNTED = 1e-7  # the most that may be missing from the two chances together
MOST_SWEEPS = 10_000

# The chance of each chaser's turn: by the chaser's score, then by seat and the gap to the leader.
_Gaps = dict[int, NDArray[Any]]


class RaceOdds(NamedTuple):
    wins: list[float]  # by seat
    visits: dict[Start, float]  # how often a game has each turn, on average


class _Chain(NamedTuple):
    """How the turns end while nobody is across. Each table is by seat, score and rival."""

    leaves: NDArray[Any]  # the chance of anything but the same scores again
    wipes: NDArray[Any]
    first: NDArray[Any]  # where the turn's chances of banking each total lie in `banks`
    length: NDArray[Any]
    banks: NDArray[Any]


def race_odds(model: RaceModel, seats: list[TurnWalker], progress: Progress) -> RaceOdds:
    line = model.line
    chain = _explore(model, seats, progress)
    reached, visits = np.zeros((2, line, line + chain.length.max())), np.zeros((2, line, line))
    _circulate(chain, reached, visits)
    starts = (Start(*index) for index in np.argwhere(visits).tolist())
    odds = RaceOdds([0.0, 0.0], {start: float(visits[start]) for start in starts})
    gaps: _Gaps = {}
    for leader in (0, 1):
        across = reached[1 - leader, :, line:]
        if model.is_answered(leader, leader):
            for score, chances in enumerate(across):
                _add_gaps(gaps, 1 - leader, score, line - score, chances)
        else:
            odds.wins[leader] += across.sum()
    _chase(seats, gaps, odds)
    if (missing := 1 - sum(odds.wins)) > UNACCOUNTED:
        names = " and ".join(f"`{seat.witness.name}`" for seat in seats)
        raise InputError(
            f"a share of {missing:.2g} of the games between {names} never ends, or ends too late "
            "to follow. `simulate duel` can play them, and counts such games as unfinished"
        )
    return odds


def chain_bytes(model: RaceModel) -> int:
    return 2 * model.line**2 * 8 * (model.line // 2 + model.longest_roll)


def _explore(model: RaceModel, seats: list[TurnWalker], progress: Progress) -> _Chain:
    """Walk each turn that a game can come to, so that no bot is asked about any other."""
    line = model.line
    leaves, wipes = np.ones((2, line, line)), np.zeros((2, line, line))
    first, length = np.zeros((2, 2, line, line), int)
    banks, seen, unwalked = array("d"), np.zeros((2, line, line), bool), [Start(0, 0, 0)]
    seen[0, 0, 0], walked = True, 0
    while unwalked:
        seat, score, rival = start = unwalked.pop()
        ends = seats[seat].ends(start)
        wipes[start] = ends.wipe if score else 0
        leaves[start] = ends.banks.sum() + wipes[start] + ends.dropped
        first[start], length[start] = len(banks), len(ends.banks)
        banks.frombytes(ends.banks.tobytes())
        follows = np.zeros(line, bool)
        follows[score : score + len(ends.banks)] = ends.banks[: line - score]
        follows[0], follows[score] = ends.wipe, True
        for new_score in np.flatnonzero(follows & ~seen[1 - seat, rival]).tolist():
            unwalked.append(Start(1 - seat, rival, new_score))
        seen[1 - seat, rival] |= follows
        walked += 1
        progress(walked / seen.size)
    return _Chain(leaves, wipes, first, length, np.array(banks, copy=False))


def _circulate(chain: _Chain, reached: NDArray[Any], visits: NDArray[Any]) -> None:
    """Sweep until what the wipes send back is nothing. What crossed the line stays in `reached`."""
    reached[0, 0, 0] = 1
    for _ in range(MOST_SWEEPS):
        _sweep(chain, reached, visits)
        if reached[:, :, 0].sum() < UNACCOUNTED / 10_000:
            return


@compiled
def _sweep(chain: _Chain, reached: Any, visits: Any) -> None:
    line = visits.shape[1]
    for a in range(line):
        for b in range(line):
            # Busts pass the same scores to and fro, which sums as a geometric series.
            leaves_a, leaves_b = chain.leaves[0, a, b], chain.leaves[1, b, a]
            leaves = leaves_a + leaves_b - leaves_a * leaves_b
            turns_a = (reached[0, a, b] + (1 - leaves_b) * reached[1, b, a]) / max(leaves, 1e-300)
            turns_b = reached[1, b, a] + (1 - leaves_a) * turns_a
            reached[0, a, b] = reached[1, b, a] = 0
            for seat, score, rival, turns in ((0, a, b, turns_a), (1, b, a, turns_b)):
                visits[seat, score, rival] += turns
                reached[1 - seat, rival, 0] += turns * chain.wipes[seat, score, rival]
                first = chain.first[seat, score, rival]
                for total in range(chain.length[seat, score, rival]):
                    reached[1 - seat, rival, score + total] += turns * chain.banks[first + total]


def _chase(seats: list[TurnWalker], gaps: _Gaps, odds: RaceOdds) -> None:
    """A catch makes the former leader the chaser, so one pass from the lowest score follows all."""
    while gaps:
        score, gap = min(gaps), 0
        while gap < gaps[score].shape[1]:
            for seat in (0, 1):
                if (chance := float(gaps[score][seat, gap])) > UNLIKELY:
                    _follow_chaser(seats[seat], Start(seat, score, score + gap), chance, gaps, odds)
            gap += 1
        del gaps[score]


def _follow_chaser(
    walker: TurnWalker, start: Start, chance: float, gaps: _Gaps, odds: RaceOdds
) -> None:
    model, (seat, score, rival) = walker.model, start
    odds.visits[start] = chance
    ends = walker.ends(start, UNLIKELY / chance)
    catches = chance * ends.banks[rival + model.margin - score :]
    caught = catches.sum()
    odds.wins[1 - seat] += chance * (1 - ends.dropped) - caught
    if model.is_answered(seat, 1 - seat):
        _add_gaps(gaps, 1 - seat, rival, model.margin, catches)
    else:
        odds.wins[seat] += caught


def _add_gaps(gaps: _Gaps, seat: int, score: int, least: int, chances: NDArray[Any]) -> None:
    row, width = gaps.get(score, np.zeros((2, 0))), least + len(chances)
    if width > row.shape[1]:
        row = gaps[score] = np.pad(row, ((0, 0), (0, width - row.shape[1])))
    row[seat, least:width] += chances

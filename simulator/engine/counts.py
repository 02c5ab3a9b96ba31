"""Everything that is counted, as integers, which add up the same in any order."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.engine.deals import BLOCKS
from simulator.games.board import MAX_PLAYERS

GAMES, UNFINISHED, TURNS, ROUNDS, UPSETS, EXTRA_TURNS, CATCHES = range(7)
WINS, PLACES, LASTS = range(3)
# The drama of finished races. A game's first lead is not among its `LEAD_CHANGES`.
DECIDED, COMEBACKS, LEAD_CHANGES, MARGINS = range(4)
WHOLE_LAST = 840  # splits evenly among up to 8 players who share the last place
OUTCOME_ROWS = 4  # the most ways in which a game's turns may end
BANDS = 10  # of scores, from 0 to the finish line
LONGEST_TURN = 255  # longer ones are counted as this long

# The columns of a game's record. `R_PLACES` has four bits for each seat; then come the scores.
R_FINISHED, R_TURNS, R_ROUNDS, R_UPSET, R_ORDER, R_FIRST_SEAT, R_PLACES, R_SCORES = range(8)
# And of a turn's record.
TURN_COLUMNS = "turn", "entrant", "seat", "rolls", "outcome", "total", "score"


class Increase(NamedTuple):
    """The counts that went up, and by how much."""

    where: NDArray[Any]
    by: NDArray[Any]


_ENTRANT, _BLOCK = "entrant", "block"


def _axes(max_turns: int) -> list[tuple[int | str, ...]]:
    return [
        (_BLOCK, CATCHES + 1),
        (_BLOCK, MAX_PLAYERS),
        (_ENTRANT, _BLOCK, LASTS + 1),
        (_ENTRANT, _ENTRANT, _BLOCK),
        (_ENTRANT, OUTCOME_ROWS, LONGEST_TURN + 1),
        (max_turns + 1,),
        (_ENTRANT, BANDS, BANDS, 2),
        (_ENTRANT,),
        (_BLOCK, MARGINS + 1),
        (_BLOCK, 2),
    ]


def _shapes(entrants: int, max_turns: int) -> list[tuple[int, ...]]:
    lengths: dict[Any, int] = {_ENTRANT: entrants, _BLOCK: BLOCKS}
    return [tuple(int(lengths.get(axis, axis)) for axis in axes) for axes in _axes(max_turns)]


def usual_top_score(rules: Any) -> int:
    """The target, or under `rounds` a rough guess at what a good game comes to."""
    if not (rounds := rules._race.rounds):
        return int(rules.target)
    throws = rules._throws
    gains = throws.kind_chance * throws.points[throws.first_option[throws.kind_offer]]
    turn = max(throws.usual_run[0] / 2, np.bincount(throws.kind_node, gains).max())
    return int(throws.step * math.ceil(turn * (rounds + math.sqrt(rounds)) / throws.step))


def band_width(rules: Any) -> int:
    return math.ceil(usual_top_score(rules) / BANDS)


def counts_bytes(entrants: int, max_turns: int) -> int:
    return 8 * sum(map(math.prod, _shapes(entrants, max_turns)))


class Counts:
    """The counts of one variant at one table size. Each block is summed over all tables.

    New parts go last, so that the checkpoint of an earlier release still fits.
    """

    def __init__(self, entrants: int, max_turns: int) -> None:
        shapes = _shapes(entrants, max_turns)
        ends = np.cumsum([math.prod(shape) for shape in shapes])
        self.all: NDArray[np.int64] = np.zeros(ends[-1], np.int64)
        self._parts = list(map(np.ndarray.reshape, np.split(self.all, ends[:-1]), shapes))
        (
            self.totals,
            self.seat_wins,
            self.results,
            self.ahead,  # in halves, so that a shared place can count one
            self.turn_lengths,
            self.game_lengths,
            self.banks,  # how many and their points, by the band of the score and the best rival's
            self.later_rolls,  # those after the longest turn that is counted as such
            self.drama,
            self.forfeits,  # in a game with one: those paid by another, and by the first seat
        ) = self._parts

    def of(self, entrants: list[int], block: int | None = None) -> NDArray[np.int64]:
        """A copy of all that these entrants' games can add to, or of what belongs to one block."""
        chosen: dict[Any, Any] = {_ENTRANT: entrants} | ({} if block is None else {_BLOCK: [block]})
        found = []
        for part, axes in zip(self._parts, _axes(len(self.game_lengths) - 1), strict=True):
            if block is None or _BLOCK in axes:
                sizes = zip(axes, part.shape, strict=True)
                found.append(part[np.ix_(*(chosen.get(axis, np.arange(n)) for axis, n in sizes))])
        return np.concatenate(found, axis=None)

    def take(self) -> Increase:
        """Hand over what has been counted, and start again from nothing."""
        where = np.flatnonzero(self.all != 0)
        increase = Increase(where, self.all[where])
        self.all[where] = 0
        return increase

    def add(self, increase: Increase) -> None:
        self.all[increase.where] += increase.by

"""A bot's usual answers in a dense array, in which lanes look many positions up at once.

A grid has an axis for each field that the bot has read so far. It is only a cache: a cell of 0 or a
position beyond its edges goes to the player's own function.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from simulator.bots.players.answers import Budget
from simulator.bots.players.remembered import LUCK, deciding_fields, mask_of
from simulator.games.race import RaceRules, RaceTurn
from simulator.games.throws import Throws

# The axis that varies fastest first, so that the usual cells share few lines of the cache.
FIELDS = (
    *("best_rival", "score", "_offer", "_node", "hot_dice", "rolls", "total", "would_lead"),
    *("need", "chasing", "seat", "turn_number", "busts"),
)
TOTAL = FIELDS.index("total")
_AXIS_OF = {"_rivals": "best_rival", "dice_left": "_node", "_kept": "busts"}
OF_BUSTS = {"busts", "_kept", "_rival_kept"}
STRIDE, LENGTH = range(2)
# What the first cells always hold, each at its own number. Answers are stored plus 1.
UNKNOWN, BANKS, ROLLS_ON, BUSTS_OUT, WIPES_OUT, FIRST_CELL = range(6)
ENDLESS = 2**31 - 1
LARGEST_GRID = 32_000_000
# Ever smaller grids: the usual turns of points that they reach past the line, and in a total.
_REACHES = ((6, 10), (3, 6), (1, 4), (0, 4), (0, 2.5))


def score_unit(rules: RaceRules, players: int) -> int:
    """Every score is a multiple of this. Lanes count scores in it, and totals in steps."""
    amounts = rules._throws.step, rules._race.bust_penalty, rules._race.lowest_score
    return 1 if rules._handicap else math.gcd(*amounts, *rules._starts(players))


def deepest_debt(rules: RaceRules, players: int) -> int:
    """How many units below 0 the axes of scores begin."""
    return math.ceil(min(-rules._race.lowest_score, rules.finish_line) / score_unit(rules, players))


def has_nodes(throws: Throws) -> bool:
    """Whether a turn ever leaves the node that it starts in."""
    return throws.sets_aside or not throws.is_classic


class Grid:
    def __init__(self) -> None:
        self.reads: set[str] | None = None
        self.cells: Any = np.arange(FIRST_CELL, dtype=np.uint8)
        self.axes = np.array([(0, ENDLESS)] * len(FIELDS), np.int32)
        self.axes[TOTAL, LENGTH] = 0  # so every position is off it
        self.covers = 0  # a mask of the fields that its axes settle; 0 if it has no cells
        self.address = self.cells.ctypes.data

    def fit(
        self, reads: set[str], rules: RaceRules, players: int, share: int, budget: Budget
    ) -> None:
        """Lay it out anew for these fields, in at most `share` bytes."""
        self.free(budget)
        self.reads = set(reads)
        if reads & LUCK or ("_rivals" in reads and players > 2):
            return
        if "_rival_kept" in reads and rules._race.bust_limit:
            return
        names = deciding_fields({_AXIS_OF.get(name, name) for name in reads})
        if "_offer" in names:
            names -= {"_node"}
        if "need" in names:
            names |= {"chasing"}  # lanes round `need` to their unit
        for lengths in _lengths(rules, players):
            wanted = {axis: lengths[name] for axis, name in enumerate(FIELDS) if name in names}
            size = FIRST_CELL + math.prod(wanted.values())
            if size <= min(share, LARGEST_GRID) and budget.take(size):
                stride = 1
                for axis, length in wanted.items():
                    self.axes[axis], stride = (stride, length), stride * length
                self.cells = np.zeros(size, np.uint8)
                self.axes[TOTAL, LENGTH] = wanted.get(TOTAL, ENDLESS)
                self.cells[:FIRST_CELL] = range(FIRST_CELL)
                self.covers = mask_of(RaceTurn, reads - {"_throw"} | {"players"})
                self.address = self.cells.ctypes.data
                return

    def free(self, budget: Budget) -> None:
        if self.covers:
            budget.left += self.cells.nbytes
        self.__init__()  # type: ignore[misc]


def _lengths(rules: RaceRules, players: int) -> Iterator[dict[str, int]]:
    throws, unit = rules._throws, score_unit(rules, players)
    (points, rolls), line = throws.usual_run, math.ceil(rules.finish_line / unit)
    debt = deepest_debt(rules, players)
    for beyond, most in _REACHES:
        past = int(beyond * points / unit)
        yield {
            "total": int(most * points / throws.step) | 1,  # odd, so rows spread over the cache
            "_node": len(throws.states) if has_nodes(throws) else 1,
            "hot_dice": 2 if throws.hot_dice.any() else 1,
            "rolls": int(most * rolls) + 2,
            "_offer": throws.choices,
            "would_lead": 2,
            "score": debt + line + past // 2,
            "best_rival": debt + line + past,
            "need": 1 + past,
            "chasing": 2,
            "seat": players,
            "busts": rules._race.bust_limit or 1,
            "turn_number": int(most * (2 + 3 * rules.finish_line / points)),
        }

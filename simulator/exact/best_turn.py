"""Best play within turns of a race, by backward induction from the most points."""

import math
from functools import cache, cached_property
from itertools import starmap
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.compiler.intrinsics import array_at
from simulator.compiler.layout import aligned
from simulator.compiler.program import CompiledMethod
from simulator.exact.guard import mostly_low, require_equal
from simulator.exact.links import POINT_BITS, Links
from simulator.exact.pairs import paired
from simulator.exact.race_model import RaceModel
from simulator.exact.vectors import LANES, if_equal, larger, load, plus, store, times
from simulator.games.race import BANKED, BUST, WIPED
from simulator.games.race_turn import OUTCOMES
from simulator.games.states import changes
from simulator.games.throws import BUSTS, WIPES

# In place of a chance: the total may not be banked, or would pass an exact target.
FORBIDDEN, OVER = -1.0, -2.0
CHANCES_OF_ENDS = 0.0, 1.0, FORBIDDEN, OVER  # at the keys that stand for no start
# A node's chances in a table. The first two go by an option's `must_roll`.
FREELY, BY_ROLLING, BY_BANKING = range(3)
_CHECKED_POSITIONS = 12
_MOST_PAIRS = 64  # of a node
_PLACES, _CHANCES, _ENDS, _RESULTS = range(len(Links._fields), len(Links._fields) + 4)
_ROWS, _NODE, _RUNS_FROM, _RUNS_TO, _END, _FIRST, _LAST, _GROUP, _BY_POINTS = range(_PLACES)


def worth(rolled: float, banked: float, busted: float, is_end: Any, must_roll: Any) -> float:
    """The chance of winning after an option, from those after each thing that may follow it."""
    bank = FORBIDDEN if must_roll else banked
    if is_end:
        return busted if bank == FORBIDDEN else bank
    return max(rolled, bank)


class BestTurn:
    """`chances` are by place: those of the player whose turn has led there."""

    def __init__(self, model: RaceModel) -> None:
        self.model, self._throws, self._schedule = model, model.throws, model.schedule
        # Only the rows within one roll are needed, so they go round in a ring. A second lap repeats
        # the first, so that no move has to wrap round, and a third has room for pairs.
        self._mask, self._row = 2 ** model.longest_roll.bit_length() - 1, 2 * model.nodes * LANES
        model.refuse_if_long(8 * (self._mask + 1) * self._row)
        self._lap = (self._mask + 1) * self._row
        self._ring = aligned(3 * self._lap + _MOST_PAIRS * LANES)
        # A *stop* is a node, and whether the player must roll on from it.
        stops = 2 * model.throws.node + model.throws.must_roll
        self._moves = (model.gains * self._row + stops * LANES).astype(np.int32)  # by option
        spare_places = range(2 * self._lap, 2 * self._lap + _MOST_PAIRS * LANES, LANES)
        self._pairs, self._first_pair, self._terms, self._kinds = paired(
            model.throws, self._moves, spare_places
        )
        self._loops = model.loops
        self._edges = np.column_stack([model.gains, model.throws.node, model.throws.must_roll])
        self._arrays = np.zeros(_RESULTS + 1, np.int64)
        self._links: Links | None = None  # whose arrays are the first of those
        self._calls = 0

    @cached_property
    def _compiled(self) -> CompiledMethod:
        return CompiledMethod(self._induct)

    def chances(self, links: Links, chances: NDArray[Any], places: NDArray[Any]) -> NDArray[Any]:
        """Of winning, for the players who start these turns. Alike ones should lie together."""
        found = self._run(links, chances, places)
        self._calls += 1
        # Ever more rarely, but at once: a solver that is fed wrong figures may never finish.
        if self._calls.bit_count() == 1:
            first = Random(self._calls).randrange(0, len(places), LANES)
            table = self.table(links, chances, places[first : first + LANES], check=True)
            plain = table[0, links.node[places[first]], BY_ROLLING]
            require_equal("a turn's chance", {"place": places[first]}, found[first], plain)
        return np.asarray(found)

    def table(self, links: Links, chances: Any, places: Any = (0,), check: bool = False) -> Any:
        """Chances by points, node and way, in the first turn. It looks as far as any of them."""
        places = np.array(places)
        shape = int(links.rows[places].max()) + self.model.longest_roll, self.model.nodes, 3
        self.model.refuse_if_long(8 * math.prod(shape))
        self._run(links, chances, places, table := np.empty(shape))
        if not check:
            self._calls += 1
        if check or self._calls.bit_count() == 1:
            draw = Random(self._calls)
            for _ in range(_CHECKED_POSITIONS):
                self._check(draw, links, chances, int(places[0]), table)
        return table

    def _run(self, links: Links, chances: NDArray[Any], places: Any, table: Any = None) -> Any:
        compiled = self._compiled  # before it holds `links`, which are no part of its shape
        if links is not self._links:
            self._links, self._groups = links, int(links.group.max()) + len(OUTCOMES)
            self._arrays[:_PLACES] = [array.ctypes.data for array in links]
        size = self._groups * (int(links.rows[places].max()) + self.model.longest_roll) * LANES
        self.model.refuse_if_long(8 * size)
        results = np.empty(len(places))
        arrays = np.ascontiguousarray(places, np.int64), chances, np.empty(size), results
        self._arrays[_PLACES:] = [array.ctypes.data for array in arrays]
        compiled(len(places), 0 if table is None else table.ctypes.data)
        return results

    def _check(self, draw: Random, links: Links, chances: Any, place: int, table: Any) -> None:
        """The optimality equation at one position, in plain Python."""
        model, throws = self.model, self._throws
        points, node = mostly_low(draw, links.rows[place]), draw.choice(throws.in_play)

        @cache
        def ending(outcome: int, points: int, node: int) -> Any:
            return chances[links.leads_to(place, outcome, points, node)]

        @cache
        def taking(gain: int, after: int, must_roll: int) -> float:
            reached = points + gain
            if (banked := ending(BANKED, reached, after)) == OVER:
                return OVER
            ends = table[reached, after, BY_ROLLING], banked, ending(BUST, reached, after)
            return worth(*ends, throws.is_end[after], must_roll)

        busted = ending(BUST, points, node)
        plain = throws.fails[node] @ [busted, ending(WIPED, points, node)]
        for chance, options in throws.kinds(node):
            best = max(starmap(taking, self._edges[options.start : options.stop].tolist()))
            plain += chance * (busted if best == OVER else best)
        plain = OVER if ending(BANKED, points, node) == OVER else plain
        where = {"total": model.total_of(points, node), "dice_left": throws.dice_left[node]}
        where |= changes(throws.states[throws.start], throws.states[node])
        require_equal("the chance by rolling", where, table[points, node, BY_ROLLING], plain)

    # The rest is compiled.

    def _array(self, number: int, dtype: str) -> Any:
        return array_at(self._arrays[number], dtype)

    def _induct(self, count: int, table: int) -> int:
        places, own_rows = self._array(_PLACES, "int64"), self._array(_ROWS, "int32")
        for first in range(0, count, LANES):
            lanes, rolling = min(LANES, count - first), 0
            for lane in range(lanes):
                rolling = max(rolling, own_rows[places[first + lane]])
            rows = rolling + self.model.longest_roll
            for lane in range(LANES):
                self._gather(places[first + min(lane, lanes - 1)], lane, rows)
            for points in range(rows - 1, -1, -1):
                for index in range(len(self._schedule)):
                    self._solve(self._schedule[index], points, rows, points < rolling)
                if table:
                    self._write_row(table, points, rows)
            for lane in range(lanes):
                stop = 2 * self._array(_NODE, "int32")[places[first + lane]] + 1
                self._array(_RESULTS, "float64")[first + lane] = self._ring[stop * LANES + lane]
        return 0

    def _gather(self, place: int, lane: int, rows: int) -> None:
        """The chance after each end of a turn, by group, points and lane."""
        end, first = self._array(_END, "int32"), self._array(_FIRST, "int32")
        chances, ends = self._array(_CHANCES, "float64"), self._array(_ENDS, "float64")
        stop = self._array(_RUNS_TO, "int32")[place]
        for run in range(self._array(_RUNS_FROM, "int32")[place], stop):
            group, low = end[run] >> POINT_BITS, end[run] % (1 << POINT_BITS)
            high = rows if self._array(_BY_POINTS, "int64")[group % len(OUTCOMES)] else 1
            if run + 1 < stop:
                high = min(high, end[run + 1] - (group << POINT_BITS))
            target, highest = first[run] - low, self._array(_LAST, "int32")[run]
            for points in range(low, high):
                chance = chances[min(target + points, highest)]
                ends[(group * rows + points) * LANES + lane] = chance

    def _ending(self, outcome: int, points: int, node: int, rows: int) -> Any:
        row = (self._array(_GROUP, "int64")[node] + outcome) * rows
        row += points * self._array(_BY_POINTS, "int64")[outcome]
        return load(self._array(_ENDS, "float64"), row * LANES)

    def _solve(self, node: int, points: int, rows: int, may_roll: bool) -> None:
        """`worth`, for both stops of a node."""
        throws, ring, here = self._throws, self._ring, self._at(points, 0)
        banked = self._ending(BANKED, points, node, rows)
        busted = self._ending(BUST, points, node, rows)
        if throws.is_end[node]:
            rolled, free = busted, if_equal(banked, FORBIDDEN, busted, banked)
        elif may_roll:
            loop, wiped = self._loops[node], self._ending(WIPED, points, node, rows)
            if loop:
                store(ring, self._at(points, 2 * node), larger(banked, 0.0))
            fails = throws.fails[node]
            rolled = plus(times(fails[BUSTS], busted), times(fails[WIPES], wiped))
            for number in range(self._first_pair[node], self._first_pair[node + 1]):
                pair = self._pairs[number]
                best = larger(load(ring, here + pair[0]), load(ring, here + pair[1]))
                store(ring, here + pair[2], best)
            for kind in range(throws.first_kind[node], throws.first_kind[node + 1]):
                best = load(ring, here + self._kinds[kind, 0])
                for term in range(self._kinds[kind, 1], self._kinds[kind, 2]):
                    best = larger(load(ring, here + self._terms[term]), best)
                if self.model.is_exact:
                    best = if_equal(best, OVER, busted, best)
                rolled = plus(rolled, times(throws.kind_chance[kind], best))
            # That was for a player who banks after a loop. One who does not rolls until it ends.
            if loop:
                rest = plus(rolled, times(-loop, larger(banked, 0.0)))
                rolled = larger(rolled, times(1 / (1 - loop), rest))
            free = larger(rolled, banked)
        else:
            rolled = free = banked
        if self.model.is_exact:
            rolled = if_equal(banked, OVER, banked, rolled)
            free = if_equal(banked, OVER, banked, free)
        self._put(ring, points, node, free, rolled)

    def _put(self, ring: Any, points: int, node: int, free: Any, rolled: Any) -> None:
        place = self._at(points, 2 * node)
        for copy in place, place + self._lap:
            store(ring, copy, free)
            store(ring, copy + LANES, rolled)

    def _at(self, points: int, stop: int) -> Any:
        return (points & self._mask) * self._row + stop * LANES

    def _write_row(self, address: int, points: int, rows: int) -> None:
        table, ends = array_at(address, "float64"), self._array(_ENDS, "float64")
        for node in range(self.model.nodes):
            bank = ((self._array(_GROUP, "int64")[node] + BANKED) * rows + points) * LANES
            cell = 3 * (points * self.model.nodes + node)
            table[cell + FREELY] = self._ring[self._at(points, 2 * node)]
            table[cell + BY_ROLLING] = self._ring[self._at(points, 2 * node + 1)]
            table[cell + BY_BANKING] = ends[bank]


def one_turn(banked: NDArray[Any], model: RaceModel, rows: int) -> tuple[Links, NDArray[Any]]:
    """A turn on its own, in which a bust is worth 0, and a bank as in `banked`, by its steps."""
    payouts, classes = np.unique(model.throws.payout // model.step, return_inverse=True)
    ends = np.arange(len(payouts) * len(OUTCOMES), dtype=np.int32)
    is_bank = ends % len(OUTCOMES) == BANKED
    first = np.where(is_bank, 1 + payouts.repeat(len(OUTCOMES)), 0).astype(np.int32)
    last = np.where(is_bank, len(banked), 0).astype(np.int32)
    by_start = np.array([[rows], [model.throws.start], [0], [len(ends)]], np.int32)
    by_points = (np.arange(len(OUTCOMES)) == BANKED).astype(np.int64)
    runs = ends << POINT_BITS, first, last, classes * len(OUTCOMES), by_points
    return Links._make([*by_start, *runs]), np.append(0.0, banked)

"""Every decision of best play in a race, in little room.

A *row* holds the answers for one number of points in one turn: for each node whether to roll, and
for each offer which option to take. Few rows differ, and so do few *pages* of them.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.compiler.intrinsics import array_at
from simulator.compiler.layout import aligned
from simulator.exact.best_turn import FORBIDDEN, BestTurn
from simulator.exact.keys import FIRST_KEY
from simulator.exact.links import Links
from simulator.exact.progress import Progress
from simulator.exact.race_model import RaceModel
from simulator.exact.vectors import (
    LANES,
    as_single,
    if_equal,
    if_larger,
    larger,
    load,
    plus,
    spread,
    store,
)
from simulator.games.race import BANKED, BUST
from simulator.games.throws import WIPES

PAGE = 32
# A near tie falls by the last digit, so a change to either of these changes the figures of a seed.
_SHARING_CELLS = 6_250_000  # the most, by points and node, of turns that share a cut-off
_HEAVY = 1_100_000_000  # bytes of chances within turns, past which none shares or is fine


class Decisions(NamedTuple):
    fields: NDArray[Any]  # by node, and then by offer: its answer's word in a row, shift and mask
    answers: NDArray[Any]  # by row and word
    pages: NDArray[Any]  # the rows of each
    contents: NDArray[Any]  # the pages of all turns
    first_page: NDArray[Any]  # by place, as are the rest: where its own begin among those
    deepest: NDArray[Any]  # the turn to whose cut-off it is worked out
    is_fine: NDArray[Any]  # whether its chances by rolling keep 64 bits, and not 32


class Decider(BestTurn):
    """It answers as `WorkedOut` does, for many turns at once."""

    def __init__(self, model: RaceModel) -> None:
        super().__init__(model)
        throws, nodes = model.throws, model.nodes
        counts = np.append([2] * nodes, np.diff(throws.first_option)[: throws.choices])
        widths = np.frexp(counts.clip(1) - 1)[1]
        word, shift = np.divmod(np.cumsum(widths) - widths, 33 - widths.max())
        self._fields = np.column_stack([word, shift, 2**widths - 1]).astype(np.uint32)
        self._units, self._width = 2.0**shift, int(word[-1]) + 1
        self._words, self._before = aligned(self._width * LANES), aligned(self._width * LANES)
        self._cut_offs, self._are_fine, self._changes = (aligned(LANES) for _ in range(3))
        self._played = aligned(len(self._ring))

    def decisions(self, links: Links, chances: Any, is_fine: Any, progress: Progress) -> Decisions:
        model, answers, pages = self.model, _Numbers(self._width), _Numbers(PAGE)
        cells = -(-links.rows.astype(np.int64) * model.nodes // 8) * 8
        has_choices = model.throws.choices > WIPES + 1
        floats = cells.sum() + cells[is_fine].sum() if has_choices else 0
        is_heavy = cells.sum() / 8 + 4 * floats > _HEAVY
        is_fine, deepest = is_fine & ~is_heavy, np.arange(len(cells), dtype=np.int32)
        counts = -(-(links.rows + model.longest_roll) // PAGE)
        first_page, contents = np.cumsum(counts) - counts, np.zeros(counts.sum(), np.uint32)
        for done, block in enumerate(self._blocks(links, is_heavy)):
            self._cut_offs[: len(block)] = links.rows[block]
            self._are_fine[: len(block)], deepest[block] = is_fine[block], block[0]
            paged = self._paged(links, chances, block, answers)
            lanes, own = np.nonzero(np.arange(paged.shape[1]) < counts[block, None])
            contents[first_page[block[lanes]] + own] = pages.of(paged[lanes, own])
            progress(min(done * LANES / len(cells), 1))
        tables = answers.rows(), pages.rows(), contents, first_page
        narrow = (table.astype(np.min_scalar_type(table.max())) for table in tables)
        return Decisions._make([self._fields, *narrow, deepest, is_fine])

    def _paged(self, links: Links, chances: Any, block: Any, known: "_Numbers") -> Any:
        """The numbers of these turns' rows, by turn, page and line."""
        rows = int(links.rows[block[0]]) + self.model.longest_roll
        self._run(links, chances, block, found := np.empty((LANES, rows, 1 + self._width), "u4"))
        is_new = found[: len(block), :, 0] > 0
        numbers = known.of(found[: len(block)][is_new, 1:])
        by_points = numbers[is_new.cumsum().reshape(-1, rows) - is_new]
        return by_points.take(np.arange(0, rows, PAGE)[:, None] + range(PAGE), 1, mode="clip")

    def _blocks(self, links: Links, is_heavy: bool) -> Iterator[NDArray[Any]]:
        """The turns that are worked out together, longest first."""
        places = np.argsort(links.rows[FIRST_KEY:], kind="stable")[::-1] + FIRST_KEY
        while len(places):
            rows = links.rows[places[:LANES]]
            most = _SHARING_CELLS // ((int(rows[0]) + self.model.longest_roll) * self.model.nodes)
            most = int(np.sum(rows == rows[0])) if is_heavy else min(max(most, 1), LANES)
            yield places[:most]
            places = places[most:]

    # The rest is compiled.

    def _write_row(self, address: int, points: int, rows: int) -> None:
        """By lane and points: whether the row differs from the one above, and if so its words."""
        for node in range(self.model.nodes):
            self._play(node, points, rows)
        for offer in range(WIPES + 1, self._throws.choices):
            self._choose(offer, self._at(points, 0))
        changes, table = spread(float(points == rows - 1)), array_at(address, "uint32")
        for word in range(0, len(self._words), LANES):
            words = load(self._words, word)
            changes = if_equal(words, load(self._before, word), changes, 1.0)
            store(self._before, word, words)
            store(self._words, word, spread(0.0))
        store(self._changes, 0, changes)
        for lane in range(LANES):
            row = (lane * rows + points) * (1 + self._width)
            table[row] = int(self._changes[lane])
            for word in range(self._width if table[row] else 0):
                table[row + 1 + word] = int(self._before[word * LANES + lane])

    def _play(self, node: int, points: int, rows: int) -> None:
        banked, cut_offs = self._ending(BANKED, points, node, rows), load(self._cut_offs, 0)
        rolled = load(self._ring, self._at(points, 2 * node + 1))
        rolled = if_larger(load(self._are_fine, 0), 0.0, rolled, as_single(rolled))
        rolls_on = if_larger(rolled, banked, self._units[node], 0.0)
        self._answer(node, if_larger(cut_offs, points, rolls_on, 0.0))
        rolled = if_larger(cut_offs, points, rolled, 0.0)
        free = larger(rolled, banked)
        if self._throws.is_end[node]:
            rolled = self._ending(BUST, points, node, rows)
            free = if_equal(banked, FORBIDDEN, rolled, banked)
        # The last row stands for all beyond it.
        beyond = self.model.longest_roll if points == rows - 1 else 0
        for row in range(points, points + 1 + beyond):
            self._put(self._played, row, node, free, rolled)

    def _choose(self, offer: int, here: int) -> None:
        first = self._throws.first_option[offer]
        best = larger(load(self._played, here + self._moves[first]), FORBIDDEN)
        choice, answer, unit = spread(0.0), 0.0, self._units[self.model.nodes + offer]
        for option in range(first + 1, self._throws.first_option[offer + 1]):
            chance, answer = load(self._played, here + self._moves[option]), answer + unit
            choice, best = if_larger(chance, best, answer, choice), larger(chance, best)
        self._answer(self.model.nodes + offer, choice)

    def _answer(self, question: int, answers: Any) -> None:
        word = self._fields[question, 0] * LANES
        store(self._words, word, plus(load(self._words, word), answers))


class _Numbers:
    """Equal rows get one. That of zeros is 0."""

    def __init__(self, width: int) -> None:
        self._known = defaultdict(count(1).__next__, {bytes(4 * width): 0})

    def of(self, rows: NDArray[Any]) -> NDArray[Any]:
        texts = np.ascontiguousarray(rows).view(f"V{rows[0].nbytes}").ravel().tolist()
        return np.fromiter(map(self._known.__getitem__, texts), np.uint32, len(texts))

    def rows(self) -> NDArray[Any]:
        return np.frombuffer(b"".join(self._known), np.uint32).reshape(len(self._known), -1)

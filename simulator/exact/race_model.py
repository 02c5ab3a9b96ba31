"""A race's graph as the solvers follow it.

Within a turn they count *points*: the total less the node's payout, in steps. So they never fall.
"""

from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.errors import InputError
from simulator.games.race import RaceRules

MOST_BYTES = 10**9
LONGEST_ROLL = 20_000  # in steps
ENDLESS = 2**30
BANK, ROLL = -2, -1  # as choices; the others are the options, by their numbers
_NEGLIGIBLE = 1e-14
_LONGEST_PATH = 40
_KNOWN_RULES = "bust_limit", "bust_penalty", "lowest_score", "ties", "rounds"


class RaceModel:
    def __init__(self, rules: RaceRules) -> None:
        self.rules, self.throws = rules, (throws := rules._throws)
        self.step, self.nodes = throws.step, len(throws.states)
        self.is_exact = rules.finish == "exact"
        # Under any other rule the solvers take no short cut, and so need not know what it does.
        self.is_known = not rules._goes_beyond(*_KNOWN_RULES)
        payouts = throws.payout[throws.node] - throws.payout[throws.source]
        self.gains = (throws.points - payouts) // self.step  # by option, as is the next
        self.edges = np.column_stack([throws.points, throws.node, throws.must_roll])
        self.longest_roll = max(int(self.gains.max()), 1)
        self.line = -(-rules.finish_line // self.step)
        if self.longest_roll > LONGEST_ROLL:
            raise too_large(
                f"one roll can score {self.longest_roll:,} steps of {self.step:,}, and the limit "
                f"is {LONGEST_ROLL:,}. Use rounder points"
            )

    def points_of(self, total: int, node: int) -> int:
        return (int(total) - int(self.throws.payout[node])) // self.step

    def total_of(self, points: int, node: int) -> int:
        return int(points * self.step + self.throws.payout[node])

    @cached_property
    def order(self) -> list[int]:
        """Each node before those that it reaches with no points, as far as circles allow."""
        throws = self.throws
        after: dict[int, set[int]] = {node: set() for node in throws.in_play}
        for source, node in np.column_stack([throws.source, throws.node])[self.gains == 0].tolist():
            if source in after and source != node:
                after[source].add(node)
        ends = {node: set[int]() for node in np.flatnonzero(throws.is_end).tolist()}
        try:
            return list(TopologicalSorter(ends | after).static_order())[::-1]
        except CycleError:
            return [*after, *ends]

    @cached_property
    def loops(self) -> NDArray[Any]:
        """By node: the chance of a throw whose only option leads back to it, with no points."""
        throws, options = self.throws, self.throws.first_option[self.throws.kind_offer]
        is_loop = (self.gains[options] == 0) & (throws.node[options] == throws.kind_node)
        is_loop &= np.diff(throws.first_option)[throws.kind_offer] == 1
        is_loop &= throws.must_roll[options] == 0
        return np.bincount(throws.kind_node, throws.kind_chance * is_loop, self.nodes)

    @cached_property
    def schedule(self) -> NDArray[Any]:
        """The nodes of one total, for backward induction. Circles but `loops` need many rounds."""
        throws, rank = self.throws, np.zeros(self.nodes, int)
        rank[self.order] = range(len(self.order))
        is_idle = (self.gains == 0) & np.isin(throws.source, self.order)
        going_back = self.by_node(is_idle & (rank[throws.node] <= rank[throws.source]))
        if np.array_equal(going_back, self.loops):
            return np.array(self.order[::-1])
        stays, rounds = np.ones(self.nodes), 1
        while stays.max() > _NEGLIGIBLE:
            stays, rounds = self.by_node(stays[throws.node] * is_idle), rounds + 1
            self.refuse_if_long(100 * rounds**2)
        return np.tile(self.order[::-1], rounds)

    def by_node(self, by_option: NDArray[Any]) -> NDArray[Any]:
        """The mean over its throws of the best option."""
        throws = self.throws
        best = throws.by_kind(np.maximum, by_option)
        return np.bincount(throws.kind_node, throws.kind_chance * best, self.nodes)

    @cached_property
    def most_points(self) -> int:
        """With which a turn can still go on, or `ENDLESS`."""
        throws, most = self.throws, np.full(self.nodes, -ENDLESS)
        most[throws.starts] = 0
        for _ in range(_LONGEST_PATH):
            before = most.copy()
            so_far = np.where(most < 0, -ENDLESS, most)[throws.source]
            np.maximum.at(most, throws.node, so_far + self.gains)
            if np.array_equal(most.clip(-1), before.clip(-1)):
                return int(most[throws.in_play].max())
        return ENDLESS

    def reached(self, rows: int) -> NDArray[Any]:
        """By points and node: whether a turn can come to it by an option."""
        throws, found = self.throws, np.zeros((rows + self.longest_roll, self.nodes), bool)
        for points in range(rows):
            done = np.zeros(self.nodes, bool)
            here = np.isin(range(self.nodes), throws.starts) & (points == 0)
            while (new := (here | found[points]) & ~done).any():
                options, done = new[throws.source], done | new
                found[points + self.gains[options], throws.node[options]] = True
        return found[:rows]

    def refuse_if_long(self, size: int) -> None:
        """`size` is the bytes that it would take to follow one turn."""
        if size > MOST_BYTES:
            raise too_large(
                f"a turn can go on too long to follow it in {MOST_BYTES / 1e9:.0f} GB. "
                "Make a bust likelier, or use rounder points"
            )


def too_large(reason: str) -> InputError:
    return InputError(f"these rules are too large to solve: {reason}")

"""A balanced sample of the tables that a large field could fill."""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Table = tuple[int, ...]


def balanced_sample(entrants: int, players: int, tables: int, seed: int) -> list[Table]:
    """Different tables, at which entrants play, and pairs meet, about equally often."""
    possible = math.comb(entrants, players)
    if not tables:
        return []
    if 2 * tables > possible:
        left_out = set(balanced_sample(entrants, players, max(0, possible - tables), seed))
        return [t for t in itertools.combinations(range(entrants), players) if t not in left_out]
    # NumPy promises that this generator's stream will never change.
    random = np.random.RandomState(seed % 2**32)
    met = np.zeros((entrants, entrants))  # the diagonal holds each entrant's tables
    chosen: set[Table] = set()
    noise = 1.0
    while len(chosen) < tables:
        cost = met.diagonal() * players * entrants + random.rand(entrants) * noise
        seated: list[int] = []
        for _ in range(players):
            seated.append(int(cost.argmin()))
            cost += met[seated[-1]]
            cost[seated[-1]] = np.inf
        table = tuple(sorted(seated))
        if table in chosen:
            noise *= 1.2
        else:
            noise = 1.0
            chosen.add(table)
            met[np.ix_(table, table)] += 1
    _level(chosen, met.diagonal().copy())
    return sorted(chosen)


def _level(tables: set[Table], seated: NDArray[Any]) -> None:
    """Swap entrants until none has two tables more than another."""
    while np.ptp(seated) > 1:
        most, least = int(seated.argmax()), int(seated.argmin())
        for table in sorted(tables):
            swapped = tuple(sorted({*table, least} - {most}))
            if most in table and least not in table and swapped not in tables:
                tables ^= {table, swapped}
                seated[[most, least]] += -1, 1
                break

"""Best play for two in a race.

Banking raises the sum of the scores, so the sums are solved from the highest down. That leaves two
circles. A bust passes the same scores to the rival, which ties each turn to one other. A wipe or a
penalty can lower a score, so the whole sweep is repeated until the chances stand still.
"""

import math
from collections.abc import Iterator
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.errors import RunError
from simulator.exact.best_turn import CHANCES_OF_ENDS, BestTurn
from simulator.exact.cut_offs import NEGLIGIBLE
from simulator.exact.keys import FIRST_KEY, PLAY_OFF, PLAY_OFF_AGAIN, RACING, Keys
from simulator.exact.links import Links
from simulator.exact.progress import Progress, part_of

SETTLED = 1e-11
ROUGHLY = 1e-5  # a first sweep of many need be no better
MOST_SWEEPS = 1000
REMEMBERED_SWEEPS, _REMEMBERED_BYTES = 30, 100_000_000
GUESSED_STEPS, MOST_STEPS = 30, 100_000


class _Level(NamedTuple):
    """Starts that are solved together. Each is tied to at most one of the others."""

    places: NDArray[Any]
    is_tied: NDArray[Any]
    partner: NDArray[Any]  # among `places`
    is_circular: bool  # if not, one pass solves it


class Solver:
    def __init__(self, best: BestTurn, keys: Keys, known: NDArray[Any], links: Links) -> None:
        self._best, self._links = best, links
        self.chances = np.append(CHANCES_OF_ENDS, np.full(len(known) - FIRST_KEY, 0.5))
        _, score, rival, phase, turns, kept, rival_kept, _ = keys.start(known.clip(FIRST_KEY))
        self._is_again = phase == PLAY_OFF_AGAIN
        # Under `bust_limit` a bust, too, leads upwards, until the penalty.
        limit = best.model.rules._race.bust_limit or 1
        busts = kept * limit // keys.kepts + rival_kept * limit // keys.kepts
        level = turns if keys.most_turns else (score + rival) * 2 * limit + busts
        top = int(level.max()) + 1
        level = np.where(phase == RACING, level, top + (phase >= PLAY_OFF))
        level[:FIRST_KEY] = top + 2
        by_run = np.argsort(links.runs_from, kind="stable")
        owner = np.repeat(by_run.astype(np.int32), (links.runs_to - links.runs_from)[by_run])
        rise = level[links.first] - level[owner]
        self._falls_from = int(level[owner[rise < 0]].max(initial=level.min() - 1))
        ties = np.flatnonzero((rise == 0) & (level[owner] < top))[::-1]
        partner = np.zeros(len(known), int)
        partner[owner[ties]] = links.first[ties]  # of several, the first
        # By place: how its chance moves with its partner's.
        self._slopes, within = np.full(len(known), -0.5), np.zeros(len(known), int)
        order = np.lexsort((links.rows, -level))[FIRST_KEY:]
        self._levels: dict[int, _Level] = {}
        for places in np.split(order, np.flatnonzero(np.diff(level[order])) + 1):
            within[places] = range(len(places))
            tied_to, number = partner[places], level[places[0]]
            is_circular = bool(tied_to.any() or number >= top)
            self._levels[number] = _Level(places, tied_to > 0, within[tied_to], is_circular)

    def sweeps(self, progress: Progress) -> Iterator[None]:
        """It pauses once after the first of many, and once at the end."""
        repeated = [level for number, level in self._levels.items() if number <= self._falls_from]
        work = sum(len(level.places) for level in self._levels.values())
        first, done = part_of(progress, 0, 0.15 if repeated else 1), 0
        for number, level in self._levels.items():
            # The best guess is the start whose rival is a step ahead, which is solved already.
            ahead = (level.places + 1).clip(max=len(self.chances) - 1)
            self.chances[level.places] = self.chances[ahead]
            self._slopes[level.places] = self._slopes[ahead]
            self._solve(level, ROUGHLY if number <= self._falls_from else NEGLIGIBLE)
            done += len(level.places)
            first(done / work)
        if repeated:
            yield
            self._sweep_until_settled(repeated, part_of(progress, 0.15, 1))
        yield

    def _sweep_until_settled(self, levels: list[_Level], progress: Progress) -> None:
        """Anderson's acceleration: go on from the mix of past sweeps that would change least."""
        chances, results, changes = self.chances, list[Any](), list[Any]()
        remembered = max(2, min(REMEMBERED_SWEEPS, _REMEMBERED_BYTES // (2 * chances.nbytes)))
        for sweep in range(MOST_SWEEPS):
            before = chances.copy()
            for level in levels:
                self._solve(level, 1 if sweep < GUESSED_STEPS * 3 else NEGLIGIBLE)
            results.append(chances.copy())
            changes.append(chances - before)
            if (change := np.abs(changes[-1]).max()) < SETTLED:
                return
            progress(math.log(change) / math.log(SETTLED))
            results, changes = results[-remembered:], changes[-remembered:]
            mix = np.linalg.lstsq(np.diff(changes, axis=0).T, changes[-1])[0]
            chances[FIRST_KEY:] = (chances - mix @ np.diff(results, axis=0))[FIRST_KEY:].clip(0, 1)
        raise RunError(f"best play did not settle in {MOST_SWEEPS:,} sweeps. Lower `target`")

    def _solve(self, level: _Level, within: float) -> None:
        """The secant method: a turn's chance is piecewise linear in its chance after a bust."""
        places, is_tied, partner, is_circular = level
        found, slope = self._after_turns(places), self._slopes[places] * is_tied
        for step in range(MOST_STEPS):
            before, gap = self.chances[places], found - self.chances[places]
            # Plain value iteration is slow, but never circles.
            move = _carried(gap, slope, partner) if step < GUESSED_STEPS else gap
            self.chances[places] = moved = (before + move).clip(0, 1)
            if np.abs(gap).max() <= within or not is_circular:
                self._slopes[places[is_tied]] = slope[is_tied]
                return
            earlier, found = found, self._after_turns(places)
            cause = (moved - before)[partner]
            has_moved = is_tied & (np.abs(cause) > NEGLIGIBLE)
            np.divide(found - earlier, cause, out=slope, where=has_moved)
            slope.clip(-1 + 1e-9, 0, out=slope)
        raise RunError("best play did not settle, since too few turns change the scores")

    def _after_turns(self, places: NDArray[Any]) -> NDArray[Any]:
        """What the chances of these places should be."""
        found = self._best.chances(self._links, self.chances, places)
        return np.asarray(np.where(self._is_again[places], found, 1 - found))

    def sample(self, count: int) -> NDArray[Any]:
        """Places from all levels, and more from those near the end of the game."""
        draw, levels = Random(0), list(self._levels.values())
        chosen = (draw.choice(levels[:5] if n % 2 else levels) for n in range(count))
        return np.unique([draw.choice(level.places) for level in chosen])


def _carried(gap: NDArray[Any], slope: NDArray[Any], partner: NDArray[Any]) -> NDArray[Any]:
    """Solves `move = gap + slope * move[partner]`, by looking twice as far each time."""
    while np.abs(slope).max() > 1e-6:
        gap, slope, partner = gap + slope * gap[partner], slope * slope[partner], partner[partner]
    return gap

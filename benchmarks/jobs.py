"""The speed of play alone, with no start-up or report: a worker's jobs, done in this process."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.costs import USER_BOTS
from simulator.engine.counts import Counts
from simulator.engine.heartbeat import unwatched
from simulator.engine.setting import Setting
from simulator.planning.lookup import Lookup
from simulator.workers.jobs import Play
from simulator.workers.pool import InProcessPool
from simulator.workers.worker import Worker

_GAMES, _PAIRS, _MAX_TURNS = 200_000, 41, 2_000


class Match(NamedTuple):
    game: str
    bots: list[str]  # one for each seat
    rules: dict[str, Any] | None = None
    rotate: bool = True
    drama: bool = True  # a run always counts it


def _timer(match: Match) -> Callable[[], float]:
    """Each call plays the same games, and gives their rolls per CPU-second."""
    lookup = Lookup(match.game, [USER_BOTS], Path(), InProcessPool(lambda: None), print)
    bots = list(dict.fromkeys(match.bots))
    recipes = {entrant: lookup.one_bot(bot).recipe for entrant, bot in enumerate(bots)}
    table, rules = [bots.index(bot) for bot in match.bots], lookup.rulebook.rules(match.rules or {})
    seats, worker = len(table), Worker(unwatched(), lambda: None)
    setting = Setting(lookup.game, rules, seats, 1, match.rotate, _MAX_TURNS, drama=match.drama)
    job = Play(setting, len(bots), recipes, {}, {0: table}, 0, _GAMES)
    counts = Counts(len(bots), _MAX_TURNS)
    counts.add(worker.do(job).increase)  # which also compiles
    rolls = int((counts.turn_lengths * np.arange(counts.turn_lengths.shape[-1])).sum())

    def speed() -> float:
        began = time.process_time()
        worker.do(job)
        return rolls / (time.process_time() - began)

    return speed


def relative_speed(match: Match, other: Match) -> float:
    """In rolls per CPU-second: the median of pairs of jobs, played by turns."""
    speed, other_speed = _timer(match), _timer(other)
    return statistics.median(speed() / other_speed() for _ in range(_PAIRS))

"""What counting drama costs. A run always counts it, so this plays a worker's jobs directly."""

import statistics
import time
from pathlib import Path

from simulator.engine.heartbeat import unwatched
from simulator.engine.setting import Setting
from simulator.planning.lookup import Lookup
from simulator.workers.jobs import Play
from simulator.workers.pool import InProcessPool
from simulator.workers.worker import Worker

_GAMES, _PAIRS = 200_000, 41


def speed_with_drama(game: str, bot: str, players: int) -> float:
    """As a share of the speed without: the median of pairs of jobs, played by turns."""
    lookup = Lookup(game, [], Path(), InProcessPool(lambda: None), print)
    rules, recipes = lookup.rulebook.rules({}), {0: lookup.one_bot(bot).recipe}
    workers = {drama: Worker(unwatched(), lambda: None) for drama in (False, True)}

    def seconds(drama: bool) -> float:
        setting = Setting(lookup.game, rules, players, 1, False, 2_000, drama=drama)
        began = time.process_time()
        workers[drama].do(Play(setting, 1, recipes, {}, [(0,) * players], _GAMES, 0, _GAMES))
        return time.process_time() - began

    return statistics.median(seconds(False) / seconds(True) for _ in range(_PAIRS))

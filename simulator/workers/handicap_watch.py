"""Play games in silence, to see whether the handicap ever changes a score."""

import time
from collections.abc import Mapping
from typing import Any

from simulator.bots.players.player import PythonPlayer
from simulator.engine.heartbeat import Heartbeat
from simulator.engine.narrator import Narrator
from simulator.games.race import BANKED
from simulator.workers.jobs import WatchHandicap


class _Changed(Exception):
    pass


class _Watcher(Narrator):
    def tell(self, event: str, *values: int) -> None:
        if event != "landed":
            return
        score, outcome = values
        gain = self._turn.total if outcome == BANKED else 0
        if score != self._turn.score + gain:
            raise _Changed


def games_unchanged(
    job: WatchHandicap, players: Mapping[int, PythonPlayer], heartbeat: Heartbeat, position: Any
) -> int:
    watcher = _Watcher(job.setting, players, job.names, heartbeat, len)
    end = time.monotonic() + job.seconds
    try:
        for game in range(job.games):
            if not watcher.narrate(game, position):
                return 0
            if time.monotonic() > end:
                break
    except _Changed:
        return 0
    return game + 1

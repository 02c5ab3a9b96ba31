"""What it costs to solve a game's default rules, from starting Python to the stored solution."""

import os
import subprocess
import sys
import tempfile

_SOLVE = """
import sys
from simulator.exact.solutions import solution
from simulator.games import GAMES
solution(GAMES[sys.argv[1]].rules())
"""


def measure(game: str) -> tuple[float, int]:
    """The CPU seconds and the peak bytes of a fresh process with an empty cache."""
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"SIMULATOR_CACHE": cache}
        with subprocess.Popen([sys.executable, "-c", _SOLVE, game], env=environment) as solver:
            _, status, usage = os.wait4(solver.pid, 0)
    if status:
        raise RuntimeError(f"solving {game} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return usage.ru_utime + usage.ru_stime, peak

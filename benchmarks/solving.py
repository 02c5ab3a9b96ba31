"""What it costs to solve a game's default rules, from starting Python to the stored solution."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path


def cost_of(*arguments: str, cache: str) -> tuple[float, int]:
    """The CPU seconds of a `simulate` command with its worker, and the larger one's peak bytes."""
    command, environment = (
        [sys.executable, "-m", "simulator", *arguments],
        {"SIMULATOR_CACHE": cache},
    )
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, env=os.environ | environment, stdout=quiet, stderr=quiet) as run:
        _, status, usage = os.wait4(run.pid, 0)
    if status:
        raise RuntimeError(f"`simulate {' '.join(arguments)}` failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return usage.ru_utime + usage.ru_stime, peak


def measure(game: str) -> tuple[float, int, int]:
    """With an empty cache. The last is the bytes of the solution on disk."""
    with tempfile.TemporaryDirectory() as cache:
        seconds, peak = cost_of("solve", game, cache=cache)
        return seconds, peak, sum(f.stat().st_size for f in Path(cache, "solutions").iterdir())

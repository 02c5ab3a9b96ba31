"""What a command costs, with its start-up and all its worker processes."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

import simulator

USER_BOTS = Path(__file__).with_name("user_bots.py")
EVERYDAY_BOTS = Path(__file__).parent.parent / "tests" / "everyday_bots.py"
ON_ONE_CORE = "import os, simulator; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"


@dataclass
class Cost:
    wall: float = 0
    cpu: float = 0
    memory: int = 0  # the peak of the sum over its processes
    games: int = 0
    rolls: float = 0


def python_cost(*arguments: str) -> Cost:
    cost, done = Cost(), threading.Event()
    began = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL) as process:

        def watch_memory() -> None:
            while not done.wait(0.25):
                with suppress(psutil.Error):
                    family = [top := psutil.Process(process.pid), *top.children(recursive=True)]
                    cost.memory = max(cost.memory, sum(p.memory_info().rss for p in family))

        threading.Thread(target=watch_memory, daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        cost.wall, cost.cpu = time.perf_counter() - began, usage.ru_utime + usage.ru_stime
        done.set()
    if status:
        raise RuntimeError(f"python {' '.join(arguments)} failed")
    return cost


def run_cost(strategies: list[Any], games: int, *options: str, **keys: Any) -> Cost:
    """A `simulate run`, by default of Pig on one worker, with all tables and the report.

    Machine code is cached beforehand. Answers are never stored, so learning them counts.
    """
    config = {"game": "pig", "seed": 1, "workers": 1, **keys}
    config["load"] = [str(USER_BOTS), str(EVERYDAY_BOTS)]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "benchmark.yaml")
        file.write_text(json.dumps(config | {"strategies": strategies}))
        command = ["-m", "simulator", "run", str(file), "--quiet", *options]
        few = min(10_000, games // 50 + 1)
        python_cost(*command, "--games", str(few), "--out", f"{folder}/warm-up")
        cost = python_cost(*command, "--games", str(games), "--out", f"{folder}/out")
        summary = simulator.load(f"{folder}/out").summary
    cost.games = int(summary["games"].sum())
    cost.rolls = float((summary["games"] * summary["mean_turns"] * summary["rolls_per_turn"]).sum())
    return cost

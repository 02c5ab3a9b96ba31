"""How long a teacher waits for `check` and `feedback` on thirty hand-ins, by the clock."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from zipfile import ZipFile

from tests.sample_class import TOP, write_contest

TODAY = [sys.executable, "-m", "simulator"]


def _seconds(command: list[str], folder: str, status: int = 0) -> float:
    """With a cache of its own in `folder`."""
    environment = os.environ | {"SIMULATOR_CACHE": str(Path(folder, "cache"))}
    if command[: len(TODAY)] != TODAY:
        environment.pop("PYTHONPATH", None)  # which may lead to today's code
    began = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
    if done.returncode != status or b"Traceback" in done.stderr:
        raise RuntimeError(f"`{' '.join(command)}` failed: {done.stderr.decode(errors='replace')}")
    return time.perf_counter() - began


def check_seconds(simulate: list[str] = TODAY) -> tuple[float, float]:
    """With an empty cache, and then again. On a folder, since the first release took no zip."""
    with tempfile.TemporaryDirectory() as folder:
        write_contest(folder)
        with ZipFile(Path(folder, "handins.zip")) as archive:
            archive.extractall(folder)
        first, again = (_seconds([*simulate, "check", TOP], folder, status=1) for _ in range(2))
    return first, again


def released_check_seconds() -> tuple[float, float] | None:
    """None unless RELEASED_SIMULATE is the `simulate` program of an install of commit 021c101."""
    program = os.environ.get("RELEASED_SIMULATE")
    return check_seconds([program]) if program else None


def feedback_seconds() -> float:
    """Straight after the contest, so the game has yet to be solved."""
    with tempfile.TemporaryDirectory() as folder:
        _seconds([*TODAY, "run", write_contest(folder).name], folder)
        return _seconds([*TODAY, "feedback", "results/contest"], folder)

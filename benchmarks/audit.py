"""What the audit costs. No user can switch it off, so this takes it out of the process."""

import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor

from benchmarks.costs import ON_ONE_CORE, python_cost

_WITHOUT = """
from simulator.workers.audit import Auditor
Auditor._play_on = lambda self, _, first, stop, due: self._engine.play(
    first, due.last if due else stop, self._job.seconds
)
"""
_COMMAND = "import sys; from simulator.cli import main; sys.stderr = open(os.devnull, 'w'); main()"


def audit_share(*command: str) -> float:
    """Of a command's CPU time: the median of five pairs, each run at once on one core."""

    def cpu(change: str) -> float:
        with tempfile.TemporaryDirectory() as folder:
            out = ["--out", folder, "--quiet"] if command[0] == "run" else []
            code = "\n".join([ON_ONE_CORE, change, _COMMAND])
            return python_cost("-c", code, *command, *out, "--seed", "1", "--workers", "0").cpu

    def share() -> float:
        with ThreadPoolExecutor() as pool:
            audited, without = pool.map(cpu, ("", _WITHOUT))
        return 1 - without / audited

    cpu("")  # compiles
    return statistics.median(share() for _ in range(5))

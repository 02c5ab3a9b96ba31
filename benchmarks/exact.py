"""What `simulate exact` costs, for the rows of its table in the manual."""

import tempfile
from pathlib import Path

from benchmarks.solving import cost_of
from benchmarks.yardsticks import baseline

# The call of `str` keeps each from compiling.
_IN_PYTHON = """
from simulator.strategies import BankAt, HoldAt

class PythonHoldAt(HoldAt):
    def should_roll(self, turn):
        return bool(str(self.n)) and super().should_roll(turn)

class PythonBankAt(BankAt):
    def should_roll(self, turn):
        return bool(str(self.n)) and super().should_roll(turn)
"""
MATCHES = (
    ("pig", "hold_at(20)", "hold_at(25)"),
    ("pig", "python_hold_at(20)", "hold_at(25)"),
    ("greedy", "bank_at", "bank_at(600)"),
    ("greedy", "python_bank_at", "bank_at(600)"),
    ("greedy", "bank_at", "optimal"),
    ("greedy", "best_average", "optimal"),
    ("farkle", "best_average", "optimal"),
)


def exact_costs() -> None:
    """Each row includes compiling what no earlier row needed, but not solving."""
    with tempfile.TemporaryDirectory() as folder:
        bots, cache = Path(folder, "in_python.py"), str(Path(folder, "cache"))
        bots.write_text(_IN_PYTHON)
        for game in ("greedy", "farkle"):
            cost_of("solve", game, cache=cache)
        for match in MATCHES:
            seconds, peak = cost_of("exact", *match, "--load", str(bots), cache=cache)
            games = seconds * baseline("pig" if match[0] == "pig" else "greedy") / 1e6
            cost = (
                f"{games:.1f} million of baseline.c's games ({seconds:.1f} s, {peak / 1e6:.0f} MB)"
            )
            print(f"exact {' '.join(match)}: {cost}", flush=True)


if __name__ == "__main__":
    exact_costs()

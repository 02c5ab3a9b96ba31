import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from support import TABLES, play, table_bytes

import simulator

BOT = """
import simulator
from simulator.strategies import HoldAt

MARGIN = 2

class Mine(HoldAt):
    def should_roll(self, turn):
        return super().should_roll(turn) and turn.total < self.n - MARGIN
"""
DIVISOR = [1]
RUNS = """
for _ in range(2):
    keys = dict(games=30_000, seed=1, workers=2, out="out")
    results = simulator.run(game="pig", strategies=[Mine(22), "hold_at"], **keys)
    print(results.standings.group_by("players").agg(wins=simulator_polars.col("wins").sum()).row(0))
"""


@pytest.mark.slow
@pytest.mark.parametrize("where", ["script", "notebook"])
def test_a_class_from_a_script_or_a_notebook_plays_on_several_workers(where, write, simulate):
    code = f"import polars as simulator_polars{BOT}{RUNS}"
    command = [write("script.py", code)] if where == "script" else ["-c", code]
    done = subprocess.run([sys.executable, *command], capture_output=True, text=True, timeout=300)
    assert done.stdout == "(2, 30000)\n" * 2, done.stderr
    assert where == "notebook" or "runs as Python" not in done.stderr
    assert "mine(22)" in simulate("replay", "out", 1).stdout


def test_a_class_made_in_python_keeps_its_file_and_its_live_globals():
    class Fragile(simulator.PigStrategy):
        def should_roll(self, turn):
            return turn.total < 20 / DIVISOR[0] and not turn.would_lead

    play(strategies=[Fragile])
    DIVISOR[0] = 0
    with pytest.raises(simulator.RunError, match=r"test_python_use\.py, line \d+: ZeroDivision"):
        play(strategies=[Fragile])


@pytest.mark.slow
@pytest.mark.parametrize("use", ["knobs.LIMIT", "limit()"])
def test_a_script_sees_an_edit_to_its_helper_and_replays_without_it(use, write, simulate):
    code = BOT.replace("self.n - MARGIN", use) + RUNS.replace("30_000", "200")
    write("script.py", f"import polars as simulator_polars, knobs\nfrom knobs import limit{code}")
    for limit in (20, 3):
        helper = write("knobs.py", f"LIMIT = {limit}\ndef limit():\n    return LIMIT\n")
        subprocess.run([sys.executable, "script.py"], check=True, capture_output=True)
    assert not simulator.load("out").standings.equals(simulator.load("out.1").standings)
    helper.unlink()
    assert "Result" in simulate("replay", "out", 1).stdout


def test_files_are_written_only_with_out_and_load_reads_them_back(folder):
    keys = {
        "compare": {"target": [30]},
        "strategies": ["hold_at", {"use": "cushion", "name": '1,"2"'}],
    }
    results = play(**keys)
    assert not list(folder.iterdir())
    play(**keys, out="out")
    for table in TABLES:
        assert getattr(simulator.load("out"), table).equals(getattr(results, table))


def test_keywords_win_over_the_file(write):
    config = write("c.yaml", "game: pig\nseed: 5\ngames: 99\nstrategies: [hold_at]")
    results = simulator.run(config, games=200, seed=1, workers=0, quiet=True)
    assert table_bytes(results) == table_bytes(play())


def test_a_table_that_does_not_apply_is_empty():
    results = play("basic_dice", ["stand_on"])
    assert results.catch_up.is_empty() and results.effects.is_empty()
    assert results.effects.schema["difference"] == pl.Float64
    assert results.summary["mean_rounds"].item() > 1


@pytest.mark.parametrize(
    "keys", [{"gmes": 5}, {"games": True}, {"strategies": [object()]}, {"game": "greedy"}]
)
def test_bad_keywords_are_refused(keys):
    with pytest.raises(simulator.InputError):
        play(**keys)


def test_help_imports_neither_llvmlite_nor_polars():
    command = [sys.executable, "-X", "importtime", "-m", "simulator", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parent)
    assert "replay" in done.stdout
    assert "typer" in done.stderr
    assert "llvmlite" not in done.stderr and "polars" not in done.stderr


CACHED = """
import functools, simulator

@functools.cache
def limit(score):
    return 20 if score < 1 else limit(score // 2) - 1

class Cached(simulator.PigStrategy):
    def should_roll(self, turn):
        return turn.total < limit(turn.score) and not turn.would_lead

for keys in ({"workers": 1}, {"workers": 0, "no_compile": True}):
    results = simulator.run(game="pig", strategies=[Cached, "hold_at"], seed=1, games=200, **keys)
    print(results.standings["wins"].to_list())
"""


def test_a_script_may_use_functools_cache(write):
    command = [sys.executable, write("script.py", CACHED)]
    in_a_worker, in_python = subprocess.check_output(command, text=True).splitlines()
    assert in_a_worker == in_python

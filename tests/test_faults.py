"""Broken bots, in real worker processes."""

import json
import shlex
import sys
from pathlib import Path

import polars as pl
import pytest
from support import bot_source, csv_files, deciding, play, table_bytes

import simulator

TOP = "import ctypes, os, sys, time, numpy as np; TABLE = np.arange(10)"


def broken(*lines):
    return deciding("Bad", *lines, top=TOP)


def with_keep(game, keep, top=TOP):
    return bot_source(
        "Bad", f"{keep}\ndef should_roll(self, turn):\n    return turn.rolls < 3", top, game
    )


# The source; then the fault's kind, its line and a part of its message.
PIG_FAULTS = {
    "divides by zero": (broken("1 // turn.score"), "error", 5, "ZeroDivisionError"),
    "rarely divides by zero": (
        broken("return turn.total < 60 + 1 / (turn.total - 59) and not turn.would_lead"),
        "error",
        5,
        "ZeroDivisionError",
    ),
    "indexes past its table": (broken("return TABLE[turn.total] < 5"), "error", 5, "IndexError"),
    "returns None": (broken("if turn.score: return None"), "illegal", 5, "returned None"),
    "returns a number": (broken("return turn.total // 30"), "illegal", 5, "True or False"),
    "writes to turn": (broken("turn.total = 200"), "error", 5, "read-only"),
    "writes to the rules": (broken("turn.rules.target = 1"), "error", 5, "FrozenInstanceError"),
    "writes to rivals": (broken("turn.rivals[0] = 0"), "error", 5, "TypeError"),
    "loops for ever": (broken("while turn.score: pass"), "timeout", 5, "one decision"),
    "rarely loops for ever": (
        broken("while turn.total == 19 and turn.score == 97: pass"),
        "timeout",
        5,
        "one decision",
    ),
    "sleeps": (broken("time.sleep(1000)"), "timeout", 5, "one decision"),
    "calls sys.exit": (broken("sys.exit(0)"), "exit", 5, "sys.exit"),
    "calls os._exit": (broken("os._exit(0)"), "exit", 5, "os._exit"),
    "crashes": (broken("ctypes.string_at(0)"), "crash", 5, "crashed"),
    "raises KeyboardInterrupt": (
        broken("raise KeyboardInterrupt"),
        "error",
        5,
        "KeyboardInterrupt",
    ),
    "recurses": (broken("return self.should_roll(turn)"), "error", 5, "RecursionError"),
    "asks for input": (broken("input()"), "error", 5, "EOFError"),
    "has a syntax error": (broken("if turn.total"), "import", 5, "SyntaxError"),
    "hangs on import": (deciding("Bad", top="while True: pass"), "timeout", 2, "importing"),
    "exits on import": (deciding("Bad", top="import os; os._exit(1)"), "exit", 2, "os._exit"),
    "hangs in prepare": (
        with_keep("Pig", "def prepare(self, rules, players):\n    time.sleep(1000)"),
        "timeout",
        5,
        "prepare",
    ),
    "fails in prepare": (
        with_keep("Pig", "def prepare(self, rules, players):\n    rules.scoring"),
        "prepare",
        5,
        "AttributeError",
    ),
    "misspells its method": (
        bot_source("Bad", "def shoud_roll(self, turn):\n    return False"),
        "error",
        3,
        "no should_roll",
    ),
}
KEEP_FAULTS = {
    "greedy": with_keep(
        "Greedy", "def keep(self, turn, options):\n    return options[0]._replace(points=9000)"
    ),
    "basic_dice": with_keep("BasicDice", "def keep(self, turn):\n    return (True, False)"),
}
QUICK = {"bot_timeout": 1, "prepare_timeout": 1, "on_fault": "disqualify", "workers": 2}


def slow_if_it_hangs(cases):
    return [
        pytest.param(case, marks=pytest.mark.slow) if PIG_FAULTS[case][1] == "timeout" else case
        for case in cases
    ]


@pytest.mark.slow_cases
@pytest.mark.parametrize("case", slow_if_it_hangs(PIG_FAULTS))
def test_a_fault_is_traced_to_its_bot_and_line_and_costs_the_others_nothing(case, write):
    source, kind, line, says = PIG_FAULTS[case]
    file = write("strategies/bad.py", source)
    games = 50_000 if "rarely" in case else 100
    results = play("pig", ["hold_at", "bad", "keep_pace"], games=games, **QUICK)
    (fault,) = results.faults.to_dicts()
    assert (fault["strategy"], fault["kind"], fault["line"]) == ("bad", kind, line)
    assert (Path(fault["file"]).resolve(), says in fault["message"]) == (file.resolve(), True)
    without = play("pig", ["hold_at", "keep_pace"], games=games)
    assert table_bytes(results) | {"faults": ""} == table_bytes(without) | {"faults": ""}


@pytest.mark.parametrize("game", KEEP_FAULTS)
def test_an_answer_to_keep_that_is_not_offered_is_a_fault(game, write):
    write("strategies/bad.py", KEEP_FAULTS[game])
    with pytest.raises(simulator.RunError, match=r"bad\.py, line 5: it returned"):
        play(game, ["bad"])


@pytest.mark.slow
@pytest.mark.parametrize(
    "case", slow_if_it_hangs(["rarely divides by zero", "calls os._exit", "loops for ever"])
)
def test_a_fault_stops_the_run_and_its_command_shows_it(case, write, simulate):
    write("strategies/bad.py", PIG_FAULTS[case][0])
    config = write(
        "c.yaml", "game: pig\nseed: 1\nbot_timeout: 1\nstrategies: [hold_at, keep_pace, bad]"
    )
    done = simulate("run", config, status=1)
    assert "bad.py, line 5" in done.stderr
    command = pl.read_csv("results/c/faults.csv")["replay"].item()
    assert command in done.stderr
    story = simulate(*shlex.split(command)[1:]).stdout
    assert "rolls" in story
    assert "bad fails here" in story.splitlines()[-1]
    assert "bad.py, line 5" in story.splitlines()[-1]


@pytest.mark.slow
def test_the_fault_is_the_same_whoever_finds_it(write):
    write("strategies/bad.py", PIG_FAULTS["rarely divides by zero"][0])
    found = set()
    for number, way in enumerate(
        [{"workers": 0}, {"workers": 3}, {"workers": 2, "no_compile": True}]
    ):
        play(
            "pig",
            ["hold_at", "keep_pace", "bad"],
            games=30_000,
            on_fault="disqualify",
            out=f"r{number}",
            **way,
        )
        run = json.loads(Path(f"r{number}/run.json").read_text())
        found.add((str(run["faulty_games"]), str(run["source_lines"])))
    assert len(found) == 1


@pytest.mark.slow
def test_a_slow_bot_is_not_a_hung_one(write):
    write("strategies/slow.py", deciding("Slow", "time.sleep(0.2)", "return False", top=TOP))
    results = play("pig", ["slow"], games=1, rules={"target": 40}, **QUICK)
    assert results.faults.is_empty()
    assert results.turn_lengths.filter(outcome="banked")["turns"].sum() > 5


@pytest.mark.slow
def test_a_contest_of_thirty_with_eight_broken(write, simulate):
    cases = [
        *("divides by zero", "returns None", "loops for ever", "calls os._exit", "recurses"),
        *("has a syntax error", "hangs on import", "hangs in prepare"),
    ]
    for number in range(22):
        body = (
            f"n: int = {10 + number}\ndef should_roll(self, turn):\n    return turn.total < self.n"
        )
        write(f"class/student{number:02}.py", bot_source("MyBot", body))
    config = (
        "game: pig\nseed: 1\ngames: 200\nload: [class/]\nstrategies: all\non_fault: disqualify\n"
    )
    write("c.yaml", f"{config}bot_timeout: 1\nprepare_timeout: 1")
    simulate("run", "c.yaml", "--out", "sound")
    for number, case in enumerate(cases):
        write(f"class/student{3 * number:02}b.py", PIG_FAULTS[case][0].replace("Bad", "MyBot"))
    assert "8 entrants disqualified" in simulate("run", "c.yaml", "--out", "all").stdout
    may_differ = {"faults.csv": b"", "handins.csv": b""}
    assert csv_files("all") | may_differ == csv_files("sound") | may_differ
    faults = simulator.load("all").faults
    assert faults["strategy"].to_list() == [f"student{3 * n:02}b.my_bot" for n in range(8)]
    assert faults["replay"].str.starts_with("simulate ").all()


@pytest.mark.slow
def test_a_run_with_nobody_left_still_finishes(write, simulate):
    write("strategies/bad.py", PIG_FAULTS["divides by zero"][0])
    done = simulate(
        "run", write("c.yaml", "game: pig\nstrategies: [bad, bad]\non_fault: disqualify")
    )
    assert "too few entrants" in done.stderr
    results = simulator.load("results/c")
    assert (len(results.faults), len(results.standings)) == (2, 0)


@pytest.mark.slow
def test_what_a_bot_prints_is_shown_only_by_replay_and_check(write, simulate):
    lines = "print('thinking', turn.total)", "print('worried', file=sys.stderr)"
    file = write("strategies/noisy.py", deciding("Noisy", *lines, top=TOP))
    config = write("c.yaml", "game: pig\nseed: 1\ngames: 100\nstrategies: [noisy, hold_at]")
    for workers in (0, 2):
        done = simulate("run", config, "--workers", workers, "--out", f"r{workers}")
        assert "thinking" not in done.stdout + done.stderr
        assert "worried" not in done.stdout + done.stderr
    assert "| thinking" in simulate("replay", "r2", 1).stdout
    assert "| worried" in simulate("check", file).stdout


@pytest.mark.slow
def test_games_that_nobody_banks_in_are_unfinished(write, simulate):
    write("strategies/never.py", deciding("Never", "return True"))
    done = simulate("run", write("c.yaml", "game: pig\ngames: 100\nstrategies: [never, never]"))
    results = simulator.load("results/c")
    assert "100 of 100 games were unfinished" in done.stderr
    assert results.summary.select("unfinished", "mean_turns").row(0) == (100, 2000)
    assert results.standings["wins"].to_list() == [0, 0]


@pytest.mark.slow
def test_the_global_generators_are_reproducible(write):
    coin = "return random.random() + np.random.rand() < self.bias and not turn.would_lead"
    prepare = "def prepare(self, rules, players):\n    self.bias = 1 + random.random()"
    body = f"{prepare}\ndef should_roll(self, turn):\n    {coin}"
    write("strategies/coin.py", bot_source("Coin", body, "import random, numpy as np"))
    runs = [
        table_bytes(play("pig", ["coin", "coin", "hold_at"], games=9_000, workers=n))
        for n in (1, 3)
    ]
    assert runs[0] == runs[1]


@pytest.mark.slow
def test_an_edit_to_a_helper_file_is_used_by_the_next_run(write):
    write(
        "strategies/mine.py",
        deciding(
            "Mine", "return turn.total < limits.N and not turn.would_lead", top="import limits"
        ),
    )
    write("strategies/random.py", "raise SystemExit")
    rates = []
    for limit in (5, 20):
        write("strategies/limits.py", f"import random\nN = {limit}")
        rates.append(play("pig", ["mine"], out="out").summary["rolls_per_turn"].item())
    assert rates[0] < 1.3 < 2 < rates[1]


HOARDS = {
    "in large pieces": "KEPT.append(np.empty(400_000))",
    "in small pieces": "KEPT.extend([b'x' * n for n in range(3_000)])",
    "and hides it": "with contextlib.suppress(MemoryError): KEPT.append(np.empty(400_000))",
}


def run_in_little_memory(simulate, write, bots, games):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (700 << 20, 700 << 20))

    # It needs more at once than a hoarder does, so it is the first to find memory short.
    write(
        "strategies/borrower.py",
        deciding("Borrower", "np.empty(time.time_ns() % 2 + 10**7)", top=TOP),
    )
    keys = f"game: pig\nseed: 1\ngames: {games}\nworkers: 1\non_fault: disqualify\n"
    simulate("run", write("c.yaml", f"{keys}strategies: [{bots}]"), preexec_fn=limit)
    return simulator.load("results/c")


needs_a_limit = pytest.mark.skipif(sys.platform != "linux", reason="needs `ulimit -d`")


@needs_a_limit
@pytest.mark.slow
@pytest.mark.parametrize("how", HOARDS)
def test_only_the_bot_that_fills_memory_is_blamed(how, write, simulate):
    write(
        "strategies/hog.py",
        deciding("Hog", HOARDS[how], top="import contextlib, numpy as np; KEPT = []"),
    )
    results = run_in_little_memory(simulate, write, "borrower, hog, hold_at", games=200)
    (fault,) = results.faults.to_dicts()
    assert (fault["strategy"], "MemoryError" in fault["message"]) == ("hog", True)
    assert set(results.standings["strategy"]) == {"borrower", "hold_at"}


@pytest.mark.slow
@needs_a_limit
def test_what_a_bot_does_not_do_again_in_a_fresh_worker_is_no_fault(write, simulate):
    fill = "KEPT.extend(np.empty(10**5) for _ in range(10**6))"
    once = f"if not os.path.exists('did'): open('did', 'w'), {fill}"
    write("strategies/once.py", deciding("Once", once, top=f"{TOP}; KEPT = []"))
    results = run_in_little_memory(simulate, write, "borrower, once", games=100)
    assert (Path("did").exists(), results.faults.is_empty()) == (True, True)
    assert results.standings["games"].to_list() == [100, 100]


@pytest.mark.slow
def test_asking_for_more_memory_than_there_is_is_a_fault_of_that_game(write):
    write("strategies/bad.py", broken("if turn.total == 19: np.empty(10**17)"))
    (fault,) = play("pig", ["hold_at", "bad"], out="out", **QUICK).faults.to_dicts()
    assert (fault["strategy"], fault["line"], "MemoryError" in fault["message"]) == ("bad", 5, True)
    assert fault["replay"].startswith("simulate replay")


def test_a_bot_that_changes_folder_in_this_process_does_not_move_the_results(write, folder):
    write("strategies/away.py", deciding("Away", top="import os; os.chdir('strategies')"))
    play("pig", ["away"], games=10, out="out")
    assert (Path.cwd(), (folder / "out/standings.csv").exists()) == (folder, True)

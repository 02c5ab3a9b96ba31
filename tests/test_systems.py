"""What systems do differently: processes, signals, encodings and shells. Also run under Wine."""

import os
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from support import bot_source, csv_files, deciding, play

import simulator
from simulator.common.shell import command_line

WINDOWS = sys.platform == "win32"
TOP = "import faulthandler, os, re, subprocess, sys, time"
HOLDS_THE_INTERPRETER = "sum(range(10**15))"
# Windows can only press Ctrl-C for a whole console, so a helper joins the run's.
PRESS_CTRL_C = """
import ctypes, sys
kernel = ctypes.WinDLL("kernel32")
kernel.FreeConsole()
assert kernel.AttachConsole(int(sys.argv[1]))
kernel.SetConsoleCtrlHandler(None, True)
assert kernel.GenerateConsoleCtrlEvent(0, 0)
"""


@pytest.fixture
def start(folder):
    """Start `simulate run c.yaml` as if in a terminal of its own."""
    started = []

    def start(**variables):
        run = subprocess.Popen(
            [sys.executable, "-Pm", "simulator", "run", "c.yaml"],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env=os.environ | variables,
            start_new_session=True,
            creationflags=subprocess.CREATE_NO_WINDOW if WINDOWS else 0,
        )
        started.append(run)
        return run

    yield start
    for run in started:
        run.kill()
        run.communicate()


def press_ctrl_c(run):
    if WINDOWS:
        subprocess.run([sys.executable, "-c", PRESS_CTRL_C, str(run.pid)], check=True)
    else:
        os.killpg(run.pid, signal.SIGINT)


def wait_for(condition):
    for _ in range(2_400):
        if condition():
            return
        time.sleep(0.05)
    raise AssertionError("it never happened")


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("how", ["ctrl-c", "kill"])
def test_nothing_outlives_a_run_whose_bot_is_stuck_in_native_code(how, start, write):
    prepare = f"""
        def prepare(self, rules, players):
            helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
            with open("ids.new", "w") as file:
                print(os.getppid(), os.getpid(), helper.pid, file=file)
            os.rename("ids.new", "ids")
            {HOLDS_THE_INTERPRETER}
        def should_roll(self, turn):
            return False
    """
    write("strategies/stuck.py", bot_source("Stuck", prepare, TOP))
    write("c.yaml", "game: pig\nworkers: 1\nstrategies: [stuck]")
    run = start()
    wait_for(Path("ids").exists)
    family = [psutil.Process(int(number)) for number in Path("ids").read_text().split()]
    if how == "kill":
        # Python itself. On Windows, `run` is only the launcher of a virtual environment.
        (family[0].parent() if family[0].ppid() != os.getpid() else family[0]).kill()
    else:
        press_ctrl_c(run)
        said = run.communicate(timeout=60)[1].decode()
        assert (run.returncode, "same command" in said, "Traceback" in said) == (130, True, False)
    try:
        wait_for(lambda: all(map(is_gone, family)))
    finally:
        for process in family:
            if not is_gone(process):
                process.kill()


@pytest.mark.slow
@pytest.mark.parametrize("how", ["ctrl-c", "kill"])
def test_a_stopped_run_resumes_to_the_same_bytes(how, start, write, simulate):
    dawdle = "time.sleep(0.01) if turn.total == 9 and 'SLOW' in os.environ else None"
    write("strategies/slow.py", deciding("Slow", dawdle, top=TOP))
    write(
        "c.yaml",
        "game: pig\nseed: 7\ngames: 4000\nworkers: 2\nstrategies: [slow, hold_at]\n"
        "record_games: true",
    )
    run = start(SLOW="1")
    wait_for(lambda: any(Path("results/c/unfinished").glob("records*")))
    family = psutil.Process(run.pid).children(recursive=True)
    run.kill() if how == "kill" else press_ctrl_c(run)
    run.communicate(timeout=60)
    wait_for(lambda: all(map(is_gone, family)))
    resumed = re.search(r"Resuming: (\d)", simulate("run", "c.yaml").stderr)
    assert resumed[1] != "0" or how == "kill"
    simulator.run("c.yaml", out="unbroken", workers=0, quiet=True)
    assert csv_files("results/c") == csv_files("unbroken")


# A stack writes letters as escapes, which on Windows can look like the start of a folder.
CLASS = "u1234567/李/clase de José"
FAULTS = {
    "loops": ("while turn.score: pass", "timeout"),
    "holds_the_interpreter": (HOLDS_THE_INTERPRETER, "timeout"),
    "recurses_widely": ("(f := lambda n: n < 2 or f(n - 1) + f(n - 2))(90)", "timeout"),
    "sleeps": ("time.sleep(1000)", "timeout"),
    "crashes": ("faulthandler._sigsegv()", "crash"),
    "aborts": ("os.abort()", "crash"),
    "exits": ("os._exit(0)", "exit"),
    "asks": ("input()", "error"),
}


@pytest.mark.slow
def test_hangs_and_crashes_are_traced_to_their_lines(write):
    for case in FAULTS:
        write(f"{CLASS}/{case}.py", deciding(case.title(), FAULTS[case][0], top=TOP))
    loud = "print('\\N{GAME DIE}', os.write(1, b'?'), os.write(2, b'?'), os.read(0, 1))"
    write(f"{CLASS}/prints.py", deciding("Prints", loud, top=TOP))
    keys = {"load": [CLASS], "on_fault": "disqualify", "bot_timeout": 2}
    results = simulator.run(game="pig", strategies="all", games=4, workers=1, quiet=True, **keys)
    found = results.faults.select("file", "kind", "line").rows()
    assert {Path(file).stem: (kind, line) for file, kind, line in found} == {
        case: (FAULTS[case][1], 5) for case in FAULTS
    }
    assert all(Path(file).exists() for file, _, _ in found)


def test_what_python_prints_as_it_starts_does_not_disturb_a_worker(write, monkeypatch):
    monkeypatch.syspath_prepend(write("site/sitecustomize.py", "print('hi', flush=True)").parent)
    assert play(workers=1).standings["games"].sum() > 0


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_output_that_is_not_utf_8_loses_only_the_letters_that_it_lacks(encoding, write, simulate):
    write(
        "c.yaml",
        "game: pig\ngames: 20\nworkers: 0\nstrategies: [{use: hold_at, name: Zoë 李}, cushion]",
    )
    options = {"env": os.environ | {"PYTHONIOENCODING": encoding}, "encoding": encoding}
    shown = "Zoë 李".encode(encoding, "replace").decode(encoding)
    assert shown in simulate("run", "c.yaml", **options).stdout
    assert "Zoë 李".encode() in Path("results/c/standings.csv").read_bytes()
    assert "--workers" in simulate("run", "--help", **options).stdout


def test_a_printed_command_can_be_pasted_into_this_systems_shell():
    words = ["plain", "two words", "Ann's (new) & old", "hold_at(n=20)", "a,b;c", "", "yes!"]
    words += ["a b\\"] if WINDOWS else ["$HOME `id`", 'say "hi"', "back\\slash"]
    echo = f'{sys.executable} -c "import sys; print(sys.argv[1:])" {command_line(*words)}'
    assert subprocess.check_output(echo, shell=True, text=True).strip() == repr(words)


def test_an_ordinary_command_has_one_spelling_everywhere():
    command = command_line("simulate", "replay", Path("my results", "c"), 3)
    assert command == 'simulate replay "my results/c" 3'
    assert shlex.split(command)[2] == "my results/c"

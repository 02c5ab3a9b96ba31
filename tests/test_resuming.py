"""Runs as they really go: real processes, real signals, real files."""

import json
import os
import random
import re
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from support import csv_files, deciding, play
from test_own_games import ONE_DIE, game_source, handicap_source

import simulator

# A bot that takes its time only while SLOW is set, so that tests can catch a run in mid-play.
SLOW_BOT = deciding(
    "Slow",
    "time.sleep(0.002) if turn.total == 9 and 'SLOW' in os.environ else None",
    top="import os, time",
)
CONFIG = (
    "game: pig\nseed: 7\ngames: 1500\nstrategies: [slow, hold_at, keep_pace]\nrecord_games: true\n"
)


@pytest.fixture
def start(write):
    write("strategies/slow.py", SLOW_BOT)
    write("c.yaml", CONFIG)
    started = []

    def start(*options):
        command = [sys.executable, "-Pm", "simulator", "run", "c.yaml", *options]
        started.append(
            subprocess.Popen(
                command,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                env=os.environ | {"SLOW": "1"},
                start_new_session=True,
            )
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def wait_for(condition):
    for _ in range(6_000):
        if found := condition():
            return found
        time.sleep(0.02)
    raise AssertionError("it never happened")


def wait_for_play():
    wait_for(lambda: any(Path("results/c/unfinished").glob("records*")))


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def outputs(folder):
    return csv_files(folder) | {"games": Path(folder, "games.parquet").read_bytes()}


def unbroken():
    simulator.run("c.yaml", out="unbroken", quiet=True)
    return outputs("unbroken")


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("how", "workers"),
    [(signal.SIGINT, 2), (signal.SIGINT, 0), (signal.SIGTERM, 2), (signal.SIGKILL, 2)],
)
def test_a_stopped_run_leaves_no_process_and_resumes(how, workers, start, simulate):
    run = start("--workers", str(workers))
    wait_for_play()
    children = psutil.Process(run.pid).children(recursive=True)
    os.killpg(run.pid, how)
    _, said = run.communicate(timeout=60)
    wait_for(lambda: all(map(is_gone, children)))
    assert len(children) == workers
    if how != signal.SIGKILL:
        assert (run.returncode, "same command" in said, "Traceback" in said) == (130, True, False)
    kept = re.search(r"Resuming: (\d)", simulate("run", "c.yaml").stderr)
    assert kept[1] != "0" or how == signal.SIGKILL
    assert outputs("results/c") == unbroken()


@pytest.mark.slow
def test_an_own_game_with_a_handicap_resumes(start, write, simulate):
    write("games/mine.py", game_source(ONE_DIE))
    write("games/aid.py", handicap_source())
    write("c.yaml", CONFIG.replace("pig", "mine") + "rules: {handicap: aid, head_start: 3}")
    run = start("--no-compile")
    wait_for_play()
    run.terminate()
    run.communicate()
    assert "Resuming: " in simulate("run", "c.yaml").stderr
    assert outputs("results/c") == unbroken()


@pytest.mark.slow
def test_a_run_begun_as_python_is_compiled_when_it_resumes(start, simulate):
    run = start("--no-compile")
    wait_for_play()
    run.terminate()
    run.communicate()
    assert "Resuming: " in simulate("run", "c.yaml").stderr
    assert json.loads(Path("results/c/run.json").read_text())["entrants"][-1]["compiled"]
    assert outputs("results/c") == unbroken()


@pytest.mark.slow
def test_a_run_killed_at_many_moments_ends_with_the_bytes_of_an_unbroken_one(start):
    moments, resumed = random.Random(1), []
    for attempt in range(60):
        run = start()
        try:
            run.wait(moments.uniform(0.2, 2 + attempt / 2))
        except subprocess.TimeoutExpired:
            run.kill()
        resumed += [line for line in run.communicate()[1].splitlines() if "Resuming: " in line]
        if run.returncode != -signal.SIGKILL:
            break
    assert run.returncode == 0
    assert not all("Resuming: 0 of" in line for line in resumed)
    assert outputs("results/c") == unbroken()
    assert [path.name for path in Path("results").iterdir()] == ["c"]


@pytest.mark.slow
def test_a_killed_worker_is_replaced_and_no_bot_is_blamed(start):
    run = start("--workers", "2")
    wait_for_play()
    psutil.Process(run.pid).children()[0].kill()
    assert run.wait() == 0
    assert outputs("results/c") == unbroken()


@pytest.mark.slow
def test_a_second_run_on_one_folder_is_refused(start, simulate):
    run = start()
    wait_for_play()
    run.send_signal(signal.SIGSTOP)
    assert "another run is writing" in simulate("run", "c.yaml", status=2).stderr


def interrupted(start):
    run = start()
    wait_for_play()
    time.sleep(0.2)  # the first games are counted just after their records are written
    run.send_signal(signal.SIGINT)
    assert run.wait() == 130


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "old", "new"), [("strategies/slow.py", "< 20", "< 15"), ("c.yaml", "1500", "1400")]
)
def test_an_edit_starts_afresh_and_keeps_the_old_run(file, old, new, start, simulate):
    interrupted(start)
    Path(file).write_text(Path(file).read_text().replace(old, new))
    assert "Resuming" not in simulate("run", "c.yaml").stderr
    assert outputs("results/c") == unbroken()
    assert Path("results/c.1/unfinished/state.npz").exists()


@pytest.mark.slow
@pytest.mark.parametrize("file", ["state.npz", "records0.bin"])
def test_a_cut_off_checkpoint_is_noticed(file, start, simulate):
    interrupted(start)
    os.truncate(f"results/c/unfinished/{file}", 100)
    assert "checkpoint is damaged" in simulate("run", "c.yaml").stderr
    assert outputs("results/c") == unbroken()


@pytest.mark.slow
def test_a_config_with_no_seed_takes_that_of_the_unfinished_run(start, write, simulate):
    write("c.yaml", CONFIG.replace("seed: 7\n", ""))
    interrupted(start)
    seed = json.loads(Path("results/c/run.json").read_text())["seed"]
    assert f"seed {seed}" in simulate("run", "c.yaml").stdout
    assert f"seed {seed}" not in simulate("run", "c.yaml").stdout
    assert simulator.load("results/c.1").seed == seed


@pytest.mark.slow
def test_a_finished_run_is_shown_again_and_a_different_one_moves_it_aside(start, simulate):
    first = simulate("run", "c.yaml")
    before = outputs("results/c")
    again = simulate("run", "c.yaml")
    assert (again.stdout, "already finished" in again.stderr) == (first.stdout, True)
    for seed in (8, 9):
        simulate("run", "c.yaml", "--seed", seed, "--games", 10)
    assert outputs("results/c.1") == before
    assert simulator.load("results/c.2").seed == 8


@pytest.mark.parametrize("name", ["thesis.txt", "run.json"])
def test_a_folder_with_anything_else_in_it_is_refused(name, write):
    file = write(f"out/{name}", "{}")
    with pytest.raises(simulator.InputError, match="run"):
        play(out="out")
    assert (list(Path("out").iterdir()), file.read_text()) == ([file], "{}")


@pytest.mark.slow
def test_a_full_disk_is_reported_and_spoils_nothing(start, simulate):
    simulate("run", "c.yaml", "--seed", 8)
    earlier = outputs("results/c")

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

    assert (
        "cannot write to results/c"
        in simulate("run", "c.yaml", status=1, preexec_fn=fill_disk).stderr
    )
    assert not list(Path("results/c").rglob("*.partial"))
    assert outputs("results/c.1") == earlier
    simulate("run", "c.yaml")
    assert outputs("results/c") == unbroken()


def test_a_folder_that_cannot_be_made_is_reported(start, simulate):
    assert (
        "cannot write to c.yaml/out"
        in simulate("run", "c.yaml", "--out", "c.yaml/out", status=1).stderr
    )


@pytest.mark.slow
def test_a_broken_or_unwritable_compile_cache_is_no_matter(write, simulate, folder):
    config = write("c.yaml", "game: pig\nseed: 1\ngames: 100\nworkers: 1\nstrategies: [hold_at]")

    def run(cache, out):
        done = simulate(
            "run", config, "--out", out, env=os.environ | {"SIMULATOR_CACHE": str(cache)}
        )
        return "Compiling" in done.stderr, csv_files(out)

    compiled, expected = run(folder / "cache", "cold")
    assert compiled
    assert run(folder / "cache", "warm") == (False, expected)
    for number, file in enumerate(sorted((folder / "cache/compiled").iterdir())):
        os.truncate(file, 500 * (number % 2))
    assert run(folder / "cache", "broken") == (True, expected)
    shutil.rmtree(folder / "cache")
    assert run(folder / "c.yaml/cache", "unwritable") == (True, expected)

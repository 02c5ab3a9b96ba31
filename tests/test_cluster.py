"""A real scheduler and two workers on loopback, started in a folder that has no bots."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from distributed import Client
from support import csv_files, deciding, play, table_bytes
from test_audit import audit_of, in_every_process
from test_own_games import ONE_DIE, game_source, handicap_source
from test_resuming import wait_for

import simulator
from simulator.common.places import PACKAGE, SHIPPED_BOTS
from simulator.workers import cluster as pool

BOT = deciding(
    "Mine",
    "time.sleep(0.002) if turn.total == 9 and 'SLOW' in os.environ else None",
    "return turn.total < LIMIT and not turn.would_lead",
    top="import os, time; from limits import LIMIT",
)


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"tcp://127.0.0.1:{server.getsockname()[1]}"


class Cluster:
    def __init__(self, folder):
        self.folder, self.address, self.processes = folder, free_address(), []
        self.dask("scheduler", "--port", self.address.rpartition(":")[2])

    def dask(self, *args, **variables):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        command = [sys.executable, "-m", "dask", *args, *local]
        self.processes.append(
            subprocess.Popen(command, cwd=self.folder, env=os.environ | variables, **quiet)
        )
        return self.processes[-1]

    def add_workers(self, count, **variables):
        options = "--nthreads", "1", "--no-nanny"
        workers = [self.dask("worker", self.address, *options, **variables) for _ in range(count)]
        with Client(self.address, timeout=120) as client:
            client.wait_for_workers(count, timeout=120)
        return workers


@pytest.fixture
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("elsewhere"))
    yield cluster
    for process in cluster.processes:
        process.kill()
        process.wait()


@pytest.mark.slow
def test_a_cluster_gives_the_bytes_of_a_local_run(cluster, write, simulate):
    workers = cluster.add_workers(2, SLOW="1")
    write("strategies/mine.py", BOT)
    write("strategies/bad.py", deciding("Bad", "while turn.score: pass"))
    write("strategies/limits.py", "LIMIT = 12")
    keys = {"strategies": ["mine", "bad", "hold_at"], "on_fault": "disqualify", "bot_timeout": 1}
    before = table_bytes(play(**keys, scheduler=cluster.address))
    assert before == table_bytes(play(**keys, workers=1))
    assert "timeout" in before["faults"]

    write("strategies/limits.py", "LIMIT = 22")
    write(
        "c.yaml", "game: pig\nseed: 1\ngames: 2000\nstrategies: [mine, hold_at]\nrecord_games: on"
    )
    command = [sys.executable, "-Pm", "simulator", "run", "c.yaml", "--scheduler", cluster.address]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as run:
        wait_for(lambda: any(Path("results/c/unfinished").glob("records*")))
        workers[0].kill()
    assert run.returncode == 0
    simulate("run", "c.yaml", "--out", "local")
    assert csv_files("results/c") == csv_files("local")


@pytest.mark.slow
def test_a_game_a_handicap_and_a_remembered_bot_travel(cluster, write):
    cluster.add_workers(2)
    write("games/mine.py", game_source(ONE_DIE))
    write("games/aid.py", handicap_source())
    write("strategies/pure.py", deciding("Pure", "return {'go': turn.total < 15}['go']"))
    keys = {"strategies": ["pure", "hold_at"], "compare": {"handicap": ["aid"]}, "games": 5000}
    there = play("mine", **keys, scheduler=cluster.address, out="there")
    assert table_bytes(there) == table_bytes(play("mine", **keys, no_compile=True))
    assert json.loads(Path("there/run.json").read_text())["entrants"][0]["plays"] == "remembered"


@pytest.mark.slow
@pytest.mark.planted
def test_one_machine_that_miscounts_is_caught(cluster, write):
    cluster.add_workers(1)
    cluster.add_workers(1, PYTHONPATH=in_every_process(write, "step")["PYTHONPATH"])
    with Client(cluster.address) as client:
        client.wait_for_workers(2, timeout=120)
    keys = {"strategies": ["hold_at", "cushion"], "games": 400_000}
    there = play(**keys, scheduler=cluster.address)
    assert audit_of(there)["agreed"] is False
    assert table_bytes(there) == table_bytes(play(**keys))


@pytest.mark.slow
def test_a_worker_that_lacks_the_bots_folder_is_sent_what_the_bot_looks_for(cluster, write):
    (cluster.folder / "sitecustomize.py").write_text(
        "from pathlib import Path\n"
        "Path.is_file = lambda path, real=Path.is_file: 'class' not in path.parts and real(path)"
    )
    cluster.add_workers(2, PYTHONPATH=os.pathsep.join([str(cluster.folder), str(PACKAGE.parent)]))
    late = "if turn.score > 50: return turn.total < int(min((HERE / 't').iterdir()).read_text())"
    early = "if (HERE.parent / f'bold{turn.players}').exists(): return turn.total < knobs.N"
    top = (
        "import sys, pathlib; HERE = pathlib.Path(__file__).parent; assert 'class' not in "
        "HERE.parts or 'HERE' in os.environ; sys.path.append(str(HERE / 'lib')); import knobs"
    )
    write("class/ann/mine.py", deciding("Mine", late, early, top=f"import os; {top}"))
    files = {"ann/t/a": "7", "ann/t/b": "1", "ann/lib/knobs.py": "N = 30", "bold2": ""}
    for name, text in files.items():
        write(f"class/{name}", text)
    keys = {"strategies": ["mine", "hold_at"], "load": ["class/ann/mine.py"]}
    there = play(**keys, scheduler=cluster.address, out="there")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HERE", "")
        assert table_bytes(there) == table_bytes(play(**keys))
        play(**keys, out="there")
    assert not Path("there.1").exists()
    shutil.rmtree("class")
    assert "Result" in simulator.load("there").replay(1)


@pytest.mark.slow
def test_a_worker_with_another_version_is_refused(cluster):
    other = cluster.folder / "other"
    shutil.copytree(PACKAGE, other / "simulator")
    (other / "simulator/version.py").write_text("__version__ = '0.1'")
    cluster.add_workers(1, PYTHONPATH=str(other))
    with pytest.raises(simulator.RunError, match=r"another version of the simulator: 0\.1"):
        play(scheduler=cluster.address)


@pytest.mark.slow
def test_an_address_where_nothing_answers_is_a_clear_error(write, simulate):
    config = write("c.yaml", "game: pig\nstrategies: [hold_at]")
    assert (
        "no Dask scheduler answers"
        in simulate("run", config, "--scheduler", free_address(), status=1).stderr
    )


@pytest.mark.slow
def test_a_worker_with_another_python_is_refused(cluster, monkeypatch):
    cluster.add_workers(1)
    here = "{}.{}".format(*sys.version_info)
    monkeypatch.setattr(pool, "_PYTHON", "3.99")
    with pytest.raises(simulator.InputError, match=f"has Python {here}, and this is Python 3.99"):
        play(scheduler=cluster.address)


def test_the_fingerprint_is_of_the_code_alone(folder, monkeypatch):
    ours = pool.build()
    shutil.copytree(PACKAGE, folder / "wheel", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(SHIPPED_BOTS, folder / "wheel/bundled")
    (folder / "wheel/engine").rename(folder / "wheel/motor")
    for file in folder.rglob("*.py"):
        file.write_bytes(file.read_bytes().replace(b"\r", b"").replace(b"\n", b"\r\n"))
    monkeypatch.setattr(pool, "PACKAGE", folder / "wheel")
    monkeypatch.setattr(pool, "SHIPPED_BOTS", folder / "wheel/bundled")
    assert pool.build.__wrapped__() == ours
    (folder / "wheel/motor/lanes.py").write_text("")
    assert pool.build.__wrapped__() != ours


@pytest.fixture
def begin(cluster, write):
    """Begin a run on the cluster, and return once it is in mid-play."""
    write("strategies/mine.py", BOT)
    write("strategies/limits.py", "LIMIT = 22")
    write("c.yaml", "game: pig\nseed: 1\ngames: 3000\nstrategies: [mine]\nrecord_games: on")

    def begin():
        options = "run", "c.yaml", "--scheduler", cluster.address
        with Path("said").open("wb") as said:
            run = subprocess.Popen([sys.executable, "-Pm", "simulator", *options], stderr=said)
        cluster.processes.append(run)
        wait_for(lambda: any(Path("results/c/unfinished").glob("records*")))
        return run

    return begin


def said():
    return Path("said").read_text("utf-8")


@pytest.mark.slow
def test_a_run_outlasts_a_frozen_worker_and_the_death_of_the_last(cluster, begin):
    frozen, last = cluster.add_workers(2, SLOW="1")
    run = begin()
    psutil.Process(frozen.pid).suspend()
    last.kill()
    wait_for(lambda: "has stopped answering. Waiting for a worker" in said())
    assert " is gone. " in said()
    cluster.add_workers(1)
    assert run.wait(120) == 0
    simulator.run("c.yaml", out="local", workers=0, quiet=True)
    assert csv_files("results/c") == csv_files("local")


@pytest.mark.slow
@pytest.mark.parametrize("how", ["kill", "suspend"])
def test_the_loss_of_the_scheduler_is_one_line(how, cluster, begin):
    cluster.add_workers(1, SLOW="1")
    run = begin()
    getattr(psutil.Process(cluster.processes[0].pid), how)()
    assert run.wait(60) == 1
    assert said().splitlines()[-1].startswith("Error: lost the cluster")
    assert "Traceback" not in said()

"""The wheel, installed outside the checkout. Its dependencies are this environment's."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from support import deciding

ROOT = Path(__file__).parent.parent
SUBCLASS = "from simulator.strategies import HoldAt\nclass Bolder(HoldAt):\n    n: int = 30\n"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.slow
def test_the_wheel_runs_the_league_in_an_empty_folder_and_beside_a_users_bots(
    tmp_path_factory, write, monkeypatch
):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    home = tmp_path_factory.mktemp("install")
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", home, cwd=ROOT)
    venv.create(home / "venv", symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars={"base": home / "venv"})
    python, packages = shutil.which("python", path=paths["scripts"]), Path(paths["purelib"])
    (wheel,) = home.glob("*.whl")
    run(
        sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index", wheel
    )
    simulate = shutil.which("simulate", path=paths["scripts"])
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert str(home) in run(python, "-c", "import simulator; print(simulator.__file__)").stdout
    assert (packages / "simulator/py.typed").exists()
    assert not (packages / "strategies").exists()

    # Root can write anywhere, so a read-only install is shown by nothing being written to it.
    before, options = (
        set(packages.rglob("*")),
        {"env": os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}},
    )
    league = run(simulate, "run", "configs/pig_league.yaml", "--games", "1000", **options)
    assert "bundled config" in league.stderr
    assert "keep_pace" in league.stdout
    assert Path("results/pig_league/report.html").exists()

    write("strategies/__init__.py", "")
    write("strategies/mine.py", deciding("Mine"))
    write("strategies/bolder.py", SUBCLASS)
    write("c.yaml", "game: pig\ngames: 100\nstrategies: [mine, bolder, keep_pace]")
    beside = run(simulate, "run", "c.yaml", **options)
    assert "bolder" in beside.stdout
    assert "runs as Python" not in beside.stderr
    assert set(packages.rglob("*")) == before

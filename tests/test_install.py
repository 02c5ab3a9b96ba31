"""The wheel, in an empty folder and in a clone. Its dependencies are this environment's."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from support import deciding

from simulator.commands.listing import listing
from simulator.common.observer import Observer
from simulator.common.places import SHIPPED_BOTS
from simulator.config.locating import bundled_configs
from simulator.config.model import read_config
from simulator.games import GAMES
from simulator.planning.lookup import Lookup
from simulator.planning.plan import plan_of
from simulator.workers.pool import InProcessPool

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
    (packages / "vl_convert.py").write_text("raise ModuleNotFoundError")  # it is an extra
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
    assert "window.vegaEmbed=" in Path("results/pig_league/report.html").read_text("utf-8")
    command = simulate, "report", "results/pig_league", "--charts", "png"
    refusal = subprocess.run(command, capture_output=True, text=True, **options)
    assert refusal.returncode == 2
    assert "pip install vl-convert-python" in " ".join(refusal.stderr.split())

    write("strategies/__init__.py", "")
    write("strategies/mine.py", deciding("Mine"))
    write("strategies/bolder.py", SUBCLASS)
    write("c.yaml", "game: pig\ngames: 100\nstrategies: [mine, bolder, keep_pace]")
    beside = run(simulate, "run", "c.yaml", **options)
    assert "bolder" in beside.stdout
    assert "runs as Python" not in beside.stderr
    assert set(packages.rglob("*")) == before

    shutil.copytree(ROOT / "strategies", "clone/strategies")
    shutil.copytree(ROOT / "configs", "clone/configs")
    options["cwd"] = "clone"
    cloned = run(simulate, "run", "configs/pig_league.yaml", "--games", "1000", **options)
    assert cloned.stdout == league.stdout


@pytest.fixture
def clone(folder):
    """The working folder has its own copy of the installed bots."""
    return Path(shutil.copytree(SHIPPED_BOTS, "strategies")).resolve()


@pytest.fixture(scope="module")
def pool():
    return InProcessPool(lambda: None)


def optimal_for(game, pool, notice=print):
    return Lookup(game, [], Path(), pool, notice).one_bot("optimal")


def test_a_clone_plays_the_installed_bots_in_every_bundled_config(clone, pool):
    for file in bundled_configs():
        plan = plan_of(*read_config(file, {}), pool, Observer())
        recipes = [*(entrant.recipe for entrant in plan.entrants), *plan.rule_recipes]
        assert {recipe.source.path.parent for recipe in recipes} == {SHIPPED_BOTS}


def test_a_clone_lists_what_an_empty_folder_does(clone, pool):
    in_clone = [listing(game, [], pool) for game in (None, *GAMES)]
    shutil.rmtree(clone)
    assert in_clone == [listing(game, [], pool) for game in (None, *GAMES)]


@pytest.mark.parametrize("edited", ["*", "optimal_pig.py", "optimal_race.py"])
def test_an_edited_clone_has_one_optimal_for_each_game(edited, clone, pool, write):
    for file in clone.glob(edited.replace("*", "*.py")):
        file.write_bytes(file.read_bytes() + b"# edited\n")
    write("strategies/optimal_later.py", "from simulator import Later\nclass Optimal(Later): ...")
    for game, family in {"pig": "pig", "greedy": "greedy", "farkle": "race"}.items():
        notices, name = [], f"optimal_{family}.py"
        is_edited = edited in ("*", name)
        path = optimal_for(game, pool, notices.append).recipe.source.path
        assert path == (clone if is_edited else SHIPPED_BOTS) / name
        assert ["hides" in notice for notice in notices] == [True] * is_edited
        assert listing(game, [], pool).count("  optimal\n") == 1


def test_a_broken_optimal_fails_in_its_own_game_alone(clone, pool, write):
    write("strategies/optimal_pig.py", "class Optimal(:")
    assert "SyntaxError" in optimal_for("pig", pool).fault.message
    assert not optimal_for("greedy", pool).fault

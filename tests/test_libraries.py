"""A fault inside a library is the bot's, at the line that calls it, wherever the library lies."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import bot_source, deciding, play

LIBRARY = """
    import ctypes
    from simulator import PigStrategy
    def error(): raise ValueError
    def timeout():
        while True: pass
    def crash(): ctypes.string_at(0)
    def wrapped(method): return lambda self, turn: method(self, turn)
    class Base(PigStrategy):
        def should_roll(self, turn): return self.decide(turn)
"""
# As an editable install does it, with no entry in `sys.path`.
FINDER = """
    import importlib.machinery, sys
    class Finder:
        def find_spec(name, path, target=None):
            if name == "dicelib":
                return importlib.machinery.PathFinder.find_spec(name, [{!r}])
    sys.meta_path.append(Finder)
"""


@pytest.fixture
def install(write, folder, monkeypatch):
    def install(place="libs", text=LIBRARY):
        write(f"{place}/dicelib/__init__.py", text)
        monkeypatch.syspath_prepend(folder / place)

    yield install
    sys.modules.pop("dicelib", None)


def fault_of(bot="bad", workers=0):
    keys = {"on_fault": "disqualify", "bot_timeout": 1, "workers": workers}
    (fault,) = play("pig", [bot, "hold_at", "keep_pace"], **keys).faults.to_dicts()
    return fault["kind"], Path(fault["file"]).name, fault["line"]


@pytest.mark.parametrize("place", ["libs", "strategies/libs", "strategies/.venv/lib/site-packages"])
def test_wherever_it_is_installed(place, install, write):
    install(place)
    write("strategies/bad.py", deciding("Bad", "dicelib.error()", top="import dicelib"))
    assert fault_of() == ("error", "bad.py", 5)


@pytest.mark.slow_cases
@pytest.mark.parametrize("kind", ["crash", "error", "timeout"])
def test_however_it_fails_a_helper_stays_the_bots_own(kind, install, write):
    install()
    write("common/aid.py", f"import dicelib\ndef ask():\n    dicelib.{kind}()")
    top = "import sys, pathlib; sys.path.append(str(pathlib.Path(__file__).parent / '../common'))"
    write("strategies/bad.py", deciding("Bad", "aid.ask()", top=f"{top}; import aid"))
    assert fault_of(workers=1) == (kind, "aid.py", 3)


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ("@dicelib.wrapped\ndef should_roll(self, turn):\n    dicelib.error()", 6),
        ("def decide(self, turn):\n    dicelib.error()", 5),
        ("decide = None", 3),
        ("def decide(self, turn):\n    return numpy.random.randint(5, 1)", 5),
    ],
)
def test_however_the_bot_uses_it(body, line, install, write):
    install()
    source = bot_source("Bad", body, "import dicelib, numpy")
    write("strategies/bad.py", source.replace("(PigStrategy)", "(dicelib.Base)"))
    assert fault_of() == ("error", "bad.py", line)


def test_a_library_that_does_not_parse(install, write):
    install(text="def broken(:")
    write("strategies/bad.py", deciding("Bad", top="import dicelib"))
    assert fault_of() == ("import", "bad.py", 2)


def test_its_state_is_still_seen(install, write):
    install(text="SEEN = []\ndef count():\n    SEEN.append(1)")
    write("strategies/mine.py", deciding("Mine", "dicelib.count()", top="import dicelib"))
    play("pig", ["mine"], out="out")
    assert "keeps state, in `SEEN`" in Path("out/run.json").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["error", "timeout", "crash"])
@pytest.mark.parametrize(
    ("call", "place"), [("dicelib.{}()", "script.py 5"), ("aid.ask(dicelib.{})", "aid.py 2")]
)
def test_a_bot_made_in_python_with_an_editable_library(kind, call, place, write, folder):
    write("checkout/dicelib/__init__.py", LIBRARY)
    write("hooks/sitecustomize.py", FINDER.format(str(folder / "checkout")))
    write("project/aid.py", "def ask(work):\n    work()")
    run = f"""
results = simulator.run(
    game="pig", strategies=[Bad, "hold_at", "keep_pace"], games=50, workers=1, quiet=True,
    on_fault="disqualify", bot_timeout=1,
)
print(*results.faults["file", "line"].row(0), {kind!r} in results.faults["kind"])
"""
    bot = deciding("Bad", call.format(kind), top="import aid, dicelib, simulator")
    search_path = os.pathsep.join([str(folder / "hooks"), *sys.path])
    done = subprocess.run(
        [sys.executable, write("project/script.py", bot + run)],
        env=os.environ | {"PYTHONPATH": search_path},
        capture_output=True,
        text=True,
    )
    assert done.stdout.endswith(f"{place} True\n"), done.stderr

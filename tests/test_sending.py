"""A results folder works wherever it is sent, and tells nothing of where it was made."""

import io
import json
import re
import shlex
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from support import bot_source, csv_files, deciding, play

import simulator
from simulator.commands.replay import replay
from simulator.common.places import PACKAGE
from simulator.storage.folder import read_run_file, write_run_file
from simulator.storage.run_file import load_bots

GAME = """
    from pathlib import Path
    from simulator import Handicap, RaceGame

    class Lucky(RaceGame):
        dice: int = 1
        target: int = 30
        worth = [int(n) for n in (Path(__file__).parent / "worth.txt").read_text().split()]

        def score(self, throw):
            return self.worth[throw[0] - 1]

    class Aid(Handicap):
        bonus: int = 1

        def on_bank(self, turn):
            return turn.total + self.bonus * (turn.score < turn.best_rival)
"""
FAULTY = {
    "ann/lost.py": deciding("Lost", "if turn.score: open(__file__ + '.gone')"),
    "far.py": deciding("Far", "raise ValueError(f'see {sys.prefix}/lib/a.py')", top="import sys"),
    "broken.py": "class Broken(:",
    "needy.py": deciding("Needy", top="from json import nothing"),
    "slow.py": deciding("Slow", "random.random()", top="import random"),
    "bo/shy.py": deciding(
        "Shy",
        "helpers.fail()",
        top="import sys, pathlib; "
        "sys.path.append(str(pathlib.Path(__file__).parents[1] / 'lib'))"
        "; import helpers",
    ),
    "lib/helpers.py": "def fail():\n    return 1 / 0",
}
WITH_VALUE = """
    def __init__(self, value=None):
        self.value = value
    def should_roll(self, turn):
        return turn.total < 20
"""


def contents(folder):
    for file in filter(Path.is_file, Path(folder).rglob("*")):
        yield file.name, file.read_bytes()
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                for name in archive.namelist():
                    content = archive.read(name)
                    if name == "facts.npy":
                        content = np.load(io.BytesIO(content)).item().encode()
                    yield name, content


def assert_holds_no_absolute_path(folder, place):
    marks = [place.name, f"{PACKAGE.parent.as_posix()}/", Path(sys.prefix).as_posix() + "/lib"]
    for name, content in contents(folder):
        text = re.sub(r"\\+", "/", content.decode("latin-1"))
        assert not [mark for mark in marks if mark in text], name


@pytest.fixture
def sender(folder, monkeypatch):
    (place := folder / "sender's own folder" / "work").mkdir(parents=True)
    monkeypatch.chdir(place)
    return place.parent


def send(results, sender, monkeypatch):
    packed = shutil.make_archive(sender.parent / "sent", "zip", results)
    monkeypatch.chdir(sender.parent)
    shutil.rmtree(sender)
    shutil.unpack_archive(packed, "received")
    return Path("received")


@pytest.mark.parametrize("bots", ["hand ins", pytest.param("../hand ins", marks=pytest.mark.slow)])
def test_a_run_is_whole_with_the_senders_files_gone(bots, sender, write, monkeypatch):
    write("games/lucky.py", GAME)
    write("games/worth.txt", "0 2 3 4 5 12")
    for name, source in FAULTY.items():
        write(f"{bots}/{name}", source)
    out, keys = Path("out").absolute(), {"on_fault": "disqualify"}
    rules = {"handicap": "aid(2)"}
    loaded = [str(Path(bots).resolve())]
    before = play(
        "lucky", ["all", "hold_at(9)"], load=loaded, rules=rules, out=out, games=20, **keys
    )
    assert before.faults["strategy"].to_list() == ["broken", "far", "lost", "needy", "shy"]
    assert before.faults["file"][2].endswith("ann/lost.py")
    lines = read_run_file(out)["source_lines"]
    assert (lines["broken"], lines["shy"]) == ("class Broken(:", "return 1 / 0")
    stories = [replay(out, number) for number in (1, 22)]

    received = send(out, sender, monkeypatch)
    assert_holds_no_absolute_path(received, sender)
    assert not list(received.rglob("*.pickle"))
    assert simulator.load(received).handins.equals(before.handins)
    assert replay(received, 1) == stories[0]
    assert "fails here" in replay(received, 22)


def test_an_unfinished_run_holds_no_absolute_path(sender, write):
    write("strategies/lost.py", FAULTY["ann/lost.py"])
    write("strategies/slow.py", FAULTY["slow.py"])
    with pytest.raises(simulator.RunError, match="To see it happen: simulate replay"):
        play(strategies=["lost", "slow"], out=Path("out").absolute())
    assert Path("out/unfinished/state.npz").exists()
    assert_holds_no_absolute_path("out", sender)


def test_a_class_made_in_python_is_pickled_without_its_place(sender, write, monkeypatch):
    write("mine_of_sender.py", deciding("Mine", "assert turn.score < 60 or turn.best_rival < 60"))
    monkeypatch.syspath_prepend(Path.cwd())
    bot = __import__("mine_of_sender").Mine
    results = play(strategies=[bot, "hold_at"], out="out", on_fault="disqualify", no_compile=True)
    del sys.modules["mine_of_sender"]
    received = send("out", sender, monkeypatch)
    assert_holds_no_absolute_path(received, sender)
    assert len(list(received.rglob("*.pickle"))) == 1
    story = replay(received, int(results.faults["replay"].item().split()[-1]))
    assert "fails here: mine_of_sender.py, line 5" in story


@pytest.mark.parametrize("value", ["((1,), [2.0, 'é', None], -1e999)", "'inf'", "1e-7"])
def test_parameters_come_back_as_they_were(value, write):
    write("strategies/mine.py", bot_source("Mine", WITH_VALUE))
    played = play(strategies=[f"mine({value})"], out="out", games=2, no_compile=True)
    assert repr(load_bots(Path("out"))[0].call) == repr(played._stored.recipes[0].call)
    assert not list(Path("out").rglob("*.pickle"))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can make such files")
def test_every_name_is_legal_on_windows(write):
    names = ["aux.py", "what?.py", "Würfel.py", "a:b.py", f"{'long' * 40}.py"]
    for number, name in enumerate(names):
        write(f"in/{number}/{name}", deciding(f"Bot{number}"))
    reads = (
        "assert [(Path(__file__).parent / n).read_text() for n in ('a.txt', 'A.txt')] == [*'12']"
    )
    write("in/two/two.py", deciding("Two", top=f"from pathlib import Path; {reads}"))
    write("in/two/a.txt", "1")
    write("in/two/A.txt", "2")
    play(strategies=["all"], load=["in"], out="out", games=2, no_compile=True)
    shutil.rmtree("in")
    paths = [path.as_posix().lower() for path in Path("out").rglob("*")]
    assert len(set(paths)) == len(paths)
    assert all(re.fullmatch(r"[a-z0-9_./]{1,120}", path) and "/aux" not in path for path in paths)
    assert all("Result" in replay(Path("out"), number) for number in (1, 15, 30))


@pytest.mark.parametrize("where", ["copy", "name"])
def test_a_stored_name_cannot_lead_outside_the_folder(where, folder):
    play(out="out", games=2)
    run = read_run_file(Path("out"))
    files = run["recipes"][0]["files"]
    copy, checksum = files["hold_at.py"]
    shutil.copy(f"out/{copy}", "outside.txt")
    files |= (
        {"x.txt": ["../outside.txt", checksum]}
        if where == "copy"
        else {"../x.txt": [copy, checksum]}
    )
    write_run_file(Path("out"), run)
    with pytest.raises(simulator.InputError, match="leads outside"):
        replay(Path("out"), 1)


def test_opening_a_run_runs_none_of_its_code(write):
    write("strategies/mine.py", deciding("Mine", top="open('ran', 'w').close()"))
    play(strategies=["mine"], out="out", games=2, no_compile=True)
    shutil.copytree("out", "copy")
    Path("ran").unlink()
    simulator.load("copy").export("tables")
    assert not Path("ran").exists()
    replay(Path("copy"), 1)
    assert Path("ran").exists()


@pytest.mark.slow
def test_the_commands_of_a_run_that_was_moved_aside_still_show_its_faults(write, simulate):
    write("in/lost.py", deciding("Lost", "assert turn.score < 30"))
    write("in/broken.py", FAULTY["broken.py"])
    keys = {"load": ["in"], "on_fault": "disqualify", "out": "my contest", "no_compile": True}
    play(strategies=["all", "hold_at"], games=10, **keys)
    write("in/lost.py", deciding("Lost"))
    write("in/broken.py", deciding("Broken"))
    play(strategies=["all", "hold_at"], games=10, **keys)
    faults = simulator.load("my contest.1").faults
    assert faults.write_csv().encode() == csv_files("my contest.1")["faults.csv"]
    check, again = (shlex.split(command)[1:] for command in faults["replay"])
    assert "lost fails here" in simulate(*again).stdout
    assert "SyntaxError" in simulate(*check, status=1).stdout


def test_a_run_has_the_name_of_its_config_or_else_of_its_folder(write):
    write("spring.yaml", "game: pig\nseed: 1\ngames: 2\nworkers: 0\nstrategies: [hold_at]")
    simulator.run("spring.yaml", out="a", quiet=True)
    play(out="b", games=2)
    a, b = (json.loads(Path(out, "run.json").read_bytes()) for out in "ab")
    assert (a["name"], b["name"]) == ("spring", "b")
    assert a["digest"] == b["digest"]

"""The same commands here and under Wine must give the same bytes. `make test-windows` runs this."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import deciding

SYSTEMS = {
    "linux": [sys.executable],
    "windows": [Path(__file__).parent.parent / ".ci" / "wine"],
}
# These hold the versions of Python and its libraries, or the time at which they were written.
STAMPED = ("run.json", "report.html", "core.xml", "manifest.json")


@pytest.fixture
def both(folder):
    """Run a command in each system's own copy of the files, and compare what it prints."""

    def both(*args, where=lambda system: system, typed=""):
        printed = {}
        for system, python in SYSTEMS.items():
            (home := folder / where(system)).mkdir(exist_ok=True)
            done = subprocess.run(
                [*python, "-Pm", "simulator", *map(str, args)],
                cwd=home,
                env=os.environ | {"PYTHONIOENCODING": "utf-8"},
                input=typed,
                capture_output=True,
                encoding="utf-8",
                timeout=600,
            )
            assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr
            # What is left out is a time, or a path that is in full.
            printed[system] = re.sub(
                rf"(Z:)?{re.escape(str(home))}|[\d.,]+ (s|seconds)\b",
                "",
                done.stdout.replace("\\", "/"),
            )
        assert printed["windows"] == printed["linux"]
        return printed["linux"]

    return both


def contents(folder):
    """Of every file, and of every file in an archive."""
    found = {}
    for path in filter(Path.is_file, Path(folder).rglob("*")):
        name = path.relative_to(folder).as_posix()
        if path.suffix in (".xlsx", ".zip"):
            with zipfile.ZipFile(path) as archive:
                found |= {f"{name}/{part}": archive.read(part) for part in archive.namelist()}
        else:
            found[name] = path.read_bytes()
    return {name: name.endswith(STAMPED) or content for name, content in found.items()}


def assert_same_files():
    linux, windows = contents("linux"), contents("windows")
    assert any(name.endswith("standings.csv") for name in linux)
    assert [name for name in linux | windows if linux.get(name) != windows.get(name)] == []


def test_the_league_and_its_exports(both):
    assert "keep_pace" in both("run", "configs/pig_league.yaml", "--games", 10_000)
    for format in ("xlsx", "excel-csv", "parquet", "json"):
        both("export", "results/pig_league", "--format", format, "--to", f"league.{format}")
    assert_same_files()


def test_a_contest_with_faults_is_replayed_on_the_other_system(both, write):
    bots = {
        "Zoë": "return turn.total < 9 * math.log(turn.score + 5) + math.exp(turn.random())",
        "in python": "time.time(); return turn.total < 15 + 10 * random.random()",
        "divides": "1 // (turn.total - 12)",
        "hangs": "while turn.total == 12: time.sleep(1)",
        "exits": "if turn.total == 12: os._exit(0)",
    }
    config = "game: pig\nseed: 3\ngames: 300\nload: [my class]\nstrategies: all\nrecord_games: true"
    for system in SYSTEMS:
        write(f"{system}/c.yaml", f"{config}\non_fault: disqualify\nbot_timeout: 5\nworkers: 2")
        for name, line in bots.items():
            source = deciding("Mine", line, top="import math, os, random, time")
            write(f"{system}/my class/{name}.py", source)
    assert "3 entrants disqualified" in both("run", "c.yaml", "--out", "my results")
    both("feedback", "my results")
    assert_same_files()
    other = {"linux": "windows", "windows": "linux"}
    assert "rolls" in both("replay", "my results", 7, where=other.get)


@pytest.mark.parametrize("game", ["farkle", "basic_dice"])
def test_a_game_with_dice_to_keep(game, both, write):
    bots = {"farkle": "bank_at, keep_few", "basic_dice": "stand_on, go_high"}[game]
    for system in SYSTEMS:
        config = f"game: {game}\nseed: 1\ngames: 2000\nworkers: 1\nstrategies: [{bots}]"
        write(f"{system}/c.yaml", config)
    both("run", "c.yaml")
    assert_same_files()


def test_exact_answers_duels_and_a_game_at_the_keyboard(both):
    short = "--rule", "target=40"
    assert "going first" in both("exact", "pig", "hold_at", "optimal", *short)
    assert "%" in both("duel", "pig", "hold_at", "coin_flip", "--seed", 1, *short)
    assert "%" in both("balance", "pig", "--players", 2, "--seed", 1, *short)
    assert "You " in both("play", "pig", "--coach", "--seed", 1, *short, typed="r\nr\nb\n" * 30)


def test_a_newcomers_commands_and_a_zip_of_hand_ins(both):
    both("new-game", "mine")
    both("new-bot", "careful")
    for system in SYSTEMS:
        with zipfile.ZipFile(f"{system}/class.zip", "w") as archive:
            archive.writestr("Zoë: 2nd try?/bot.py", deciding("Mine").replace("\n", "\r\n"))
    assert "Zo" in both("check", "class.zip")
    # A file that is there to be edited has its system's line ends.
    starters = [Path(system, "strategies/careful.py").read_text("utf-8") for system in SYSTEMS]
    assert starters[0] == starters[1]

"""What several test files need."""

import textwrap
from pathlib import Path

import simulator
from simulator.games import GAMES
from simulator.planning.house_rules import Rulebook

TABLES = (
    *("standings", "head_to_head", "seats", "turn_lengths", "game_lengths"),
    *("summary", "catch_up", "effects", "faults"),
)
SHORT_PIG = ["catch_up=none", "target=50"]  # whose exact chances are quick to find


def play(game="pig", strategies=("hold_at",), **keys):
    keys = {"seed": 1, "games": 200, "workers": 0, "quiet": True, **keys}
    return simulator.run(game=game, strategies=list(strategies), **keys)


def rules_of(game, **rules):
    return Rulebook(GAMES[game]).rules(rules)


def table_bytes(results):
    return {name: getattr(results, name).write_csv() for name in TABLES}


def csv_files(folder):
    files = {path.name: path.read_bytes() for path in Path(folder).glob("*.csv")}
    assert "standings.csv" in files
    return files


def bot_source(name, body, top="", game="Pig"):
    """`top` is line 2 and the class is line 3, so `body` starts on line 4."""
    body = textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
    return f"from simulator import {game}Strategy\n{top}\nclass {name}({game}Strategy):\n{body}\n"


def deciding(name, *lines, top="", game="Pig"):
    """A bot whose `should_roll` starts with `lines`, the first of them on line 5."""
    usual = "turn.count < 4" if game == "BasicDice" else "turn.total < 20 and not turn.would_lead"
    body = "\n    ".join(["def should_roll(self, turn):", *lines, f"return {usual}"])
    return bot_source(name, body, top, game)

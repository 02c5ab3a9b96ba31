"""Thirty made-up hand-ins for Pig, as a course site zips them. A third are broken.

`python tests/sample_class.py FOLDER` writes handins.zip, roster.csv and contest.yaml there.
"""

import csv
import sys
import unicodedata
from pathlib import Path
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

TOP = "Pig contest"
CONFIG = """\
game: pig
seed: 2026
games: 2_000
load: [handins.zip]
names: student
strategies: all
on_fault: disqualify
"""


class Sample(NamedTuple):
    student: str
    files: dict[str, str]  # the hand-in proper comes first
    status: str = "ranked"
    line: int | None = None
    says: str = ""

    @property
    def file(self):
        return f"{TOP}/{self.student}/{next(iter(self.files))}"


def bot(answer, *before, top="", name="Bot", members=""):
    """Without `members`, the body of `should_roll` starts on line 5."""
    body = "".join(f"        {line}\n" for line in (*before, f"return {answer}"))
    head = f"from simulator import PigStrategy\n{top}\nclass {name}(PigStrategy):\n"
    return {"bot.py": f"{head}{members}    def should_roll(self, turn):\n{body}"}


def function(answer, file="bot.py"):
    return {file: f"def should_roll(turn):\n    return {answer}\n"}


def holding(limit):
    return f"not turn.would_lead and (turn.chasing or turn.total < {limit})"


_HELPED = holding("helpers.limit(turn)")
_DATA = "from pathlib import Path; N = int((Path(__file__).parent / 'limit.txt').read_text())"
_TABLE = """\
    def prepare(self, rules, players):
        self.limits = [28 - score // 10 for score in range(rules.target + 1)]
"""
_COUNTING = "    turns = 0\n"
SAMPLES = [
    Sample("Abara, Ada", bot(holding(20))),
    Sample("Béranger, Zoé", bot(holding(24), name="Steady")),
    Sample("Chen, 李明", function(holding(22))),
    Sample("Dvořák, Jiří", function("turn.rolls < 3", "my bot (1).py")),
    Sample("Evans Jr., Tom", function("not turn.would_lead and turn.total < 26", "v2.final.PY")),
    Sample(
        "Fofana, Awa",
        bot(_HELPED, top="import helpers") | {"helpers.py": "def limit(turn):\n    return 18\n"},
    ),
    Sample(
        "García, Íñigo",
        bot(_HELPED, top="import helpers")
        | {"helpers.py": "def limit(turn):\n    return 30 - turn.score // 8\n"},
    ),
    Sample("Haddad, Nour", bot(holding("N"), top=_DATA) | {"limit.txt": "23\n"}),
    Sample("Ito, Ren", bot(holding("self.limits[min(turn.score, 100)]"), members=_TABLE)),
    Sample("Jönsson, Åsa", bot("turn.random() < 0.7")),
    Sample("Kaya, Deniz", bot(holding("random.choice([15, 25])"), top="import random")),
    Sample("Lee, Sam", bot(holding(19), "print('total', turn.total)")),
    Sample("Müller, Jörg", bot("True", name="NeverBanks")),
    Sample("Nowak, Ola", bot("False", name="Timid")),
    Sample(
        "O'Brien, Pat", bot(holding("16 + self.turns // 9"), "self.turns += 1", members=_COUNTING)
    ),
    Sample("Patel, Nivi 👩‍🔬", bot(holding("21 + (turn.best_rival - turn.score) // 8"))),
    Sample("Quispe, Inti", bot(holding("len(str(7**turn.rolls)) * 9"))),
    Sample("=cmd|' -C calc'!A0", bot(holding(25))),
    Sample("<script>alert(1)<b>", bot(holding(17), name="Bold")),
    Sample("Rossi, Gio", bot("turn.total < 20", name="Plain")),
    Sample("Silva, Rui", bot("turn.total <"), "disqualified", 5, "SyntaxError"),
    Sample("Tanaka, Yui", bot("turn.total / turn.score < 1"), "disqualified", 5, "ZeroDivision"),
    Sample("Umar, Bello", bot("'roll'"), "disqualified", 5, "must return"),
    Sample("Vargas, Luz", bot("True", top="import pig_tools"), "disqualified", 2, "pig_tools"),
    Sample("Weiß, Kai", bot("True", "sys.exit()", top="import sys"), "disqualified", 5, "sys.exit"),
    Sample(
        "Xu, Lan",
        bot("True", "raise ValueError('=1+1 <script>alert(2)</script>')"),
        "disqualified",
        5,
        "<script>alert(2)</script>",
    ),
    Sample("Yilmaz, Ece", {"bot.py": "LIMIT = 20\n"}, "no_bot", None, "should_roll"),
    Sample("Zulu, Thabo", {"bot.py": ""}, "no_bot", None, "empty"),
    Sample("Ávila, Noé", function("True", "bot.py.txt"), "not_read", None, "Rename"),
    Sample("Øster, Liv", {"pig.ipynb": '{"cells": []}'}, "not_read", None, "notebook"),
]


def write_zip(file: Path | str) -> None:
    """As a Mac would: with accents apart from their letters, and its own litter."""
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        archive.writestr(f"{TOP}/.DS_Store", b"\0")
        for sample in SAMPLES:
            folder = unicodedata.normalize("NFD", f"{TOP}/{sample.student}")
            for name, text in sample.files.items():
                archive.writestr(f"{folder}/{name}", text)
                archive.writestr(f"__MACOSX/{folder}/._{name}", b"\0\5\26\7")


def write_roster(file: Path | str) -> None:
    """With one more student, who has handed in nothing."""
    names = [*(sample.student for sample in SAMPLES), "Absent, Al"]
    with Path(file).open("w", encoding="utf-8", newline="") as roster:
        csv.writer(roster).writerows([("ID", "Student"), *enumerate(names, 101)])


def write_contest(folder: Path | str) -> Path:
    """Returns the config."""
    write_zip(Path(folder, "handins.zip"))
    write_roster(Path(folder, "roster.csv"))
    config = Path(folder, "contest.yaml")
    config.write_text(CONFIG, encoding="utf-8")
    return config


if __name__ == "__main__":
    write_contest(sys.argv[1])

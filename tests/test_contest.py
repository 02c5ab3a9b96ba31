"""A teacher's week: check the hand-ins, run them, and get a grade book and pages."""

import html
import json
import re
import shlex
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from sample_class import CONFIG, SAMPLES, TOP, write_roster, write_zip
from support import deciding

PAGE = (Path(__file__).parent.parent / "docs" / "contest.md").read_text("utf-8")


def block(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


@pytest.mark.slow
def test_from_a_zip_of_thirty_to_the_grade_book_by_the_manual(write, simulate):
    write_zip("handins.zip")
    write_roster("roster.csv")
    write("contest.yaml", block("yaml"))
    assert block("yaml").endswith(CONFIG)
    commands = [shlex.split(line)[1:] for line in block("sh").splitlines()]
    checked, *others = (
        simulate(*c, status=int(c[0] == "check"), encoding="utf-8") for c in commands
    )
    assert "30 files: 20 passed, 10 failed" in checked.stdout
    assert "handins.zip/Pig contest/Silva, Rui/bot.py, line 5" in others[0].stderr.replace(
        "\\", "/"
    )

    assert others[-1].stderr == "No hand-in: Absent, Al (131)\n"
    grades = dict(
        pl.read_csv("results/contest/export/grades.csv").select("Student", "status").rows()
    )
    assert grades == {sample.student: sample.status for sample in SAMPLES} | {
        "Absent, Al": "no_handin"
    }

    simulate("export", "results/contest", "--format", "xlsx")
    header, *cells = openpyxl.load_workbook("results/contest/export/tables.xlsx")["handins"].rows
    assert all(cell.data_type != "f" for row in cells for cell in row)
    rows = [{key.value: cell.value for key, cell in zip(header, r, strict=True)} for r in cells]
    book = {row["file"]: row for row in rows}
    pages = [page.read_text("utf-8") for page in Path("results/contest/feedback").iterdir()]
    assert len(rows) == len(book) == len(pages) == len(SAMPLES) == 30
    standings = pl.read_csv("results/contest/standings.csv").select("strategy", "rank", "win_rate")
    ranks = {name: (rank, rate) for name, rank, rate in standings.rows()}
    assert ranks["Müller, Jörg"] == (20, 0)  # who never banks

    for sample in SAMPLES:
        row, is_entrant = book[sample.file], sample.status in ("ranked", "disqualified")
        assert (row["status"], row["line"]) == (sample.status, sample.line)
        assert row["strategy"] == (sample.student if is_entrant else None)
        assert (row["rank"], row["win_rate"]) == ranks.get(sample.student, (None, None))
        assert sample.says in (row["message"] or "")
        (verdict,) = re.findall(rf"(?m)^(.{{9}}){re.escape(sample.file)}", checked.stdout)
        assert (verdict.strip() == "ok") == (sample.status == "ranked")
        (page,) = (page for page in pages if sample.student in html.unescape(page))
        assert sample.says in html.unescape(page)
    for page in [*pages, Path("results/contest/report.html").read_text("utf-8")]:
        assert "<script>alert" not in page


def test_check_has_a_line_for_each_file_and_details_for_those_at_fault(write, simulate):
    write("class/Ann/bot.py", deciding("Bot", top="import tools"))
    write("class/Ann/tools.py", "")
    write("class/Ann/report.pdf", "")
    write("class/README.md", "")
    write("class/ben.py", deciding("Bot", "1 / turn.score"))
    write("class/cy.py", "LIMIT = 20")
    write("class/di.py", deciding("Bot", game="Greedy"))
    write("class/ed.pdf", "")
    write("class/ed_notes.txt", "")
    lines = simulate(
        "check", "class", "--game", "pig", "--workers", 2, status=1
    ).stdout.splitlines()
    starts = [
        "ok Ann/bot.py: bot wins",
        *("FAILED ben.py", "line 5: ZeroDivisionError", "| 1 / turn.score"),
        *("NO BOT cy.py", "nothing in it is a bot", "FAILED di.py", "`bot` plays Greedy"),
        *("NOT READ ed.pdf", "it is not a Python file", "5 files: 1 passed, 4 failed"),
    ]
    pairs = zip(lines, starts, strict=True)
    assert [" ".join(line.split())[: len(start)] for line, start in pairs] == starts


@pytest.mark.slow
def test_check_gives_json_and_takes_a_file_within_a_zip(write, simulate):
    write_zip("handins.zip")
    (found,) = json.loads(
        simulate("check", f"handins.zip/{TOP}/Tanaka, Yui/bot.py", "--json", status=1).stdout
    )
    assert (found["passed"], found["status"], found["line"]) == (False, "failed", 5)
    assert found["code"] == "return turn.total / turn.score < 1"
    assert all(f"`{key}`" in PAGE for key in found)
    config = json.loads(simulate("check", write("contest.yaml", CONFIG), "--json").stdout)
    assert (len(config["broken"]), len(config["left_out"])) == (2, 4)


@pytest.mark.slow
def test_check_warns_and_plays_by_the_given_rules(write, simulate):
    prepare = "    def prepare(self, rules, players):\n        self.rng = random.Random(1)\n"
    write("class/ann.py", deciding("Bot", "self.rng.random()", top="import random") + prepare)
    write("class/ben.py", block("python").replace("turn.total <", "1 / (turn.rules.target - 30) <"))
    done = simulate("check", "class", "--rule", "target=30", "--workers", 0, "--json", status=1)
    ann, ben = json.loads(done.stdout)
    assert ann["passed"] and ann["low"] < ann["win_rate"] < ann["high"]
    assert "`self.rng`" in ann["warnings"][0]
    assert "ZeroDivisionError" in ben["message"]

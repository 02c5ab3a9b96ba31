"""The manual's examples, run in the order in which a reader meets them."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import polars as pl
import pytest
from nbclient import NotebookClient
from sample_class import write_roster, write_zip
from support import rules_of

from simulator.analysis.schemas import TABLES
from simulator.config.model import KEYS
from simulator.games import GAMES
from simulator.games.rules import flattened

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def text_of(page):
    return (ROOT / "docs" / f"{page}.md").read_text("utf-8")


def words(text):
    return " ".join(text.split())


@pytest.fixture
def repeat(simulate):
    """Run each `$` command, which must print what stands beneath it. A line of `...` skips some."""

    def repeat(session):
        printed = ""
        for command, shown in re.findall(r"^\$ (.*)\n([^$]*)", session, re.MULTILINE):
            typed = "\n".join(re.findall(r"\? (\w)$", shown, re.MULTILINE)) + "\n"
            arguments, status = shlex.split(command)[1:], int("FAILED" in shown)
            done = simulate(*arguments, status=status, input=typed, encoding="utf-8")
            output = (done.stdout + done.stderr).replace("\\", "/")
            for part in shown.split("...\n"):
                assert words(part) in words(output)
            printed += done.stdout
        return printed

    return repeat


@pytest.fixture
def follow(write, simulate, repeat):
    """Save each block that starts with a file's name, run the others, and return their output."""

    def follow(page, skip=None):
        printed = []
        for language, code in re.findall(r"```(\w+)\n(.*?)```", text_of(page), re.DOTALL):
            if named := re.match(r"# (\S+\.(?:py|yaml))\n", code):
                write(named[1], code)
            elif language == "python":
                printed.append(subprocess.check_output([sys.executable, "-c", code], text=True))
            elif language == "console":
                printed.append(repeat(code))
            elif language != skip:
                printed += [simulate(*shlex.split(line)[1:]).stdout for line in code.splitlines()]
        return "".join(printed)

    return follow


@pytest.mark.slow
def test_writing_a_bot(follow):
    printed = follow("write-a-bot")
    assert printed.count("Compiles: yes") == printed.count("play agree: yes") == 5
    assert "restless(n=16)" in printed


@pytest.mark.slow
def test_designing_a_game_ends_in_the_findings_that_it_states(follow):
    printed = follow("design-a-game")
    assert "Warning" not in printed and "hold_at(35)" in printed
    effects = pl.read_csv("results/sevens/effects.csv")
    assert effects.filter(variant="gentle", measure="comeback_rate")["low"].item() > 0.1
    seats = pl.read_csv("results/gold_mine/seats.csv")
    assert seats.filter(variant="last round", seat=2)["low"].item() > 0.5


@pytest.mark.slow
def test_running_a_contest(follow):
    write_zip("handins.zip")
    write_roster("roster.csv")
    follow("contest", skip="sh")  # which only lists the commands that follow
    page = Path("results/contest/feedback/Rossi_Gio.html").read_text("utf-8")
    advice = re.findall(r"^> (.*)", text_of("contest"), re.MULTILINE)
    assert advice and all(line in words(re.sub("<.*?>", "", page)) for line in advice)


@pytest.mark.slow
@pytest.mark.parametrize("page", ["play", "duel", "exact", "balance"])
def test_commands_print_what_the_page_shows(follow, page):
    assert follow(page)


@pytest.mark.slow
def test_the_gallery(follow):
    shutil.copytree(ROOT / "docs" / "examples", "docs/examples")
    assert "is better" in follow("games")
    assert all(f"/{file.name})" in text_of("games") for file in Path().glob("docs/examples/*.py"))


@pytest.mark.slow
def test_the_learner_beats_hold_at_20_as_the_manual_says(follow):
    printed = follow("training")
    assert re.findall(r"^> (.*)", text_of("training"), re.MULTILINE)[0] in printed
    assert float(re.findall(r"on average +([\d.]+)", printed)[0]) > 0.52
    assert "learner is better" in printed


def test_the_config(follow):
    assert "5 entrants" in follow("config")


@pytest.mark.slow
def test_the_python_interface(follow):
    assert "bank_at(300)" in follow("commands")


@pytest.mark.slow
def test_the_lesson_runs_in_a_notebook_and_quotes_what_it_prints(folder):
    lesson = nbformat.read(ROOT / "docs" / "lesson.ipynb", as_version=4)
    NotebookClient(lesson, timeout=300, skip_cells_with_tag="install").execute()
    outputs = [output for cell in lesson.cells for output in cell.get("outputs", [])]
    shown = "".join(output.get("text") or output.data["text/plain"] for output in outputs)
    words = "".join(cell.source for cell in lesson.cells if cell.cell_type == "markdown")
    figures = re.findall(r"\d+\.\d+%?", words)
    assert figures and all(figure in shown for figure in figures)
    assert "Too few games were played to tell who wins" in shown
    assert "Enough games" in shown
    assert "alt.LayerChart" in shown


def test_every_key_rule_field_and_column_is_in_the_manual():
    rules = [name for game in GAMES for name in flattened(rules_of(game))]
    fields = [name for game in GAMES.values() for name in dir(game.turn) if name[:1].isalpha()]
    for page, names in {
        "config": KEYS,
        "rules": [name.rpartition(".")[2] for name in rules],
        "bots": fields,
        "results": " ".join([*TABLES, *TABLES.values()]).split(),
    }.items():
        assert set(names) <= set(re.findall(r"`(\w+)", text_of(page)))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]

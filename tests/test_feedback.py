import html
import re
from pathlib import Path

import pytest
from support import bot_source, deciding, play

import simulator
from simulator.commands.feedback.pages import page_names, write_pages
from simulator.errors import InputError
from simulator.storage.stored import read_stored

RELEASED = Path(__file__).parent / "releases" / "format_1"
QUICK = {"target": 30, "catch_up": "none"}


def pages_of(results):
    """The text of each, by the name of its file."""
    notices = []
    files = write_pages(read_stored(Path(results)), Path("pages"), notices.append)
    assert sorted(files) == sorted(Path("pages").iterdir())
    assert not notices
    pages = {file.stem: file.read_text("utf-8") for file in files}
    assert not any(re.search(r"<script|<img|https?:", page) for page in pages.values())
    bodies = {name: re.sub("<.*?>", " ", page.split("<body>")[1]) for name, page in pages.items()}
    return {name: " ".join(html.unescape(body).split()) for name, body in bodies.items()}


def contest(game="pig", **keys):
    keys = {"load": ["class"], "names": "file", "on_fault": "disqualify", "rules": QUICK, **keys}
    return play(game, ["all"], out="out", **keys)


@pytest.mark.slow
def test_each_page_says_what_is_true_of_its_own_hand_in(write):
    write("class/reckless.py", deciding("Bot", "return turn.random() < 2"))
    write("class/timid.py", deciding("Bot", "return False"))
    write("class/steady.py", deciding("Bot"))
    write("class/marked.py", deciding("Bot", "raise ValueError('<script>a</script> {{ 1 }}')"))
    write("class/divides.py", deciding("Bot", "return 1 / turn.score > 0  # a secret"))
    write("class/copies.py", "import divides\n\nclass Copy(divides.Bot):\n    pass\n")
    write("class/notes.txt", "no bot")
    results, pages = contest(), pages_of("out")
    assert len(pages) == len(results.handins) == 7

    def saying(words):
        return {name for name, page in pages.items() if words in page}

    assert saying("It never banks") == saying("rolls on when banking would win") == {"reckless"}
    assert saying("It never chooses to roll on") == {"timid"}
    assert saying("a secret") == {"divides"}
    assert saying("Check for 0 before you divide") == {"divides", "copies"}
    assert saying("ValueError: <script>a</script> {{ 1 }}") == {"marked"}
    assert saying("not a Python file") == {"notes_txt"}
    assert saying("this sample of games") == {"reckless"}  # which `exact` refuses
    assert saying("steady") == {"steady"}
    for row in results.standings.to_dicts():
        assert f"Rank {row['rank']} of 3 It won {row['win_rate']:.1%}" in pages[row["strategy"]]
    odds = simulator.odds("pig", "bot", "optimal", rules=QUICK, load="class/steady.py", workers=0)
    assert odds.habits[0].text in pages["steady"]
    assert f"exactly {odds.win_rate:.2%}" in pages["steady"]
    assert f"{odds.mistakes[0].best} {odds.mistakes[0].loss:.2%}" in pages["steady"]


@pytest.mark.slow
def test_a_sample_stands_in_for_exact_and_its_figures_are_those_of_advise(write):
    write("class/lucky.py", deciding("Bot", "return turn.random() < 0.5", game="Greedy"))
    rules = {"target": 1500}
    contest("greedy", rules=rules, players=3, games=30)
    page = pages_of("out")["lucky"]
    assert "in this sample of games" in page
    assert "at the contest's tables of 3 this is only a guide" in page
    assert "It banks when that is sure to lose" in page
    row = r"seat (\d), score (\d+) against (\d+), turn total (\d+), (\d) di\w+ to roll"
    *fields, played, best, loss = re.search(row + r" (\w+) (\w+) (\S+%)", page).groups()
    position = dict(zip(["seat", "score", "best_rival", "total", "dice_left"], fields, strict=True))
    advice = simulator.advise("greedy", rules=rules, workers=0, **position)
    chances = {choice.move: choice.win_rate for choice in advice.choices}
    assert loss == f"{chances[best] - chances[played]:.2%}"


@pytest.mark.slow
def test_a_bot_that_fails_only_in_the_extra_games_costs_only_its_own_section(write):
    write("class/hangs.py", deciding("Bot", "while turn.players == 2: pass"))
    write("class/dies.py", deciding("Bot", "turn.players > 2 or os._exit(1)", top="import os"))
    write("class/sound.py", deciding("Bot"))
    contest(players=3, games=30, bot_timeout=1)
    pages = pages_of("out")
    assert all("Rank" in page for page in pages.values())
    assert "hangs.py, line 5: one decision took over 1 s" in pages["hangs"]
    assert "5 turn.players > 2 or os._exit(1)" in pages["dies"]
    assert "Its costliest choices" in pages["sound"]


def test_rules_that_cannot_be_solved_still_give_remarks(write):
    write("class/reckless.py", bot_source("Bot", "def should_roll(self, turn):\n    return True"))
    contest(rules={"target": 2000}, against="hold_at", games=4, max_turns=40)
    (page,) = pages_of("out").values()
    assert "It never banks" in page
    assert "too large to solve" in page
    assert "ran out of turns" in page


@pytest.mark.slow
def test_a_run_of_the_first_release_has_a_page_for_each_entrant(folder):
    pages = pages_of(RELEASED / "basic_dice")
    assert set(pages) == {"optimal", "stand_on", "go_high", "weigh_odds"}
    assert "No bad habit was seen" in pages["optimal"]
    assert "it rolls on too often" in pages["stand_on"]
    assert "It came last" not in pages["stand_on"]  # which that release stored with no interval


def test_every_sampled_rate_has_its_interval(write):
    write("class/timid.py", deciding("Bot", "return False", game="BasicDice"))
    contest("basic_dice", rules={}, players=3, against="stand_on")
    sampled = pages_of("out")["timid"].partition("Its costliest choices")[0]
    assert "stands too soon" in sampled
    assert re.search(r"buys the drinks, in [\d.]+% \[[\d.]+, [\d.]+\]", sampled)
    assert re.findall(r"\d% (?!\[|interval)", sampled) == []


@pytest.mark.slow
def test_a_large_table_does_not_leave_the_sample_to_the_clock(write):
    prepare = "def prepare(self, rules, players):\n    self.t = {(n,): n for n in range(30_000)}"
    reads = "def should_roll(self, turn):\n    return self.t[turn.total,] < 40 * random.random()"
    write("class/table.py", bot_source("Bot", f"{prepare}\n{reads}", top="import random"))
    contest(against="hold_at", games=4)
    pages = pages_of("out")
    assert "over 200 more games" in pages["table"]
    assert pages_of("out") == pages


@pytest.mark.slow
def test_each_extra_game_starts_from_the_prepared_table(write):
    prepare = "def prepare(self, rules, players):\n    self.t = np.zeros(5000)"
    writes = "def should_roll(self, turn):\n    self.t[0] += 1\n    return self.t[0] > 100"
    write("class/writes.py", bot_source("Bot", f"{prepare}\n{writes}", top="import numpy as np"))
    contest(against="hold_at", games=4)
    assert "It never chooses to roll on" in pages_of("out")["writes"]


def test_a_file_in_place_of_the_folder_is_refused(write):
    with pytest.raises(InputError, match="--to"):
        write_pages(read_stored(RELEASED / "pig"), write("taken", "") / "pages", print)


def test_page_names_are_safe_and_distinct_on_every_system():
    files = ["Ann.py", "ann.py", "ann-2.py", "CON.py", "com¹.py", "../x.py", "a:b?.py", "???.py"]
    files += ["Zoe\u0308.py", "Zoë.py", "李明/", "𠮷" * 200, "𠮷" * 201, "Straße.py", "STRASSE.py"]
    names = list(page_names([{"file": file, "strategy": None} for file in files]))
    assert len({name.casefold() for name in names}) == len(files)
    assert all(re.fullmatch(r"\w[\w-]*", name) and len(name.encode()) < 220 for name in names)
    assert names[:5] == ["Ann", "ann-2", "ann_2", "CON_", "com1_"]
    assert "李明" in names

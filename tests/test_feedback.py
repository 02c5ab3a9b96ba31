import html
import re
import tempfile
from contextlib import chdir, nullcontext
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support import bot_source, deciding, play
from test_students import by_student, notebook

import simulator
from simulator.commands.feedback.pages import page_names, write_pages
from simulator.errors import InputError
from simulator.storage.stored import read_stored
from simulator.workers.pool import InProcessPool

RELEASED = Path(__file__).parent / "releases" / "format_1"
QUICK = {"target": 30, "catch_up": "none"}
UNSOLVABLE = {"target": 2000, "double_ones_wipe": False}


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

    assert saying("It never banks") == {"reckless"}
    assert saying("It never chooses to roll on") == {"timid"}
    assert saying("a secret") == {"divides"}
    assert saying("Check for 0 before you divide") == {"divides", "copies"}
    assert saying("ValueError: <script>a</script> {{ 1 }}") == {"marked"}
    assert saying("not a Python file") == {"notes_txt"}
    assert saying("such choices") == {"reckless"}  # which `exact` refuses
    assert saying("steady") == {"steady"}
    for row in results.standings.to_dicts():
        assert f"Rank {row['rank']} of 3 It won {row['win_rate']:.1%}" in pages[row["strategy"]]
    odds = simulator.odds("pig", "bot", "optimal", rules=QUICK, load="class/steady.py", workers=0)
    assert odds.habits[0].text in pages["steady"]
    assert f"exactly {odds.win_rate:.2%}" in pages["steady"]
    headings = "One thing to change", "Result", "Your code", "Its habits", "Where it banks"
    assert re.search(".*".join(headings), pages["steady"])
    assert "return turn.total < 20 and not turn.would_lead" in pages["steady"]


def function(answer):
    return f"def should_roll(t):\n    return {answer}\n"


def follow_advice(page, file):
    """As a student would. Returns the range of the gain that the page promises."""
    text = html.unescape(Path(page).read_text("utf-8"))
    line, added = re.search(r"(?s)above line (\d+).*?<pre.*?>(.*?)</pre>", text).groups()
    lines = Path(file).read_text().splitlines()
    lines.insert(int(line) - 1, added)
    Path(file).write_text("\n".join(lines))
    return [float(end) / 100 for end in re.search(r"gain was \S+ \[(.*?), (.*?)]", text).groups()]


OWN_RACE = """
    from simulator import RaceGame

    class Sevens(RaceGame):
        dice = 2
        target = 70

        def score(self, throw):
            return 0 if sum(throw) == 7 else sum(throw)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "keys", "answers"),
    [
        ("pig", {"rules": {}}, ["t.total < 20", "t.total < 30", "t.total < 12"]),
        ("pig", {"rules": UNSOLVABLE, "against": "hold_at"}, ["t.total < 30"]),
        ("greedy", {"rules": {"target": 1500}, "players": 3}, ["t.rolls < 4", "False", "True"]),
        ("sevens", {"rules": {}, "seating": "fixed"}, ["t.total < 10", "t.total < 30"]),
        ("basic_dice", {"rules": {}}, ["t.count < 3", "t.count < 4"]),
    ],
)
def test_advice_gains_what_it_says_when_the_contest_is_run_again(write, game, keys, answers):
    write("games/sevens.py", OWN_RACE)
    for name, answer in zip(["ann", "ben", "cy"], answers, strict=False):
        write(f"class/{name}.py", function(answer))
    before = contest(game, games=40_000, **keys).standings.filter(strategy="ann")
    pages_of("out")
    low, high = follow_advice("pages/ann.html", "class/ann.py")
    after = contest(game, games=40_000, seed=2, **keys).standings.filter(strategy="ann")
    luck = (after["high"] - after["low"]).item()
    assert max(low - luck, 0) < (after["win_rate"] - before["win_rate"]).item() < high + luck


@pytest.mark.slow
def test_best_play_is_told_that_nothing_helps_and_habits_never_contradict(write):
    write("class/ann.py", function("t.total < 20"))
    write("class/ben.py", "from simulator.strategies import HoldAt\nclass Ben(HoldAt): pass")
    rules = {"target": 65}  # too long for `exact`
    play("pig", ["all", "optimal"], load=["class"], names="file", rules=rules, out="out")
    pages = pages_of("out")
    situations = re.findall(r"When ([^.]*), your bot", pages["ann"])
    assert len(set(situations)) == len(situations) > 1
    assert "No change could be tried" in pages["ben"]
    play("pig", ["optimal", "hold_at"], rules=rules, out="out")
    write_pages(read_stored(Path("out")), Path("shipped"), pytest.fail)
    assert "No simple change clearly helps" in Path("shipped/optimal.html").read_text("utf-8")


@pytest.mark.slow
def test_a_rival_that_fails_on_the_new_dice_costs_nobody_their_advice(write):
    write("class/ann.py", function("False"))
    write("class/ben.py", function("t.total < 20"))
    write("class/rare.py", function("1 / (t.random() > 0.0001) and t.total < 20  # a secret"))
    assert contest(games=2).faults.is_empty()
    page = pages_of("out")["ann"]
    assert "would then win" in page
    assert "secret" not in page


def in_process():
    """Workers take most of the time of a small class."""
    return mock.patch("simulator.commands.replay.ProcessPool", lambda *_: InProcessPool(int))


@pytest.mark.slow
def test_advice_names_the_line_and_the_file_or_cell_as_the_student_has_them(folder):
    timid = "!ls\nimport math\n" + function("t.total < 4")
    book = notebook("# Pig", function("True"), *["x = 1"] * 8, timid)
    entries = {"leeann_70001_1_pig.ipynb": book, "wubo_70002_2_bot-1.py": function("False")}
    by_student(entries, out="out", rules=QUICK)
    with in_process():
        pages = pages_of("out")
    assert "above line 4 of pig.ipynb, cell 11," in pages["leeann"]
    assert re.search("Your code pig.ipynb, cell 2 def.*cell 11 import math", pages["leeann"])
    assert "above line 2 of bot.py," in pages["wubo"]


@pytest.mark.slow
def test_costly_choices_are_judged_fewer_times_and_the_bar_moves(write):
    write("class/ann.py", function("t.total < 5"))
    write("class/ben.py", function("t.total < 9"))
    contest()
    shown = {}

    def bar(title):
        return nullcontext(shown.setdefault(title, []).append)

    with in_process(), mock.patch("simulator.commands.feedback.studies._MOST_JUDGED", 50):
        page, _ = write_pages(read_stored(Path("out")), Path("pages"), pytest.fail, bar)
    assert int(re.search(r"Seen in (\d+) choices", page.read_text("utf-8"))[1]) < 100
    shares = shown["Trying changes"]
    assert shares == sorted(shares)
    assert 0 < shares[0] < shares[-1] == 1


STUDENTS = "quennell", "zubiri", "yarrow_vex", "ósk"
LAYOUTS = "class/{0}.py", "class/{0}/{0}.py", "class/{0}/bot.py"
# What a bot does about a classmate, whose module is `other`, and whose file is `FILE`.
MISCHIEF = (
    "",
    "other.should_roll(turn)",
    "other.boom()",
    "other.LIMIT = other.should_roll = None",
    "raise ValueError(other.SECRET)",
    "raise ValueError(FILE.read_text())",
    "raise ValueError(sorted(p.name for p in ROOT.iterdir()))",
    "raise type(other.SECRET, (Exception,), {})()",
    "return other",
    "other.missing",
)


def handin(name, file, classmate, mischief):
    lines = [f"SECRET = 'code_of_{STUDENTS.index(name)}_alone'", "LIMIT = 15"]
    if "other" in mischief:
        lines += ["import os, sys"]
        if classmate.parent != file.parent:
            lines += [
                f"sys.path.insert(0, os.path.dirname(__file__) + '/../{classmate.parent.name}')"
            ]
        lines += [f"import {classmate.stem} as other"]
    lines += ["from pathlib import Path", f"ROOT = Path(__file__).parents[{len(file.parts) - 2}]"]
    lines += [f"FILE = ROOT / '{classmate.relative_to('class').as_posix()}'"] * ("FILE" in mischief)
    lines += ["def boom():", f"    raise KeyError('code_of_{STUDENTS.index(name)}_alone')"]
    lines += ["def should_roll(turn):", f"    {mischief}", "    return turn.total < LIMIT"]
    return "\n".join(lines)


@pytest.mark.slow
@settings(max_examples=3)
@example(LAYOUTS[0], [(deed, 0) for deed in MISCHIEF[2:5]], "file")
@example(LAYOUTS[1], [(deed, 0) for deed in MISCHIEF[4:7]], "student")
@example(LAYOUTS[2], [(deed, 0) for deed in MISCHIEF[6:9]], "file")
@example(LAYOUTS[0], [(deed, 0) for deed in MISCHIEF[1:4]], "student")
@given(
    st.sampled_from(LAYOUTS),
    st.lists(st.tuples(st.sampled_from(MISCHIEF), st.integers(0, 2)), min_size=3, max_size=3),
    st.sampled_from(["file", "student"]),
)
def test_no_page_holds_a_classmate_and_nobody_loses_a_rank_to_one(layout, deeds, names):
    """Each may use any classmate before it, so that no imports go round in a circle."""
    files = [Path(layout.format(name)) for name in STUDENTS]
    with tempfile.TemporaryDirectory() as folder, chdir(folder), in_process():
        for number, (mischief, victim) in enumerate([("", 0), *deeds]):
            files[number].parent.mkdir(parents=True, exist_ok=True)
            classmate = files[victim % max(number, 1)]
            source = handin(STUDENTS[number], files[number], classmate, mischief)
            files[number].write_text(source, "utf-8")
        results = contest(games=4, names=names, rules={"target": 12, "catch_up": "none"})
        assert set(results.handins["strategy"]) == set(STUDENTS)
        harmless = {name for name, (did, _) in zip(STUDENTS[1:], deeds, strict=True) if not did}
        assert {STUDENTS[0], *harmless}.isdisjoint(results.faults["strategy"])
        pages = write_pages(read_stored(Path("out")), Path("pages"), print)
        for owner, file in zip(results.handins["strategy"], pages, strict=True):
            page = html.unescape(file.read_text("utf-8")).lower()
            assert [name for name in STUDENTS if name in page] == [owner]
            assert set(re.findall(r"code_of_(\d)", page)) <= {str(STUDENTS.index(owner))}


def test_names_and_ids_are_hidden_but_words_that_look_like_them_are_not(folder):
    code = "def should_roll(turn):\n    # I will bank at the max total. Thanks, Will, Max and {}\n"
    code += "    limit = max(20, 1)\n    return turn.total/2 + turn.totl < limit"
    people = {1: ["Ann Lee"], 2: ["Will", "Max"], 3: ["total"], 4: ["bot"], 5: ["Limit"], 6: ["20"]}
    entries = {f"submission_{n}/bot.py": "(" for n in people}
    entries["submission_1/bot.py"] = code.format("700020")
    entries["submission_metadata.yml"] = "".join(
        f"submission_{n}:\n  :submitters:\n"
        + "".join(f"  - :name: {name}\n    :sid: 7000{n}{k}\n" for k, name in enumerate(names))
        for n, names in people.items()
    )
    entries["submission_7/bot.py"] = "import max\nraise ValueError(['will', 'total.py'])"
    by_student(entries, out="out")
    pages = pages_of("out")
    hidden = "[a classmate]"
    shown = code.format(hidden).replace("Will, Max", f"{hidden}, {hidden}")
    assert " ".join(shown.split()[2:]) in pages["Ann_Lee"]
    assert "Did you mean total ?" in pages["Ann_Lee"]
    assert not re.search("max|will|total", pages["submission_7"])


def test_a_helper_that_a_site_has_renamed_is_the_students_own(folder):
    entries = {"leeann_70001_1_bot.py": "import tools\n" + function("tools.LIMITS['low']")}
    entries |= {"leeann_70001_2_tools.py": "LIMITS = {}", "wubo_70002_3_bot.py": "("}
    by_student(entries, out="out", against="hold_at")
    assert "KeyError: 'low'" in pages_of("out")["leeann"]


def test_only_pages_as_they_were_written_are_removed(write):
    for name in "ann", "ben", "cy":
        write(f"class/{name}.py", "def should_roll(turn) oops")
    write("class/docs/di.pdf", "")
    contest()
    assert pages_of("out")["docs_di_pdf"].startswith("docs Pig contest")
    Path("pages/copy.html").write_bytes(Path("pages/ann.html").read_bytes())
    Path("pages/ben.html").write_bytes(b"Well done" + Path("pages/ben.html").read_bytes())
    Path("class/ann.py").unlink()
    Path("class/ben.py").unlink()
    contest()
    notices = []
    write_pages(read_stored(Path("out")), Path("pages"), notices.append)
    assert {file.stem for file in Path("pages").iterdir()} == {"ben", "copy", "cy", "docs_di_pdf"}
    assert notices[0] == "Removed 1 earlier page from pages."
    assert notices[1].endswith("ben.html, copy.html")


@pytest.mark.slow
def test_a_bot_that_fails_only_in_the_extra_games_costs_only_its_own_section(write):
    write("class/hangs.py", deciding("Bot", "while turn.players == 2: pass"))
    write("class/dies.py", deciding("Bot", "turn.players > 2 or os._exit(1)", top="import os"))
    write("class/sound.py", deciding("Bot"))
    contest(players=3, games=30, bot_timeout=1)
    pages = pages_of("out")
    assert all("Rank" in page for page in pages.values())
    assert "hangs.py, line 5: one decision took over 1 s" in pages["hangs"]
    assert "dies.py, line 5: it called os._exit" in pages["dies"]
    assert "Where it banks" in pages["sound"]


@pytest.mark.slow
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
    sampled = pages_of("out")["timid"].partition("it wins exactly")[0]
    assert "stands too soon" in sampled
    assert re.search(r"buys the drinks, in [\d.]+% \[[\d.]+, [\d.]+\]", sampled)
    assert re.findall(r"\d% (?!\[|interval)", sampled) == []


@pytest.mark.slow
def test_a_large_table_does_not_leave_the_sample_to_the_clock(write):
    prepare = "def prepare(self, rules, players):\n    self.t = {(n,): n for n in range(30_000)}"
    reads = "def should_roll(self, turn):\n    return self.t[turn.total,] < 40 * random.random()"
    write("class/table.py", bot_source("Bot", f"{prepare}\n{reads}", top="import random"))
    contest(against="hold_at", games=4)
    with mock.patch("simulator.commands.feedback.pages.advice_for", return_value={}):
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
    assert list(page_names([{"file": "प्रिया शर्मा.py", "strategy": None}])) == ["प्रिया_शर्मा"]
